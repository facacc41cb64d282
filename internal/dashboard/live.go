package dashboard

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/text"
)

const (
	// pulseInterval is how soon a page learns of a change. Only a tab that is in view listens.
	pulseInterval = time.Second
	// draftInterval gathers the pieces of a reply, which may come a word at a time.
	draftInterval = 100 * time.Millisecond
	// maxDraftBytes is how much of the end of an unfinished reply is shown.
	maxDraftBytes = 8 << 10
)

// draft is a reply that is still being written.
type draft struct {
	Step int    `json:"step"`
	Text string `json:"text"`
}

// follower keeps a task's latest draft.
type follower struct {
	mu    sync.Mutex
	draft draft
	// stirred has a value if anything has happened since it was last read.
	stirred chan struct{}
}

func (f *follower) hear(event api.Event) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if event.Kind == api.EventRestart || event.Kind == api.EventText && event.Step != f.draft.Step {
		f.draft = draft{Step: event.Step}
	}
	if event.Kind == api.EventText {
		f.draft.Text = text.Tail(f.draft.Text+event.Text, maxDraftBytes)
	}
	select {
	case f.stirred <- struct{}{}:
	default:
	}
}

func (f *follower) latest() draft {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.draft
}

// live is a stream of server-sent events: "pulse" whenever pages may have changed, and "draft" for the task that is named.
// Each event holds the whole state, so a browser that connects again, as after a restart, has missed nothing.
func (d *dashboard) live(w http.ResponseWriter, r *http.Request) error {
	pulse, err := d.DB.Pulse(r.Context())
	if err != nil {
		return err
	}
	var following sync.WaitGroup
	defer following.Wait()
	ctx, stop := context.WithCancel(r.Context())
	defer stop()
	f := &follower{stirred: make(chan struct{}, 1)}
	if id := r.URL.Query().Get("task"); id != "" {
		// However this ends, the pulse still brings every stored step.
		following.Go(func() { _, _ = d.Client.Follow(ctx, id, f.hear) })
	}

	w.Header().Set("Content-Type", "text/event-stream")
	var sentPulse string
	var sentDraft draft
	// An error ends the stream, and the browser opens another.
	for ; err == nil; pulse, err = d.DB.Pulse(ctx) {
		if pulse != sentPulse {
			sentPulse = pulse
			fmt.Fprintf(w, "event: pulse\ndata: %s\n\n", pulse)
		}
		if latest := f.latest(); latest != sentDraft {
			sentDraft = latest
			fmt.Fprintf(w, "event: draft\ndata: %s\n\n", text.JSON(latest))
		}
		if http.NewResponseController(w).Flush() != nil {
			break
		}
		select {
		case <-ctx.Done():
		case <-time.After(pulseInterval):
		case <-f.stirred:
			time.Sleep(draftInterval)
		}
	}
	return nil
}
