package serve

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/pprof"

	"github.com/herma-agent/herma/internal/access"
	"github.com/herma-agent/herma/internal/daemon"
	"github.com/herma-agent/herma/internal/httpapi"
	"github.com/herma-agent/herma/starter"
)

const maxHelloBytes = 1 << 20

// routes are a profile's own. Only the health check and the webhooks are open without the token.
func (p *process) routes(ctx context.Context, token access.Token) http.Handler {
	private := http.NewServeMux()
	private.HandleFunc("GET /debug/pprof/", pprof.Index)
	private.HandleFunc("GET /debug/pprof/profile", pprof.Profile)
	mux := p.monitoring(token.Require)
	mux.Handle(httpapi.Prefix, httpapi.New(ctx, httpapi.Options{Home: p.Home, Token: token, Client: p.client, DB: p.worker.Dispatcher().DB}))
	mux.Handle("/debug/", token.Require(private))
	mux.HandleFunc(starter.WebhookPattern, p.client.ServeWebhook)
	mux.Handle("/", p.dashboard(token))
	return mux
}

func (p *process) monitoring(guard func(http.Handler) http.Handler) *http.ServeMux {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /health", func(w http.ResponseWriter, r *http.Request) {
		// The reason names paths and addresses, so it is left to `herma status`.
		if p.paused(r) != "" {
			writeJSON(w, http.StatusServiceUnavailable, map[string]string{"status": "paused"})
			return
		}
		writeJSON(w, http.StatusOK, map[string]string{"status": "ok"})
	})
	scrape := p.metrics.Handler()
	mux.Handle("GET /metrics", guard(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.paused(r)
		scrape.ServeHTTP(w, r)
	})))
	return mux
}

// paused probes the worker's services, and keeps the gauge current.
func (p *process) paused(r *http.Request) string {
	reason := p.worker.Paused(r.Context())
	if reason == "" {
		p.metrics.Paused.Set(0)
	} else {
		p.metrics.Paused.Set(1)
	}
	return reason
}

func (p *process) attach(w http.ResponseWriter, r *http.Request) {
	var hello daemon.Hello
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxHelloBytes)).Decode(&hello); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	p.keys.Add(hello.Keys...)
	info := p.info
	if hello.Depth == daemon.Probe {
		info.Paused = p.paused(r)
		if p.meilisearch != nil {
			if err := p.meilisearch.Health(r.Context()); err != nil {
				info.NoMeilisearch = err.Error()
			}
		}
	}
	writeJSON(w, http.StatusOK, info)
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // The client has gone.
}
