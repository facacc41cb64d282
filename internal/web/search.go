package web

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/text"
)

const (
	// MaxHits is the most that Brave and Tavily give for one request.
	MaxHits        = 20
	maxAnswerBytes = 4 << 20
	braveKey       = "BRAVE_SEARCH_API_KEY"
	tavilyKey      = "TAVILY_API_KEY"
)

// Hit is one result of a search.
type Hit struct {
	Title       string `json:"title"`
	URL         string `json:"url"`
	Description string `json:"description"`
	// Date is when the page was published, where the engine knows.
	Date string `json:"date,omitempty"`
}

// engine is one search API.
type engine interface {
	request(ctx context.Context, query string, limit int) (*http.Request, error)
	hits(answer []byte) ([]Hit, error)
	// advice says what the user can do about a refusal, if anything.
	advice(status int, answer []byte) string
}

// Searcher is the search engine that the user has set up.
type Searcher struct {
	name    string
	engine  engine
	timeout time.Duration
}

// NewSearcher picks the engine that the settings name, else the first that is set up. key looks up a variable.
func NewSearcher(cfg config.Web, key func(name string) string) (Searcher, error) {
	type candidate struct {
		name, setting, value string
		engine               engine
	}
	ofBrave, ofTavily := strings.TrimSpace(key(braveKey)), strings.TrimSpace(key(tavilyKey))
	all := []candidate{
		{"searxng", "SEARXNG_URL", cfg.SearXNGURL, searxng{cfg.SearXNGURL}},
		{"brave", braveKey, ofBrave, brave{cfg.BraveURL, ofBrave}},
		{"tavily", tavilyKey, ofTavily, tavily{cfg.TavilyURL, ofTavily}},
	}
	// Hermes calls Brave brave-free.
	named := strings.TrimSuffix(strings.ToLower(cmp.Or(cfg.SearchBackend, cfg.Backend)), "-free")
	i := slices.IndexFunc(all, func(c candidate) bool { return c.name == named })
	if i < 0 {
		i = slices.IndexFunc(all, func(c candidate) bool { return c.value != "" })
	}
	switch {
	case i < 0:
		return Searcher{}, errors.New("no search engine is set up: set SEARXNG_URL, " + braveKey + " or " + tavilyKey + " in .env")
	case all[i].value == "":
		return Searcher{}, fmt.Errorf("the search engine is %s: set %s in .env, or choose another with web.backend", named, all[i].setting)
	}
	return Searcher{name: all[i].name, engine: all[i].engine, timeout: cfg.Timeout}, nil
}

// searchClient has no guard, since the user chose the address. A redirect would take the key elsewhere.
var searchClient = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// Search returns at most limit hits, which is from 1 to [MaxHits].
func (s Searcher) Search(ctx context.Context, query string, limit int) ([]Hit, error) {
	found, err := s.ask(ctx, query, limit)
	if err != nil {
		return nil, fmt.Errorf("search with %s: %w", s.name, err)
	}
	hits := []Hit{}
	for _, hit := range found {
		if hit.URL != "" && len(hits) < limit && !slices.ContainsFunc(hits, func(h Hit) bool { return h.URL == hit.URL }) {
			hits = append(hits, Hit{Title: text.Preview(hit.Title, 300), URL: hit.URL, Description: text.Preview(hit.Description, 1000), Date: text.Preview(hit.Date, 40)})
		}
	}
	return hits, nil
}

func (s Searcher) ask(ctx context.Context, query string, limit int) ([]Hit, error) {
	ctx, cancel := withTimeout(ctx, s.timeout, "the search")
	defer cancel()
	request, err := s.engine.request(ctx, query, limit)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "application/json")
	request.Header.Set("User-Agent", userAgent)
	response, err := searchClient.Do(request)
	if err != nil {
		return nil, reason(ctx, err)
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes))
	switch {
	case err != nil:
		return nil, reason(ctx, err)
	case response.StatusCode != http.StatusOK:
		parts := []string{status(response), s.engine.advice(response.StatusCode, answer)}
		if json.Valid(answer) {
			parts = append(parts, text.Preview(string(answer), 400))
		}
		return nil, errors.New(strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": "))
	case !json.Valid(answer):
		return nil, errors.New("the answer is not JSON: check the engine's address")
	}
	return s.engine.hits(answer)
}
