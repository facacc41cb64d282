package starter

import (
	"cmp"
	"context"
	"crypto/rand"
	"path/filepath"
	"slices"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/policy"
	"github.com/herma-agent/herma/internal/routine"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/task"
	"github.com/herma-agent/herma/internal/tool"
)

// Routines handles a home's cron jobs and heartbeat, or else its webhooks. Each is named by its name or its id.
type Routines struct {
	client   *Client
	webhooks bool
	key      string
	secret   string
}

// Cron returns the cron jobs, among which is the heartbeat.
func (c *Client) Cron() Routines { return Routines{client: c} }

// Webhooks returns the webhooks.
func (c *Client) Webhooks() Routines { return Routines{client: c, webhooks: true} }

// WithKey makes adding and running idempotent, as [Request.Key] does. The key also tells which chat is the origin.
func (r Routines) WithKey(key string) Routines {
	r.key = key
	return r
}

func (r Routines) ref(name string) routine.Ref { return routine.Ref{Name: name, Webhook: r.webhooks} }

// book returns the routines as this client may change them, without a database yet. model is the one that a new routine names.
func (r Routines) book(model string) (routine.Book, error) {
	c := r.client
	cfg, err := c.configFor("")
	if err != nil {
		return routine.Book{}, err
	}
	chosen, err := c.configFor(model)
	if err != nil {
		return routine.Book{}, err
	}
	book := routine.Book{Home: c.home, Config: cfg, Maker: routine.MakerHere(chosen), TaskID: c.TaskID(r.key)}
	if r.secret != "" {
		book.Vet = func(route routine.Routine) error { return config.SetEnv(c.home, route.SecretEnv, r.secret) }
	}
	// At a shell a person can change the settings themselves. From anywhere else, a job gets no more than a task from there.
	if slices.Contains([]string{"cli", "starter"}, c.options.Source) {
		return book, nil
	}
	rules, err := task.NewPolicy(cfg, policy.Origin{Source: c.options.Source})
	if err == nil && (rules.Audience != "" || !rules.Allows(string(tool.CronSet))) {
		err = task.Invalid("routines cannot be seen or changed from %s", c.options.Source)
	}
	book.Maker.Ceiling = &rules
	return book, err
}

// withBook is [call] with the routines.
func withBook[T any](ctx context.Context, r Routines, model string, do func(*link, routine.Book) (T, error)) (result T, err error) {
	book, err := r.book(model)
	if err != nil {
		return result, err
	}
	return call(ctx, r.client, func(l *link) (T, error) {
		book.DB, book.Host = l.DB.Queries, l.services.Host
		return do(l, book)
	})
}

// change does something to a routine, and has its Schedule follow at once.
func (r Routines) change(ctx context.Context, model string, do func(routine.Book) (routine.Routine, error)) (api.Routine, error) {
	return withBook(ctx, r, model, func(l *link, book routine.Book) (api.Routine, error) {
		changed, err := do(book)
		if err != nil {
			return api.Routine{}, err
		}
		if !r.webhooks {
			// It is stored, so if this fails a worker does it within seconds.
			soon, cancel := context.WithTimeout(ctx, temporalTimeout)
			defer cancel()
			_ = l.ScheduleRoutine(soon, changed.ID)
		}
		// The settings may have gained its secret.
		if book.Config, err = r.client.configFor(""); err != nil {
			return api.Routine{}, err
		}
		saved, err := book.Saved(ctx, changed)
		return r.located(ctx, saved), err
	})
}

// Add stores a routine, and returns it with its next runs and any warnings. It keeps this process's PATH, and its
// model if the environment names that.
func (r Routines) Add(ctx context.Context, spec api.RoutineSpec) (api.Routine, error) {
	if r.webhooks {
		spec.Kind = api.Webhook
	}
	r.settle(&spec)
	id := routine.IDFrom(r.client.TaskID(cmp.Or(r.key, rand.Text())))
	return r.change(ctx, spec.Model, func(book routine.Book) (routine.Routine, error) { return book.Add(ctx, id, spec) })
}

