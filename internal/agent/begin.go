package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"time"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/crashpoint"
	"github.com/herma-agent/herma/internal/keyring"
	"github.com/herma-agent/herma/internal/policy"
	"github.com/herma-agent/herma/internal/prompt"
	"github.com/herma-agent/herma/internal/shell"
	"github.com/herma-agent/herma/internal/site"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/task"
	"github.com/herma-agent/herma/internal/text"
	"github.com/herma-agent/herma/internal/tool"
)

// staleAfter is the silence after which no provider still caches a prompt, so that a fresh one costs nothing.
const staleAfter = 6 * time.Hour

// Begin marks a task as running and puts its prompt in its log. It first stores a task that came inline.
func (a *Agent) Begin(ctx context.Context, start Start) (Begun, error) {
	taskID := start.Input.TaskID
	if taskID == "" {
		// Clients reuse workflow ids, but never a run id.
		taskID = task.IDFrom(start.RunID)
		if err := a.acceptInline(ctx, taskID, start); err != nil {
			return Begun{}, err
		}
	}
	r, err := a.load(ctx, taskID)
	if err != nil {
		return Begun{}, err
	}
	if r.Status == api.Running && r.RunID != start.FirstRunID {
		return Begun{}, task.Invalid("task %s is already run by the workflow %s", r.ID, r.WorkflowID)
	}
	if r.Kind.JobWorkflow() != "" {
		return Begun{}, task.Invalid("task %s is a job, which the %s workflow runs", r.ID, r.Kind.JobWorkflow())
	}
	r.Host = cmp.Or(r.Host, a.Host)
	a.learnSecrets()
	if r.Status == api.Queued {
		if err := a.open(ctx, r, start); store.IsDuplicate(err) {
			return Begun{}, a.pause(ctx, r, time.Second, "an earlier turn of this conversation is still ending")
		} else if err != nil {
			return Begun{}, err
		}
	}
	crashpoint.Reach(crashpoint.TaskBegun)
	begun := Begun{TaskID: r.ID, SessionID: r.SessionID, Source: r.Source, Host: r.Host, Title: r.Title, Profile: a.Home.Profile()}
	if !r.facesUser {
		if begun.Concludes = r.fleeting() || r.Kind == api.KindReview; r.Kind == api.KindTrial && r.unstepped() {
			begun.End, err = a.vet(ctx, r)
		}
		return begun, err
	}
	// A cancel may have come first.
	if r, err = a.load(ctx, taskID); err != nil || r.StartedAt == nil {
		return begun, err
	}
	begun.Concludes, begun.Checkpoints = len(r.settings.Policy.Hooks.PostLLMCall) > 0, r.settings.Policy.Checkpoints != nil
	if !r.unstepped() {
		return begun, nil
	}
	if begun.End, err = a.vet(ctx, r); err != nil || begun.End != nil {
		return begun, err
	}
	if err := a.tellVerdicts(ctx, r); err != nil {
		return begun, err
	}
	return begun, a.prefetch(ctx, r)
}

// unstepped is false when a workflow goes through its beginning again after a crash, with the task further on.
func (r *run) unstepped() bool { return !r.Status.Final() && r.Steps == 0 && r.LastReserved == 0 }

// vet returns the ending of a turn that must not start: its sandbox is missing, or a hook refuses it.
func (a *Agent) vet(ctx context.Context, r *run) (*Ending, error) {
	rules := r.settings.Policy
	needsSandbox := rules.RequiresSandbox() && (rules.Allows(string(tool.TerminalSet)) || rules.Allows(string(tool.CodeSet)))
	if !needsSandbox && len(rules.Hooks.PreLLMCall) == 0 {
		return nil, nil
	}
	session, err := a.DB.GetSession(ctx, r.SessionID)
	if err != nil {
		return nil, err
	}
	if needsSandbox {
		local, err := a.Sites.Local(ctx, site.Task{ID: r.ID, Policy: rules, Workdir: session.Workdir})
		if err == nil {
			_, err = local.Confinement()
		}
		if err != nil {
			return &Ending{Step: Step{TaskID: r.ID, Number: 1}, Status: api.Failed, Reason: err.Error()}, nil
		}
	}
	return a.startHooks(ctx, r, session)
}

