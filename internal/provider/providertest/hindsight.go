package providertest

import (
	"net/http"
	"slices"
	"testing"
	"time"
)

type hindsight struct{ *Server }

// Hindsight stands in for version 1 of its API.
func Hindsight(t testing.TB) *Server {
	h := hindsight{start(t, "hindsight", "", "Authorization", "Bearer ")}
	post(h.Server, "/v1/default/banks/{bank}/memories", h.retain)
	post(h.Server, "/v1/default/banks/{bank}/memories/recall", h.recall)
	post(h.Server, "/v1/default/banks/{bank}/consolidate", h.consolidate)
	return h.Server
}

func (h hindsight) retain(r *http.Request, body struct {
	Async bool
	Items []struct {
		Content, Context string
		Timestamp        time.Time
		DocumentID       string `json:"document_id"`
	}
}) (int, any) {
	bank := r.PathValue("bank")
	for _, item := range body.Items {
		if item.Content == "" {
			return h.invalid(r, "an item needs content")
		}
		h.memories = slices.DeleteFunc(h.memories, func(m memory) bool { return m.user == bank && m.group != "" && m.group == item.DocumentID })
		h.memories = append(h.memories, memory{user: bank, text: item.Content, group: item.DocumentID})
	}
	return http.StatusOK, object{"success": true, "bank_id": bank, "items_count": len(body.Items), "async": body.Async}
}

func (h hindsight) recall(r *http.Request, body struct {
	Query, Budget      string
	Types              []string
	MaxTokens          int  `json:"max_tokens"`
	PreferObservations bool `json:"prefer_observations"`
}) (int, any) {
	// At worst, each byte is a token.
	if body.Query == "" || len(body.Query) > 500 || !slices.Contains([]string{"low", "mid", "high"}, body.Budget) {
		return h.invalid(r, "it needs a query of at most 500 tokens, and a budget")
	}
	if !h.hasBank(r) {
		return missing("Bank")
	}
	results := []object{}
	observed := slices.Contains(h.extracted, r.PathValue("bank")) && slices.Contains(body.Types, "observation")
	for _, m := range h.search(r.PathValue("bank"), body.Query, nil) {
		if observed {
			results = append(results, object{"id": "2", "text": "Observed: " + m.text, "type": "observation"})
		}
		if (body.Types == nil || slices.Contains(body.Types, "world")) && (!observed || !body.PreferObservations) {
			results = append(results, object{"id": "1", "text": m.text, "type": "world"})
		}
	}
	return http.StatusOK, object{"results": results}
}

func (h hindsight) consolidate(r *http.Request, _ struct{}) (int, any) {
	if !h.hasBank(r) {
		return missing("Bank")
	}
	h.extracted = append(h.extracted, r.PathValue("bank"))
	return http.StatusOK, object{"operation_id": "1", "deduplicated": false}
}

func (h hindsight) hasBank(r *http.Request) bool {
	return slices.ContainsFunc(h.memories, func(m memory) bool { return m.user == r.PathValue("bank") })
}
