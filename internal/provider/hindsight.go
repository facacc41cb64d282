package provider

import (
	"cmp"
	"context"

	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/text"
)

const (
	hindsightURL = "https://api.hindsight.vectorize.io"
	// hindsightQueryBytes cannot be more than the 500 tokens that Hindsight takes.
	hindsightQueryBytes = 500
	// tokensPerMemory turns a count of results into the budget that Hindsight asks for.
	tokensPerMemory = 128
)

// hindsight gives each user a bank, since nothing is recalled or consolidated across banks.
type hindsight struct{ endpoint }

func openHindsight(cfg *config.Config) (backend, error) {
	settings := cfg.Memory.Outside
	e, err := newEndpoint(cfg, settings.Hindsight.BaseURL, hindsightURL, "HINDSIGHT_API_KEY")
	return hindsight{e}, cmp.Or(err, checkName("user", settings.User))
}

func bankPath(in conversation) string { return "/v1/default/banks/" + in.user }

func (h hindsight) recall(ctx context.Context, in conversation, query string, limit int) (texts []string, err error) {
	var answer struct {
		Results []struct {
			Text string `json:"text"`
		} `json:"results"`
	}
	request := object{
		"query": text.Head(query, hindsightQueryBytes), "budget": "low", "max_tokens": limit * tokensPerMemory,
		// What a consolidation concludes is an observation, and those come only when asked for.
		"types": []string{"world", "experience", "observation"}, "prefer_observations": true,
	}
	err = h.post(ctx, bankPath(in)+"/memories/recall", request, &answer)
	for _, result := range answer.Results {
		texts = append(texts, result.Text)
	}
	return texts, unlessMissing(err)
}

// sync needs no look first: a document replaces the one with its id.
func (h hindsight) sync(ctx context.Context, in conversation, t turn) error {
	item := object{"content": t.text(), "document_id": t.id, "timestamp": t.at, "context": "a conversation between the user and their assistant"}
	return h.post(ctx, bankPath(in)+"/memories", object{"items": []object{item}, "async": true}, nil)
}

func (h hindsight) extract(ctx context.Context, in conversation) error {
	return unlessMissing(h.post(ctx, bankPath(in)+"/consolidate", object{}, nil))
}
