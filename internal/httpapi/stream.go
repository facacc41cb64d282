package httpapi

import (
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/herma-agent/herma/internal/text"
)

const (
	// keepAliveInterval is well below the minute of silence after which proxies commonly hang up.
	keepAliveInterval = 15 * time.Second
	// writeTimeout drops a client that has stopped reading.
	writeTimeout = time.Minute
)

// stream is a response of server-sent events. A write that fails ends the request's context.
type stream struct {
	mu sync.Mutex
	w  http.ResponseWriter
	// close must be called before the handler returns.
	close func()
}

// openStream sends the headers at once, and then keeps the connection alive.
func openStream(w http.ResponseWriter, keepAlive time.Duration) *stream {
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("Cache-Control", "no-cache")
	w.Header().Set("X-Accel-Buffering", "no") // For nginx.
	s := &stream{w: w}
	s.write("")

	var pulse sync.WaitGroup
	closed := make(chan struct{})
	s.close = func() { close(closed); pulse.Wait() }
	pulse.Go(func() {
		ticker := time.NewTicker(keepAlive)
		defer ticker.Stop()
		for {
			select {
			case <-closed:
				return
			case <-ticker.C:
				s.comment("keep-alive")
			}
		}
	})
	return s
}

func (s *stream) write(frame string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	connection := http.NewResponseController(s.w)
	_ = connection.SetWriteDeadline(time.Now().Add(writeTimeout))
	_, _ = io.WriteString(s.w, frame)
	_ = connection.Flush()
}

// comment sends a line that clients pass over.
func (s *stream) comment(line string) { s.write(": " + text.Preview(line, 300) + "\n\n") }

// data sends an event without a name.
func (s *stream) data(value any) { s.write("data: " + text.JSON(value) + "\n\n") }

func (s *stream) event(id, name string, value any) {
	s.write("id: " + id + "\nevent: " + name + "\ndata: " + text.JSON(value) + "\n\n")
}
