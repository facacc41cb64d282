package task

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/text"
)

// Report returns a task as clients see it.
func Report(ctx context.Context, q *store.Queries, id string) (api.Task, error) {
	tasks, err := Reports(ctx, q, []string{text.Clean(id)})
	if err != nil {
		return api.Task{}, err
	}
	if len(tasks) == 0 {
		return api.Task{}, Unknown(id)
	}
	return tasks[0], nil
}

// Reports returns tasks as clients see them, newest first.
func Reports(ctx context.Context, q *store.Queries, ids []string) ([]api.Task, error) {
	rows, err := q.TaskReports(ctx, ids)
	tasks := make([]api.Task, len(rows))
	for i, row := range rows {
		t := row.Task
		tasks[i] = api.Task{
			ID: t.ID, SessionID: t.SessionID, Kind: t.Kind, Title: t.Title, Status: t.Status,
			Answer: t.Answer, Error: t.Error, Waiting: t.Waiting, Notices: t.Notices, Steps: t.Steps + row.SubagentSteps,
			Usage:    api.Usage{InputTokens: row.InputTokens, CachedTokens: row.CachedTokens, OutputTokens: row.OutputTokens},
			ParentID: t.ParentID, ReviewID: row.ReviewID, WorkflowID: t.WorkflowID, RunID: t.RunID, CreatedAt: t.CreatedAt, FinishedAt: t.FinishedAt,
		}
		if row.Priced {
			tasks[i].Usage.CostUSD = new(row.CostUSD)
		}
	}
	return tasks, err
}

// Midnight is the start of the day that now is in, in now's zone.
func Midnight(now time.Time) time.Time {
	year, month, day := now.Date()
	return time.Date(year, month, day, 0, 0, 0, 0, now.Location())
}

// UsageSince sums model calls by day, model and role. Days are those of since's zone.
func UsageSince(ctx context.Context, q *store.Queries, since time.Time) ([]api.UsageRow, error) {
	sums, err := dailySums(ctx, q, since)
	if err != nil {
		return nil, err
	}
	type group struct{ day, model, role string }
	rows, places := []api.UsageRow{}, map[group]int{}
	for _, sum := range sums {
		key := group{time.Unix(0, 0).UTC().AddDate(0, 0, int(sum.Day)).Format(time.DateOnly), sum.Model, sum.Role}
		if _, seen := places[key]; !seen {
			places[key] = len(rows)
			rows = append(rows, api.UsageRow{Day: key.day, Model: key.model, Role: key.role, Usage: api.Usage{CostUSD: new(0.0)}})
		}
		usage := api.Usage{InputTokens: sum.InputTokens, CachedTokens: sum.CachedTokens, OutputTokens: sum.OutputTokens}
		if sum.Priced {
			usage.CostUSD = new(sum.CostUSD)
		}
		rows[places[key]].Add(api.UsageRow{Calls: sum.Calls, UnmeasuredCalls: sum.Unmeasured, Usage: usage})
	}
	slices.SortFunc(rows, func(a, b api.UsageRow) int {
		return cmp.Or(cmp.Compare(a.Day, b.Day), cmp.Compare(a.Model, b.Model), cmp.Compare(a.Role, b.Role))
	})
	return rows, nil
}

// dailySums asks for each stretch in which since's zone keeps one offset. So a day on which the clocks change comes in two parts.
func dailySums(ctx context.Context, q *store.Queries, since time.Time) (sums []store.UsageByDayRow, err error) {
	const day = 24 * time.Hour
	for end := time.Now().Add(day); since.Before(end); {
		_, ahead := since.Zone()
		_, until := since.ZoneBounds()
		if until.IsZero() {
			until = end
		} else if !until.After(since) {
			// Where a zone follows a rule, ZoneBounds ends a leap year a day early.
			until = since.Add(time.Hour)
		}
		stretch, err := q.UsageByDay(ctx, store.UsageByDayParams{Ahead: ahead, Since: since, Until: until})
		if err != nil {
			return nil, err
		}
		sums, since = append(sums, stretch...), until.In(since.Location())
	}
	return sums, nil
}
