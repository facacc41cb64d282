package schedule

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/herma-agent/herma/internal/text"
)

const (
	maxTextBytes = 200
	// horizon bounds an interval, and how far ahead a single time may be.
	horizon = 10 * 366 * day
)

// Examples shows each form that [Parse] takes.
const Examples = `"6:30am weekdays", "every monday at 9:00", "every 2h", "every 30m from 8am to 10pm", "in 30m", "tomorrow 9am", "2030-01-31 18:00" or "0 9 * * 1-5"`

// Parse reads a schedule in a zone. What is relative, such as "in 30m", counts from now. It refuses one that has no time left.
func Parse(written, zoneName string, now time.Time) (Schedule, error) {
	zone, err := time.LoadLocation(zoneName)
	if err != nil || zoneName == "" {
		return Schedule{}, fmt.Errorf("%q is not a time zone: use a name such as Europe/Berlin or UTC", text.Preview(zoneName, 60))
	}
	if len(written) > maxTextBytes {
		return Schedule{}, fmt.Errorf("a schedule has at most %d bytes, such as %s", maxTextBytes, Examples)
	}
	s := Schedule{Text: text.Preview(strings.TrimPrefix(written, "\uFEFF"), maxTextBytes), Zone: zoneName}
	err = s.read(plainly(s.Text), now.Truncate(time.Second).In(zone))
	switch next := s.Next(now); {
	case err != nil:
	case next.IsZero() && !s.Once.IsZero():
		err = fmt.Errorf("%s has passed", s.Once.In(zone).Format("2006-01-02 15:04 MST"))
	case next.IsZero():
		err = errors.New("that day never comes")
	case next.Sub(now) > horizon:
		err = errors.New("it is more than ten years away")
	default:
		return s, nil
	}
	return Schedule{}, fmt.Errorf("%q is not a clear schedule: %w. Write it like %s", s.Text, err, Examples)
}

// plainly puts the several ways of saying a thing in the one that is read.
func plainly(written string) string {
	return strings.NewReplacer(
		" a.m.", "am", " p.m.", "pm", "a.m.", "am", "p.m.", "pm", " am", "am", " pm", "pm", " o'clock", "",
		"once a day", "daily", "once a week", "weekly", "once a month", "monthly", "once a year", "yearly", "once an hour", "every hour",
		"@hourly", "@hourly", "hourly", "every hour", "half hour", "30m", "tonight", "today evening",
	).Replace(strings.ToLower(written))
}

var (
	delay     = regexp.MustCompile(`^(?:once )?in (.+)$`)
	daysAhead = regexp.MustCompile(`^in (\d{1,4}) days?,? at `)
	// interval has a length, and perhaps the hours and the days in which it holds.
	interval = regexp.MustCompile(`^(@?every |each )?(.+?)(?:,? (?:from |between )?(` + clockShape + `) ?(?:-|–|to|and|until) ?(` + clockShape + `))?` +
		`(?:,? (?:on )?((?:weekday|weekend|mon|tue|wed|thu|fri|sat|sun)[a-z, -]*))?$`)
	amount = regexp.MustCompile(`^(?:,? ?(?:and )?)(\d{1,9}(?:\.\d{1,3})? ?|half an |an? |one |)([a-z]+)`)
)

func (s *Schedule) read(written string, now time.Time) error {
	if written = strings.TrimSuffix(written, "."); cronShape.MatchString(written) {
		s.Cron = []string{written}
		_, err := cronRule(written)
		return err
	}
	if fields := strings.Fields(written); len(fields) > 1 && strings.Contains(written, "*") {
		return errors.New("a cron expression has five fields: minute, hour, day of the month, month and day of the week")
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02 15:04:05Z07:00"} {
		if at, err := time.Parse(layout, strings.ToUpper(written)); err == nil {
			s.Once = at.Add(time.Second - 1).Truncate(time.Second)
			return nil
		}
	}
	if match := daysAhead.FindStringSubmatch(written); match != nil {
		days, _ := strconv.Atoi(match[1])
		return s.readPhrase(wallClock(now).AddDate(0, 0, days).Format(time.DateOnly)+" "+written[len(match[0]):], now)
	}
	if match := delay.FindStringSubmatch(written); match != nil {
		length, ok := duration(match[1])
		if !ok {
			return errors.New("the delay must be from a second to ten years, in seconds, minutes, hours, days or weeks")
		}
		s.Once = now.Add(length)
		return nil
	}
	if match := interval.FindStringSubmatch(written); match != nil {
		// "every day" and "every week" lack a time of day, which the phrase's reader says.
		if length, ok := duration(match[2]); ok && (match[2][0] <= '9' || match[1] != "" && length < day) {
			s.Every, s.Start = length, now
			return s.readHours(match[3], match[4], match[5])
		}
	}
	return s.readPhrase(written, now)
}

// readHours reads when an interval holds. Any of the three may be empty.
func (s *Schedule) readHours(from, until, days string) (err error) {
	if from == "" && days == "" {
		return nil
	}
	s.Hours = &Hours{Until: day - time.Second}
	if from != "" {
		if s.Hours.From, err = timeOfDay(from, ""); err != nil {
			return err
		}
		if s.Hours.Until, err = timeOfDay(until, ""); err != nil {
			return err
		}
	}
	if s.Hours.length() == 0 || s.Every >= day {
		return errors.New("the hours must be a part of a day, and the interval shorter than a day")
	}
	var p phrase
	for _, word := range words(days) {
		if word != "and" && !p.takeWeekdays(word) {
			return notUnderstood(word)
		}
	}
	s.Hours.Days = p.weekdays
	return nil
}

var units = map[string]time.Duration{
	"s": time.Second, "sec": time.Second, "second": time.Second,
	"m": time.Minute, "min": time.Minute, "minute": time.Minute,
	"h": time.Hour, "hr": time.Hour, "hour": time.Hour,
	"d": day, "day": day, "w": 7 * day, "week": 7 * day,
}

// duration reads "90m", "1h30m", "2 hours and 15 minutes" or "hour", in whole seconds.
func duration(written string) (time.Duration, bool) {
	var seconds float64
	for written != "" {
		match := amount.FindStringSubmatch(written)
		if match == nil {
			return 0, false
		}
		unit, known := units[match[2]]
		if !known && len(match[2]) > 2 && match[1] != "" {
			unit, known = units[strings.TrimSuffix(match[2], "s")]
		}
		if !known {
			return 0, false
		}
		count, err := strconv.ParseFloat(strings.TrimSpace(match[1]), 64)
		if match[1] == "half an " {
			count = 0.5
		} else if err != nil {
			count = 1
		}
		seconds, written = seconds+count*unit.Seconds(), written[len(match[0]):]
	}
	return time.Duration(seconds) * time.Second, seconds >= 1 && seconds <= horizon.Seconds()
}
