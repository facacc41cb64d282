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

const (
	clockShape = `noon|midnight|\d{1,2}(?:[:.]\d\d){0,2}(?:[ap]m)?`
	monthShape = `(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*`
)

var (
	clock    = regexp.MustCompile(`^(\d{1,2})(?:[:.]([0-5]\d))?(?::([0-5]\d))?([ap]m)?$`)
	ordinal  = regexp.MustCompile(`^([1-9]|[12]\d|3[01])(?:st|nd|rd|th)$`)
	isoJoint = regexp.MustCompile(`(\d)t(\d)`)
	daySlash = regexp.MustCompile(`([a-z])/`)
	dayRange = regexp.MustCompile(`(day|mon|tue|wed|thu|fri|sat|sun) (?:to|through|-) `)
	// A number beside a month is a day of it.
	dayAfterMonth  = regexp.MustCompile(`\b(` + monthShape + ` \d{1,2})( |$)`)
	dayBeforeMonth = regexp.MustCompile(`(^| )(\d{1,2})( ` + monthShape + `)`)
)

// phrase is what the words of a schedule have said so far.
type phrase struct {
	// times are as written, since half, which is "am" or "pm", may come after them.
	times []string
	half  string
	// date is the midnight, on the wall clock, of a single day.
	date      time.Time
	weekdays  []time.Weekday
	monthDays []int
	months    []time.Month
	year      int

	once, this, repeats, daily, monthly, yearly bool
}

// words splits a phrase, so that a range of days is one word, and a date and its time are two.
func words(written string) []string {
	written = strings.Join(strings.Fields(daySlash.ReplaceAllString(strings.ReplaceAll(written, ",", " "), "$1 ")), " ")
	written = dayRange.ReplaceAllString(isoJoint.ReplaceAllString(written, "$1 $2"), "$1-")
	return strings.Fields(dayAfterMonth.ReplaceAllString(dayBeforeMonth.ReplaceAllString(written, "$1${2}th$3"), "${1}th$2"))
}

func notUnderstood(word string) error { return fmt.Errorf("%q is not understood", word) }

// readPhrase reads times of day and the days that they hold for, in any order.
func (s *Schedule) readPhrase(written string, now time.Time) error {
	var p phrase
	today := wallClock(now).Truncate(day)
	for _, word := range words(written) {
		if err := p.take(word, today); err != nil {
			return err
		}
	}
	if err := p.settleDate(today); err != nil {
		return err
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
			s.Cron = append(s.Cron, fmt.Sprintf("%d %d %s %s %s", at%time.Hour/time.Minute, at/time.Hour, field(p.monthDays), field(p.months), field(p.weekdays)))
		}
	}
	return nil
}

// field writes values as one field of a cron expression.
func field[T ~int](values []T) string {
	numbers := make([]string, len(values))
	for i, value := range values {
		numbers[i] = strconv.Itoa(int(value))
	}
	return cmp.Or(strings.Join(numbers, ","), "*")
}

func (p *phrase) take(word string, today time.Time) error {
	switch word {
	case "at", "on", "the", "of", "and", "in":
	case "once":
		p.once = true
	case "this":
		p.once, p.this = true, true
	case "every", "each", "weekly", "week":
		p.repeats = true
	case "day", "daily", "everyday":
		p.daily, p.repeats = true, p.repeats || word != "day"
	case "month", "monthly":
		p.monthly, p.repeats = true, p.repeats || word != "month"
	case "year", "yearly", "annually":
		p.yearly, p.repeats = true, p.repeats || word != "year"
	case "morning":
		p.daily, p.half = true, "am"
	case "afternoon":
		p.daily, p.half = true, "pm"
	case evening:
		p.daily, p.half = true, evening
	case "night", "nightly":
		p.daily, p.repeats, p.half = true, p.repeats || word == "nightly", unknownHalf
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
		number, _ := strconv.Atoi(match[1])
		p.monthDays = append(p.monthDays, number)
		return nil
	}
	if word == "noon" || word == "midnight" || clock.MatchString(word) {
		p.times = append(p.times, word)
		return nil
	}
	if year, err := time.Parse("2006", word); err == nil && year.Year() >= 2000 && p.year == 0 {
		p.year = year.Year()
		return nil
	}
	for month := time.January; month <= time.December; month++ {
		if len(word) >= 3 && strings.HasPrefix(strings.ToLower(month.String()), word) {
			p.months = append(p.months, month)
			return nil
		}
	}
	if !p.takeWeekdays(word) {
		return notUnderstood(word)
	}
	return nil
}

