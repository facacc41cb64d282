package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/herma-agent/herma/api"
)

// Review learns from a finished turn. It is the agent loop with only the memory and skill
// tools, a log and a budget of its own, and a view of the conversation that was pinned when the turn ended.
func Review(ctx workflow.Context, review api.Submission, resumed *Progress) (api.Task, error) {
	return runStored(ctx, api.ReviewWorkflow, review, resumed)
}

// runStored runs the loop on a task that another has stored, as the workflow with this name.
func runStored(ctx workflow.Context, name string, stored api.Submission, resumed *Progress) (api.Task, error) {
	l, err := newLoop(ctx, resumed)
	if err == nil && resumed == nil {
		_, err = l.begin(ctx, api.TurnInput{TaskID: stored.TaskID, Host: stored.Host})
	}
	if err != nil {
		return api.Task{}, abandon(ctx, stored.TaskID, err)
	}
	finished, err := l.run(ctx)
	switch {
	case err != nil:
		return api.Task{}, err
	case finished == nil:
		return api.Task{}, workflow.NewContinueAsNewError(ctx, name, stored, l.Progress)
	}
	settleAnswers(ctx)
	return outcome(ctx, finished)
}

// abandon closes a task that why has stopped before it could close itself, and returns why.
func abandon(ctx workflow.Context, taskID string, why error) error {
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	ending := endingFor(taskID, why)
	if err := workflow.ExecuteActivity(activityContext(ctx, "", ending.Reason), acts.Abandon, ending).Get(ctx, nil); err != nil {
		workflow.GetLogger(ctx).Error("task not closed", "task", taskID, "error", err)
	}
	return why
}
