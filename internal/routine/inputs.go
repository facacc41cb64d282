package routine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/ledger"
	"github.com/herma-agent/herma/internal/prompt"
	"github.com/herma-agent/herma/internal/skill"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/task"
	"github.com/herma-agent/herma/internal/text"
)

const (
	// maxInputBytes is how much of another job's output, or of a script's, a prompt takes.
	maxInputBytes = 32_000
	// longestWait is how long a run waits for the job that feeds it.
	longestWait = time.Hour
)

// endedStatuses are the stored statuses of runs that did their work, or tried to.
var endedStatuses = []api.RunStatus{api.RunOK, api.RunSilent, api.RunFailed, api.RunBudget, api.RunBlocked, api.RunCanceled}

// inputs returns the outputs of the jobs that feed a run, and what is wrong with them.
func (f *firing) inputs(ctx context.Context, q *store.Queries) (inputs []prompt.Excerpt, notes []string, err error) {
	for _, id := range f.ContextFrom {
		from, note := f.Routine, ""
		if id != self {
			if from, err = Get(ctx, q, id); errors.Is(err, store.ErrNotFound) {
				notes = append(notes, fmt.Sprintf("The input is missing: there is no job %s.", id))
				continue
			} else if err != nil {
				return nil, nil, err
			}
			if note, err = f.doubt(ctx, q, from); err != nil {
				return nil, nil, err
			}
		}
		good, err := lastRun(ctx, q, from.ID, api.RunOK)
		if err != nil {
			return nil, nil, err
		}
		if good != nil && good.Output != "" {
			label := fmt.Sprintf("The output of the job %s from %s", from.Title(), f.local(*good.FinishedAt))
			inputs = append(inputs, prompt.Excerpt{Label: label, Text: text.Ends(good.Output, maxInputBytes)})
			if note != "" {
				note += fmt.Sprintf(" Its output of %s is used, which is stale.", f.local(*good.FinishedAt))
			}
		}
		if note != "" {
			notes = append(notes, note)
		}
	}
	return inputs, notes, nil
}

// doubt waits for a job that feeds this run, and then says why its latest output is not fresh, if it is not.
func (f *firing) doubt(ctx context.Context, q *store.Queries, from Routine) (string, error) {
	open, err := q.OpenRoutineRuns(ctx, from.ID)
	if err != nil {
		return "", err
	}
	// After an outage both are overdue, and this one may have been claimed first.
	owed := from.NextRunAt != nil && !from.NextRunAt.After(f.run.CreatedAt)
	going := slices.ContainsFunc(open, func(run store.OpenRoutineRunsRow) bool { return !run.DueAt.After(f.run.CreatedAt) })
	switch {
	case (owed || going) && time.Since(*f.run.StartedAt) < longestWait:
		return "", fmt.Errorf("%w for the job %s", ErrNotYet, from.ID)
	case owed || going:
		return fmt.Sprintf("The job %s was still running after an hour's wait.", from.Title()), nil
	}
	last, err := lastRun(ctx, q, from.ID, endedStatuses...)
	if err != nil {
		return "", err
	}
	previous, err := lastRun(ctx, q, f.ID, api.RunOK, api.RunSilent)
	switch {
	case err != nil:
		return "", err
	case last == nil:
		return fmt.Sprintf("The input is missing: the job %s has not run yet.", from.Title()), nil
	case last.Status == api.RunSilent:
		return fmt.Sprintf("The job %s had nothing to report %s.", from.Title(), f.local(*last.FinishedAt)), nil
	case last.Error != "" || last.Status == api.RunCanceled:
		return fmt.Sprintf("The job %s failed %s: %s.", from.Title(), f.local(*last.FinishedAt), strings.TrimSuffix(text.Preview(last.Error, 300), ".")), nil
	case last.Output == "":
		return fmt.Sprintf("The input is missing: the output of the job %s was deleted.", from.Title()), nil
	case previous != nil && last.FinishedAt.Before(*previous.FinishedAt) && !last.DueAt.After(*previous.StartedAt):
		return fmt.Sprintf("The job %s has not run since this one last did.", from.Title()), nil
	}
	if next := from.Times.Next(*last.FinishedAt); from.Paused && !next.IsZero() && next.Before(f.run.CreatedAt) {
		return fmt.Sprintf("The job %s is paused.", from.Title()), nil
	}
	return "", nil
}

// skills returns the texts of a run's skills. Without one of them the run fails, since it would do something else than it was made for.
func (x Runner) skills(ctx context.Context, f *firing, settings task.Settings) (texts []prompt.Excerpt, err error) {
	library := skill.Library{Ledger: x.Ledger, Settings: settings.Skills}
	for _, name := range f.Skills {
		page, err := library.View(ctx, ledger.Change{Author: ledger.Agent}, name, "")
		if err != nil && (ctx.Err() != nil || store.IsUnavailable(err)) {
			return nil, err
		} else if err != nil {
			return nil, failure("its skill %s cannot be used: %v", name, err)
		}
		content := strings.ReplaceAll(page.Content, skill.FolderVariable, page.Skill.Path(x.Ledger.Home()))
		texts = append(texts, prompt.Excerpt{Label: page.Skill.Name, Text: strings.TrimSpace(content)})
	}
	return texts, nil
}
