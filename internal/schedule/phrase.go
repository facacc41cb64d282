package schedule

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const clockShape = `noon|midnight|\d{1,2}(?::\d\d){0,2} ?(?:[ap]m)?`

var (
	clock    = regexp.MustCompile(`^(\d{1,2})(?::([0-5]\d))?(?::([0-5]\d))? ?([ap]m)?$`)
	ordinal  = regexp.MustCompile(`^([1-9]|[12]\d|3[01])(?:st|nd|rd|th)$`)
	isoJoint = regexp.MustCompile(`(\d)t(\d)`)
	dayRange = regexp.MustCompile(`(day|mon|tue|wed|thu|fri|sat|sun) (?:to|through|-) `)
	spelling = strings.NewReplacer(",", " ", " a.m.", "am", " p.m.", "pm", "a.m.", "am", "p.m.", "pm", " am", "am", " pm", "pm")
)

// phrase is what the words of a schedule have said so far.
type phrase struct {
	// times are as written, since half, which is "am" or "pm", may come after them.
	times []string
	half  string
	// date is the midnight, on the wall clock, of a single day.
	date                    time.Time
	weekdays, monthDays     []string
	repeats, daily, monthly bool
	once                    bool
}

// readPhrase reads times of day and the days that they hold for, in any order.
func (s *Schedule) readPhrase(written string, now time.Time) error {
	var p phrase
	written = dayRange.ReplaceAllString(isoJoint.ReplaceAllString(spelling.Replace(written), "$1 $2"), "$1-")
	for word := range strings.FieldsSeq(written) {
		if err := p.take(word, wallClock(now).Truncate(day)); err != nil {
			return err
		}
	}
	if err := p.check(); err != nil {
		return err
	}
	for _, written := range p.times {
		at, err := timeOfDay(written, p.half)
		switch {
		case err != nil:
			return err
		case !p.date.IsZero() && written == "midnight":
			return errors.New("a day has a midnight at each end: write 00:00 or 23:59")
		case !p.date.IsZero():
			s.Once = moment(p.date.Add(at), now.Location())
		case at%time.Minute != 0:
			return errors.New("a time that repeats has no seconds")
		default:
			s.Cron = append(s.Cron, fmt.Sprintf("%d %d %s * %s", at%time.Hour/time.Minute, at/time.Hour, field(p.monthDays), field(p.weekdays)))
		}
	}
	return nil
}

func field(values []string) string { return cmp.Or(strings.Join(values, ","), "*") }

func (p *phrase) take(word string, today time.Time) error {
	switch word {
	case "at", "on", "the", "of", "and":
	case "once":
		p.once = true
	case "every", "each", "weekly", "week":
		p.repeats = true
	case "day", "daily", "everyday":
		p.daily, p.repeats = true, p.repeats || word != "day"
	case "month", "monthly":
		p.monthly, p.repeats = true, p.repeats || word != "month"
	case "morning":
		p.daily, p.half = true, "am"
	case "afternoon", "evening":
		p.daily, p.half = true, "pm"
	case "night", "nightly":
		p.daily, p.repeats, p.half = true, p.repeats || word == "nightly", unknownHalf
	case "weekday", "weekdays":
		p.weekdays, p.repeats = append(p.weekdays, "1-5"), true
	case "weekend", "weekends":
		p.weekdays, p.repeats = append(p.weekdays, "0,6"), true
	case "today":
		return p.setDate(today)
	case "tomorrow":
		return p.setDate(today.Add(day))
	default:
		return p.takeValue(word)
	}
	return nil
}

func (p *phrase) takeValue(word string) error {
	if date, err := time.Parse(time.DateOnly, word); err == nil {
		return p.setDate(date)
	}
	if match := ordinal.FindStringSubmatch(word); match != nil {
		p.monthDays = append(p.monthDays, match[1])
		return nil
	}
	if word == "noon" || word == "midnight" || clock.MatchString(word) {
		p.times = append(p.times, word)
		return nil
	}
	from, until, isRange := strings.Cut(word, "-")
	first, known := weekday(from)
	last, alsoKnown := weekday(cmp.Or(until, from))
	if !known || !alsoKnown {
		return fmt.Errorf("%q is not understood", word)
	}
	p.repeats = p.repeats || isRange || strings.HasSuffix(word, "days")
	for n := range (last-first+7)%7 + 1 {
		p.weekdays = append(p.weekdays, strconv.Itoa(int(first+n)%7))
	}
	return nil
}

func (p *phrase) setDate(date time.Time) error {
	if !p.date.IsZero() {
		return errors.New("it names two dates")
	}
	p.date = date
	return nil
}

// check refuses what could mean more than one thing.
func (p *phrase) check() error {
	dated, byWeek, byMonth := !p.date.IsZero(), p.weekdays != nil, p.monthDays != nil
	switch {
	case slices.ContainsFunc(p.times, func(t string) bool { return p.half == "" && strings.Trim(t, "0123456789") == "" }):
		return errors.New("a bare number could be a count, or an hour before or after noon")
	case len(p.times) == 0:
		return errors.New("it has no time of day")
	case dated && (p.repeats || byWeek || byMonth || len(p.times) > 1), p.once && p.repeats:
		return errors.New("it names both a single time and several")
	case dated:
		return nil
	case !p.repeats:
		return errors.New("it could be once or again and again: add a date, or \"every\" and the days")
	case byWeek && (byMonth || p.monthly), byMonth != p.monthly, !p.daily && !byWeek && !byMonth:
		return errors.New("it does not say on which days")
	}
	return nil
}

// weekday reads a day's name, its plural, or its first three or more letters.
func weekday(word string) (time.Weekday, bool) {
	for d := time.Sunday; d <= time.Saturday; d++ {
		if len(word) >= 3 && strings.HasPrefix(strings.ToLower(d.String())+"s", word) {
			return d, true
		}
	}
	return 0, false
}

// unknownHalf is that of a night, which lies on both sides of midnight.
const unknownHalf = "?"

// timeOfDay returns the time since midnight. Without "am" or "pm", in it or as half, it is on the 24-hour clock.
func timeOfDay(written, half string) (time.Duration, error) {
	switch written {
	case "noon":
		return 12 * time.Hour, nil
	case "midnight":
		return 0, nil
	}
	match := clock.FindStringSubmatch(written)
	if match == nil {
		return 0, fmt.Errorf("%q is not a time of day", written)
	}
	hour, _ := strconv.Atoi(match[1])
	minute, _ := strconv.Atoi(match[2])
	second, _ := strconv.Atoi(match[3])
	onDial := 1 <= hour && hour <= 12
	switch half = cmp.Or(match[4], half); {
	case hour > 23, match[4] != "" && !onDial:
		return 0, fmt.Errorf("%q is not a time of day", written)
	case onDial && (half == "" && match[2] == "" || half == unknownHalf && written[0] != '0'):
		return 0, fmt.Errorf("%q could be before or after noon", written)
	case onDial && half == "am":
		hour %= 12
	case onDial && half == "pm":
		hour = hour%12 + 12
	}
	return time.Duration((hour*60+minute)*60+second) * time.Second, nil
}
