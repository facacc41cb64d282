package routine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/crashpoint"
	"github.com/herma-agent/herma/internal/outbox"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/task"
	"github.com/herma-agent/herma/internal/text"
)

// Conclusion asks for the end of a run. Its Ending is set if the workflow was stopped, or failed.
type Conclusion struct {
	api.Firing
	Ending
}

// Conclude stores how a run ended, and in the same transaction hands its message to the outbox. A run that has ended stays as it is.
func (x Runner) Conclude(ctx context.Context, c Conclusion) (api.RunStatus, error) {
	if err := x.finish(ctx, c.RunID, c.Ending); err != nil {
		return "", err
	}
	x.clearScript(c.RunID)
	crashpoint.Reach(crashpoint.RoutineFinished)
	run, err := x.DB.GetRoutineRun(ctx, c.RunID)
	if errors.Is(err, store.ErrNotFound) {
		return api.RunCanceled, nil
	}
	return api.RunStatus(run.Status), err
}

func (x Runner) finish(ctx context.Context, runID string, ending Ending) error {
	cfg, unreadable := config.Load(x.Ledger.Home())
	return x.DB.InTx(ctx, func(q *store.Queries) error {
		f, err := load(ctx, q, q.LockRoutineRun, runID)
		if err != nil || f == nil {
			return err
		}
		run, err := f.result(ctx, q, ending)
		if err != nil {
			return err
		}
		run.Error = x.Keys.Redact(run.Error)
		record := store.FinishRoutineRunParams{ID: runID, Status: string(run.Status), Notes: run.Notes}
		if run.SessionID == "" {
			record.Output, record.Error = run.Output, run.Error
		}
		if run.Status.Troubled() {
			slog.Warn("routine did not succeed", "routine", f.ID, "run", runID, "status", run.Status, "error", run.Error)
		}
		if message := x.Keys.Redact(f.message(run)); message != "" && f.Deliver != outbox.Local {
			chats, faults := f.knownChats(), []string(nil)
			if unreadable == nil {
				chats, faults = f.chats(ctx, q, cfg)
			} else if len(chats) == 0 {
				faults = []string{unreadable.Error()}
			}
			for _, to := range chats {
				key := runID + "/" + to.String()
				if err := outbox.Add(ctx, q, outbox.Message{Key: key, To: to, Text: message, SessionID: run.SessionID}); err != nil {
					return err
				}
				record.Messages = append(record.Messages, key)
			}
			record.Unsent = text.Clean(strings.Join(faults, "; "))
		}
		return cmp.Or(q.FinishRoutineRun(ctx, record), q.Send(ctx, store.Signal{TaskID: runID}))
	})
}

// knownChats returns those of the routine's chats that can be told without the settings.
func (r Routine) knownChats() (chats []outbox.Address) {
	for spec := range strings.SplitSeq(r.Deliver, ",") {
		if to, err := outbox.Parse(spec); err == nil && to.Chat != "" {
			chats = append(chats, to)
		}
	}
	return chats
}

// result works out how a run has ended. It waits for a turn that is going, unless ending stops that.
func (f *firing) result(ctx context.Context, q *store.Queries, ending Ending) (api.RoutineRun, error) {
	run := api.RoutineRun{Status: ending.Status, Output: text.Clean(ending.output), Error: text.Clean(ending.Reason), Notes: f.run.Notes}
	switch {
	case f.run.TaskID != nil:
		if ending.Status != "" {
			if err := task.Abandon(ctx, q, *f.run.TaskID, api.Status(ending.Status), ending.Reason); err != nil {
				return run, err
			}
		}
		turn, err := q.GetTask(ctx, *f.run.TaskID)
		if err != nil {
			return run, err
		}
		if !turn.Status.Final() {
			return run, fmt.Errorf("%w for the turn %s", ErrNotYet, turn.ID)
		}
		run.Status, run.Output, run.Error, run.SessionID = api.RunStatus(turn.Status), turn.Answer, turn.Error, turn.SessionID
		if turn.Status == api.Completed {
			run.Status = api.RunOK
		}
	case ending.Status == "":
		run.Status, run.Error = api.RunCanceled, "its conversation was deleted"
	case ending.Status == api.RunSilent, ending.Status == api.RunSkipped:
		run.Error, run.Notes = "", append(run.Notes, ending.Reason)
	}
	if run.Status == api.RunOK && isSilent(run.Output) {
		run.Status = api.RunSilent
	}
	return run, nil
}
