package dispatch

import (
	"context"
	"errors"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"github.com/herma-agent/herma/api"
)

// CuratorScheduleID names the Schedule that starts the curator on a task queue.
func CuratorScheduleID(taskQueue string) string { return "curator-" + taskQueue }

// ScheduleCurator creates the curator's Schedule unless it exists. It fires every hour, and the workflow
// decides whether a pass is due: no Schedule can wait for the agent to be idle, or follow a changed setting.
func (d Dispatcher) ScheduleCurator(ctx context.Context) error {
	// The first firing is then an hour away, and homes on one machine do not fire together.
	id, offset := CuratorScheduleID(d.TaskQueue), (time.Duration(time.Now().Unix()-60)*time.Second)%time.Hour
	_, err := d.Temporal.ScheduleClient().Create(ctx, client.ScheduleOptions{
		ID:            id,
		Spec:          client.ScheduleSpec{Intervals: []client.ScheduleIntervalSpec{{Every: time.Hour, Offset: offset}}},
		CatchupWindow: time.Hour,
		Action: &client.ScheduleWorkflowAction{
			ID: id, Workflow: api.CuratorWorkflow, Args: []any{api.Submission{}}, TaskQueue: d.TaskQueue, WorkflowTaskTimeout: WorkflowTaskTimeout,
			StaticSummary: "curator: is a pass due?", TypedSearchAttributes: d.attributes(id, "curator"),
		},
	})
	if errors.Is(err, temporal.ErrScheduleAlreadyRunning) {
		return nil
	}
	return err
}
