package main

import (
	"context"
	"time"
)

const pollInterval = 100 * time.Millisecond

// resumptionQuery looks at the tasks that were open at the kill, $1. Each that was not queued
// behind another has resumed once it or a subagent starts a model call, or ends, on the new server. A stored
// reply or result would prove less: a worker that outlives the database stores those without Temporal.
const resumptionQuery = `
WITH open AS (
	SELECT * FROM tasks WHERE created_at < $1 AND (finished_at IS NULL OR finished_at > $1)
), foremost AS (
	SELECT DISTINCT ON (log_id) * FROM open
	WHERE finished_at IS NULL OR finished_at > pg_postmaster_start_time()
	ORDER BY log_id, arrival
), moved AS (
	SELECT least(finished_at, (
		SELECT min(started_at) FROM model_calls WHERE foremost.id IN (task_id, root_id) AND started_at > pg_postmaster_start_time()
	)) AS at FROM foremost
)
SELECT pg_postmaster_start_time() > $1 AND count(*) = count(at), count(*), coalesce(max(at), $1) FROM moved`

// awaitResumption returns how many tasks a kill interrupted, and when the last of them moved again.
// The times are the database's own, so polling adds nothing to them.
func (l *lane) awaitResumption(ctx context.Context, killed time.Time) (open int, resumed time.Time, err error) {
	err = await(ctx, "the open tasks resume", pollInterval, func(ctx context.Context) (all bool, err error) {
		err = l.db.Pool().QueryRow(ctx, resumptionQuery, killed).Scan(&all, &open, &resumed)
		return all, err
	})
	return open, resumed, err
}

func (l *lane) openTasks(ctx context.Context) (int, error) {
	open, err := l.db.OpenTasks(ctx)
	return len(open), err
}

// drain waits until no task is open, and no run of a routine.
func (l *lane) drain(ctx context.Context) error {
	return await(ctx, "every task has ended", pollInterval, func(ctx context.Context) (bool, error) {
		busy, err := l.db.HasOpenWork(ctx)
		return !busy, err
	})
}
