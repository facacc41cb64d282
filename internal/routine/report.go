package routine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/outbox"
	"github.com/herma-agent/herma/internal/skill"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/task"
	"github.com/herma-agent/herma/internal/text"
)

// shownRuns is how many of its next runs a routine shows.
const shownRuns = 3

// List returns every routine, oldest first, with its next runs and its last.
func List(ctx context.Context, q *store.Queries) ([]api.Routine, error) {
	all, err := All(ctx, q)
	if err != nil {
		return nil, err
	}
	return Reports(ctx, q, all...)
}

// Reports returns routines as clients see them.
func Reports(ctx context.Context, q *store.Queries, routines ...Routine) ([]api.Routine, error) {
	reports, ids := make([]api.Routine, len(routines)), make([]string, len(routines))
	for i, r := range routines {
		reports[i], ids[i] = r.report(), r.ID
		for _, name := range r.ContextFrom {
			// Self, and a job that an import did not bring, have no other name.
			if input, err := Get(ctx, q, name); err == nil {
				name = input.Title()
			} else if !errors.Is(err, store.ErrNotFound) {
				return nil, err
			}
			reports[i].ContextNames = append(reports[i].ContextNames, name)
		}
	}
	runIDs, err := q.LastRoutineRunIDs(ctx, ids)
	if err != nil {
		return nil, err
	}
	last, err := runReports(ctx, q, runIDs)
	for _, run := range last {
		reports[slices.Index(ids, run.RoutineID)].LastRun = &run
	}
	return reports, err
}

func (r Routine) report() api.Routine {
	report := api.Routine{ID: r.ID, RoutineSpec: r.RoutineSpec, State: api.RoutineActive, Source: r.Source(), NextRuns: r.Upcoming(shownRuns), CreatedAt: r.CreatedAt}
	if report.Name = r.Title(); r.Maker.Pinned {
		report.Model = r.Maker.Models[0].Model
	}
	switch {
	case r.Paused:
		report.State = api.RoutinePaused
	case len(report.NextRuns) > 0:
		report.NextRunAt = &report.NextRuns[0]
	case !r.isRoute():
		report.State = api.RoutineDone
	}
	return report
}

// Runs returns a routine's latest runs, newest first.
func Runs(ctx context.Context, q *store.Queries, routineID string, limit int) ([]api.RoutineRun, error) {
	ids, err := q.RecentRoutineRunIDs(ctx, routineID, limit)
	if err != nil {
		return nil, err
	}
	return runReports(ctx, q, ids)
}

// Run returns one run, or a [*task.InvalidError].
func Run(ctx context.Context, q *store.Queries, id string) (api.RoutineRun, error) {
	runs, err := runReports(ctx, q, []string{text.Clean(id)})
	if err != nil {
		return api.RoutineRun{}, err
	}
	if len(runs) == 0 {
		return api.RoutineRun{}, task.Invalid("there is no run %q", text.Preview(id, 80))
	}
	return runs[0], nil
}

func runReports(ctx context.Context, q *store.Queries, ids []string) ([]api.RoutineRun, error) {
	rows, err := q.RoutineRunReports(ctx, ids)
	runs := make([]api.RoutineRun, len(rows))
	for i := 0; i < len(rows) && err == nil; i++ {
		row := rows[i]
		runs[i] = api.RoutineRun{
			ID: row.ID, RoutineID: row.RoutineID, Trigger: api.RunTrigger(row.Trigger), Status: api.RunStatus(row.Status),
			DueAt: row.DueAt, Late: row.Late, Skipped: row.Skipped, DeliveryID: row.DeliveryID, Event: row.Event,
			Output: row.Output, Error: row.Error, Waiting: row.Waiting, Notes: row.Notes, DeliveryError: row.Unsent,
			TaskID: row.TaskID, SessionID: row.SessionID, WorkflowID: row.WorkflowID, StartedAt: row.StartedAt, FinishedAt: row.FinishedAt,
		}
		err = noteDelivery(ctx, q, &runs[i], row.Messages)
	}
	return runs, err
}

// lastRun returns the latest of a routine's runs with one of these stored statuses, or nil.
func lastRun(ctx context.Context, q *store.Queries, routineID string, statuses ...api.RunStatus) (*api.RoutineRun, error) {
	names := make([]string, len(statuses))
	for i, status := range statuses {
		names[i] = string(status)
	}
	id, err := q.LastRoutineRunIDAmong(ctx, routineID, names)
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	run, err := Run(ctx, q, id)
	return &run, err
}

// Faults says what would keep a routine's next run from its work, or its result from its owner.
func (b Book) Faults(ctx context.Context, r Routine) []string {
	_, faults := r.chats(ctx, b.DB, b.Config)
	settings, err := r.settings(*b.Config)
	if err = cmp.Or(err, r.checkFiles(b.Home)); err != nil {
		faults = append(faults, err.Error())
	}
	for _, name := range r.Skills {
		if _, err := skill.Scan(b.Home, settings.Skills.ExternalDirs...).Find(name); err != nil {
			faults = append(faults, fmt.Sprintf("its runs fail while it lacks the skill %s: %v", name, err))
		}
	}
	if r.isRoute() && b.Config.Getenv(r.SecretEnv) == "" {
		faults = append(faults, fmt.Sprintf("every delivery is refused until %s is set in .env", r.SecretEnv))
	}
	return faults
}

// Saved returns a routine that was just added or changed, with what its maker should know.
func (b Book) Saved(ctx context.Context, r Routine) (api.Routine, error) {
	reports, err := Reports(ctx, b.DB, r)
	if err != nil {
		return api.Routine{}, err
	}
	saved := reports[0]
	saved.Warnings = b.Faults(ctx, r)
	if r.Deliver == outbox.Local {
		saved.Warnings = append(saved.Warnings, "it delivers to no chat, so its results and failures are only stored, with its runs")
	}
	if settings, err := r.settings(*b.Config); err == nil && !r.NoAgent && b.Config.OnlyInProcess(settings.Models[0].KeySource) {
		saved.Warnings = append(saved.Warnings, fmt.Sprintf("%s is not in %s, so after a restart a run waits until a command brings it", settings.Models[0].KeySource, b.Home.Env()))
	}
	return saved, nil
}
