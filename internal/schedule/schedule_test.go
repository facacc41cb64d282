package schedule_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/internal/schedule"
)

const newYork = "America/New_York"

// friday is 10:15 in New York.
var friday = time.Date(2027, 1, 15, 15, 15, 0, 0, time.UTC)

func upcoming(s schedule.Schedule, from time.Time, count int, layout string) string {
	var times []string
	for at := range s.After(from) {
		if times = append(times, at.Format(layout)); len(times) == count {
			break
		}
	}
	return strings.Join(times, ", ")
}

func TestTheNextRunsOfEachForm(t *testing.T) {
	for want, forms := range map[string][]string{
		"Mon 18 06:30, Tue 19 06:30, Wed 20 06:30": {
			"6:30am weekdays", "Weekdays at 6:30 AM", "every weekday at 06:30", "mon-fri 6:30 a.m.", "monday to friday at 6:30", "Weekdays, 6.30am.", "30 6 * * 1-5", "\uFEFF 30  6 * * MON-FRI\r\n",
		},
		"Sat 16 09:00, Sun 17 09:00, Mon 18 09:00": {"daily at 9am", "every day 9:00", "every morning at 9", "once a day at 9 o'clock in the morning", "0 9 * * *", "0 9 * * 1-7", "0 9 * * mon-sun"},
		"Sun 17 00:00, Sun 24 00:00, Sun 31 00:00": {"0 0 * * 7", "@weekly", "sundays at midnight", "every sun 12am"},
		"Fri 15 12:00, Fri 15 18:00, Mon 18 12:00": {"every monday and friday at noon and 6pm", "every mon/fri 12:00 18:00", "0 12,18 * * 1,5"},
		"Fri 15 12:15, Fri 15 14:15, Fri 15 16:15": {"every 2h", "2h", "every 2 hours", "each 120 minutes", "@every 1h60m"},
		"Fri 15 11:15, Fri 15 12:15, Fri 15 13:15": {"hourly", "every hour"},
		"Fri 15 11:00, Sat 16 09:00, Sat 16 10:00": {"every 1h from 9am to 11am", "hourly 09:00-11:00", "every hour between 9:00 and 11:30"},
		"Fri 15 11:00, Mon 18 09:00, Mon 18 10:00": {"every 1h from 9am to 11am on weekdays", "hourly 9 a.m. to 11 a.m., mon-fri", "every hour 9:00-11:00 on monday and friday"},
		"Sat 16 00:00, Sat 16 12:00, Sun 17 00:00": {"every 12h on weekends"},
		"Fri 15 10:45, Fri 15 11:15, Fri 15 11:45": {"every half hour", "every half an hour"},
		"Fri 15 11:00, Fri 15 12:00, Fri 15 13:00": {"@hourly"},
		"Wed 3 09:00, Fri 3 09:00, Sat 3 09:00":    {"every year on March 3rd at 9am", "every 3 mar 9:00"},
		"Wed 3 09:00":                              {"March 3 at 9am", "9am on the 3rd of march", "3 mar 2027 9:00", "Mar 3, 2027, 9 AM"},
		"Wed 5 09:00":                              {"jan 5 9am"},
		"Fri 15 20:00":                             {"tonight at 8", "this evening at 8", "8pm tonight", "jan 15 20:00"},
		"Fri 15 22:00, Sat 16 01:00, Sat 16 22:00": {"every 3h from 10pm to 2am"},
		"Mon 1 08:00, Mon 1 08:00, Thu 1 08:00":    {"monthly on the 1st at 8am", "8am on the 1st of every month"},
		"Sat 16 08:00, Mon 18 08:00, Mon 25 08:00": {"0 8 16 * mon"},
		"Fri 15 10:45":                             {"in 30m", "in half an hour", "in 0.5h", "today at 10:45", "2027-01-15T10:45", "2027-01-15 10:45:00", "2027-01-15T16:45:00+01:00"},
		"Sat 16 21:00":                             {"tomorrow 9pm", "tomorrow evening at 9", "9pm on 2027-01-16", "this saturday 9pm", "once on sat at 21:00", "this saturday evening at 9", "in 1 day at 9pm"},
	} {
		for _, form := range forms {
			s, err := schedule.Parse(form, newYork, friday)
			if assert.NoError(t, err) {
				assert.Equal(t, want, upcoming(s, friday, 3, "Mon 2 15:04"), form)
			}
		}
	}
}

