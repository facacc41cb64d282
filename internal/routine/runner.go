package routine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/crashpoint"
	"github.com/herma-agent/herma/internal/keyring"
	"github.com/herma-agent/herma/internal/ledger"
	"github.com/herma-agent/herma/internal/prompt"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/task"
)

// Runner does the steps of a run.
type Runner struct {
	DB     *store.Store
	Ledger *ledger.Ledger
	Keys   *keyring.Ring
}

// ErrNotYet is in the error of a step that waits for other work, and should be attempted again.
var ErrNotYet = errors.New("waiting")

// The stages of a run, after the first, which has no name.
const (
	scriptStarted = "script"
	scriptEnded   = "scripted"
	turnAccepted  = "turn"
)

// Turn is the stored turn of a run.
type Turn struct {
	api.Submission
	SessionID string `json:"session_id"`
}

// firing is a run as one step finds it.
type firing struct {
	Routine
	run store.RoutineRun
}

// load returns nil for a run that has ended, or whose routine is gone.
func load(ctx context.Context, q *store.Queries, get func(context.Context, string) (store.RoutineRun, error), runID string) (f *firing, err error) {
	f = new(firing)
	if f.run, err = get(ctx, runID); err == nil && f.run.FinishedAt == nil {
		if f.Routine, err = Get(ctx, q, f.run.RoutineID); err == nil {
			return f, nil
		}
	}
	if errors.Is(err, store.ErrNotFound) {
		err = nil
	}
	return nil, err
}

// Prepare gathers what a run needs, and returns its turn if that is still to be run. A run that needs none, or cannot have one, ends here.
func (x Runner) Prepare(ctx context.Context, runID string) (*Turn, error) {
	f, err := load(ctx, x.DB.Queries, x.DB.GetRoutineRun, runID)
	if err == nil && f != nil && f.run.Stage != turnAccepted {
		err = x.gather(ctx, f)
		if early, ok := errors.AsType[*Ending](err); ok {
			return nil, x.finish(ctx, runID, *early)
		} else if err == nil {
			crashpoint.Reach(crashpoint.RoutinePrepared)
			f, err = load(ctx, x.DB.Queries, x.DB.GetRoutineRun, runID)
		}
	}
	if err != nil || f == nil || f.run.TaskID == nil {
		return nil, err
	}
	row, err := x.DB.GetTask(ctx, *f.run.TaskID)
	if err != nil || row.Status != api.Queued {
		return nil, err
	}
	return &Turn{Submission: api.Submission{TaskID: row.ID, Host: row.Host, Summary: row.Title}, SessionID: row.SessionID}, nil
}

// gather stores a run's turn, or returns the [*Ending] that it has instead.
func (x Runner) gather(ctx context.Context, f *firing) error {
	h := x.Ledger.Home()
	cfg, err := config.Load(h)
	if err != nil {
		return failure("%v", err)
	}
	x.Keys.Learn(keyring.Of(cfg)...)
	message := prompt.Routine{Prompt: f.Prompt, Webhook: f.isRoute()}
	if f.isRoute() {
		message.Prompt = x.Keys.Redact(fill(f.Prompt, f.run.Event, f.run.Payload))
	}
	if f.Kind == api.Heartbeat {
		if message.Checklist, err = readChecklist(h); err != nil {
			return err
		}
	}
	settings, err := f.settings(*cfg)
	if err = cmp.Or(err, f.checkFiles(h)); err != nil {
		return failure("%v", err)
	}
	if message.Inputs, message.Notes, err = f.inputs(ctx, x.DB.Queries); err != nil {
		return err
	}
	message.Notes = slices.Concat(f.run.Notes, message.Notes)
	if message.Skills, err = x.skills(ctx, f, settings); err != nil {
		return err
	}
	result := message.Prompt
	if f.Script != "" {
		if result, err = x.script(ctx, f, cfg, settings); err != nil {
			return err
		}
		message.Inputs = append(message.Inputs, prompt.Excerpt{Label: "The output of the script " + f.Script, Text: result})
	}
	if f.NoAgent {
		return &Ending{Status: api.RunOK, output: result}
	}
	return x.accept(ctx, f, settings, message)
}

// accept stores the run's turn, in a conversation of its own.
func (x Runner) accept(ctx context.Context, f *firing, settings task.Settings, message prompt.Routine) error {
	message.Prompt = cmp.Or(message.Prompt, f.Title())
	turn := task.Turn{ID: task.IDFrom(f.run.ID), Prompt: message.String(), Source: f.Source(), Host: f.Host, Settings: settings, Redact: x.Keys.Redact}
	turn.Title = message.Prompt
	return x.DB.InTx(ctx, func(q *store.Queries) error {
		if now, err := load(ctx, q, q.LockRoutineRun, f.run.ID); err != nil || now == nil || now.run.Stage == turnAccepted {
			return err
		}
		if _, err := task.Accept(ctx, q, turn); err != nil {
			return err
		}
		for _, used := range message.Skills {
			if err := cmp.Or(q.RecordSkillUse(ctx, used.Label, turn.ID), q.MarkSkillActive(ctx, used.Label)); err != nil {
				return err
			}
		}
		return q.SetRoutineTurn(ctx, store.SetRoutineTurnParams{ID: f.run.ID, TaskID: &turn.ID, Notes: append([]string{}, message.Notes...)})
	})
}

// Ending is how a run ends, where its turn does not say. As an error, it ends a run before it has one.
type Ending struct {
	Status api.RunStatus `json:"status,omitempty"`
	Reason string        `json:"reason,omitempty"`
	output string
}

func (e *Ending) Error() string { return e.Reason }

func failure(format string, args ...any) error {
	return &Ending{Status: api.RunFailed, Reason: fmt.Sprintf(format, args...)}
}
