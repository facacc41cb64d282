package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/jackc/pgx/v5"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/e2e/rig"
	"github.com/herma-agent/herma/internal/transcript"
)

// accepted is a job that Herma has promised to do.
type accepted struct {
	job
	taskID string
	// logID names its transcript: the conversation of a turn, and the task itself of a review.
	logID            string
	learns, isReview bool
}

// commandKey names a command by the step that ran it.
type commandKey struct {
	taskID string
	step   int
}

// evidence is all that the checker is told: what the campaign did, and what it found afterwards.
type evidence struct {
	// accepted are the turns, in the order of their submission.
	accepted       []accepted
	killedCommands map[commandKey]bool
	jobs           map[string]string
	paidTwice      int
	traffic
	refusals []string

	tasks       []api.Task
	routines    []api.Routine
	transcripts map[string][]api.Message
	summaries   []string
	// files maps a path in the lane's folder to its content.
	files     map[string]string
	revisions []api.Revision
}

func (l *lane) gather(ctx context.Context) (e evidence, err error) {
	if l.db == nil {
		return e, errors.New("there is no database to check")
	}
	l.server.Close()
	e = evidence{
		accepted: l.accepted, killedCommands: l.killedCommands, traffic: l.model.seen(), refusals: l.server.Violations(),
		jobs: l.jobs, transcripts: map[string][]api.Message{},
	}
	// The files come first, since reading the ledger would repair a stale one.
	if e.files, err = l.readFiles(); err != nil {
		return e, err
	}
	for _, family := range []string{"memory", "skills"} {
		revisions, err := rig.JSON[[]api.Revision](ctx, l.Herma, family, "log")
		if err != nil {
			return e, err
		}
		e.revisions = append(e.revisions, revisions...)
	}
	if e.tasks, err = rig.JSON[[]api.Task](ctx, l.Herma, "tasks", "list", "--all"); err != nil {
		return e, err
	}
	if e.routines, err = rig.JSON[[]api.Routine](ctx, l.Herma, "cron", "list"); err != nil {
		return e, err
	}
	// No command shows a review's transcript, or a summary.
	for _, task := range e.tasks {
		logID := task.SessionID
		if task.Kind == api.KindReview {
			logID = task.ID
		}
		if e.transcripts[logID], err = transcript.Export(ctx, l.db.Queries, logID); err != nil {
			return e, err
		}
	}
	if err := l.db.Pool().QueryRow(ctx, paidTwiceQuery).Scan(&e.paidTwice); err != nil {
		return e, err
	}
	rows, err := l.db.Pool().Query(ctx, "SELECT DISTINCT summary FROM contexts WHERE summary <> ''")
	if err != nil {
		return e, err
	}
	e.summaries, err = pgx.CollectRows(rows, pgx.RowTo[string])
	return e, err
}

func (l *lane) readFiles() (map[string]string, error) {
	files := map[string]string{}
	for _, pattern := range []string{workFolder + "/*.log", workFolder + "/*.txt", memoryFile, "home/skills/*/SKILL.md", "home/skills/.archive/*/SKILL.md"} {
		paths, _ := filepath.Glob(filepath.Join(l.dir, pattern))
		for _, path := range paths {
			content, err := os.ReadFile(path)
			if err != nil {
				return nil, err
			}
			files[path[len(l.dir)+1:]] = string(content)
		}
	}
	return files, nil
}
