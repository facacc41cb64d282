package starter

import (
	"context"
	"sync"

	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/wait"
)

// hub shares one listening connection among everything that a client follows. Signals only
// make followers quick: one that misses any catches up by reading the database.
type hub struct {
	mu sync.Mutex
	// followers maps a channel to the task that it follows, empty for all.
	followers map[chan store.Signal]string
	stop      context.CancelFunc
}

func (h *hub) follow(c *Client, taskID string) (signals <-chan store.Signal, leave func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.stop == nil {
		var ctx context.Context
		ctx, h.stop = context.WithCancel(context.Background())
		h.followers = map[chan store.Signal]string{}
		go h.listen(ctx, c)
	}
	channel := make(chan store.Signal, 256)
	h.followers[channel] = taskID
	return channel, func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		delete(h.followers, channel)
	}
}

func (h *hub) listen(ctx context.Context, c *Client) {
	for {
		if l := c.current(); l != nil {
			// Whatever happened while nobody listened, everyone should look.
			_ = l.DB.Listen(ctx, func() { h.publish(store.Signal{}) }, h.publish)
			h.publish(store.Signal{})
		}
		if wait.For(ctx, 2*retryInterval) != nil {
			return
		}
	}
}

func (h *hub) publish(signal store.Signal) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for channel, taskID := range h.followers {
		if signal.TaskID == "" || signal.TaskID == taskID || taskID == "" && signal.Text == "" {
			select {
			case channel <- signal:
			default:
			}
		}
	}
}

func (h *hub) close() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.stop != nil {
		h.stop()
		h.stop = nil
	}
}
