package doctor

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/routine"
	"github.com/herma-agent/herma/internal/routine/jobsfile"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/text"
)

// routines names those that are overdue, could not run or deliver, or did not last time.
func (e *exam) routines(ctx context.Context, q *store.Queries) error {
	cfg, err := config.Load(e.home)
	if err != nil {
		return err
	}
	all, err := routine.All(ctx, q)
	if err != nil {
		return err
	}
	reports, err := routine.Reports(ctx, q, all...)
	if err != nil {
		return err
	}
	before, book := len(e.findings), routine.Book{DB: q, Home: e.home, Config: cfg}
	for i, r := range all {
		if r.Paused {
			continue
		}
		if reports[i].State != api.RoutineDone {
			for _, fault := range book.Faults(ctx, r) {
				e.note("routines", Warn, "%s: %s", r.Title(), fault)
			}
		}
		if r.NextRunAt != nil && time.Since(*r.NextRunAt) > time.Minute {
			e.note("routines", Warn, "%s is overdue: is a worker running?", r.Title())
		}
		if last := reports[i].LastRun; last != nil && last.Status.Troubled() {
			e.note("routines", Warn, "the last run of %s ended as %s: %s", r.Title(), last.Status, text.Preview(cmp.Or(last.Error, last.DeliveryError), 200))
		}
	}
	if len(all) > 0 && len(e.findings) == before {
		e.note("routines", OK, "%s", text.Count(len(all), "routine"))
	}
	return e.importedJobs(ctx, q)
}

// importedJobs names those that have not become routines.
func (e *exam) importedJobs(ctx context.Context, q *store.Queries) error {
	jobs, err := jobsfile.Read(e.home)
	if err != nil {
		e.note("routines", Warn, "%v", err)
	}
	adopted, err := q.AdoptedJobs(ctx)
	for _, job := range jobs {
		if _, _, unfit := routine.FromHermes(job, "UTC"); unfit != nil && !slices.Contains(adopted, job.ID) {
			e.note("routines", Warn, "the job %s in %s does not run: %v", text.Preview(cmp.Or(job.Name, job.ID), 80), jobsfile.Name, unfit)
		}
	}
	return err
}