// settle makes the folder absolute, and gives a new secret a variable of the webhook's own.
func (r Routines) settle(spec *api.RoutineSpec) {
	if r.secret != "" {
		spec.SecretEnv = ""
	}
	if dir, err := filepath.Abs(spec.Workdir); err == nil && spec.Workdir != "" {
		spec.Workdir = dir
	}
}

// Edit changes a routine. change may be called more than once.
func (r Routines) Edit(ctx context.Context, name string, change func(*api.RoutineSpec)) (api.Routine, error) {
	var probe api.RoutineSpec
	change(&probe)
	return r.change(ctx, probe.Model, func(book routine.Book) (routine.Routine, error) {
		return book.Edit(ctx, r.ref(name), func(spec *api.RoutineSpec) {
			change(spec)
			r.settle(spec)
		})
	})
}

// SetPaused stops a routine from starting by itself, or lets it again.
func (r Routines) SetPaused(ctx context.Context, name string, paused bool) (api.Routine, error) {
	return r.change(ctx, "", func(book routine.Book) (routine.Routine, error) { return book.SetPaused(ctx, r.ref(name), paused) })
}

// Remove deletes a routine, and stops its runs. Their conversations stay.
func (r Routines) Remove(ctx context.Context, name string) (api.Routine, error) {
	return r.change(ctx, "", func(book routine.Book) (routine.Routine, error) { return book.Remove(ctx, r.ref(name)) })
}

// List returns the routines, oldest first, with their next runs and their last.
func (r Routines) List(ctx context.Context) ([]api.Routine, error) {
	return withBook(ctx, r, "", func(_ *link, book routine.Book) ([]api.Routine, error) {
		all, err := routine.List(ctx, book.DB)
		all = slices.DeleteFunc(all, func(one api.Routine) bool { return (one.Kind == api.Webhook) != r.webhooks })
		for i := range all {
			all[i] = r.located(ctx, all[i])
		}
		return all, err
	})
}

// Get returns one routine, with any warnings.
func (r Routines) Get(ctx context.Context, name string) (api.Routine, error) {
	return withBook(ctx, r, "", func(_ *link, book routine.Book) (api.Routine, error) {
		found, err := routine.Find(ctx, book.DB, r.ref(name))
		if err != nil {
			return api.Routine{}, err
		}
		shown, err := book.Saved(ctx, found)
		return r.located(ctx, shown), err
	})
}

// Runs returns a routine's latest runs, newest first. The default limit is 100.
func (r Routines) Runs(ctx context.Context, name string, limit int) ([]api.RoutineRun, error) {
	return withBook(ctx, r, "", func(_ *link, book routine.Book) ([]api.RoutineRun, error) {
		found, err := routine.Find(ctx, book.DB, r.ref(name))
		if err != nil {
			return nil, err
		}
		return routine.Runs(ctx, book.DB, found.ID, limitOr(limit))
	})
}

// Trigger runs a job now, even a paused one, or after the run that is going. It returns once the run is durably accepted.
func (r Routines) Trigger(ctx context.Context, name string) (api.RoutineRun, error) {
	key := cmp.Or(r.key, rand.Text())
	return withBook(ctx, r, "", func(l *link, book routine.Book) (api.RoutineRun, error) {
		found, err := routine.Find(ctx, book.DB, routine.Ref{Name: name})
		if err != nil {
			return api.RoutineRun{}, err
		}
		id, err := routine.Trigger(ctx, book.DB, found, key)
		if err != nil {
			return api.RoutineRun{}, err
		}
		l.startRuns(ctx, found.ID)
		return routine.Run(ctx, book.DB, id)
	})
}

// startRuns does its best. The runs are stored, so if it fails a worker starts them within seconds.
func (l *link) startRuns(ctx context.Context, routineID string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), temporalTimeout)
	defer cancel()
	_ = l.RoutineRuns(ctx, routineID)
}

// WaitRun returns a routine's run once it has ended. Its message may still be on its way.
func (c *Client) WaitRun(ctx context.Context, id string) (run api.RoutineRun, err error) {
	err = c.watch(ctx, id, func(string) {}, func(l *link, _ store.Signal) (_ bool, err error) {
		run, err = routine.Run(ctx, l.DB.Queries, id)
		return err == nil && !run.Status.Open(), err
	})
	return run, err
}
