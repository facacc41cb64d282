// Package httpapi serves /v1: OpenAI's Chat Completions, for chat front ends, and REST for tasks.
// openapi.yaml describes every route.
package httpapi

import (
	"context"
	"crypto/rand"
	_ "embed"
	"net/http"
	"strings"
	"time"

	"github.com/herma-agent/herma/internal/access"
	"github.com/herma-agent/herma/internal/home"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/text"
	"github.com/herma-agent/herma/starter"
)

const (
	// Prefix begins every route.
	Prefix = "/v1/"
	// Source labels the tasks that the API starts, and picks their policy.
	Source = "api"
)

//go:embed openapi.yaml
var specification []byte

// Options are the parts of one profile that the API works on.
type Options struct {
	Home   home.Home
	Token  access.Token
	Client *starter.Client
	DB     *store.Store
}

type server struct {
	Options
	// stopping tells a connection that the daemon closed from one that its client did.
	stopping <-chan struct{}
	// listener names this run of the daemon. Whoever waited on another has gone.
	listener string
	started  time.Time
}

// A route's handler returns an error only if it has written nothing.
type route struct {
	method, path string
	handle       func(http.ResponseWriter, *http.Request) error
}

// New returns the handler for [Prefix], which checks the token itself. ctx must end before the daemon closes its connections.
func New(ctx context.Context, options Options) http.Handler { return newServer(ctx, options).handler() }

func newServer(ctx context.Context, options Options) *server {
	options.Client = options.Client.As(Source)
	return &server{Options: options, stopping: ctx.Done(), listener: rand.Text(), started: time.Now()}
}

func (s *server) routes() []route {
	return []route{
		{http.MethodPost, "/v1/chat/completions", s.chat},
		{http.MethodGet, "/v1/models", s.listModels},
		{http.MethodGet, "/v1/models/{id}", s.getModel},
		{http.MethodPost, "/v1/tasks", s.createTask},
		{http.MethodGet, "/v1/tasks", s.listTasks},
		{http.MethodGet, "/v1/tasks/{id}", s.getTask},
		{http.MethodGet, "/v1/tasks/{id}/events", s.streamEvents},
		{http.MethodPost, "/v1/tasks/{id}/cancel", s.cancelTask},
		{http.MethodPost, "/v1/tasks/{id}/steer", s.steerTask},
		{http.MethodGet, "/v1/approvals", s.listApprovals},
		{http.MethodPost, "/v1/approvals/{id}", s.answerApproval},
		{http.MethodGet, "/v1/questions", s.listQuestions},
		{http.MethodPost, "/v1/questions/{id}", s.replyToQuestion},
		{http.MethodGet, "/v1/openapi.yaml", serveSpecification},
	}
}

func (s *server) handler() http.Handler {
	mux, methods := http.NewServeMux(), map[string][]string{}
	for _, route := range s.routes() {
		methods[route.path] = append(methods[route.path], route.method)
		mux.HandleFunc(route.method+" "+route.path, func(w http.ResponseWriter, r *http.Request) {
			if err := route.handle(w, r); err != nil && r.Context().Err() == nil {
				writeError(w, err)
			}
		})
	}
	// The mux's own refusals are plain text, which clients cannot read.
	for path, allowed := range methods {
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Allow", strings.Join(allowed, ", "))
			writeError(w, refuse(http.StatusMethodNotAllowed, "method_not_allowed", "%s takes %s", path, strings.Join(allowed, " or ")))
		})
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		writeError(w, notFound("there is no route %q: /v1/openapi.yaml lists them", text.Preview(r.URL.Path, 80)))
	})
	return s.allowOrigins(s.requireToken(mux))
}

func (s *server) requireToken(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !s.Token.Accepts(r.Header.Get("Authorization")) {
			w.Header().Set("WWW-Authenticate", "Bearer")
			writeError(w, refuse(http.StatusUnauthorized, "invalid_api_key", "the API key is missing or wrong: send the contents of the token_file in `herma status` as a bearer token"))
			return
		}
		next.ServeHTTP(w, r)
	})
}

func serveSpecification(w http.ResponseWriter, _ *http.Request) error {
	w.Header().Set("Content-Type", "application/yaml")
	_, _ = w.Write(specification) // The client has gone.
	return nil
}
