package schedule

import (
	"errors"
	"regexp"
	"strconv"
	"strings"

	"github.com/robfig/cron/v3"
)

var (
	cronShape = regexp.MustCompile(`^(@(yearly|annually|monthly|weekly|daily|midnight|hourly)|[\d*/,-]+ [\d*/,-]+ [\d*?/,-]+( [a-z\d*?/,-]+){2})$`)
	// toSunday is a day of the week, or a range of them, that ends with Sunday as 7 or by name.
	toSunday = regexp.MustCompile(`^(?:(\w+)-(?:7|sun)|7)(?:/([1-7]))?$`)
)

const everyHour = 1<<24 - 1

// cronRule reads a cron expression of five fields, in lower case.
func cronRule(expression string) (rule, error) {
	fields := strings.Fields(expression)
	if len(fields) == 5 {
		fields[4] = sundayAsZero(fields[4])
	}
	parsed, err := cron.ParseStandard(strings.Join(fields, " "))
	if err != nil {
		return rule{}, err
	}
	spec, ok := parsed.(*cron.SpecSchedule)
	if !ok {
		return rule{}, errors.New("it is no calendar")
	}
	// A field of nothing but commas parses as empty, and the search for a match would not end.
	if spec.Minute == 0 || spec.Hour == 0 || spec.Dom == 0 || spec.Month == 0 || spec.Dow == 0 {
		return rule{}, errors.New("a field is empty")
	}
	return rule{next: spec.Next, hourly: spec.Hour&everyHour == everyHour}, nil
}

// sundayAsZero rewrites the days of the week for a parser that knows only 0 to 6.
func sundayAsZero(field string) string {
	var parts []string
	for part := range strings.SplitSeq(field, ",") {
		match := toSunday.FindStringSubmatch(part)
		if match == nil {
			parts = append(parts, part)
			continue
		}
		first, err := strconv.Atoi(match[1])
		if named, ok := weekday(match[1]); ok {
			first = int(named)
		} else if match[1] == "" {
			first = 7
		} else if err != nil || first > 7 {
			return field
		}
		step, _ := strconv.Atoi(match[2])
		for n := first; n <= 7; n += max(step, 1) {
			parts = append(parts, strconv.Itoa(n%7))
		}
	}
	return strings.Join(parts, ",")
}
