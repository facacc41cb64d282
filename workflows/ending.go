package workflows

import (
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/agent"
	"github.com/herma-agent/herma/internal/task"
)

// end closes the task, or returns nil if it goes on: a hook has sent its answer back, or the user has added something.
func (l *loop) end(ctx workflow.Context, ending *agent.Ending) (*agent.Finished, error) {
	// A cancel may cut short the second pass through a sprint, before the calls that wrote.
	due := l.Concludes || l.pace.sprintsOn(l.Host) && l.Checkpoints && ending.Status == api.Canceled
	if due && ending.Status == api.Completed {
		concluded, err := l.conclude(ctx, ending)
		switch due = err != nil; {
		case err != nil:
			step := ending.Step
			ending = endingFor(l.TaskID, err)
			ending.Step = step // The hooks know by it that they have run.
		case concluded.Again:
			l.SentBack++
			return nil, nil
		case concluded.Refusal != "":
			ending.Status, ending.Reason = api.Blocked, concluded.Refusal
		}
	}
	finished, err := l.finish(ctx, ending)
	if err != nil || finished.Steered {
		return nil, err
	}
	// A cancel or a failure is told at once, and does not wait for hooks or for the task's host.
	if due {
		late, _ := workflow.NewDisconnectedContext(ctx)
		if _, err := l.conclude(late, ending); err != nil {
			workflow.GetLogger(ctx).Warn("turn not concluded", "error", err)
		}
	}
	return finished, nil
}

func (l *loop) conclude(ctx workflow.Context, ending *agent.Ending) (agent.Concluded, error) {
	request := agent.Conclusion{Ending: *ending, SentBack: l.SentBack}
	return quick(acts.TryConclude, acts.Conclude).run(ctx, l, l.Host, "hooks and checkpoint", request)
}

// finish closes the task even if the workflow is canceled.
func (l *loop) finish(ctx workflow.Context, ending *agent.Ending) (*agent.Finished, error) {
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	request := agent.Finish{Ending: *ending, Inline: l.Inline}
	finished, err := quick(acts.TryFinish, acts.Finish).run(ctx, l, "", string(ending.Status), request)
	return &finished, err
}

// endingFor is the ending of a task that an activity's or a child's error has stopped.
func endingFor(taskID string, err error) *agent.Ending {
	ending := &agent.Ending{Step: agent.Step{TaskID: taskID}, Status: api.Canceled}
	switch {
	case temporal.IsCanceledError(err):
		ending.Reason = task.CanceledReason
	case temporal.IsTerminatedError(err):
		ending.Reason = task.TerminatedReason
	default:
		ending.Status, ending.Reason = api.Failed, cause(err)
	}
	return ending
}

// outcome is what a workflow returns for a closed task. A canceled one ends as Temporal's clients expect.
func outcome(ctx workflow.Context, finished *agent.Finished) (api.Task, error) {
	if ctx.Err() != nil && finished.Task.Status == api.Canceled {
		return api.Task{}, temporal.NewCanceledError(finished.Task)
	}
	return finished.Task, nil
}
