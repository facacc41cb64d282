// Package routine is work that starts by itself: cron jobs, webhooks and the heartbeat.
//
// PostgreSQL is the record of what is to run, and of each run. Temporal's Schedules only ring when a job is due, so one
// that rings twice, or not at all, costs no run and repeats none. Every step may be attempted any number of times.
package routine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/schedule"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/task"
	"github.com/herma-agent/herma/internal/text"
)

// Routine is a stored routine.
type Routine struct {
	ID string
	api.RoutineSpec
	Times  schedule.Schedule
	Maker  Maker
	Host   string
	Paused bool
	// Fired counts the scheduled runs that have begun.
	Fired     int
	NextRunAt *time.Time
	CreatedAt time.Time
}

// IDFrom makes the same id of a routine whenever it is given the same seed.
func IDFrom(seed string) string { return store.Hash([]byte(seed))[:12] }

func fromRow(row store.Routine, err error) (Routine, error) {
	if err != nil {
		return Routine{}, err
	}
	r := Routine{ID: row.ID, Host: row.Host, Paused: row.Paused, Fired: row.Fired, NextRunAt: row.NextRunAt, CreatedAt: row.CreatedAt}
	if err := errors.Join(json.Unmarshal(row.Options, &r.RoutineOptions), json.Unmarshal(row.Maker, &r.Maker), json.Unmarshal(row.Schedule, &r.Times)); err != nil {
		return Routine{}, fmt.Errorf("the routine %s: %w", row.ID, err)
	}
	r.Kind, r.Name, r.Prompt, r.Schedule, r.Timezone = api.RoutineKind(row.Kind), row.Name, row.Prompt, r.Times.Text, r.Times.Zone
	return r, nil
}

func (r Routine) save(ctx context.Context, q *store.Queries) error {
	return q.SaveRoutine(ctx, store.SaveRoutineParams{
		ID: r.ID, Kind: string(r.Kind), Name: r.Name, Prompt: r.Prompt, Host: r.Host, Paused: r.Paused, Fired: r.Fired, NextRunAt: r.NextRunAt,
		Options: []byte(text.JSON(r.RoutineOptions)), Maker: []byte(text.JSON(r.Maker)), Schedule: []byte(text.JSON(r.Times)),
	})
}

// Get returns the routine with an id, or [store.ErrNotFound].
func Get(ctx context.Context, q *store.Queries, id string) (Routine, error) {
	return fromRow(q.GetRoutine(ctx, id))
}

// All returns every routine, oldest first.
func All(ctx context.Context, q *store.Queries) ([]Routine, error) {
	rows, err := q.Routines(ctx)
	all := make([]Routine, len(rows))
	for i := 0; i < len(rows) && err == nil; i++ {
		all[i], err = fromRow(rows[i], nil)
	}
	return all, err
}

// Ref names a routine by its name, its id or the start of that. Webhooks have names of their own, apart from the jobs'.
type Ref struct {
	Name    string
	Webhook bool
}

// Find returns the routine that ref names, or a [*task.InvalidError].
func Find(ctx context.Context, q *store.Queries, ref Ref) (Routine, error) {
	all, err := All(ctx, q)
	if err != nil {
		return Routine{}, err
	}
	return ref.among(all)
}

func (ref Ref) among(all []Routine) (Routine, error) {
	const shortestPrefix = 4
	name := strings.TrimSpace(ref.Name)
	for _, matches := range []func(Routine) bool{
		func(r Routine) bool { return r.ID == name },
		func(r Routine) bool { return r.Name != "" && strings.EqualFold(r.Name, name) },
		func(r Routine) bool {
			return strings.EqualFold(r.Title(), name) || len(name) >= shortestPrefix && strings.HasPrefix(r.ID, name)
		},
	} {
		found := slices.DeleteFunc(slices.Clone(all), func(r Routine) bool { return r.isRoute() != ref.Webhook || !matches(r) })
		if len(found) == 1 {
			return found[0], nil
		}
		if len(found) > 1 {
			return Routine{}, task.Invalid("%q could be %s or %s: give the id", text.Preview(name, 80), found[0].ID, found[1].ID)
		}
	}
	if ref.Webhook {
		return Routine{}, task.Invalid("there is no webhook %q: `herma webhook list` shows them", text.Preview(name, 80))
	}
	return Routine{}, task.Invalid("there is no job %q: `herma cron list` shows them", text.Preview(name, 80))
}

func (r Routine) isRoute() bool { return r.Kind == api.Webhook }

// Title is what a person knows the routine by.
func (r Routine) Title() string { return cmp.Or(r.Name, text.Preview(r.Prompt, 40), r.Script, r.ID) }

// Source labels the routine's conversations, and picks their policy.
func (r Routine) Source() string {
	words := strings.FieldsFunc(strings.ToLower(r.Name), func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) && c != '_' })
	if len(words) == 0 || r.Kind == api.Heartbeat {
		return string(r.Kind)
	}
	return string(r.Kind) + ":" + strings.Join(words, "-")
}

// plan sets the next run to the first after t.
func (r *Routine) plan(t time.Time) {
	r.NextRunAt = nil
	if next := r.Times.Next(t); !next.IsZero() && !r.Paused && (r.Repeat == 0 || r.Fired < r.Repeat) {
		r.NextRunAt = &next
	}
}

// Upcoming returns at most n of the runs to come, in the routine's zone.
func (r Routine) Upcoming(n int) []time.Time {
	if r.NextRunAt == nil {
		return []time.Time{}
	}
	if r.Repeat > 0 {
		n = min(n, r.Repeat-r.Fired)
	}
	times := []time.Time{r.NextRunAt.In(r.Times.Location())}
	for at := range r.Times.After(*r.NextRunAt) {
		if len(times) >= n {
			break
		}
		times = append(times, at)
	}
	return times
}

// local writes a time as the routine's owner reads it.
func (r Routine) local(t time.Time) string {
	return t.In(r.Times.Location()).Format("Mon 2006-01-02 15:04 MST")
}