// takeWeekdays reports whether a word names a day of the week, or a range of them.
func (p *phrase) takeWeekdays(word string) bool {
	switch word {
	case "weekday", "weekdays":
		word = "mon-fri"
	case "weekend", "weekends":
		word = "sat-sun"
	}
	from, until, isRange := strings.Cut(word, "-")
	first, known := weekday(from)
	last, alsoKnown := weekday(cmp.Or(until, from))
	if !known || !alsoKnown {
		return false
	}
	p.repeats = p.repeats || isRange || strings.HasSuffix(word, "days")
	for n := range (last-first+7)%7 + 1 {
		p.weekdays = append(p.weekdays, (first+n)%7)
	}
	return true
}

// settleDate turns a day that does not repeat into a date: the next such, unless the year is given.
func (p *phrase) settleDate(today time.Time) error {
	switch {
	case p.repeats:
		return nil
	case p.once && len(p.weekdays) == 1:
		ahead := int(p.weekdays[0]-today.Weekday()+7) % 7
		p.weekdays = nil
		return p.setDate(today.AddDate(0, 0, ahead))
	case p.this && p.half != "" && p.weekdays == nil:
		return p.setDate(today)
	case len(p.months) != 1 || len(p.monthDays) != 1:
		return nil
	}
	date := time.Date(cmp.Or(p.year, today.Year()), p.months[0], p.monthDays[0], 0, 0, 0, 0, time.UTC)
	if p.year == 0 && date.Before(today) {
		date = time.Date(today.Year()+1, p.months[0], p.monthDays[0], 0, 0, 0, 0, time.UTC)
	}
	if date.Month() != p.months[0] {
		return errors.New("that month has no such day")
	}
	p.months, p.monthDays, p.year = nil, nil, 0
	return p.setDate(date)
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
	byYear := p.months != nil
	switch {
	case p.year != 0, slices.ContainsFunc(p.times, func(t string) bool { return p.half == "" && strings.Trim(t, "0123456789") == "" }):
		return errors.New("a bare number could be a count, or an hour before or after noon")
	case len(p.times) == 0:
		return errors.New("it has no time of day")
	case dated && (p.repeats || byWeek || byMonth || byYear || len(p.times) > 1), p.once && p.repeats:
		return errors.New("it names both a single time and several")
	case dated:
		return nil
	case !p.repeats:
		return errors.New("it could be once or again and again: add a date, \"today\", or \"this\" or \"every\" and a day")
	case byWeek && (byMonth || p.monthly), byMonth != (p.monthly || byYear), p.yearly && !byYear, !p.daily && !byWeek && !byMonth:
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

const (
	// unknownHalf is that of a night, which lies on both sides of midnight.
	unknownHalf = "?"
	// evening is "pm", except that from 12 to 4 it may mean after midnight.
	evening = "evening"
)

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
	case onDial && (half == "" && match[2] == "" || half == unknownHalf && written[0] != '0' || half == evening && hour%12 < 5):
		return 0, fmt.Errorf("%q could be before or after noon", written)
	case onDial && half == "am":
		hour %= 12
	case onDial && (half == "pm" || half == evening):
		hour = hour%12 + 12
	}
	return time.Duration((hour*60+minute)*60+second) * time.Second, nil
}
