package standin

import (
	"encoding/json"
	"math"
	"net/http"
	"slices"
	"time"
)

// Fail implements [App].
func (w *World) Fail(fault Fault) {
	w.Lock()
	defer w.Unlock()
	fault.Times = max(fault.Times, 1)
	w.faults = append(w.faults, &fault)
}

// LiftPace implements [App].
func (w *World) LiftPace() {
	w.Lock()
	defer w.Unlock()
	w.unpaced = true
}

// Hasty implements [App].
func (w *World) Hasty() int {
	w.Lock()
	defer w.Unlock()
	return w.hasty
}

// Pace is the most messages that a chat takes within a time.
type Pace struct {
	Messages int
	Within   time.Duration
}

// Judge returns the fault that a request meets, if any: one that a test arranged, or the chat's rate limit.
func (w *World) Judge(op Op, chatID string, pace Pace) Fault {
	if w.sendings[chatID] == nil {
		w.sendings[chatID] = &sending{}
	}
	chat, now := w.sendings[chatID], time.Now()
	if op == Send || op == Edit || op == Upload {
		chat.times = slices.DeleteFunc(chat.times, func(at time.Time) bool { return now.Sub(at) >= pace.Within })
		wait := chat.pausedUntil.Sub(now)
		if !w.unpaced && len(chat.times) >= pace.Messages {
			wait = max(wait, pace.Within-now.Sub(chat.times[0]))
		}
		if wait > 0 {
			w.hasty++
			return Fault{With: RateLimited, Wait: wait}
		}
		chat.times = append(chat.times, now)
	}
	for _, fault := range w.faults {
		if fault.On != op || fault.Times == 0 {
			continue
		}
		if fault.After > 0 {
			fault.After--
			break
		}
		fault.Times--
		if fault.With == RateLimited {
			chat.pausedUntil = now.Add(fault.Wait)
		}
		return *fault
	}
	return Fault{}
}

// Seconds is the fault's wait, rounded up.
func (f Fault) Seconds() int { return int(math.Ceil(f.Wait.Seconds())) }

// Answer writes a response as JSON, unless the fault is that none arrives. The lock must not be held.
func (w *World) Answer(out http.ResponseWriter, request *http.Request, fault Fault, status int, body any) {
	if fault.With == Stall {
		select {
		case <-request.Context().Done():
		case <-w.closed:
		}
	}
	if fault.With == Stall || fault.With == LostAnswer {
		panic(http.ErrAbortHandler)
	}
	out.Header().Set("Content-Type", "application/json")
	out.WriteHeader(status)
	if body != nil {
		_ = json.NewEncoder(out).Encode(body) // The client has gone.
	}
}

// Object is a JSON object. The stand-ins spell out the wire format, and share no types with the client libraries.
type Object = map[string]any
