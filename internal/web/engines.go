package web

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/herma-agent/herma/internal/text"
)

// searxng is a SearXNG instance. It has no parameter for the number of results.
type searxng struct{ baseURL string }

func (s searxng) request(ctx context.Context, query string, _ int) (*http.Request, error) {
	values := url.Values{"q": {query}, "format": {"json"}}
	return http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimSuffix(s.baseURL, "/search")+"/search?"+values.Encode(), nil)
}

func (searxng) hits(answer []byte) (hits []Hit, err error) {
	var parsed struct {
		Results []struct{ Title, URL, Content, PublishedDate string }
		Failed  []json.RawMessage `json:"unresponsive_engines"`
	}
	if err := json.Unmarshal(answer, &parsed); err != nil {
		return nil, err
	}
	// An empty list would tell the model that the web has nothing.
	if len(parsed.Results) == 0 && len(parsed.Failed) > 0 {
		return nil, fmt.Errorf("nothing was found, and these engines failed: %s", text.Preview(text.JSON(parsed.Failed), 400))
	}
	for _, r := range parsed.Results {
		hits = append(hits, Hit{Title: r.Title, URL: r.URL, Description: r.Content, Date: r.PublishedDate})
	}
	return hits, nil
}

func (searxng) advice(status int, _ []byte) string {
	switch status {
	case http.StatusForbidden:
		return "add json to search.formats in the instance's settings.yml"
	case http.StatusTooManyRequests:
		return "the instance's limiter takes Herma for a bot"
	}
	return ""
}

// Brave refuses a longer query, and does not say that its length is the reason.
const braveMaxCharacters, braveMaxWords = 400, 50

// brave is the Brave Search API.
type brave struct{ baseURL, key string }

func (b brave) request(ctx context.Context, query string, limit int) (*http.Request, error) {
	if utf8.RuneCountInString(query) > braveMaxCharacters || len(strings.Fields(query)) > braveMaxWords {
		return nil, fmt.Errorf("a query may have %d characters and %d words: shorten it", braveMaxCharacters, braveMaxWords)
	}
	values := url.Values{"q": {query}, "count": {strconv.Itoa(limit)}}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, b.baseURL+"/res/v1/web/search?"+values.Encode(), nil)
	if err == nil {
		request.Header.Set("X-Subscription-Token", b.key)
	}
	return request, err
}

func (brave) hits(answer []byte) (hits []Hit, err error) {
	var parsed struct {
		Web struct {
			Results []struct {
				Title, URL, Description string
				PageAge                 string `json:"page_age"`
			}
		}
	}
	err = json.Unmarshal(answer, &parsed)
	for _, r := range parsed.Web.Results {
		// A description is HTML, with the words of the query in bold.
		hits = append(hits, Hit{Title: r.Title, URL: r.URL, Description: plainText(r.Description), Date: r.PageAge})
	}
	return hits, err
}

func (brave) advice(status int, answer []byte) string {
	// A wrong key has the status of any other wrong parameter.
	if bytes.Contains(answer, []byte("SUBSCRIPTION_TOKEN_INVALID")) {
		status = http.StatusUnauthorized
	}
	return keyAdvice(status, braveKey)
}

// tavily is Tavily's search API.
type tavily struct{ baseURL, key string }

func (t tavily) request(ctx context.Context, query string, limit int) (*http.Request, error) {
	body := text.JSON(map[string]any{"query": query, "max_results": limit})
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, t.baseURL+"/search", strings.NewReader(body))
	if err == nil {
		request.Header.Set("Authorization", "Bearer "+t.key)
		request.Header.Set("Content-Type", "application/json")
	}
	return request, err
}

func (tavily) hits(answer []byte) (hits []Hit, err error) {
	var parsed struct {
		Results []struct {
			Title, URL, Content string
			PublishedDate       string `json:"published_date"`
		}
	}
	err = json.Unmarshal(answer, &parsed)
	for _, r := range parsed.Results {
		hits = append(hits, Hit{Title: r.Title, URL: r.URL, Description: r.Content, Date: r.PublishedDate})
	}
	return hits, err
}

func (tavily) advice(status int, _ []byte) string {
	const overPlan, overSpendingLimit = 432, 433 // Tavily's own statuses.
	if status == overPlan || status == overSpendingLimit {
		return "the account's credits are used up, so no search will work until there are more"
	}
	return keyAdvice(status, tavilyKey)
}

func keyAdvice(status int, variable string) string {
	switch status {
	case http.StatusUnauthorized, http.StatusForbidden:
		return "check " + variable
	case http.StatusTooManyRequests:
		return "the plan's limit is reached, so search less often"
	}
	return ""
}
