// Package schedule reads when a job is to run, and works out its times in the user's zone.
//
// Across a change of the clocks it does as Vixie cron does. A job at a fixed hour runs once a day: at the jump if
// its time is left out, and the first time if it comes twice. One that runs every hour follows the time that passes.
package schedule

import (
	"slices"
	"time"
	_ "time/tzdata" // Containers often have no zone files.
)

// Schedule is a set of times. Its JSON form is stored, and its zero value has none.
type Schedule struct {
	// Text is what the user wrote, and Zone the name of their time zone.
	Text string `json:"text"`
	Zone string `json:"zone"`

	// One of Once, Cron and Every is set.
	Once time.Time `json:"once,omitzero"`
	Cron []string  `json:"cron,omitempty"`
	// Every counts from Start, or each day from the start of Hours.
	Every time.Duration `json:"every,omitempty"`
	Start time.Time     `json:"start,omitzero"`
	Hours *Hours        `json:"hours,omitempty"`
}

// Hours is a part of each day, as times since midnight. It goes over midnight if Until is the earlier.
type Hours struct {
	From  time.Duration `json:"from"`
	Until time.Duration `json:"until"`
	// Days are those on which it begins, if not all.
	Days []time.Weekday `json:"days,omitempty"`
}

const day = 24 * time.Hour

func (h Hours) length() time.Duration { return (h.Until - h.From + day) % day }

// opening returns when the hours last began, on the wall clock.
func (h Hours) opening(wall time.Time) time.Time { return wall.Add(-h.From).Truncate(day).Add(h.From) }

func (h Hours) opensOn(wall time.Time) bool {
	return len(h.Days) == 0 || slices.Contains(h.Days, wall.Weekday())
}

// Location returns the schedule's zone.
func (s Schedule) Location() *time.Location {
	if zone, err := time.LoadLocation(s.Zone); err == nil {
		return zone
	}
	return time.UTC
}

// Active reports whether t is within the schedule's hours, if it has any.
func (s Schedule) Active(t time.Time) bool {
	if s.Hours == nil {
		return true
	}
	wall := wallClock(t.In(s.Location()))
	opened := s.Hours.opening(wall)
	return s.Hours.opensOn(opened) && wall.Sub(opened) <= s.Hours.length()
}

// After yields the times later than t, in order and in the schedule's zone.
func (s Schedule) After(t time.Time) func(yield func(time.Time) bool) {
	return func(yield func(time.Time) bool) {
		zone, next := s.Location(), s.stepper()
		for at := next(t.In(zone)); !at.IsZero() && yield(at.In(zone)); {
			at = next(at.In(zone))
		}
	}
}

// Next returns the first time later than t, or zero if there is none.
func (s Schedule) Next(t time.Time) time.Time {
	for at := range s.After(t) {
		return at
	}
	return time.Time{}
}

// stepper returns a function from a time in the schedule's zone to the next.
func (s Schedule) stepper() func(time.Time) time.Time {
	var rules []rule
	switch {
	case s.Hours != nil:
		rules = []rule{{next: s.nextWithinHours}}
	case s.Every > 0:
		return func(t time.Time) time.Time { return s.Start.Add(max(t.Sub(s.Start), 0).Truncate(s.Every) + s.Every) }
	}
	for _, expression := range s.Cron {
		if r, err := cronRule(expression); err == nil {
			rules = append(rules, r)
		}
	}
	return func(t time.Time) (first time.Time) {
		if s.Once.After(t) {
			return s.Once
		}
		for _, r := range rules {
			if at := r.after(t); first.IsZero() || !at.IsZero() && at.Before(first) {
				first = at
			}
		}
		return first
	}
}

func (s Schedule) nextWithinHours(wall time.Time) time.Time {
	opened := s.Hours.opening(wall)
	if into := wall.Sub(opened).Truncate(s.Every) + s.Every; into <= s.Hours.length() && s.Hours.opensOn(opened) {
		return opened.Add(into)
	}
	for range 7 {
		if opened = opened.Add(day); s.Hours.opensOn(opened) {
			break
		}
	}
	return opened
}
