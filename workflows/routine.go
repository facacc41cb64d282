package workflows

import (
	"errors"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/routine"
)

// Routine is one firing of a cron job, a webhook or the heartbeat. It gathers the input, runs a turn, and
// hands the result to the outbox. A Schedule starts it without a run; it then does nothing unless one is due.
func Routine(ctx workflow.Context, firing api.Firing) (status api.RunStatus, err error) {
	if firing.RunID == "" {
		var due *api.Firing
		if err := workflow.ExecuteActivity(activityContext(ctx, "", "is a run due?"), acts.ClaimRun, firing.RoutineID).Get(ctx, &due); err != nil || due == nil {
			return api.RunSkipped, err
		}
		firing = *due
	}
	conclusion := routine.Conclusion{Firing: firing}
	if err := fire(ctx, firing); err != nil {
		ending := endingFor(firing.RunID, err)
		conclusion.Status, conclusion.Reason = api.RunStatus(ending.Status), ending.Reason
	}
	late, _ := workflow.NewDisconnectedContext(ctx)
	err = workflow.ExecuteActivity(activityContext(late, firing.Host, "store and deliver the result"), acts.ConcludeRun, conclusion).Get(late, &status)
	return status, err
}

// fire prepares a run, and runs its turn if it has one.
func fire(ctx workflow.Context, firing api.Firing) error {
	var turn *routine.Turn
	if err := workflow.ExecuteActivity(activityContext(ctx, firing.Host, "gather the input"), acts.PrepareRun, firing.RunID).Get(ctx, &turn); err != nil || turn == nil {
		return err
	}
	// From here on this history holds previews of the conversation, and is erased with it.
	if err := workflow.UpsertTypedSearchAttributes(ctx, temporal.NewSearchAttributeKeyKeyword(api.SessionAttribute).ValueSet(turn.SessionID)); err != nil {
		return err
	}
	options := childOptions(ctx, api.TurnWorkflowID(turn.TaskID), turn.Summary)
	options.ParentClosePolicy = enums.PARENT_CLOSE_POLICY_REQUEST_CANCEL
	options.WaitForCancellation = true
	input := api.TurnInput{TaskID: turn.TaskID, Host: turn.Host}
	err := workflow.ExecuteChildWorkflow(workflow.WithChildOptions(ctx, options), api.TurnWorkflow, input).Get(ctx, nil)
	// After a crash a worker may have started it first. The conclusion then waits for it.
	if _, started := errors.AsType[*temporal.ChildWorkflowExecutionAlreadyStartedError](err); started {
		return nil
	}
	return err
}
