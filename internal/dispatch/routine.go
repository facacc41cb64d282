package dispatch

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/routine"
	"github.com/herma-agent/herma/internal/store"
)

const (
	// plannedRuns is how many of a job's next runs its Schedule holds. Each run moves them on.
	plannedRuns = 3
	// catchupWindow is short, since the worker makes up for what is overdue, with one run.
	catchupWindow = time.Minute
)

// RoutineScheduleID names the Schedule of a job on a task queue.
func RoutineScheduleID(taskQueue, routineID string) string {
	return "routine-" + taskQueue + "-" + routineID
}

// ScheduleRoutine makes a job's Schedule agree with the database. A job with no run to come has none.
//
// The Schedule is given single times in UTC. Temporal's calendars in a zone leave out a time that the clocks jump over,
// fire twice for one that they repeat, and want both the day of the month and of the week where cron wants either.
func (d Dispatcher) ScheduleRoutine(ctx context.Context, id string) error {
	r, err := routine.Get(ctx, d.DB.Queries, id)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	scheduleID := RoutineScheduleID(d.TaskQueue, id)
	handle := d.Temporal.ScheduleClient().GetHandle(ctx, scheduleID)
	if r.NextRunAt == nil {
		if err := handle.Delete(ctx); !isGone(err) {
			return err
		}
		return nil
	}
	var spec client.ScheduleSpec
	for _, at := range r.Upcoming(plannedRuns) {
		spec.Calendars = append(spec.Calendars, calendarOf(at))
	}
	note := r.Schedule + " (" + r.Timezone + "). It follows the database, so change it with `herma cron`."
	action := &client.ScheduleWorkflowAction{
		ID: "routine-" + id, Workflow: api.RoutineWorkflow, Args: []any{api.Firing{RoutineID: id}}, TaskQueue: d.TaskQueue, WorkflowTaskTimeout: WorkflowTaskTimeout,
		StaticSummary: Literal(summaryOf(r)), TypedSearchAttributes: d.attributes(id, r.Source()),
	}
	// The database keeps runs apart, and records the firing that it skips.
	const overlap = enums.SCHEDULE_OVERLAP_POLICY_ALLOW_ALL
	err = handle.Update(ctx, client.ScheduleUpdateOptions{DoUpdate: func(client.ScheduleUpdateInput) (*client.ScheduleUpdate, error) {
		return &client.ScheduleUpdate{Schedule: &client.Schedule{
			Action: action, Spec: &spec, State: &client.ScheduleState{Note: note},
			Policy: &client.SchedulePolicies{Overlap: overlap, CatchupWindow: catchupWindow},
		}}, nil
	}})
	if isGone(err) {
		_, err = d.Temporal.ScheduleClient().Create(ctx, client.ScheduleOptions{
			ID: scheduleID, Action: action, Spec: spec, Note: note, Overlap: overlap, CatchupWindow: catchupWindow,
		})
	}
	return err
}

func calendarOf(at time.Time) client.ScheduleCalendarSpec {
	at = at.UTC()
	only := func(n int) []client.ScheduleRange { return []client.ScheduleRange{{Start: n}} }
	return client.ScheduleCalendarSpec{
		Year: only(at.Year()), Month: only(int(at.Month())), DayOfMonth: only(at.Day()), Hour: only(at.Hour()), Minute: only(at.Minute()), Second: only(at.Second()),
	}
}

// summaryOf leaves the prompt out, since no conversation's erasure would take it from Temporal.
func summaryOf(r routine.Routine) string { return string(r.Kind) + ": " + cmp.Or(r.Name, r.ID) }

func isGone(err error) bool {
	_, gone := errors.AsType[*serviceerror.NotFound](err)
	return gone
}

// ScheduledRoutines returns the ids of the jobs that have a Schedule. The list may lag by seconds.
func (d Dispatcher) ScheduledRoutines(ctx context.Context) (ids []string, err error) {
	list, err := d.Temporal.ScheduleClient().List(ctx, client.ScheduleListOptions{})
	for err == nil && list.HasNext() {
		var entry *client.ScheduleListEntry
		if entry, err = list.Next(); err == nil {
			// With a hyphen left, it is of a queue whose name only starts like this one's.
			if id, ok := strings.CutPrefix(entry.ID, RoutineScheduleID(d.TaskQueue, "")); ok && !strings.Contains(id, "-") {
				ids = append(ids, id)
			}
		}
	}
	return ids, err
}

// RoutineRuns starts as many of a routine's queued runs as there is room for.
func (d Dispatcher) RoutineRuns(ctx context.Context, routineID string) error {
	r, admitted, err := routine.Admit(ctx, d.DB.Queries, routineID)
	for _, run := range admitted {
		err = errors.Join(err, d.RoutineRun(ctx, r, run.ID, run.WorkflowID))
	}
	return err
}

// RoutineRun starts the workflow of a run that has been admitted.
func (d Dispatcher) RoutineRun(ctx context.Context, r routine.Routine, runID, workflowID string) error {
	options := d.options(workflowID, r.ID, r.Source(), summaryOf(r))
	_, err := d.Temporal.ExecuteWorkflow(ctx, options, api.RoutineWorkflow, api.Firing{RoutineID: r.ID, RunID: runID, Host: r.Host})
	return err
}
