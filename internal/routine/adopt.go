package routine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/herma-agent/herma/internal/outbox"
	"github.com/herma-agent/herma/internal/routine/jobsfile"
	"github.com/herma-agent/herma/internal/schedule"
	"github.com/herma-agent/herma/internal/text"
	"github.com/herma-agent/herma/internal/tool"
)

// Adopt makes a routine of each job in the home's cron/jobs.json, once. They start paused, so that
// nothing fires both here and in Hermes Agent. A job whose schedule cannot be read stays in the file.
func (b Book) Adopt(ctx context.Context) error {
	jobs, err := jobsfile.Read(b.Home)
	if err != nil || len(jobs) == 0 {
		return err
	}
	return b.locked(ctx, func(b Book, all []Routine) error {
		for _, job := range jobs {
			r, _, unfit := FromHermes(job, schedule.UserZone(b.Config.Timezone))
			if unfit != nil {
				continue
			}
			if fresh, err := b.DB.AdoptJob(ctx, job.ID); err != nil {
				return err
			} else if fresh == 0 {
				continue
			}
			if slices.ContainsFunc(all, func(other Routine) bool { return r.Name != "" && strings.EqualFold(other.Name, r.Name) }) {
				r.Name += " " + r.ID
			}
			r.Maker, r.Host, all = b.Maker, b.Host, append(all, r)
			if err := r.save(ctx, b.DB); err != nil {
				return err
			}
		}
		return nil
	})
}

// oldestPlan is how far from now a job's next run may be, and still be believed.
const oldestPlan = 50 * 365 * 24 * time.Hour

var hermesID = regexp.MustCompile(`^[0-9a-f]{12}$`)

// adoptedID keeps a job's id if it has the usual form.
func adoptedID(id string) string {
	if hermesID.MatchString(id) || id == self {
		return id
	}
	return IDFrom(id)
}

// FromHermes returns the routine that a job of Hermes Agent's becomes, and what is lost on the way.
func FromHermes(job jobsfile.Job, zone string) (r Routine, lost []string, err error) {
	r = Routine{ID: adoptedID(job.ID), Paused: job.State != "completed", Fired: job.Repeat.Completed}
	r.Name, r.Prompt, r.Repeat = text.Preview(text.Clean(job.Name), 45), job.Prompt, max(job.Repeat.Times, 0)
	r.Skills, r.Script, r.NoAgent, r.Workdir = job.AllSkills(), text.Clean(job.Script), job.NoAgent, text.Clean(job.Workdir)
	if r.Times, err = hermesSchedule(job.Schedule, zone); err != nil {
		return r, nil, err
	}
	// An interval keeps its time of day.
	if next, err := time.Parse(time.RFC3339, job.NextRunAt); err == nil && r.Times.Every > 0 && time.Since(next).Abs() < oldestPlan {
		r.Times.Start = next.Truncate(time.Second).Add(-r.Times.Every)
	}
	for _, id := range job.ContextFrom {
		r.ContextFrom = append(r.ContextFrom, adoptedID(id))
	}
	if job.Provider == "" && job.BaseURL == "" {
		r.Model = text.Clean(job.Model)
	} else {
		lost = append(lost, "its own provider: it runs on the configured model")
	}
	var unknown []string
	if r.Toolsets, unknown = KnownToolsets(job.Toolsets); unknown != nil {
		lost = append(lost, "the toolsets "+strings.Join(unknown, ", "))
	}
	origin := strings.TrimRight(fmt.Sprintf("%s:%s:%s", job.Origin.Platform, job.Origin.Chat, job.Origin.Thread), ":")
	var places []string
	for place := range strings.SplitSeq(cmp.Or(strings.Join(job.Deliver, ","), outbox.Origin), ",") {
		if place = strings.TrimSpace(place); place == outbox.Origin {
			place = cmp.Or(origin, outbox.Local)
		}
		if _, err := outbox.Parse(place); err != nil && place != everywhere {
			lost = append(lost, "its delivery to "+place)
		} else if place != outbox.Local {
			places = append(places, place)
		}
	}
	r.Deliver = cmp.Or(strings.Join(places, ","), outbox.Local)
	r.tidy()
	return r, lost, nil
}

func hermesSchedule(s jobsfile.Schedule, zone string) (schedule.Schedule, error) {
	now := time.Now()
	switch s.Kind {
	case "cron":
		return schedule.Parse(s.Expression, zone, now)
	case "interval":
		return schedule.Parse("every "+strconv.FormatFloat(s.Minutes, 'f', -1, 64)+"m", zone, now)
	case "once":
		// One that has passed is kept too, as a record.
		if at, err := time.Parse(time.RFC3339, s.RunAt); err == nil && at.Before(now) {
			now = at.Add(-time.Second)
		}
		return schedule.Parse(s.RunAt, zone, now)
	}
	return schedule.Schedule{}, errors.New("it has no schedule")
}

// KnownToolsets sorts Hermes Agent's toolsets into those that Herma has, and the rest. It never turns a few into all, which is nil.
func KnownToolsets(names []string) (known, unknown []string) {
	for _, name := range names {
		switch {
		case strings.HasPrefix(name, "hermes-"): // A preset, with every tool.
			return nil, nil
		case name == "search":
			known = append(known, string(tool.WebSet))
		case tool.Builtin().IsSet(name):
			known = append(known, name)
		default:
			unknown = append(unknown, name)
		}
	}
	if known == nil && unknown != nil {
		known = []string{string(tool.TodoSet)}
	}
	return known, unknown
}
