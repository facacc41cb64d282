package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/text"
)

func (a *app) usageCommand() *cobra.Command {
	var days int
	var ofPrompt bool
	command := &cobra.Command{
		Use: "usage", Short: "Show tokens and cost by day, model and role", Args: cobra.NoArgs,
		Example: "  herma usage --days 7",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if ofPrompt {
				return a.showPrompt(cmd.Context())
			}
			rows, err := a.client.Usage(cmd.Context(), days)
			if err != nil {
				return err
			}
			total := sumUsage(rows)
			if !a.json && len(rows) > 1 {
				rows = append(rows, total)
			}
			err = showTable(&a.console, rows, "No model calls in that time.", "DAY\tMODEL\tROLE\tCALLS\tINPUT\tCACHED\tOUTPUT\tCOST",
				func(r api.UsageRow) []any {
					return []any{r.Day, r.Model, r.Role, r.Calls, r.InputTokens, r.CachedTokens, r.OutputTokens, costOrUnknown(r.CostUSD)}
				})
			if !a.json && total.UnmeasuredCalls > 0 {
				a.aside("The provider reported no usage for %s, so those tokens are estimated or missing.", text.Count(int(total.UnmeasuredCalls), "call"))
			}
			if !a.json && total.CostUSD == nil {
				a.aside("To see costs, give dollars for a million tokens: herma config set prices.MODEL.input N, and prices.MODEL.output.")
			}
			return err
		},
	}
	command.Flags().IntVar(&days, "days", 30, "cover the last `N` days, today included")
	command.Flags().BoolVar(&ofPrompt, "prompt", false, "show instead what a new conversation's first request is made of")
	command.MarkFlagsMutuallyExclusive("days", "prompt")
	return command
}

func (a *app) showPrompt(ctx context.Context) error {
	parts, err := a.client.Prompt(ctx, ".")
	if err != nil {
		return err
	}
	total := api.PromptPart{Name: "total"}
	for _, part := range parts {
		total.Tokens += part.Tokens
	}
	if !a.json {
		parts = append(parts, total)
		defer a.aside("Counted as o200k tokens, before your message. Other models count a little differently.")
	}
	return showTable(&a.console, parts, "", "PART\tTOKENS", func(p api.PromptPart) []any { return []any{p.Name, p.Tokens} })
}

func sumUsage(rows []api.UsageRow) api.UsageRow {
	total := api.UsageRow{Day: "total", Usage: api.Usage{CostUSD: new(0.0)}}
	for _, row := range rows {
		total.Add(row)
	}
	return total
}
