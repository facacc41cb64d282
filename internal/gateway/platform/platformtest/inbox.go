package platformtest

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/internal/gateway/platform"
)

// Inbox keeps events in memory, once for each key, as the gateway does in its database.
type Inbox struct {
	mu       sync.Mutex
	events   []platform.Event
	cursors  map[string]string
	faults   []error
	up       bool
	failing  bool
	refusals int
}

// Accept implements [platform.Inbox].
func (in *Inbox) Accept(_ context.Context, event platform.Event) error {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.failing {
		in.refusals++
		return errors.New("the database is down")
	}
	if !slices.ContainsFunc(in.events, func(e platform.Event) bool { return e.Key == event.Key }) {
		in.events = append(in.events, event)
	}
	return nil
}

// Cursors implements [platform.Inbox].
func (in *Inbox) Cursors(context.Context) (map[string]string, error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	return maps.Clone(in.cursors), nil
}

// SetCursor implements [platform.Inbox].
func (in *Inbox) SetCursor(_ context.Context, name, value string) error {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.cursors == nil {
		in.cursors = map[string]string{}
	}
	in.cursors[name] = value
	return nil
}

// Health implements [platform.Inbox].
func (in *Inbox) Health(fault error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.up = fault == nil; !in.up {
		in.faults = append(in.faults, fault)
	}
}

// SetFailing makes Accept fail, or work again.
func (in *Inbox) SetFailing(failing bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.failing = failing
}

// Until waits for a condition, for long enough that a loaded machine makes no difference.
func Until(t *testing.T, what string, holds func() bool) {
	t.Helper()
	require.Eventually(t, holds, 30*time.Second, 2*time.Millisecond, what)
}

func (in *Inbox) until(t *testing.T, what string, holds func() bool) {
	t.Helper()
	Until(t, what, func() bool {
		in.mu.Lock()
		defer in.mu.Unlock()
		return holds()
	})
}

// Events waits for n events, and returns them. It fails the test if there are more.
func (in *Inbox) Events(t *testing.T, n int) (events []platform.Event) {
	t.Helper()
	in.until(t, "events arrive", func() bool { events = slices.Clone(in.events); return len(events) >= n })
	require.Len(t, events, n)
	return events
}

// Texts is the text of each of [Inbox.Events].
func (in *Inbox) Texts(t *testing.T, n int) (texts []string) {
	t.Helper()
	for _, event := range in.Events(t, n) {
		texts = append(texts, event.Text)
	}
	return texts
}

// Fault waits for a fault to be reported, and returns the first.
func (in *Inbox) Fault(t *testing.T) (fault error) {
	t.Helper()
	in.until(t, "a fault is reported", func() bool {
		if len(in.faults) > 0 {
			fault = in.faults[0]
		}
		return fault != nil
	})
	return fault
}

// Up waits for the connection to be reported up.
func (in *Inbox) Up(t *testing.T) {
	t.Helper()
	in.until(t, "the connection is up", func() bool { return in.up })
}

// Refused waits for Accept to have failed.
func (in *Inbox) Refused(t *testing.T) {
	t.Helper()
	in.until(t, "the inbox is offered an event", func() bool { return in.refusals > 0 })
}

// Listen has an adapter receive into the inbox, until stop is called or the test ends.
func (in *Inbox) Listen(t *testing.T, adapter platform.Adapter) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error, 1)
	go func() { done <- adapter.Receive(ctx, in) }()
	stop = sync.OnceFunc(func() {
		cancel()
		require.ErrorIs(t, <-done, context.Canceled)
		in.mu.Lock()
		defer in.mu.Unlock()
		in.up = false
	})
	t.Cleanup(stop)
	return stop
}
