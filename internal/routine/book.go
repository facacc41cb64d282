package routine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/home"
	"github.com/herma-agent/herma/internal/schedule"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/task"
)

// Book adds, changes and removes routines for one caller. What it refuses is a [*task.InvalidError].
type Book struct {
	DB     *store.Queries
	Home   home.Home
	Config *config.Config
	Maker  Maker
	Host   string
	// TaskID, if set, is the task whose chat "origin" stands for.
	TaskID string
	// Vet, if set, is the last to see a routine before it is stored, and may refuse it.
	Vet func(Routine) error
}

// Add stores a routine. Adding the same id again changes nothing.
func (b Book) Add(ctx context.Context, id string, spec api.RoutineSpec) (added Routine, err error) {
	err = b.locked(ctx, func(b Book, all []Routine) error {
		if i := slices.IndexFunc(all, func(r Routine) bool { return r.ID == id }); i >= 0 {
			added = all[i]
			return nil
		}
		if len(all) >= maxRoutines {
			return task.Invalid("there are %d routines already, which is the limit: remove some", len(all))
		}
		added = Routine{ID: id, RoutineSpec: spec, Maker: b.Maker, Host: b.Host, CreatedAt: time.Now()}
		return b.store(ctx, &added, all)
	})
	return added, err
}

// Edit changes a routine, by calling change more than once. A run that has begun its turn goes on as it was.
func (b Book) Edit(ctx context.Context, ref Ref, change func(*api.RoutineSpec)) (Routine, error) {
	return b.change(ctx, ref, func(b Book, r *Routine, all []Routine) error {
		before := r.RoutineSpec
		change(&r.RoutineSpec)
		// "in 30m", said again, counts from now.
		var stated api.RoutineSpec
		if change(&stated); stated.Schedule == r.Schedule && !r.Times.Once.IsZero() {
			r.Times.Text = ""
		}
		if r.Kind = before.Kind; r.Model != before.Model || len(r.Maker.Models) == 0 {
			ceiling := r.Maker.Ceiling
			r.Maker, r.Maker.Ceiling = b.Maker, ceiling
		}
		if r.Repeat != before.Repeat {
			r.Fired = 0
			r.plan(time.Now())
		}
		if err := r.Maker.lower(b.Maker.Ceiling); err != nil {
			return err
		}
		return b.store(ctx, r, all)
	})
}

// SetPaused stops a routine from starting by itself, or lets it again. What fell due meanwhile is not made up, unless it was the only run.
func (b Book) SetPaused(ctx context.Context, ref Ref, paused bool) (Routine, error) {
	return b.change(ctx, ref, func(b Book, r *Routine, _ []Routine) error {
		if r.Paused == paused {
			return nil
		}
		r.Paused = paused
		if r.plan(time.Now()); !paused && r.Fired == 0 && !r.Times.Once.IsZero() {
			r.NextRunAt = &r.Times.Once
		}
		return r.save(ctx, b.DB)
	})
}

// Remove deletes a routine with the record of its runs, and ends the turns of those that are going. Their conversations stay.
func (b Book) Remove(ctx context.Context, ref Ref) (Routine, error) {
	return b.change(ctx, ref, func(b Book, r *Routine, all []Routine) error {
		for _, other := range all {
			if other.ID != r.ID && slices.Contains(other.ContextFrom, r.ID) {
				return task.Invalid("%s feeds %s (%s): remove that first, or edit what it takes its context from", r.Title(), other.Title(), other.ID)
			}
		}
		if err := b.cancelTurns(ctx, r.ID); err != nil {
			return err
		}
		return b.DB.DeleteRoutine(ctx, r.ID)
	})
}

// cancelTurns ends the turns of a routine's runs, and keeps those runs from storing one until the transaction ends.
func (b Book) cancelTurns(ctx context.Context, routineID string) error {
	open, err := b.DB.OpenRoutineRuns(ctx, routineID)
	if err != nil {
		return err
	}
	for _, listed := range open {
		if listed.Status != string(api.RunRunning) {
			continue
		}
		run, err := b.DB.LockRoutineRun(ctx, listed.ID)
		if err == nil && run.TaskID != nil {
			err = task.Abandon(ctx, b.DB, *run.TaskID, api.Canceled, "its routine was removed")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// locked calls do in a transaction, in which nobody else adds or edits a routine.
func (b Book) locked(ctx context.Context, do func(Book, []Routine) error) error {
	return b.DB.InTx(ctx, func(q *store.Queries) error {
		if err := q.LockRoutines(ctx); err != nil {
			return err
		}
		all, err := All(ctx, q)
		if err != nil {
			return err
		}
		b.DB = q
		return do(b, all)
	})
}

func (b Book) change(ctx context.Context, ref Ref, do func(Book, *Routine, []Routine) error) (r Routine, err error) {
	err = b.locked(ctx, func(b Book, all []Routine) error {
		if r, err = ref.among(all); err != nil {
			return err
		}
		// It may be firing just now.
		if r, err = fromRow(b.DB.LockRoutine(ctx, r.ID)); err != nil {
			return err
		}
		return do(b, &r, all)
	})
	return r, err
}

// store checks a routine, fills in what is left out, and saves it.
func (b Book) store(ctx context.Context, r *Routine, all []Routine) error {
	r.tidy()
	if err := r.readSchedule(cmp.Or(r.Timezone, schedule.UserZone(b.Config.Timezone))); err != nil {
		return err
	}
	for _, check := range []func() error{
		r.check, r.checkRoute,
		func() error { return r.checkAmong(all) },
		func() error { return r.checkFiles(b.Home) },
		func() error { return b.address(ctx, r) },
	} {
		if err := check(); err != nil {
			return err
		}
	}
	// Until there is a model, the lack of one is only a warning.
	if _, err := r.settings(*b.Config); err != nil && (len(r.Maker.Models) > 0 || !isSettings(err)) {
		return task.Invalid("%v", err)
	}
	if b.Vet != nil {
		if err := b.Vet(*r); err != nil {
			return err
		}
	}
	return r.save(ctx, b.DB)
}

func isSettings(err error) bool {
	_, ok := errors.AsType[*config.Error](err)
	return ok
}

// readSchedule plans the next run anew if the schedule has changed.
func (r *Routine) readSchedule(zone string) (err error) {
	r.Timezone = zone
	switch {
	case r.isRoute():
		r.Times = schedule.Schedule{Zone: zone}
	case r.Schedule != r.Times.Text || zone != r.Times.Zone:
		now := time.Now()
		if r.Times, err = schedule.Parse(r.Schedule, zone, now); err != nil {
			return task.Invalid("%v", err)
		}
		r.Schedule, r.Fired = r.Times.Text, 0
		r.plan(now)
	}
	return nil
}
