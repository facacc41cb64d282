package dashboard

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/task"
	"github.com/herma-agent/herma/internal/text"
)

// spending sums rows of usage. Unlike their own sum, it keeps the costs that are known when some are not.
type spending struct {
	Name                  string
	Calls, Unmeasured     int
	Input, Cached, Output int64
	USD                   float64
	HasUnpriced           bool
}

func (s *spending) add(row api.UsageRow) {
	s.Calls, s.Unmeasured = s.Calls+int(row.Calls), s.Unmeasured+int(row.UnmeasuredCalls)
	s.Input, s.Cached, s.Output = s.Input+row.InputTokens, s.Cached+row.CachedTokens, s.Output+row.OutputTokens
	if row.CostUSD == nil {
		s.HasUnpriced = true
	} else {
		s.USD += *row.CostUSD
	}
}

// Tokens counts input and output.
func (s spending) Tokens() int64 { return s.Input + s.Output }

// HitRate is the share of the input that the provider read from its cache.
func (s spending) HitRate() float64 { return float64(s.Cached) / float64(max(s.Input, 1)) }

// Cost says so where it is only a part.
func (s spending) Cost() string {
	switch {
	case s.HasUnpriced && s.USD == 0:
		return "unknown"
	case s.HasUnpriced:
		return "≥ " + text.Dollars(s.USD)
	}
	return text.Dollars(s.USD)
}

// sumBy returns the sum of each group of rows, by its name.
func sumBy(rows []api.UsageRow, name func(api.UsageRow) string) map[string]spending {
	sums := map[string]spending{}
	for _, row := range rows {
		sum := sums[name(row)]
		sum.Name = name(row)
		sum.add(row)
		sums[sum.Name] = sum
	}
	return sums
}

func dearestFirst(sums map[string]spending) []spending {
	return slices.SortedFunc(maps.Values(sums), func(a, b spending) int {
		return cmp.Or(cmp.Compare(b.USD, a.USD), cmp.Compare(b.Tokens(), a.Tokens()), cmp.Compare(a.Name, b.Name))
	})
}

type usageBody struct {
	Tabs  []link
	Total spending
	// Cost has no columns unless something has a price.
	Cost, Tokens        barChart
	Cache               lineChart
	Roles, Models, Days []spending
}

func (d *dashboard) usage(v visit) (page, error) {
	chosen, tabs, err := v.choose("days", choice{"30", "30 days"}, choice{"7", "7 days"}, choice{"90", "90 days"})
	if err != nil {
		return page{}, err
	}
	count, _ := strconv.Atoi(chosen)
	days := make([]time.Time, count)
	for i := range days {
		days[i] = task.Midnight(d.now()).AddDate(0, 0, 1+i-count)
	}
	rows, err := task.UsageSince(v.Context(), d.DB.Queries, days[0])
	body := describeUsage(rows, days)
	body.Tabs = []link{tabs[1], tabs[0], tabs[2]}
	return page{Template: "usage", Section: "Usage", Title: "Usage", Body: body}, err
}

func describeUsage(rows []api.UsageRow, days []time.Time) usageBody {
	body := usageBody{
		Total:  sumBy(rows, func(api.UsageRow) string { return "" })[""],
		Roles:  dearestFirst(sumBy(rows, func(row api.UsageRow) string { return row.Role })),
		Models: dearestFirst(sumBy(rows, func(row api.UsageRow) string { return row.Model })),
	}
	var names []string
	for _, role := range body.Roles {
		names = append(names, role.Name)
	}
	if len(names) > chartColours {
		names = append(names[:chartColours-1], "others")
	}
	cell := func(day string, series int) string { return fmt.Sprint(day, "/", series) }
	byDay := sumBy(rows, func(row api.UsageRow) string { return row.Day })
	byCell := sumBy(rows, func(row api.UsageRow) string {
		if series := slices.Index(names, row.Role); series >= 0 {
			return cell(row.Day, series)
		}
		return cell(row.Day, len(names)-1)
	})
	at := func(day time.Time, series int) spending { return byCell[cell(day.Format(time.DateOnly), series)] }
	if body.Total.USD > 0 {
		body.Cost = newBarChart(days, names, text.Dollars, func(day time.Time, series int) float64 { return at(day, series).USD })
	}
	body.Tokens = newBarChart(days, names, text.Abridged[float64], func(day time.Time, series int) float64 { return float64(at(day, series).Tokens()) })
	body.Cache = newLineChart(days, func(day time.Time) (float64, bool) {
		sum := byDay[day.Format(time.DateOnly)]
		return sum.HitRate(), sum.Input > 0
	})
	body.Days = slices.SortedFunc(maps.Values(byDay), func(a, b spending) int { return cmp.Compare(b.Name, a.Name) })
	return body
}
