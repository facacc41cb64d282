// Package activities adapts the steps of package agent to Temporal: ids in, ids out.
// Their names are stored in workflow histories.
package activities

import (
	"context"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/agent"
	"github.com/herma-agent/herma/internal/task"
)

// Activities holds what the activities need.
type Activities struct {
	Agent *agent.Agent
	// StartRuns starts the queued runs of a routine that there is room for.
	StartRuns func(ctx context.Context, routineID string) error
	// HeadStarts is nil on a worker that may be one of several.
	HeadStarts *HeadStarts
}

// Begin starts a task.
func (a *Activities) Begin(ctx context.Context, start agent.Start) (agent.Begun, error) {
	return attempt(ctx, start, takingOver(a.HeadStarts, a.Agent.Begin))
}

// CallModel gets one reply, and says what follows from it.
func (a *Activities) CallModel(ctx context.Context, step agent.Step) (agent.Decision, error) {
	return attempt(ctx, step, takingOver(a.HeadStarts, a.Agent.Think))
}

// RunTool runs one tool call.
func (a *Activities) RunTool(ctx context.Context, call agent.Call) (agent.CallOutcome, error) {
	return attempt(ctx, call, takingOver(a.HeadStarts, a.Agent.RunTool))
}

// Compress shortens a conversation, or returns the ending of a task that cannot fit.
func (a *Activities) Compress(ctx context.Context, request agent.Compression) (*agent.Ending, error) {
	return attempt(ctx, request, a.Agent.Compress)
}

// Report gets the closing report of a task that has reached a limit.
func (a *Activities) Report(ctx context.Context, ending agent.Ending) error {
	return attemptAction(ctx, ending, a.Agent.Report)
}

// CheckGoal holds an answer against its turn's goal.
func (a *Activities) CheckGoal(ctx context.Context, answer agent.Step) (agent.Checked, error) {
	return attempt(ctx, answer, a.Agent.CheckGoal)
}

// Steer stores steering that came as a signal.
func (a *Activities) Steer(ctx context.Context, steering agent.Steering) error {
	return attemptAction(ctx, steering, a.Agent.Steer)
}

// Answer stores the answer to an approval.
func (a *Activities) Answer(ctx context.Context, answering agent.Answering) (api.Approval, error) {
	return attempt(ctx, answering, a.Agent.Answer)
}

// Reply stores the reply to a question.
func (a *Activities) Reply(ctx context.Context, replying agent.Replying) error {
	return attemptAction(ctx, replying, a.Agent.Reply)
}

// Conclude runs a turn's last hooks, and takes its closing snapshot.
func (a *Activities) Conclude(ctx context.Context, request agent.Conclusion) (agent.Concluded, error) {
	return attempt(ctx, request, takingOver(a.HeadStarts, a.Agent.Conclude))
}

// Finish closes a task.
func (a *Activities) Finish(ctx context.Context, request agent.Finish) (agent.Finished, error) {
	return attempt(ctx, request, takingOver(a.HeadStarts, a.Agent.Finish))
}

// Abandon closes a task whose own workflow has ended without doing so.
func (a *Activities) Abandon(ctx context.Context, ending agent.Ending) error {
	return attemptAction(ctx, ending, func(ctx context.Context, ending agent.Ending) error {
		return task.Abandon(ctx, a.Agent.DB.Queries, ending.TaskID, ending.Status, ending.Reason)
	})
}
