package workflows

import (
	"fmt"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/dispatch"
)

// Turn answers one prompt: it calls the model and runs its tools until there is an answer
// or the budget is spent, and then starts a review if one is due. Clients give only input.
func Turn(ctx workflow.Context, input api.TurnInput, resumed *Progress) (api.Task, error) {
	t, err := newLoop(ctx, resumed)
	if err == nil && resumed == nil {
		err = t.openTurn(ctx, input)
	}
	if err != nil {
		return api.Task{}, err
	}
	finished, err := t.run(ctx)
	switch {
	case err != nil:
		return api.Task{}, err
	case finished == nil:
		return api.Task{}, workflow.NewContinueAsNewError(ctx, api.TurnWorkflow, api.TurnInput{TaskID: t.TaskID}, t.Progress)
	case finished.Review != nil:
		startReview(ctx, *finished.Review)
	}
	// A signal that came too late leaves a notice on the task, and does not just vanish.
	late, _ := workflow.NewDisconnectedContext(ctx)
	if err := t.takeSignals(late); err != nil {
		workflow.GetLogger(ctx).Warn("late signal not recorded", "error", err)
	}
	settleAnswers(ctx)
	return outcome(ctx, finished)
}

func (l *loop) openTurn(ctx workflow.Context, input api.TurnInput) error {
	// Checked here, since a far longer prompt could not even be passed to an activity.
	if len(input.Prompt) > api.MaxInlineBytes {
		reason := fmt.Sprintf("an inline prompt may have at most %d KB: name a file in it, or use `herma run -`", api.MaxInlineBytes>>10)
		return temporal.NewNonRetryableApplicationError(reason, api.InvalidInputError, nil)
	}
	begun, err := l.begin(ctx, input)
	// In the second pass through a sprint, the turn that this cancel finds may have begun, and have hooks to run.
	if temporal.IsCanceledError(err) && input.TaskID != "" && l.pace.sprintsOn(input.Host) {
		l.Progress, l.refused = Progress{TaskID: input.TaskID, Concludes: true}, endingFor(input.TaskID, err)
		return nil
	}
	if err != nil || !l.Inline {
		return err
	}
	// A Session labels its turns when it starts them. One that a client started labels itself.
	workflow.SetCurrentDetails(ctx, dispatch.Literal(begun.Title))
	return workflow.UpsertTypedSearchAttributes(ctx, append(dispatch.Attributes(begun.SessionID, begun.Source), dispatch.OfProfile(begun.Profile))...)
}

// startReview waits until the review has started, but no longer: it outlives the turn.
func startReview(ctx workflow.Context, review api.Submission) {
	// Abandoning a child is not enough to keep a cancel from it.
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	options := childOptions(ctx, api.ReviewWorkflowID(review.TaskID), review.Summary)
	options.ParentClosePolicy = enums.PARENT_CLOSE_POLICY_ABANDON
	child := workflow.ExecuteChildWorkflow(workflow.WithChildOptions(ctx, options), api.ReviewWorkflow, review)
	if err := child.GetChildWorkflowExecution().Get(ctx, nil); err != nil {
		// It is stored, so the worker starts it if nobody else has.
		workflow.GetLogger(ctx).Warn("review not started", "error", err)
	}
}
