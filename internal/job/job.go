// Package job is the record of long work that runs trials. A job is a task that takes no steps
// itself, so it is listed, waited for, canceled, budgeted and reconciled like any other.
package job

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/task"
	"github.com/herma-agent/herma/internal/text"
)

// New is a job to accept.
type New struct {
	ID   string
	Kind api.Kind
	// Subject is what it works on. One job of a kind works on a subject at a time.
	Subject, Title string
	Source, Host   string
	// Settings are also those of its trials. Budget.Steps and Budget.Time are for each trial, and the rest for all.
	Settings task.Settings
	// Request is stored as JSON, and kept after the job's end.
	Request any
}

// Accept stores a job, and returns its id: that of the open one, if one of this kind already works on the subject.
// fill, if set, runs in the same transaction for a new job, as to give it notes.
func Accept(ctx context.Context, db *store.Queries, job New, fill func(*store.Queries) error) (id string, err error) {
	err = db.InTx(ctx, func(q *store.Queries) error {
		if err := q.LockJobs(ctx); err != nil {
			return err
		}
		if id, err = q.OpenJobOn(ctx, job.Kind, job.Subject); !errors.Is(err, store.ErrNotFound) {
			return err
		}
		id = job.ID
		// A conversation with a parent is in no list, search or export.
		sessionID, title := task.SessionIDFrom(id), text.Preview(job.Title, 80)
		if err := q.CreateSession(ctx, store.CreateSessionParams{ID: sessionID, Title: title, Source: job.Source, ParentTaskID: id}); err != nil {
			return err
		}
		created, err := q.CreateTask(ctx, store.CreateTaskParams{
			ID: id, Kind: job.Kind, SessionID: sessionID, LogID: sessionID, RootID: id, Title: title, Source: job.Source, Host: job.Host,
			Settings: []byte(text.JSON(job.Settings)), WorkflowID: job.Kind.WorkflowID(id),
		})
		if err != nil || created == 0 {
			return err
		}
		if err := q.CreateJob(ctx, store.CreateJobParams{ID: id, Subject: job.Subject, Request: []byte(text.JSON(job.Request))}); err != nil || fill == nil {
			return err
		}
		return fill(q)
	})
	return id, err
}

// Job is a stored job, as one step finds it.
type Job struct {
	store.Task
	Subject  string
	Settings task.Settings
}

// Load returns a job, and decodes its request into request unless that is nil.
func Load(ctx context.Context, q *store.Queries, id string, request any) (job Job, err error) {
	row, err := q.GetJob(ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		return job, task.Unknown(id)
	} else if err != nil {
		return job, err
	}
	if request != nil {
		if err := json.Unmarshal(row.Request, request); err != nil {
			return job, fmt.Errorf("the request of job %s: %w", id, err)
		}
	}
	if job.Task, err = q.GetTask(ctx, id); err != nil {
		return job, err
	}
	job.Subject = row.Subject
	job.Settings, err = task.SettingsOf(job.Task)
	return job, err
}

// Begin marks a job as running under a workflow. One that has ended stays as it is.
func Begin(ctx context.Context, db *store.Queries, id, workflowID, firstRunID string) error {
	return db.InTx(ctx, func(q *store.Queries) error {
		row, err := task.Lock(ctx, q, id)
		switch {
		case err != nil:
			return err
		case row.Kind.JobWorkflow() == "" || row.Status == api.Running && row.RunID != firstRunID:
			return task.Invalid("task %s is no job that waits to be run", id)
		case row.Status != api.Queued:
			return nil
		}
		return q.StartTask(ctx, store.StartTaskParams{ID: id, WorkflowID: workflowID, RunID: firstRunID, Host: row.Host})
	})
}

// Advance tells a job's followers how far it has come.
func Advance(ctx context.Context, q *store.Queries, id string, progress api.Progress) error {
	if err := q.SetJobProgress(ctx, store.SetJobProgressParams{ID: id, Done: progress.Done, Total: progress.Total, Note: text.Clean(progress.Note)}); err != nil {
		return err
	}
	return q.Send(ctx, store.Signal{TaskID: id})
}

// Ending is how a job ends.
type Ending struct {
	Status api.Status
	// Answer is for a person, and Reason says why the status is not completed.
	Answer, Reason string
	// Result is stored as JSON.
	Result any
}

// Finish closes a job with its open trials, and drops its notes. One that has ended stays as it is.
func Finish(ctx context.Context, db *store.Queries, id string, ending Ending) error {
	return db.InTx(ctx, func(q *store.Queries) error {
		row, err := task.Lock(ctx, q, id)
		if err != nil || row.Status.Final() {
			return err
		}
		if err := q.SetJobResult(ctx, id, []byte(text.JSON(ending.Result))); err != nil {
			return err
		}
		return task.Close(ctx, q, row, ending.Status, text.Clean(ending.Answer), ending.Reason)
	})
}

// Report returns a job as clients see it.
func Report(ctx context.Context, q *store.Queries, id string) (api.Job, error) {
	// The task is read first, so that one which has ended has its result.
	report, err := task.Report(ctx, q, id)
	if err != nil {
		return api.Job{}, err
	}
	row, err := q.GetJob(ctx, report.ID)
	if errors.Is(err, store.ErrNotFound) {
		return api.Job{}, task.Invalid("%s is a %s, and no job", report.ID, report.Kind)
	} else if err != nil {
		return api.Job{}, err
	}
	trials, err := q.JobTrials(ctx, report.ID)
	return api.Job{
		Task: report, Subject: row.Subject, Progress: api.Progress{Done: row.Done, Total: row.Total, Note: row.Note}, Trials: int(trials.Counted), Result: row.Result,
	}, err
}

// Exhausted says which of a job's budgets is used up, if one is.
func (j Job) Exhausted(ctx context.Context, q *store.Queries) (reason string, err error) {
	return j.Settings.Exhausted(ctx, q, j.Kind, j.ID)
}
