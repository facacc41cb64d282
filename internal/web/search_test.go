package web_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/web"
)

type variables map[string]string

func (v variables) get(name string) string { return v[name] }

// searchAt searches with every engine's address pointed at the handler.
func searchAt(t *testing.T, backend string, handler http.HandlerFunc) ([]web.Hit, error) {
	server := httptest.NewServer(handler)
	defer server.Close()
	cfg := config.Default().Web
	cfg.Backend, cfg.SearXNGURL, cfg.BraveURL, cfg.TavilyURL = backend, server.URL, server.URL, server.URL
	searcher, err := web.NewSearcher(cfg, variables{"BRAVE_SEARCH_API_KEY": "for-brave", "TAVILY_API_KEY": "for-tavily"}.get)
	require.NoError(t, err)
	return searcher.Search(t.Context(), "silt & sand", 2)
}

func TestEnginesSpeakTheirAPIs(t *testing.T) {
	type request struct{ line, token, authorization, contentType, body string }
	query := url.QueryEscape("silt & sand")
	for backend, c := range map[string]struct {
		want         request
		answer, none string
	}{
		"searxng": {
			request{line: "GET /search?format=json&q=" + query},
			`{"results": [{"title": "Silt", "url": "https://a.example", "content": "Silt & <sand>", "publishedDate": "2024-05-01"},
				{"url": "https://a.example", "publishedDate": null}, {"url": "https://b.example"}, {"url": "https://c.example"}],
				"unresponsive_engines": [["bing", "timeout"]]}`,
			`{"results": [], "unresponsive_engines": []}`,
		},
		"brave": {
			request{line: "GET /res/v1/web/search?count=2&q=" + query, token: "for-brave"},
			`{"type": "search", "web": {"results": [{"title": "Silt", "url": "https://a.example", "page_age": "2024-05-01",
				"description": "<strong>Silt</strong> &amp; &lt;sand&gt;"}, {"url": "https://b.example"}]}}`,
			`{"type": "search"}`,
		},
		"tavily": {
			request{line: "POST /search", authorization: "Bearer for-tavily", contentType: "application/json", body: `{"max_results":2,"query":"silt & sand"}`},
			`{"answer": null, "results": [{"title": "Silt", "url": "https://a.example", "content": "Silt & <sand>", "score": 0.9,
				"published_date": "2024-05-01"}, {"url": "https://b.example"}]}`,
			`{"results": []}`,
		},
	} {
		hits, err := searchAt(t, backend, func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			h := r.Header
			assert.Equal(t, c.want, request{r.Method + " " + r.RequestURI, h.Get("X-Subscription-Token"), h.Get("Authorization"), h.Get("Content-Type"), string(body)})
			assert.Equal(t, "application/json", h.Get("Accept"))
			_, _ = io.WriteString(w, c.answer)
		})
		require.NoError(t, err)
		assert.Equal(t, []web.Hit{{Title: "Silt", URL: "https://a.example", Description: "Silt & <sand>", Date: "2024-05-01"}, {URL: "https://b.example"}}, hits)

		hits, err = searchAt(t, backend, sending("application/json", c.none))
		require.NoError(t, err)
		assert.Equal(t, []web.Hit{}, hits)
	}
}

func TestSearchErrorsSayWhatToDo(t *testing.T) {
	for _, c := range []struct {
		backend   string
		status    int
		body, why string
	}{
		{"searxng", 403, "<h1>Forbidden</h1>", "add json to search.formats"},
		{"searxng", 200, "<h1>Log in</h1>", "not JSON"},
		{"searxng", 200, `{"results": [], "unresponsive_engines": [["bing", "CAPTCHA"]]}`, "CAPTCHA"},
		{"brave", 422, `{"error": {"code": "SUBSCRIPTION_TOKEN_INVALID"}}`, "check BRAVE_SEARCH_API_KEY"},
		{"brave", 422, `{"error": {"code": "VALIDATION"}}`, `Entity: {"error": {"code": "VALIDATION"}}`},
		{"tavily", 432, `{"detail": {"error": "over the plan's limit"}}`, "credits are used up"},
		{"brave", 302, "", "302 Found"},
		{"tavily", 401, `{"detail": {"error": "Unauthorized"}}`, "check TAVILY_API_KEY"},
	} {
		_, err := searchAt(t, c.backend, func(w http.ResponseWriter, r *http.Request) {
			assert.NotEqual(t, "/elsewhere", r.URL.Path, "the key followed a redirect")
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(c.status)
			_, _ = io.WriteString(w, c.body)
		})
		assert.ErrorContains(t, err, c.why)
	}
}

func TestAQueryTooLongForBraveIsRefusedWithItsLimit(t *testing.T) {
	server := httptest.NewServer(sending("application/json", "{}"))
	defer server.Close()
	cfg := config.Default().Web
	cfg.BraveURL = server.URL
	searcher, err := web.NewSearcher(cfg, variables{"BRAVE_SEARCH_API_KEY": "key"}.get)
	require.NoError(t, err)
	for piece, most := range map[string]int{"京": 400, "a ": 50} {
		_, err = searcher.Search(t.Context(), strings.Repeat(piece, most), 1)
		assert.NoError(t, err)
		_, err = searcher.Search(t.Context(), strings.Repeat(piece, most+1), 1)
		assert.ErrorContains(t, err, "400 characters and 50 words")
	}
}

func TestTheEngineIsTheNamedOneElseTheFirstThatIsSetUp(t *testing.T) {
	for backend, picked := range map[string]string{"auto": "searxng", "": "searxng", "firecrawl": "searxng", "brave-free": "brave", "Tavily": "tavily"} {
		_, err := searchAt(t, backend, http.NotFound)
		assert.ErrorContains(t, err, "search with "+picked)
	}
	onlyTavily := variables{"TAVILY_API_KEY": "key"}.get
	_, err := web.NewSearcher(config.Web{Backend: "auto"}, onlyTavily)
	assert.NoError(t, err)
	_, err = web.NewSearcher(config.Web{Backend: "tavily", SearchBackend: "brave"}, onlyTavily)
	assert.ErrorContains(t, err, "set BRAVE_SEARCH_API_KEY")
}
