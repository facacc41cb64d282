package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/dispatch"
	"github.com/herma-agent/herma/internal/routine"
	"github.com/herma-agent/herma/internal/routine/jobsfile"
	"github.com/herma-agent/herma/internal/store"
)

// overdueAfter is how long a job's Schedule has to fire, before the worker does so in its place.
const overdueAfter = 5 * time.Second

// timekeeper brings Temporal in line with the routines in the database, after a change, a crash, an outage or a restore.
type timekeeper struct {
	dispatch.Dispatcher
	runner routine.Runner
	// scheduled maps each job that has a Schedule to the state of the job that this was made from.
	scheduled map[string]string
	// began is when it was made, and nextListing when it next looks for Schedules that it does not know of.
	began, nextListing time.Time
}

// keepRoutines starts the chores that routines need.
func (w *Worker) keepRoutines(ctx context.Context) {
	keeper := &timekeeper{Dispatcher: w.dispatcher, runner: routine.Runner{DB: w.agent.DB, Ledger: w.agent.Ledger, Keys: w.agent.Keys}}
	keeper.scheduled, keeper.began = map[string]string{}, time.Now()
	w.every(ctx, reconcileInterval, "reconcile routines", keeper.reconcile)
	w.every(ctx, reconcileInterval, "adopt imported jobs", untilDone(w.adoptJobs))
	w.every(ctx, time.Hour, "drop old runs of routines", func(ctx context.Context) error { return routine.Prune(ctx, w.agent.DB.Queries) })
}

// adoptJobs makes routines of the jobs that an import has left in the home's files.
func (w *Worker) adoptJobs(ctx context.Context) error {
	if jobs, err := jobsfile.Read(w.agent.Home); err != nil || len(jobs) == 0 {
		return err
	}
	cfg, err := config.Load(w.agent.Home)
	if err != nil {
		return err
	}
	return routine.Book{DB: w.agent.DB.Queries, Home: w.agent.Home, Config: cfg, Host: w.agent.Host}.Adopt(ctx)
}

func (k *timekeeper) reconcile(ctx context.Context) error {
	alarms, err := k.DB.RoutineAlarms(ctx)
	if err != nil {
		return err
	}
	wanted := map[string]string{}
	for _, alarm := range alarms {
		err = errors.Join(err, briefly(ctx, func(ctx context.Context) error { return k.tend(ctx, alarm) }))
		if alarm.NextRunAt != nil {
			wanted[alarm.ID] = fmt.Sprint(alarm.Edition, alarm.NextRunAt.Unix())
		}
	}
	return errors.Join(err, k.schedule(ctx, wanted))
}

// briefly bounds calls to Temporal, whose client would wait a minute for a dead server.
func briefly(ctx context.Context, do func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	return do(ctx)
}

// schedule makes, updates and deletes the Schedules that differ from what is wanted.
func (k *timekeeper) schedule(ctx context.Context, wanted map[string]string) (problems error) {
	if time.Now().After(k.nextListing) {
		problems = briefly(ctx, k.list)
	}
	for _, jobs := range []map[string]string{wanted, k.scheduled} {
		for id := range jobs {
			if k.scheduled[id] == wanted[id] {
				continue
			}
			if err := briefly(ctx, func(ctx context.Context) error { return k.ScheduleRoutine(ctx, id) }); err != nil {
				problems = errors.Join(problems, err)
			} else if k.scheduled[id] = wanted[id]; wanted[id] == "" {
				delete(k.scheduled, id)
			}
		}
	}
	return problems
}

// list learns of Schedules that a crash, a restore or a client has left. Temporal's list lags,
// most of all after a restart, so it is read again at growing intervals.
func (k *timekeeper) list(ctx context.Context) error {
	found, err := k.ScheduledRoutines(ctx)
	if err != nil {
		return err
	}
	for _, id := range found {
		k.scheduled[id] = cmp.Or(k.scheduled[id], "as found")
	}
	k.nextListing = time.Now().Add(min(time.Since(k.began), time.Hour))
	return nil
}

// tend makes up a run that is overdue, and sees to it that each open run has a workflow, or will have.
func (k *timekeeper) tend(ctx context.Context, alarm store.RoutineAlarmsRow) error {
	if alarm.NextRunAt != nil && time.Since(*alarm.NextRunAt) > overdueAfter {
		if _, err := routine.Claim(ctx, k.DB.Queries, alarm.ID, "", time.Now()); err != nil {
			return err
		}
	} else if !alarm.Busy {
		return nil
	}
	running, err := k.DB.RunningRoutineRuns(ctx, alarm.ID)
	for _, run := range running {
		err = errors.Join(err, k.watch(ctx, api.Firing{RoutineID: alarm.ID, RunID: run.ID}, run.WorkflowID))
	}
	return errors.Join(err, k.RoutineRuns(ctx, alarm.ID))
}

// watch starts a run's workflow if Temporal has none, and ends the run if that has ended without doing so.
func (k *timekeeper) watch(ctx context.Context, firing api.Firing, workflowID string) error {
	described, err := k.Temporal.DescribeWorkflowExecution(ctx, workflowID, "")
	if _, absent := errors.AsType[*serviceerror.NotFound](err); absent {
		r, err := routine.Get(ctx, k.DB.Queries, firing.RoutineID)
		if err != nil {
			return err
		}
		return k.RoutineRun(ctx, r, firing.RunID, workflowID)
	}
	status := described.GetWorkflowExecutionInfo().GetStatus()
	if err != nil || status == enums.WORKFLOW_EXECUTION_STATUS_RUNNING {
		return err
	}
	ending := routine.Ending{Status: api.RunFailed, Reason: fmt.Sprintf("the workflow %s ended as %s before its run did: `herma ui` shows why", workflowID, status)}
	if status == enums.WORKFLOW_EXECUTION_STATUS_TERMINATED || status == enums.WORKFLOW_EXECUTION_STATUS_CANCELED {
		ending = routine.Ending{Status: api.RunCanceled, Reason: "its workflow was stopped in Temporal"}
	}
	_, err = k.runner.Conclude(ctx, routine.Conclusion{Firing: firing, Ending: ending})
	return err
}
