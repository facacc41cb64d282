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
		"count":    text.Count,
		"grouped":  grouped[int],
		"abridged": abridged[int64],
		"tokens":   abridged[float64],
		"dollars":  dollars,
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

// abridged writes a count in at most three digits.
func abridged[N int64 | float64](n N) string {
	value := float64(n)
	for _, unit := range []string{"", "k", "M"} {
		if value < 999.5 {
			return fmt.Sprintf("%.3g%s", value, unit)
		}
		value /= 1000
	}
	return fmt.Sprintf("%.1fB", value)
}

// dollars gives small sums more places, so that they don't read as nothing.
func dollars(usd float64) string {
	places := 2
	for least := 0.1; usd > 0 && usd < least && places < 4; least /= 10 {
		places++
	}
	return fmt.Sprintf("$%.*f", places, usd)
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