func TestWhatIsUnclearIsRefusedWithExamples(t *testing.T) {
	for why, forms := range map[string][]string{
		"once or again":        {"9am", "monday 9am", "at noon"},
		"no time of day":       {"", "daily", "every day", "every morning", "tomorrow", "weekdays", "2027-02-01"},
		"before or after noon": {"weekdays at 6", "every 2", "tonight at 12:30", "daily at 2030", "every night at 11:00", "every 1h from 8 to 10"},
		"not understood":       {"sometimes", "next friday 9am", "every other day at 9am", "03/04/2027 9am", "every 0m", "every 5ms", "2027-02-30 9am"},
		"on which days":        {"weekly at 9am", "monthly 9am", "yearly at 9am", "yearly on the 1st of the month at 9am", "every march at 9am", "every monday the 1st at 9am"},
		"has passed":           {"today 9am", "2020-01-01T00:00:00Z"},
		"no such day":          {"feb 30 9am"},
		"shorter than a day":   {"every 2 weeks on monday"},
		"never comes":          {"0 0 30 2 *"},
		"five fields":          {"* * * *", "0 0 9 * * *", "TZ=UTC * * * *"},
		"above maximum":        {"61 * * * *"},
		"not a time of day":    {"daily 25:00", "daily 13pm"},
		"ten years":            {"in 999999999 weeks", "2099-01-01 9am"},
		"each end":             {"tomorrow midnight"},
		"200 bytes":            {strings.Repeat("1h", 101)},
	} {
		for _, form := range forms {
			_, err := schedule.Parse(form, newYork, friday)
			assert.ErrorContains(t, err, why, form)
			assert.ErrorContains(t, err, schedule.Examples, form)
		}
	}
	_, err := schedule.Parse("every 2h", "Mars/Olympus", friday)
	assert.ErrorContains(t, err, "not a time zone")
}

func TestClockChanges(t *testing.T) {
	spring, autumn := time.Date(2027, 3, 13, 4, 0, 0, 0, time.UTC), time.Date(2027, 11, 6, 4, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		form string
		from time.Time
		want string
	}{
		{"daily 02:30", spring, "13 02:30 EST, 14 03:00 EDT, 15 02:30 EDT"},
		{"daily 01:30", autumn, "6 01:30 EDT, 7 01:30 EDT, 8 01:30 EST"},
		{"30 * * * *", spring.Add(26 * time.Hour), "14 01:30 EST, 14 03:30 EDT, 14 04:30 EDT"},
		{"30 * * * *", autumn.Add(25 * time.Hour), "7 01:30 EDT, 7 01:30 EST, 7 02:30 EST"},
		{"2027-03-14 02:30", spring, "14 03:00 EDT"},
		{"2027-11-07 01:30", autumn, "7 01:30 EDT"},
	} {
		s, err := schedule.Parse(c.form, newYork, c.from)
		require.NoError(t, err)
		assert.Equal(t, c.want, upcoming(s, c.from, 3, "2 15:04 MST"), c.form)
	}
}

// The zones change their clocks at 02:00, at midnight and by half an hour. The years hold a leap year's end, and go past the zone files' tables.
func TestADailyJobRunsOnceOnEveryDay(t *testing.T) {
	for _, zone := range []string{newYork, "Europe/Berlin", "America/Santiago", "Australia/Lord_Howe", "UTC"} {
		for _, clock := range []string{"09:00", "02:30", "02:00", "01:30", "00:00", "23:30"} {
			for _, year := range []int{2027, 2039} {
				from := time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC)
				s, err := schedule.Parse("daily "+clock, zone, from)
				require.NoError(t, err)
				day, moved := s.Next(from).Format(time.DateOnly), 0
				for at := range s.After(from) {
					if at.Year() > year+2 {
						break
					}
					if at.Format(time.DateOnly) != day {
						require.Fail(t, fmt.Sprintf("daily %s in %s ran at %s, and not on %s", clock, zone, at, day))
					}
					if at.Format("15:04") != clock {
						moved++
					}
					day = time.Date(at.Year(), at.Month(), at.Day()+1, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
				}
				assert.LessOrEqual(t, moved, 3, "daily %s in %s moves only when the clocks jump over it", clock, zone)
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"6:30am weekdays", "every 2h", "in 1h 30m", "*/5 1-3,7 ? jan-mar 5-7/2", "0 , * * *", "every 30m from 10pm to 2am", "2027-03-14T02:30", "1st monthly noon", "hourly 9am-5pm mon to fri", "3 mar 2030 9.30pm"} {
		f.Add(seed, uint32(0))
	}
	f.Fuzz(func(t *testing.T, written string, minutes uint32) {
		now := friday.Add(time.Duration(minutes%(5*365*24*60)) * time.Minute)
		s, err := schedule.Parse(written, newYork, now)
		if err != nil {
			require.ErrorContains(t, err, schedule.Examples)
			return
		}
		encoded, err := json.Marshal(s)
		require.NoError(t, err)
		var stored schedule.Schedule
		require.NoError(t, json.Unmarshal(encoded, &stored))
		require.False(t, s.Next(now).IsZero())
		last, count := now, 0
		for at := range s.After(now) {
			require.True(t, at.After(last) && at.Nanosecond() == 0, "%s follows %s", at, last)
			require.True(t, stored.Next(at.Add(-time.Nanosecond)).Equal(at), "%s is found from just before it", at)
			if last, count = at, count+1; count == 10 {
				break
			}
		}
	})
}
