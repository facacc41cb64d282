package tool

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/herma-agent/herma/internal/model"
	"github.com/herma-agent/herma/internal/recall"
	"github.com/herma-agent/herma/internal/text"
)

const (
	// maxFound is how many schemas a search by words returns, and maxAlsoFound how many more names.
	maxFound     = 5
	maxAlsoFound = 40
)

type toolSearchParams struct {
	Query string `json:"query" jsonschema:"Tool names, a group's name, or words for what you need."`
}

type foundTool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
}

type toolSearchResult struct {
	Tools []foundTool `json:"tools"`
	Also  []string    `json:"also_matching,omitempty"`
	Notes []string    `json:"notes,omitempty"`
}

func toolSearchTool() Tool {
	return define(spec[toolSearchParams]{
		name:        "tool_search",
		description: "Get the descriptions and parameters of tools that are not declared here. Then run them with tool_call.",
		core:        true,
		readOnly:    true,
		subject:     func(p toolSearchParams) string { return p.Query },
		run:         searchTools,
	})
}

func searchTools(ctx context.Context, call *Call, p toolSearchParams) (Result, error) {
	result := toolSearchResult{Tools: []foundTool{}}
	// Herma's own tools first, so that asking for one by name waits for no server.
	own := named(call.registry, p.Query)
	found, limit := own.Deferred(&call.Reach), len(own)
	for _, t := range own {
		if _, err := call.registry.Pick(ctx, &call.Reach, model.Call{Name: t.Name}); err != nil {
			result.Notes = append(result.Notes, err.Error())
		} else if t.Core {
			result.Notes = append(result.Notes, t.Name+" is declared already: call it directly")
		}
	}
	if len(own) == 0 {
		var remote Registry
		remote, result.Notes = mcpTools(ctx, &call.Reach)
		candidates := slices.Concat(call.registry.Deferred(&call.Reach), remote)
		if found, limit = named(candidates, p.Query), len(candidates); len(found) == 0 {
			found, limit = ranked(candidates, text.Head(p.Query, 1000)), maxFound
		}
	}
	var size int
	for i, t := range found {
		if size += len(t.Description) + len(t.Parameters); i == 0 || i < limit && size <= call.OutputBytes/2 {
			result.Tools = append(result.Tools, foundTool{t.Name, t.Description, t.Parameters})
		} else if len(result.Also) < maxAlsoFound {
			result.Also = append(result.Also, t.Name)
		}
	}
	if len(found)+len(own) == 0 {
		result.Notes = append(result.Notes, "Nothing matches. The groups are listed in your instructions, under More tools.")
	}
	return success(result), nil
}

// named returns the tools that a query names, if it holds nothing but names of tools and sets.
func named(tools Registry, query string) (found Registry) {
	for _, name := range strings.FieldsFunc(query, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		isKnown := false
		for _, t := range tools {
			if slices.ContainsFunc(append([]string{t.Name, string(t.Set)}, t.aliases...), func(own string) bool { return strings.EqualFold(own, name) }) {
				if _, has := found.Find(t.Name); !has {
					found = append(found, t)
				}
				isKnown = true
			}
		}
		if !isKnown {
			return nil
		}
	}
	return found
}

// ranked orders tools by the query's words that they hold. A rare word counts for more, and so does one in a name.
func ranked(tools Registry, query string) Registry {
	names, descriptions := make([]map[string]bool, len(tools)), make([]map[string]bool, len(tools))
	for i, t := range tools {
		names[i], descriptions[i] = recall.Stems(t.Name+" "+string(t.Set), true), recall.Stems(t.Description, true)
	}
	scores := map[string]float64{}
	for _, word := range slices.Sorted(maps.Keys(recall.Stems(query, true))) {
		weights := map[string]float64{}
		for i, t := range tools {
			if names[i][word] {
				weights[t.Name] = 3
			} else if descriptions[i][word] {
				weights[t.Name] = 1
			}
		}
		for name, weight := range weights {
			scores[name] += weight / float64(len(weights)+1)
		}
	}
	for _, t := range tools {
		if strings.Contains(t.Name, "_") && slices.Contains(strings.Fields(query), t.Name) {
			scores[t.Name] += 100
		}
	}
	found := slices.DeleteFunc(slices.Clone(tools), func(t Tool) bool { return scores[t.Name] == 0 && strings.TrimSpace(query) != "" })
	slices.SortStableFunc(found, func(a, b Tool) int { return cmp.Compare(scores[b.Name], scores[a.Name]) })
	return found
}
