package schedule

import (
	"cmp"
	"os"
	"strings"
	"time"
)

// rule is a set of readings of a wall clock. They are held as times in UTC, where no clock ever changes.
type rule struct {
	// next returns the first reading after this one, or zero.
	next func(wall time.Time) time.Time
	// hourly says that it holds in every hour, so that a change of the clocks neither owes it a run nor saves one.
	hourly bool
}

func offset(t time.Time) time.Duration {
	_, seconds := t.Zone()
	return time.Duration(seconds) * time.Second
}

func wallClock(t time.Time) time.Time { return t.UTC().Add(offset(t)) }

// after returns the first moment later than t at which the rule holds in t's zone, or zero.
// It walks from one change of the clocks to the next, since the offset is fixed in between.
func (r rule) after(t time.Time) time.Time {
	for within := t; ; {
		ahead := offset(within)
		wall := r.next(t.UTC().Add(ahead))
		if wall.IsZero() {
			return wall
		}
		at := wall.Add(-ahead).In(t.Location())
		start, end := within.ZoneBounds()
		if !end.IsZero() && !end.After(within) {
			end = end.Add(day) // ZoneBounds ends a leap year a day early.
		}
		switch {
		case end.IsZero() || at.Before(end):
			if repeated := offset(start.Add(-time.Second)) - ahead; r.hourly || start.IsZero() || !at.Before(start.Add(repeated)) {
				return at
			}
			t = at
		case !r.hourly && wall.Before(wallClock(end)):
			return end
		default:
			t, within = end.Add(-time.Second), end
		}
	}
}

// moment returns when a zone's clocks first show a reading, or jump over it.
func moment(wall time.Time, zone *time.Location) time.Time {
	only := rule{next: func(after time.Time) time.Time {
		if wall.After(after) {
			return wall
		}
		return time.Time{}
	}}
	return only.after(wall.Add(-2 * day).In(zone))
}

// UserZone returns the name of the configured zone, or else of this machine's.
func UserZone(configured string) string {
	link, _ := os.Readlink("/etc/localtime")
	_, linked, _ := strings.Cut(link, "zoneinfo/")
	name := cmp.Or(configured, strings.TrimPrefix(os.Getenv("TZ"), ":"), linked)
	if _, err := time.LoadLocation(name); err == nil && name != "" {
		return name
	}
	if abbreviation, _ := time.Now().Zone(); abbreviation == "UTC" {
		return "UTC"
	}
	return time.Local.String()
}
