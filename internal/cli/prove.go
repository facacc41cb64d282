package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/proof"
	"github.com/herma-agent/herma/internal/text"
	"github.com/herma-agent/herma/starter"
)

func (a *app) skillsProveCommand() *cobra.Command {
	var request starter.ProofRequest
	var yes, detach, dry bool
	command := &cobra.Command{
		Use: "prove NAME", Short: "Measure whether a skill helps, by running its cases with and without it", Args: cobra.ExactArgs(1),
		Example: `  herma skills prove data-analysis --dry-run
  herma skills prove data-analysis --budget 2`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("trials") && request.Trials < 1 {
				return usageError("the number of trials must be from 1 to %d", proof.MaxTrials)
			}
			request.Skill, request.Attended = args[0], !detach
			estimate, err := a.client.EstimateProof(cmd.Context(), request)
			if err != nil {
				return err
			}
			if dry {
				return a.show(estimate, func() { a.say("%s", forecast(estimate)) })
			}
			if a.warn("%s", forecast(estimate)); estimate.Trials > 0 && a.interactive() && !yes && !a.json {
				if answer, err := a.ask("Go on?", "yes"); err != nil || !strings.HasPrefix(strings.ToLower(answer), "y") {
					return &exitError{exitCanceled, "nothing was started"}
				}
			}
			return a.prove(cmd.Context(), request, detach)
		},
	}
	flags := command.Flags()
	flags.IntVar(&request.Trials, "trials", 0, "run each case `N` times in each arm (default proof.trials)")
	flags.BoolVar(&request.Previous, "previous", false, "compare with the previous revision first, as is done for the agent's own skills")
	flags.Int64Var(&request.Proposal, "pending", 0, "test the pending change `ID` against the skill as it stands")
	budgetFlags(command, &request.JobLimits)
	flags.BoolVar(&dry, "dry-run", false, "only say what it would cost")
	flags.BoolVar(&detach, "detach", false, "return once the proof is accepted")
	flags.BoolVarP(&yes, "yes", "y", false, "don't ask before starting")
	return command
}

func budgetFlags(command *cobra.Command, limits *starter.JobLimits) {
	command.Flags().Float64Var(&limits.BudgetUSD, "budget", 0, "stop after spending `USD` (default proof.budget_usd)")
	command.Flags().Int64Var(&limits.BudgetTokens, "budget-tokens", 0, "stop after `N` tokens (default proof.budget_tokens)")
}

func (a *app) prove(ctx context.Context, request starter.ProofRequest, detach bool) error {
	started, err := a.client.StartProof(ctx, request)
	if err != nil {
		return err
	}
	if detach {
		return a.show(started, func() { a.say("%s", started.ID) })
	}
	if started.Trials > 0 {
		a.aside("A proof of %s is under way already, so this follows it: task %s.", started.Subject, started.ID)
	}
	ended, err := a.followJob(ctx, started.ID)
	if err != nil {
		return err
	}
	report, err := a.client.ProofOf(ctx, ended)
	if err != nil {
		return err
	}
	for _, notice := range ended.Notices {
		a.warn("herma: %s", notice)
	}
	if err := a.show(report, func() { a.sayProof(report) }); err != nil {
		return err
	}
	if len(report.Cases) > 0 && !a.json {
		a.aside("\nThis run took %s. `herma skills evidence %s` lists each case and its transcripts.", spent(ended.Usage), report.Skill)
	}
	if ended.Status != api.Completed {
		ended.Error += ". What was scored is kept, and proving again goes on from there"
	}
	return exitFor(ended.Task)
}

func forecast(e api.Estimate) string {
	if e.Trials == 0 {
		return "No trials are needed: this revision has been tested with this model, as far as its cases go."
	}
	cost, limit := text.Abridged(e.Tokens)+" tokens, at a price that is unknown", ""
	if e.BudgetTokens > 0 {
		limit = ", or at " + text.Abridged(e.BudgetTokens) + " tokens"
	}
	if e.CostUSD != nil {
		cost = fmt.Sprintf("%s (%s tokens)", text.Dollars(*e.CostUSD), text.Abridged(e.Tokens))
		if e.BudgetUSD > 0 && (e.BudgetTokens == 0 || e.BudgetTokens > e.Tokens) {
			limit = ", or at " + text.Dollars(e.BudgetUSD)
		}
	}
	basis := map[bool]string{true: "going by earlier trials", false: "at a guess"}[e.Measured]
	return fmt.Sprintf("Up to %s on %s: %s, about %s.\nIt stops once the verdict is in%s.", text.Count(e.Trials, "trial"), text.Count(e.Cases, "case"), basis, cost, limit)
}

func (a *app) skillsEvidenceCommand() *cobra.Command {
	return &cobra.Command{
		Use: "evidence NAME", Short: "Show what trials and real use say of a skill, and run nothing", Args: cobra.ExactArgs(1),
		Example: "  herma skills evidence data-analysis",
		RunE: func(cmd *cobra.Command, args []string) error {
			report, err := a.client.Evidence(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			return a.show(report, func() {
				a.sayProof(report)
				a.sayCases(report.Comparison)
				if report.Previous != nil && report.Against == "" {
					a.sayCases(*report.Previous)
				}
			})
		},
	}
}
