package routine

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/outbox"
	"github.com/herma-agent/herma/internal/sandbox"
	"github.com/herma-agent/herma/internal/shell"
	"github.com/herma-agent/herma/internal/task"
	"github.com/herma-agent/herma/internal/tool"
)

// shortestInterval keeps a model's slip from spending a budget in seconds.
const shortestInterval = time.Minute

// Delegate implements [tool.Jobs] for one task. What the task makes or changes has no more rights than it has.
type Delegate struct {
	book     Book
	settings task.Settings
	workdir  string
}

// NewDelegate returns the jobs as a task with these settings, working in this folder, may handle them.
func NewDelegate(book Book, settings task.Settings, workdir string) Delegate {
	configured, _ := book.Config.Models() // With none, the task's own are all there is.
	own := settings.Models[0]
	book.Maker = makerWith(settings, own.Model != configured.Main.Model || own.BaseURL != configured.Main.BaseURL)
	book.Maker.Ceiling = &settings.Policy
	return Delegate{book: book, settings: settings, workdir: workdir}
}

// List returns the jobs, without the webhooks.
func (d Delegate) List(ctx context.Context) ([]api.Routine, error) {
	all, err := List(ctx, d.book.DB)
	return slices.DeleteFunc(all, func(r api.Routine) bool { return r.Kind == api.Webhook }), err
}

// Add makes a job, once for each key.
func (d Delegate) Add(ctx context.Context, key string, spec api.RoutineSpec) (api.Routine, error) {
	spec.Timezone, spec.Workdir = d.settings.Timezone, d.folder(spec.Workdir)
	return d.saved(ctx)(d.vetting(ctx).Add(ctx, IDFrom(key), spec))
}

// Edit changes a job.
func (d Delegate) Edit(ctx context.Context, name string, change func(*api.RoutineSpec)) (api.Routine, error) {
	// A new prompt must not gain a folder, a script or a chat that the task lacks. A new time needs none of them.
	before, err := Find(ctx, d.book.DB, Ref{Name: name})
	if err != nil {
		return api.Routine{}, refusal(err)
	}
	book, after := d.vetting(ctx), before.RoutineSpec
	change(&after)
	after.Schedule, after.Repeat = before.Schedule, before.Repeat
	if reflect.DeepEqual(after, before.RoutineSpec) {
		book.Maker.Ceiling, book.Vet = nil, checkPace
		return d.saved(ctx)(book.Edit(ctx, Ref{Name: before.ID}, change))
	}
	return d.saved(ctx)(book.Edit(ctx, Ref{Name: before.ID}, func(spec *api.RoutineSpec) {
		change(spec)
		spec.Workdir = d.folder(spec.Workdir)
	}))
}

// SetPaused pauses or resumes a job.
func (d Delegate) SetPaused(ctx context.Context, name string, paused bool) (api.Routine, error) {
	r, err := d.book.SetPaused(ctx, Ref{Name: name}, paused)
	return r.report(), refusal(err)
}

// Remove deletes a job.
func (d Delegate) Remove(ctx context.Context, name string) (api.Routine, error) {
	r, err := d.book.Remove(ctx, Ref{Name: name})
	return r.report(), refusal(err)
}

// Trigger queues a run of a job, once for each key.
func (d Delegate) Trigger(ctx context.Context, key, name string) (api.Routine, error) {
	r, err := Find(ctx, d.book.DB, Ref{Name: name})
	if err == nil {
		_, err = Trigger(ctx, d.book.DB, r, key)
	}
	return r.report(), refusal(err)
}

func (d Delegate) folder(named string) string {
	if !filepath.IsAbs(named) {
		return filepath.Join(d.workdir, named)
	}
	return filepath.Clean(named)
}

// vetting returns the book that refuses what a policy cannot hold a job to.
func (d Delegate) vetting(ctx context.Context) Book {
	book, rules := d.book, d.settings.Policy
	// A task that came from no chat has the zero address, which is "local".
	origin, _ := outbox.OriginOf(ctx, book.DB, book.TaskID)
	book.Vet = func(r Routine) error {
		runsCommands := rules.AllowsTool(string(tool.TerminalSet), "terminal") && rules.Place.Kind == shell.OnThisMachine && rules.Sandbox.Level != sandbox.Strict
		elsewhere := slices.ContainsFunc(strings.Split(r.Deliver, ","), func(to string) bool { return to != outbox.Local && to != origin.String() })
		fed := slices.ContainsFunc(r.ContextFrom, func(job string) bool { return job != self })
		switch {
		// A folder inside could later be swapped for a link.
		case r.Workdir != filepath.Clean(d.workdir) && !slices.Contains(rules.Folders, r.Workdir):
			return task.Invalid("a job that this task makes or rewrites must have the task's own folder, %s, as its workdir", d.workdir)
		case r.Script != "" && !runsCommands:
			return task.Invalid("a script runs on this machine outside the sandbox, so only the user can give this job one")
		case fed && !rules.Allows(string(tool.RecallSet)):
			return task.Invalid("this task may not read other conversations, so its job takes its context only from itself")
		case elsewhere && !rules.AllowsTool(string(tool.MessagingSet), "send_message"):
			return task.Invalid("this task may not send messages, so its job delivers only to origin or local")
		}
		return checkPace(r)
	}
	return book
}

func checkPace(r Routine) error {
	if cmp.Or(r.Times.Every, shortestInterval) < shortestInterval {
		return task.Invalid("the shortest interval is a minute")
	}
	return nil
}

func (d Delegate) saved(ctx context.Context) func(Routine, error) (api.Routine, error) {
	return func(r Routine, err error) (api.Routine, error) {
		if err != nil {
			return api.Routine{}, refusal(err)
		}
		return d.book.Saved(ctx, r)
	}
}

// refusal makes of a bad request something for the model to hear.
func refusal(err error) error {
	if invalid, ok := errors.AsType[*task.InvalidError](err); ok {
		return &tool.Refusal{Reason: invalid.Reason}
	}
	return err
}
