package scripted

import (
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// Key is the only API key that the server accepts.
	Key = "sk-scripted-0123456789abcdef"
	// Model is the one model that the server lists. It answers to any name.
	Model = "scripted-model"
)

// Server is a running provider.
type Server struct {
	// URL is the base URL for Chat Completions. It ends in /v1.
	URL string
	// AnthropicURL is the base URL for Anthropic Messages.
	AnthropicURL string

	script Script
	window int
	http   *http.Server
	serial atomic.Int64
	meter  meter

	mu         sync.Mutex
	forgetful  bool
	requests   []Request
	violations []string
}

// Option changes how a server behaves.
type Option func(*Server)

// WithWindow answers any request of more than this many tokens with the provider's overflow error.
func WithWindow(tokens int) Option { return func(s *Server) { s.window = tokens } }

// WithMiddleware wraps the server's handler, as a benchmark does to take the server's own time out of its figures.
func WithMiddleware(wrap func(http.Handler) http.Handler) Option {
	return func(s *Server) { s.http.Handler = wrap(s.http.Handler) }
}

// Start serves script on a free loopback port. It panics if there is none.
func Start(script Script, options ...Option) *Server {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		panic(err)
	}
	root := "http://" + listener.Addr().String()
	s := &Server{URL: root + "/v1", AnthropicURL: root, script: script}
	mux := http.NewServeMux()
	mux.Handle("POST /v1/chat/completions", s.completions(chat{}))
	mux.Handle("POST /v1/messages", s.completions(anthropic{}))
	mux.HandleFunc("GET /v1/models", listModels)
	s.http = &http.Server{Handler: mux, ReadHeaderTimeout: time.Minute}
	for _, option := range options {
		option(s)
	}
	go func() { _ = s.http.Serve(listener) }() // It returns only when closed.
	return s
}

// Close drops every connection, which ends the context of each open request.
func (s *Server) Close() { _ = s.http.Close() }

// Requests returns the requests that reached the script, in order.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Violations says why each malformed request was refused. A wrong key and an
// overflow are not among them, since a correct client meets both.
func (s *Server) Violations() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.violations)
}

// Usage returns the totals that the server has reported to clients.
func (s *Server) Usage() Usage { return s.meter.totals() }

// Forget drops the recorded requests and records no more, which keeps memory flat on a long run.
func (s *Server) Forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.forgetful, s.requests = true, nil
}

// protocol is one provider's wire format.
type protocol interface {
	// admit sends the provider's refusal, and returns false, unless the key is right.
	admit(http.ResponseWriter, *http.Request) bool
	// parse reads a request. An error means that the provider would refuse it.
	parse(body []byte, header http.Header) (order, error)
	refuse(w http.ResponseWriter, message string)
	overflow(w http.ResponseWriter, tokens, window int)
	stream(*answer)
	whole(*answer) object
}

// order is a valid request, with how its answer is to be sent.
type order struct {
	Request
	streamed, wantsUsage, cacheable bool
}

func (s *Server) completions(p protocol) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil || !p.admit(w, r) {
			return
		}
		o, err := p.parse(body, r.Header)
		if err != nil {
			s.recordViolation(err)
			p.refuse(w, err.Error())
			return
		}
		o.Context, o.Body, o.Header = r.Context(), body, r.Header
		if size := tokens(len(body)); s.window > 0 && size > s.window {
			p.overflow(w, size, s.window)
			return
		}
		s.record(o.Request)
		s.respond(w, p, o, s.script(o.Request))
	}
}

func (s *Server) respond(w http.ResponseWriter, p protocol, o order, response Response) {
	a := &answer{Response: response, order: o, w: w, meter: &s.meter, serial: s.serial.Add(1)}
	w.Header().Set("Content-Type", "application/json")
	if a.status == http.StatusOK || a.status == 0 && o.streamed {
		w.Header().Set("Content-Type", "text/event-stream")
	}
	maps.Copy(w.Header(), response.Header)
	if a.status != 0 {
		w.WriteHeader(a.status)
		a.write(a.body)
		a.pause()
		return
	}
	a.Calls = slices.Clone(a.Calls)
	for i := range a.Calls {
		if a.Calls[i].ID == "" {
			a.Calls[i].ID = fmt.Sprintf("call_%d_%d", a.serial, i)
		}
	}
	a.usage = s.meter.measure(o, response)
	if o.streamed {
		p.stream(a)
	} else {
		a.write(string(encode(p.whole(a))))
	}
}

func (s *Server) record(r Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.forgetful {
		s.requests = append(s.requests, r)
	}
}

func (s *Server) recordViolation(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.violations = append(s.violations, err.Error())
}

// listModels sends one body that has the fields of both protocols.
func listModels(w http.ResponseWriter, r *http.Request) {
	var p protocol = chat{}
	if r.Header.Get("Anthropic-Version") != "" {
		p = anthropic{}
	}
	if p.admit(w, r) {
		sendJSON(w, http.StatusOK, object{
			"object": "list", "has_more": false, "first_id": Model, "last_id": Model,
			"data": []object{{"id": Model, "object": "model", "type": "model"}},
		})
	}
}

func sendJSON(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(encode(body)) // A client may hang up.
}
