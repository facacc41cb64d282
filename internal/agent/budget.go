package agent

import (
	"context"
	"fmt"
	"time"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/store"
)

// limitError is a budget that has run out.
type limitError struct{ reason string }

func (e *limitError) Error() string { return e.reason }

func outOf(format string, args ...any) error { return &limitError{fmt.Sprintf(format, args...)} }

func (r *run) outOfTime() error {
	if r.Kind == api.KindTrial {
		return outOf("the %s that one trial may take are used up", r.settings.Budget.Time)
	}
	return outOf("the time budget of %s is used up (budget.task_time)", r.settings.Budget.Time)
}

// reserveStep takes one step from the root task's budget, once however often it is attempted.
// The count is in PostgreSQL so that tasks which share a root cannot overdraw it.
func reserveStep(ctx context.Context, q *store.Queries, r *run, locked store.Task, step Step) error {
	if locked.LastReserved >= step.Number {
		return nil
	}
	if own := r.settings.Delegation.MaxSteps; r.Kind == api.KindSubagent && own > 0 && step.Number > own {
		return outOf("a subagent may take %d steps (delegation.max_iterations)", own)
	}
	usedUp := outOf("the budget of %d steps is used up", r.settings.Budget.Steps)
	if r.Kind == api.KindTrial {
		// Its steps are its own.
		if limit := r.settings.Budget.Steps; limit > 0 && step.Number > limit {
			return usedUp
		}
		return nil
	}
	// A subagent leaves a step for each task above it, in which that can use the summaries.
	limit := r.settings.Budget.Steps
	if limit > 0 {
		if limit -= r.settings.Lineage.Depth; limit < 1 {
			return usedUp
		}
	}
	granted, err := q.ReserveStep(ctx, r.RootID, limit)
	if err != nil {
		return err
	}
	if granted == 0 {
		return usedUp
	}
	return q.MarkReserved(ctx, r.ID, step.Number)
}

// checkSpending refuses a model call once time, tokens or money have run out. The caller
// records the call in the same transaction, so that the next one to look counts it.
func checkSpending(ctx context.Context, q *store.Queries, r *run) error {
	budget := r.settings.Budget
	if deadline := r.deadline(); !deadline.IsZero() && !time.Now().Before(deadline) {
		return r.outOfTime()
	}
	if budget.Tokens > 0 || budget.USD > 0 || budget.DailyUSD > 0 {
		if err := q.LockSpending(ctx); err != nil {
			return err
		}
	}
	reason, err := r.settings.Exhausted(ctx, q, r.Kind, r.RootID)
	if reason != "" {
		return outOf("%s", reason)
	}
	return err
}
