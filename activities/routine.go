package activities

import (
	"context"
	"errors"
	"time"

	"go.temporal.io/sdk/activity"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/agent"
	"github.com/herma-agent/herma/internal/routine"
)

func (a *Activities) runner() routine.Runner {
	return routine.Runner{DB: a.Agent.DB, Ledger: a.Agent.Ledger, Keys: a.Agent.Keys}
}

// ClaimRun returns the run of a job that is due, if one is and this workflow is to do it.
func (a *Activities) ClaimRun(ctx context.Context, routineID string) (*api.Firing, error) {
	return attempt(ctx, routineID, func(ctx context.Context, routineID string) (*api.Firing, error) {
		return routine.Claim(ctx, a.Agent.DB.Queries, routineID, activity.GetInfo(ctx).WorkflowExecution.ID, time.Now())
	})
}

// PrepareRun waits for a run's inputs, runs its script, and stores its turn.
func (a *Activities) PrepareRun(ctx context.Context, runID string) (*routine.Turn, error) {
	return attempt(ctx, runID, patiently(a.runner().Prepare))
}

// ConcludeRun stores a run's result with its message, and lets the next run go.
func (a *Activities) ConcludeRun(ctx context.Context, conclusion routine.Conclusion) (api.RunStatus, error) {
	return attempt(ctx, conclusion, patiently(func(ctx context.Context, conclusion routine.Conclusion) (api.RunStatus, error) {
		status, err := a.runner().Conclude(ctx, conclusion)
		if err == nil {
			_ = a.StartRuns(ctx, conclusion.RoutineID) // If this fails, a worker does it within seconds.
		}
		return status, err
	}))
}

// patiently has a step that waits for other work attempted again, without counting that as a failure.
func patiently[In, Out any](step func(context.Context, In) (Out, error)) func(context.Context, In) (Out, error) {
	return func(ctx context.Context, in In) (Out, error) {
		out, err := step(ctx, in)
		if errors.Is(err, routine.ErrNotYet) {
			err = &agent.Wait{Reason: err.Error(), Delay: time.Second}
		}
		return out, err
	}
}
