// Package agent does the steps of the one agent loop: begin, think, run a tool, compress,
// report, finish. A workflow calls them in order. Each takes ids, keeps its text in
// PostgreSQL, and may be attempted any number of times to the same effect.
package agent

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/browser"
	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/home"
	"github.com/herma-agent/herma/internal/keyring"
	"github.com/herma-agent/herma/internal/ledger"
	"github.com/herma-agent/herma/internal/mcp"
	"github.com/herma-agent/herma/internal/metrics"
	"github.com/herma-agent/herma/internal/model"
	"github.com/herma-agent/herma/internal/provider"
	"github.com/herma-agent/herma/internal/recall"
	"github.com/herma-agent/herma/internal/site"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/task"
	"github.com/herma-agent/herma/internal/tool"
)

// Agent holds what the steps need.
type Agent struct {
	DB       *store.Store
	Home     home.Home
	Ledger   *ledger.Ledger
	Models   *model.Client
	Keys     *keyring.Ring
	Tools    tool.Registry
	Sites    *site.Opener
	MCP      *mcp.Pool
	Browsers *browser.Pool
	Recall   recall.Index
	Provider *provider.Service
	Metrics  *metrics.Metrics
	// Host names this machine, where workers run on several.
	Host string
	// AwaitElsewhere returns a task of another profile once it has ended.
	AwaitElsewhere func(context.Context, task.Handover) (api.Task, error)
	// Reviewed, if set, is called as a review ends, on the machine of its turn.
	Reviewed func(context.Context, store.Task) error

	// attempts maps a step's key to a channel that closes when the attempt at it ends.
	attempts sync.Map
	// streams holds each *stream that is open.
	streams sync.Map
	// outages maps a call's key to when it lost its back end.
	outages sync.Map
	// settings are read for each command, and learned is the version whose secrets Keys has.
	settings config.Cache
	learned  atomic.Pointer[config.Config]
}

// role is how the loop differs for a kind of task.
type role struct {
	author ledger.Author
	// tools are the sets that may run, of those that the policy allows; nil is all. The definitions sent are the same in every role.
	tools []string
	// converses says that the task is part of a conversation, which is compressed as it grows. Otherwise it only reads one.
	converses bool
	// facesUser says that a user reads it: it is streamed, closed with a report at a limit, and may be reviewed.
	facesUser bool
}

var roles = map[api.Kind]role{
	api.KindTurn:        {author: ledger.Agent, converses: true, facesUser: true},
	api.KindSubagent:    {author: ledger.Agent, converses: true},
	api.KindTrial:       {author: ledger.Agent, converses: true},
	api.KindCompression: {author: ledger.Agent, converses: true},
	api.KindCurator:     {author: ledger.Curator, tools: []string{string(tool.SkillsSet)}, converses: true},
	api.KindReview:      {author: ledger.Review, tools: task.ReviewTools},
}

// run is a task as one step finds it.
type run struct {
	store.Task
	role
	settings task.Settings
	// goal is set by the steps that need it, for a turn that has one.
	goal *store.Goal
}

func (a *Agent) load(ctx context.Context, taskID string) (*run, error) {
	row, err := a.DB.GetTask(ctx, taskID)
	if errors.Is(err, store.ErrNotFound) {
		return nil, task.Unknown(taskID)
	}
	if err != nil {
		return nil, err
	}
	return newRun(row)
}

func newRun(row store.Task) (*run, error) {
	role, known := roles[row.Kind]
	if !known && row.Kind.JobWorkflow() == "" {
		return nil, fmt.Errorf("task %s is of a kind that this worker does not know, %q: upgrade it", row.ID, row.Kind)
	}
	settings, err := task.SettingsOf(row)
	if role.tools != nil {
		settings.Policy = settings.Policy.Narrow(role.tools...)
	}
	return &run{Task: row, role: role, settings: settings}, err
}

// deadline is when the task's time is up, or zero if it has no such limit.
func (r *run) deadline() time.Time {
	if r.settings.Budget.Time == 0 || r.StartedAt == nil || r.Kind == api.KindSubagent {
		return r.settings.Lineage.Deadline
	}
	return r.StartedAt.Add(r.settings.Budget.Time)
}

// family is the task whose spilled output this one shares. Trials share nothing.
func (r *run) family() string {
	if r.Kind == api.KindTrial {
		return r.ID
	}
	return r.RootID
}

// fleeting reports whether the task's processes and browser end with it.
func (r *run) fleeting() bool { return r.Kind == api.KindSubagent || r.Kind == api.KindTrial }

// patience is how long the task waits for a person.
func (r *run) patience() time.Duration {
	if deadline := r.deadline(); !deadline.IsZero() {
		return min(r.settings.Policy.Approval.Wait, time.Until(deadline))
	}
	return r.settings.Policy.Approval.Wait
}

// alone waits until no other attempt at key runs in this process. Temporal starts the next
// attempt when it loses sight of one, which may be about to store a reply that is paid for.
func (a *Agent) alone(ctx context.Context, key string) (release func(), err error) {
	done := make(chan struct{})
	for {
		other, busy := a.attempts.LoadOrStore(key, done)
		if !busy {
			return func() { a.attempts.Delete(key); close(done) }, nil
		}
		otherDone, _ := other.(chan struct{})
		select {
		case <-otherDone:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// Wait is the error of a step that cannot go on yet, and should be attempted again after Delay.
type Wait struct {
	Reason string
	Delay  time.Duration
}

func (w *Wait) Error() string { return w.Reason }

// pause tells the task's followers why it waits, and returns the [*Wait].
func (a *Agent) pause(ctx context.Context, r *run, delay time.Duration, reason string) error {
	if r.Waiting != reason {
		// Best effort: on a full disk this may fail, and `herma status` says as much by itself.
		_ = a.DB.SetWaiting(ctx, r.ID, reason)
		_ = a.DB.Send(ctx, store.Signal{TaskID: r.ID})
	}
	return &Wait{Reason: reason, Delay: delay}
}

// insist runs a transaction that records something already paid for or done. It outlasts
// the attempt's context and a short loss of the database, since the alternative is to pay again.
func (a *Agent) insist(ctx context.Context, do func(context.Context, *store.Queries) error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Minute)
	defer cancel()
	for {
		err := a.DB.InTx(ctx, func(q *store.Queries) error { return do(ctx, q) })
		if !store.IsUnavailable(err) || ctx.Err() != nil {
			return err
		}
		time.Sleep(100 * time.Millisecond)
	}
}
