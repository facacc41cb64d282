package activities

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"github.com/herma-agent/herma/internal/text"
)

const (
	// patience is how long a local activity waits for its step, and so holds its workflow task open.
	patience = 200 * time.Millisecond
	// unclaimedLife is how long a step goes on that no activity takes over, as when its workflow was terminated.
	unclaimedLife = time.Minute
)

// HeadStarts holds the steps that local activities have started and not seen to the end. Such a step is not
// interrupted: it runs on, and its activity waits for it under a heartbeat. That takes the same process,
// so a worker that may be one of several has none, and a nil HeadStarts starts nothing.
type HeadStarts struct {
	ctx  context.Context //nolint:containedctx // Its steps outlive the calls that start them.
	stop context.CancelFunc
	// limit is the steps that may be running, however they were started, for one more to get a head start.
	limit int

	mu        sync.Mutex
	running   int
	unclaimed map[string]*flight
}

// flight is one run of a step.
type flight struct {
	cancel context.CancelFunc
	// expiry is set while it is unclaimed.
	expiry *time.Timer
	// result and err are set once done is closed.
	done   chan struct{}
	result any
	err    error
}

// NewHeadStarts gives head starts while fewer than limit steps run, until [HeadStarts.Stop].
func NewHeadStarts(limit int) *HeadStarts {
	h := &HeadStarts{limit: limit, unclaimed: map[string]*flight{}}
	h.ctx, h.stop = context.WithCancel(context.Background())
	return h
}

// Stop cancels every step that had a head start.
func (h *HeadStarts) Stop() {
	if h != nil {
		h.stop()
	}
}

// flightKey names a step: each takes a type of its own.
func flightKey(in any) string { return fmt.Sprintf("%T %s", in, text.JSON(in)) }

// try starts a step, and waits a moment for it to succeed. A failure is left to the activity, which knows what to do.
func try[In, Out any](ctx context.Context, h *HeadStarts, in In, step func(context.Context, In) (Out, error)) Tried[Out] {
	if h == nil {
		return Tried[Out]{}
	}
	key := flightKey(in)
	// A workflow task that Temporal repeats finds what its first try began.
	f := h.claim(key)
	if f == nil {
		if f = h.launch(func(ctx context.Context) (any, error) { return step(ctx, in) }); f == nil {
			return Tried[Out]{}
		}
	}
	select {
	case <-f.done:
		if out, ok := f.result.(Out); ok && f.err == nil {
			return Tried[Out]{Done: true, Result: out}
		}
	case <-ctx.Done():
	case <-time.After(patience):
	}
	h.leave(key, f)
	return Tried[Out]{}
}

// takingOver returns step, changed to wait for its head start if it had one.
func takingOver[In, Out any](h *HeadStarts, step func(context.Context, In) (Out, error)) func(context.Context, In) (Out, error) {
	if h == nil {
		return step
	}
	return func(ctx context.Context, in In) (Out, error) {
		f := h.claim(flightKey(in))
		if f == nil {
			h.count(1)
			defer h.count(-1)
			return step(ctx, in)
		}
		defer context.AfterFunc(ctx, f.cancel)()
		<-f.done
		out, _ := f.result.(Out)
		return out, f.err
	}
}

// launch returns nil if there is no room.
func (h *HeadStarts) launch(step func(context.Context) (any, error)) *flight {
	if h.count(1) > h.limit {
		h.count(-1)
		return nil
	}
	ctx, cancel := context.WithCancel(h.ctx)
	f := &flight{cancel: cancel, done: make(chan struct{})}
	go func() {
		defer func() {
			// Temporal's SDK does as much for an activity.
			if cause := recover(); cause != nil {
				f.err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
			}
			cancel()
			h.count(-1)
			close(f.done)
		}()
		f.result, f.err = step(ctx)
	}()
	return f
}

func (h *HeadStarts) count(change int) (running int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.running += change
	return h.running
}

func (h *HeadStarts) leave(key string, f *flight) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.unclaimed[key] = f
	f.expiry = time.AfterFunc(unclaimedLife, func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		if h.unclaimed[key] == f {
			delete(h.unclaimed, key)
			f.cancel()
		}
	})
}

func (h *HeadStarts) claim(key string) *flight {
	h.mu.Lock()
	defer h.mu.Unlock()
	f := h.unclaimed[key]
	if f != nil {
		delete(h.unclaimed, key)
		f.expiry.Stop()
	}
	return f
}
