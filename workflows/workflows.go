// Package workflows holds Herma's Temporal workflows. They only orchestrate: their histories
// carry ids and short previews, and PostgreSQL carries the text.
//
// Workflows in flight must survive an upgrade. Guard any change to the order of their
// commands with workflow.GetVersion; the histories in testdata/ fail the tests otherwise.
package workflows

import (
	"errors"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/herma-agent/herma/activities"
	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/dispatch"
)

const (
	// heartbeatTimeout is how long a dead worker goes unnoticed.
	heartbeatTimeout = 5 * time.Second
	// longestAttempt is past any command's time-out. Heartbeats, not this, find a dead attempt.
	longestAttempt = 48 * time.Hour
	// longestHistory keeps the replay after a crash well within a workflow task's time-out.
	longestHistory = 1500
)

// acts only names activities; the worker registers the real ones.
var acts *activities.Activities

// Register adds every workflow to a worker or a replayer.
func Register(registry interface {
	RegisterWorkflowWithOptions(any, workflow.RegisterOptions)
}) {
	registry.RegisterWorkflowWithOptions(Session, workflow.RegisterOptions{Name: api.SessionWorkflow})
	registry.RegisterWorkflowWithOptions(Turn, workflow.RegisterOptions{Name: api.TurnWorkflow})
	registry.RegisterWorkflowWithOptions(Review, workflow.RegisterOptions{Name: api.ReviewWorkflow})
	registry.RegisterWorkflowWithOptions(Subagent, workflow.RegisterOptions{Name: api.SubagentWorkflow})
	registry.RegisterWorkflowWithOptions(Trial, workflow.RegisterOptions{Name: api.TrialWorkflow})
	registry.RegisterWorkflowWithOptions(Prove, workflow.RegisterOptions{Name: api.ProveWorkflow})
	registry.RegisterWorkflowWithOptions(Cases, workflow.RegisterOptions{Name: api.CasesWorkflow})
	registry.RegisterWorkflowWithOptions(Batch, workflow.RegisterOptions{Name: api.BatchWorkflow})
	registry.RegisterWorkflowWithOptions(Evolve, workflow.RegisterOptions{Name: api.EvolveWorkflow})
	registry.RegisterWorkflowWithOptions(Curator, workflow.RegisterOptions{Name: api.CuratorWorkflow})
	registry.RegisterWorkflowWithOptions(Routine, workflow.RegisterOptions{Name: api.RoutineWorkflow})
}

// activityContext describes one activity. It runs on host's workers, or on any if host is empty.
// Attempts have no limit here: an activity says itself when to wait longer, and when to stop.
func activityContext(ctx workflow.Context, host, summary string) workflow.Context {
	return workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		TaskQueue:           api.HostQueue(workflow.GetInfo(ctx).TaskQueueName, host),
		Summary:             dispatch.Literal(summary),
		StartToCloseTimeout: longestAttempt,
		HeartbeatTimeout:    heartbeatTimeout,
		RetryPolicy:         &temporal.RetryPolicy{InitialInterval: 100 * time.Millisecond, MaximumInterval: 2 * time.Second},
	})
}

// childOptions describes a child that runs a stored task.
func childOptions(ctx workflow.Context, id, summary string) workflow.ChildWorkflowOptions {
	return workflow.ChildWorkflowOptions{
		WorkflowID:            id,
		WorkflowIDReusePolicy: dispatch.ReusePolicy,
		WorkflowTaskTimeout:   dispatch.WorkflowTaskTimeout,
		StaticSummary:         dispatch.Literal(summary),
		TypedSearchAttributes: workflow.GetTypedSearchAttributes(ctx),
	}
}

func historyIsLong(ctx workflow.Context) bool {
	info := workflow.GetInfo(ctx)
	return info.GetContinueAsNewSuggested() || info.GetCurrentHistoryLength() > longestHistory
}

// cause is an error without the layers that Temporal wraps around it.
func cause(err error) string {
	if failure, ok := errors.AsType[*temporal.ApplicationError](err); ok {
		return failure.Message()
	}
	return err.Error()
}
