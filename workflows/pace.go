package workflows

import (
	"cmp"
	"context"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/herma-agent/herma/activities"
	"github.com/herma-agent/herma/internal/dispatch"
)

// longestSprint is how long steps may follow each other inside one workflow task. Until that ends, Temporal
// has no record of them, and holds back cancels, signals and updates.
const longestSprint = 400 * time.Millisecond

// pace decides which steps are first tried as local activities, which cost no call to Temporal.
//
// After a crash the workflow goes through a whole sprint again, with PostgreSQL further on than it knows. That is
// safe while each step reads back what it did the first time. Where the loop turns back instead, it calls [pace.rest].
type pace struct {
	// sprints is false in a run that began before there were any.
	sprints bool
	// history is the history's length, which changes only between workflow tasks, and began is when it last did.
	history int
	began   time.Time
}

func newPace(ctx workflow.Context) pace {
	return pace{sprints: workflow.GetVersion(ctx, "local-steps", workflow.DefaultVersion, 1) == 1}
}

// sprintsOn reports whether a task on host has sprints at all.
// It has a host only where there may be several workers, and one cannot take over from another.
func (p *pace) sprintsOn(host string) bool { return p.sprints && host == "" }

func (p *pace) maySprint(ctx workflow.Context) bool {
	if length := workflow.GetInfo(ctx).GetCurrentHistoryLength(); length != p.history {
		p.history, p.began = length, workflow.Now(ctx)
	}
	return ctx.Err() == nil && workflow.Now(ctx).Sub(p.began) < longestSprint
}

// rest ends the sprint: the next step starts only once Temporal has recorded those before it.
func (p *pace) rest(ctx workflow.Context) {
	p.history, p.began = workflow.GetInfo(ctx).GetCurrentHistoryLength(), time.Time{}
}

// quickStep is an activity together with the local activity that tries it first.
type quickStep[In, Out any] struct {
	try      func(context.Context, In) (activities.Tried[Out], error)
	activity func(context.Context, In) (Out, error)
}

func quick[In, Out any](try func(context.Context, In) (activities.Tried[Out], error), activity func(context.Context, In) (Out, error)) quickStep[In, Out] {
	return quickStep[In, Out]{try: try, activity: activity}
}

// pending waits for a step that has started.
type pending[Out any] func(workflow.Context) (Out, error)

// start begins the step for l, on host's workers or, if host is empty, on any.
func (s quickStep[In, Out]) start(ctx workflow.Context, l *loop, host, summary string, in In) pending[Out] {
	schedule := func(ctx workflow.Context) pending[Out] {
		future := workflow.ExecuteActivity(activityContext(ctx, host, summary), s.activity, in)
		return func(ctx workflow.Context) (out Out, err error) {
			err = future.Get(ctx, &out)
			return out, err
		}
	}
	if !l.pace.sprintsOn(cmp.Or(l.Host, host)) || !l.pace.maySprint(ctx) {
		return schedule(ctx)
	}
	future := workflow.ExecuteLocalActivity(workflow.WithLocalActivityOptions(ctx, workflow.LocalActivityOptions{
		Summary:             dispatch.Literal(summary),
		StartToCloseTimeout: dispatch.WorkflowTaskTimeout,
		RetryPolicy:         &temporal.RetryPolicy{MaximumAttempts: 1},
	}), s.try, in)
	return func(ctx workflow.Context) (Out, error) {
		var tried activities.Tried[Out]
		if err := future.Get(ctx, &tried); err == nil && tried.Done {
			return tried.Result, nil
		}
		return schedule(ctx)(ctx)
	}
}

// run is [quickStep.start] that waits.
func (s quickStep[In, Out]) run(ctx workflow.Context, l *loop, host, summary string, in In) (Out, error) {
	return s.start(ctx, l, host, summary, in)(ctx)
}
