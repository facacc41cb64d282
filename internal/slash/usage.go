package slash

import (
	"context"
	"fmt"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/text"
)

func usage(ctx context.Context, s *State, _ string) (Outcome, error) {
	tasks, err := s.Client.SessionTasks(ctx, s.Request.SessionID, false)
	if err != nil {
		return Outcome{}, err
	}
	today, err := s.Client.Usage(ctx, 1)
	if err != nil {
		return Outcome{}, err
	}
	var here []api.UsageRow
	for _, t := range tasks {
		here = append(here, api.UsageRow{Usage: t.Usage})
	}
	return say("%s", bullets([]string{"**This conversation:** " + total(here), "**Today, in all:** " + total(today)}))
}

func total(rows []api.UsageRow) string {
	sum := api.UsageRow{Usage: api.Usage{CostUSD: new(0.0)}}
	for _, row := range rows {
		// A task that never reached the model has no price, and cost nothing.
		if row.InputTokens+row.OutputTokens > 0 || row.CostUSD != nil {
			sum.Add(row)
		}
	}
	cost := "cost unknown"
	if sum.CostUSD != nil {
		cost = text.Dollars(*sum.CostUSD)
	}
	return fmt.Sprintf("%d tokens in (%d cached), %d out, %s", sum.InputTokens, sum.CachedTokens, sum.OutputTokens, cost)
}
