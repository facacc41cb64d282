package dashboard

import (
	"fmt"
	"html/template"
	"net/url"
	"strconv"
	"time"

	"github.com/herma-agent/herma/internal/approval"
	"github.com/herma-agent/herma/internal/proof"
	"github.com/herma-agent/herma/internal/text"
)

// functions are what templates may call.
func (d *dashboard) functions() template.FuncMap {
	return template.FuncMap{
		"when":     func(t time.Time) string { return when(t, d.now()) },
		"exactly":  func(t time.Time) string { return t.In(d.zone.Load()).Format("Mon 2 Jan 2006, 15:04:05 MST") },
		"herma":    d.command,
		"count":    text.Count,
		"grouped":  grouped[int],
		"abridged": text.Abridged[int64],
		"tokens":   text.Abridged[float64],
		"dollars":  text.Dollars,
		"percent":  percent,
		"duration": duration,
		"segment":  url.PathEscape,
		"literal":  text.Literal,
		"markdown": markdown,
		"diff":     parseDiff,
		"actor":    actor,
		"length":   func(share float64) length { return length(min(share, 1)) },
		"outcome":  approval.Outcome,
		"score":    proof.Score,
		"rival":    proof.Rival,
		"meaning":  proof.Meaning,
	}
}

// command starts a command line that acts on this dashboard's profile.
func (d *dashboard) command() string {
	if d.Home.IsProfile() {
		return "herma -p " + d.Home.Profile()
	}
	return "herma"
}

func (d *dashboard) now() time.Time { return time.Now().In(d.zone.Load()) }

// when names a moment as briefly as now allows. It is never an age, which would go stale on an open page.
func when(t, now time.Time) string {
	t = t.In(now.Location())
	for days, name := range map[int]string{-1: "Yesterday", 0: "Today", 1: "Tomorrow"} {
		if t.Format(time.DateOnly) == now.AddDate(0, 0, days).Format(time.DateOnly) {
			return name + t.Format(" 15:04")
		}
	}
	if t.Year() == now.Year() {
		return t.Format("2 Jan 15:04")
	}
	return t.Format("2 Jan 2006 15:04")
}

// grouped writes a count with commas.
func grouped[N int | int64](n N) string {
	digits := strconv.FormatInt(int64(n), 10)
	for at := len(digits) - 3; at > 0; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}

func percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }

func duration(d time.Duration) string {
	switch rounded := d.Round(time.Second); {
	case d < time.Second:
		return fmt.Sprintf("%d ms", d.Milliseconds())
	case rounded < time.Minute:
		return fmt.Sprintf("%.1f s", d.Seconds())
	case rounded < time.Hour:
		return fmt.Sprintf("%d min %d s", rounded/time.Minute, rounded%time.Minute/time.Second)
	default:
		return fmt.Sprintf("%d h %d min", rounded/time.Hour, rounded%time.Hour/time.Minute)
	}
}
