package routine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/task"
	"github.com/herma-agent/herma/internal/text"
)

const (
	// early allows for a Temporal whose clock is ahead of this machine's.
	early = 500 * time.Millisecond
	// lateAfter is the delay from which a run counts as a catch-up.
	lateAfter = 30 * time.Second
	// mostCounted bounds the counting of missed firings.
	mostCounted = 1_000_000
	// runLifetime is how long runs, and so delivery ids, are remembered.
	runLifetime = 90 * 24 * time.Hour
)

// newRun is a queued run, whose id is the same whenever it is given the same key.
func (r Routine) newRun(trigger api.RunTrigger, key string, due time.Time) store.AddRoutineRunParams {
	id := "r_" + store.Hash([]byte(r.ID + "\x00" + string(trigger) + "\x00" + key))[:20]
	return store.AddRoutineRunParams{ID: id, RoutineID: r.ID, Trigger: string(trigger), DueAt: due, Status: string(api.RunQueued), WorkflowID: "routine-" + id}
}

// Claim stores the run of a job that is due at now, and moves the job on. Of several missed firings only the last is run.
// It returns the run if the workflow with this id is to do it. With no id the run is left queued.
func Claim(ctx context.Context, db *store.Queries, routineID, workflowID string, now time.Time) (claimed *api.Firing, err error) {
	err = db.InTx(ctx, func(q *store.Queries) error {
		r, err := fromRow(q.LockRoutine(ctx, routineID))
		if errors.Is(err, store.ErrNotFound) {
			return nil
		} else if err != nil {
			return err
		}
		open, err := q.OpenRoutineRuns(ctx, r.ID)
		for _, run := range open {
			if run.WorkflowID == workflowID {
				claimed = &api.Firing{RoutineID: r.ID, RunID: run.ID, Host: r.Host}
			}
		}
		if err != nil || claimed != nil || r.NextRunAt == nil || r.NextRunAt.After(now.Add(early)) {
			return err
		}
		runs := r.fallDue(now, len(open) > 0)
		if last := &runs[len(runs)-1]; last.Status == string(api.RunQueued) && len(open) == 0 && workflowID != "" {
			last.Status, last.WorkflowID = string(api.RunRunning), workflowID
			claimed = &api.Firing{RoutineID: r.ID, RunID: last.ID, Host: r.Host}
		}
		for _, run := range runs {
			if err := q.AddRoutineRun(ctx, run); err != nil {
				return err
			}
		}
		return r.save(ctx, q)
	})
	return claimed, err
}

// fallDue moves a job past now, and returns the record of that: the firings that were missed, if any, and then the latest.
func (r *Routine) fallDue(now time.Time, busy bool) (runs []store.AddRoutineRunParams) {
	first, due, missed := *r.NextRunAt, *r.NextRunAt, 0
	for at := range r.Times.After(first) {
		if at.After(now) || missed == mostCounted {
			break
		}
		due, missed = at, missed+1
	}
	skip := func(at time.Time, count int, why string) []store.AddRoutineRunParams {
		run := r.newRun(api.BySchedule, task.NewID(), at)
		run.Status, run.WorkflowID, run.Skipped, run.Notes = string(api.RunSkipped), "", count, []string{why}
		return append(runs, run)
	}
	run := r.newRun(api.BySchedule, task.NewID(), due)
	if run.Late = missed > 0 || now.Sub(due) > lateAfter; run.Late {
		run.Notes = []string{fmt.Sprintf("This run is late: it was due %s.", r.local(due))}
	}
	if missed > 0 {
		why := fmt.Sprintf("Herma was not running, and skipped %s from %s on.", text.Count(missed, "earlier run"), r.local(first))
		runs, run.Notes = skip(first, missed, why), append(run.Notes, why)
	}
	if now.Before(due) {
		now = due
	}
	r.plan(now)
	switch {
	case run.Late && !r.Times.Active(now):
		return skip(due, 1, "It was missed, and its hours are over.")
	case busy && r.NextRunAt != nil: // A last run waits instead, since no later one would stand in for it.
		return skip(due, 1, "The run before it was still going.")
	}
	r.Fired++
	r.plan(now)
	return append(runs, run)
}

// Trigger queues a run of a job outside its schedule, once for each key. If one waits already, it returns that.
func Trigger(ctx context.Context, db *store.Queries, r Routine, key string) (runID string, err error) {
	err = db.InTx(ctx, func(q *store.Queries) error {
		if _, err := q.LockRoutine(ctx, r.ID); err != nil {
			return err
		}
		run := r.newRun(api.ByHand, key, time.Now())
		runID = run.ID
		if _, err := q.GetRoutineRun(ctx, run.ID); !errors.Is(err, store.ErrNotFound) {
			return err
		}
		open, err := q.OpenRoutineRuns(ctx, r.ID)
		if err != nil {
			return err
		}
		if last := len(open) - 1; last >= 0 && open[last].Status == string(api.RunQueued) {
			runID = open[last].ID
			return nil
		}
		return q.AddRoutineRun(ctx, run)
	})
	return runID, err
}

// Admit marks as running the queued runs that there is room for, and returns them. A job has room for one.
func Admit(ctx context.Context, db *store.Queries, routineID string) (r Routine, admitted []store.AdmitRoutineRunsRow, err error) {
	err = db.InTx(ctx, func(q *store.Queries) error {
		if r, err = fromRow(q.LockRoutine(ctx, routineID)); errors.Is(err, store.ErrNotFound) {
			return nil
		} else if err != nil {
			return err
		}
		admitted, err = q.AdmitRoutineRuns(ctx, r.ID, cmp.Or(r.Parallel, 1))
		return err
	})
	return r, admitted, err
}

// Prune drops the record of old runs, except each routine's last, and jobs that ended as long ago. Their conversations stay.
func Prune(ctx context.Context, q *store.Queries) error {
	before := time.Now().Add(-runLifetime)
	return errors.Join(q.DropSpentJobs(ctx, before), q.DropOldRoutineRuns(ctx, before))
}
