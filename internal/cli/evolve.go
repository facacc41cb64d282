package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/text"
	"github.com/herma-agent/herma/starter"
)

func (a *app) evolveCommand() *cobra.Command {
	var request starter.EvolveRequest
	var detach bool
	command := &cobra.Command{
		Use:   "evolve NAME",
		Short: "Search for a better text of a skill, and propose it with its evidence",
		Long: "Search for a better text of a skill: try it on its cases, have a model rewrite it from the failures, and keep what does better.\n" +
			"The best text must pass every gate, a win on held-out cases among them. It is then proposed, and never applied.",
		Example: "  herma skills evolve release-notes\n  herma skills evolve release-notes --pr --budget 5",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("rollouts") && request.Rollouts < 1 {
				return usageError("--rollouts must be at least 1")
			}
			request.Skill, request.Attended = args[0], !detach
			evolution, err := a.client.PlanEvolution(cmd.Context(), request)
			if err != nil {
				return err
			}
			started, err := a.startEvolution(cmd.Context(), evolution)
			if err != nil {
				return err
			}
			if detach {
				return a.show(started, func() { a.say("%s", started.ID) })
			}
			return a.finishEvolution(cmd.Context(), evolution, started.ID, request.PullRequest)
		},
	}
	flags := command.Flags()
	flags.IntVar(&request.Rollouts, "rollouts", 0, "run at most `N` trials, the gates' included (default 10 for each case, and at least 150)")
	budgetFlags(command, &request.JobLimits)
	flags.BoolVar(&request.PullRequest, "pr", false, "push the winner on a git branch and open a pull request, in place of a pending change")
	flags.BoolVar(&detach, "detach", false, "print the job's id and do not wait")
	return command
}

// startEvolution pays for no second search while one is at work, or its winner is undecided.
func (a *app) startEvolution(ctx context.Context, evolution *starter.Evolution) (api.Job, error) {
	earlier, err := evolution.Earlier(ctx)
	switch {
	case err != nil:
		return api.Job{}, err
	case earlier != nil && earlier.Status.Final():
		a.aside("The search %s has a winner that is still undecided, so no new one is started.", earlier.ID)
		return *earlier, nil
	case earlier != nil:
		a.aside("This skill is being evolved already, as %s.", earlier.ID)
		return *earlier, nil
	}
	cases := evolution.Cases()
	rollouts, usd, tokens := evolution.Budget()
	budget := fmt.Sprintf("%d rollouts", rollouts)
	if usd > 0 {
		budget += " and " + text.Dollars(usd)
	} else if tokens > 0 {
		budget += " and " + text.Abridged(tokens) + " tokens"
	}
	a.aside("%d cases to train, %d to validate and %d held out; at most %s.", len(cases.Train), len(cases.Validation), len(cases.HeldOut), budget)
	return evolution.Start(ctx)
}

func (a *app) finishEvolution(ctx context.Context, evolution *starter.Evolution, id string, pullRequest bool) error {
	ended, err := a.followJob(ctx, id)
	if err != nil {
		return err
	}
	found, err := starter.EvolutionOf(ended)
	if err != nil {
		return err
	}
	failure := exitFor(ended.Task)
	if failure == nil && found.Won && pullRequest {
		if found, err = evolution.OpenPullRequest(ctx, found); err != nil {
			failure = fmt.Errorf("%w\nThe new text is kept: the same command tries again, and pays for nothing", err)
		}
	}
	if err := a.show(found, func() { a.printEvolution(found) }); err != nil {
		return err
	}
	return failure
}

func (a *app) printEvolution(found api.Evolution) {
	for _, part := range []string{found.Task.Answer, found.Diff, found.Evidence} {
		if part != "" {
			a.say("%s", part)
			a.say("")
		}
	}
	a.say("It took %s.", spent(found.Task.Usage))
	switch {
	case found.PullRequest != "":
		a.say("The pull request for %s is %s", found.Branch, found.PullRequest)
	case found.ProposalID != 0:
		a.say("Nothing has changed yet: `herma skills approve %d` applies it, and `herma skills reject %[1]d` drops it.", found.ProposalID)
	}
}
