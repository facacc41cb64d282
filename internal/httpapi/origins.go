package httpapi

import (
	"net/http"
	"slices"
	"strings"

	"github.com/herma-agent/herma/internal/config"
)

// allowOrigins lets the pages that api.cors_origins names call the API from a browser. They still need the token.
func (s *server) allowOrigins(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header, origin := w.Header(), r.Header.Get("Origin")
		header.Set("Vary", "Origin")
		if origin == "" || !s.trusts(origin) {
			next.ServeHTTP(w, r)
			return
		}
		header.Set("Access-Control-Allow-Origin", origin)
		if r.Method != http.MethodOptions {
			header.Set("Access-Control-Expose-Headers", "*")
			next.ServeHTTP(w, r)
			return
		}
		// A browser sends no token with this question, and a wildcard would not cover Authorization.
		header.Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
		header.Set("Access-Control-Allow-Methods", "GET, POST")
		header.Set("Access-Control-Max-Age", "600")
		w.WriteHeader(http.StatusNoContent)
	})
}

func (s *server) trusts(origin string) bool {
	cfg, err := config.Load(s.Home)
	return err == nil && slices.ContainsFunc(cfg.API.CORSOrigins, func(listed string) bool {
		return listed == "*" || strings.EqualFold(strings.TrimSuffix(listed, "/"), origin)
	})
}