// acceptInline stores the task of a bare Temporal client, with this worker's settings.
func (a *Agent) acceptInline(ctx context.Context, taskID string, start Start) error {
	if _, err := a.DB.GetTask(ctx, taskID); !errors.Is(err, store.ErrNotFound) {
		return err
	}
	input := start.Input
	if input.MaxSteps < 0 {
		return task.Invalid("max_steps cannot be negative")
	}
	cfg, err := config.Load(a.Home)
	if err != nil {
		return task.Invalid("%v", err)
	}
	// Bounded first, so that the duration cannot overflow.
	wait := time.Duration(min(max(input.WaitApprovalSeconds, -1), math.MaxInt32)) * time.Second
	origin := policy.Origin{Source: "temporal", Yes: input.Yes, Wait: wait}
	settings, err := task.NewSettings(cfg, origin)
	if err != nil {
		return task.Invalid("%v", err)
	}
	a.Keys.Add(keyring.Of(cfg)...)
	settings.Workdir, settings.Review.Asked = input.Workdir, input.Learn
	settings.Budget.Steps = cmp.Or(input.MaxSteps, settings.Budget.Steps)
	turn := task.Turn{ID: taskID, Prompt: input.Prompt, Source: origin.Source, Host: a.Host, Settings: settings, Redact: a.Keys.Redact}
	if err := turn.Validate(); err != nil {
		return err
	}
	return a.DB.InTx(ctx, func(q *store.Queries) error {
		if _, err := task.Accept(ctx, q, turn); err != nil {
			return err
		}
		// With a run of its own from the start, it is never handed to a Session as well.
		return q.AssignTask(ctx, store.AssignTaskParams{ID: taskID, WorkflowID: start.WorkflowID, RunID: start.FirstRunID})
	})
}

func (a *Agent) open(ctx context.Context, r *run, start Start) error {
	if err := a.ensurePolicy(ctx, r); err != nil {
		return err
	}
	prepare := a.prepareReview
	if r.converses {
		prepare = a.prepareTurn
	}
	write, err := prepare(ctx, r)
	if err != nil {
		return err
	}
	return a.DB.InTx(ctx, func(q *store.Queries) error {
		if row, err := task.Lock(ctx, q, r.ID); err != nil || row.Status != api.Queued {
			return err
		}
		if err := q.StartTask(ctx, store.StartTaskParams{ID: r.ID, WorkflowID: start.WorkflowID, RunID: start.FirstRunID, Host: r.Host}); err != nil {
			return err
		}
		return write(q)
	})
}

// ensurePolicy gives this worker's policy to a task from a client that knows of none, or the user's rules would not hold for it.
func (a *Agent) ensurePolicy(ctx context.Context, r *run) error {
	if !r.converses || r.settings.Policy.Sandbox.Level != "" {
		return nil
	}
	cfg, err := config.Load(a.Home)
	if err != nil {
		return task.Invalid("%v", err)
	}
	if r.settings.Policy, err = task.NewPolicy(cfg, policy.Origin{Source: r.Source}); err != nil {
		return err
	}
	return a.DB.SetSettings(ctx, r.ID, []byte(text.JSON(r.settings)))
}

// prepareTurn does the slow reading for a turn's start, and returns the writing.
func (a *Agent) prepareTurn(ctx context.Context, r *run) (func(*store.Queries) error, error) {
	session, err := a.DB.GetSession(ctx, r.SessionID)
	if err != nil {
		return nil, err
	}
	workdir := cmp.Or(r.settings.Workdir, session.Workdir, a.Home.Workspace())
	if workdir == a.Home.Workspace() {
		if err := os.MkdirAll(workdir, 0o700); err != nil {
			return nil, err
		}
	}
	entry := store.EnterWorkdirParams{ID: r.SessionID, Workdir: workdir, Cwd: workdir}
	var elsewhere string
	if place := r.settings.Policy.PlaceFor(workdir); place.Kind != shell.OnThisMachine {
		entry.Cwd, entry.Place, elsewhere = place.Workspace(), text.JSON(place), " on "+place.String()
	}
	// The terminal stays where it was for as long as turns come from the same folder, to the same place.
	if workdir == session.Workdir && entry.Place == session.Place {
		entry.Cwd = session.Cwd
	}

	latest, err := a.DB.LatestContext(ctx, r.SessionID)
	isNew := errors.Is(err, store.ErrNotFound)
	if isNew {
		latest = store.Context{SessionID: r.SessionID, Pinned: []int64{}}
	} else if err != nil {
		return nil, err
	}
	rebuild := isNew || time.Since(session.UpdatedAt) > staleAfter
	if rebuild {
		session.Workdir = workdir
		if err := a.brief(ctx, r, session, &latest); err != nil {
			return nil, err
		}
	}
	return func(q *store.Queries) error {
		if rebuild {
			if err := task.AddContext(ctx, q, latest, r.ID); err != nil {
				return err
			}
		}
		if err := q.EnterWorkdir(ctx, entry); err != nil {
			return err
		}
		return q.DeliverInbox(ctx, store.DeliverInboxParams{TaskID: r.ID, LogID: r.LogID, Step: 1, Stamp: prompt.Stamp(r.settings.Now(), entry.Cwd+elsewhere)})
	}, nil
}

// Steer stores steering that came as a signal. A signal has nobody to refuse, so a refusal becomes a notice.
func (a *Agent) Steer(ctx context.Context, steering Steering) error {
	err := task.Steer(ctx, a.DB.Queries, steering.TaskID, fmt.Sprintf("signal %d", steering.Number), steering.Text)
	if invalid, ok := errors.AsType[*task.InvalidError](err); ok {
		return a.DB.AddNotice(ctx, steering.TaskID, "a steer signal was ignored: "+invalid.Reason)
	}
	return err
}
