package task

import (
	"context"
	"fmt"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/store"
)

// Exhausted says which budget of tokens or money a root task and all below it have used up, if one is.
// It reads nothing for a budget that is not set.
func (s Settings) Exhausted(ctx context.Context, q *store.Queries, kind api.Kind, rootID string) (reason string, err error) {
	budget := s.Budget
	ofTokens, ofMoney := " (budget.task_tokens)", " (budget.task_usd)"
	if kind == api.KindTrial || kind.JobWorkflow() != "" {
		ofTokens, ofMoney = "", "" // A job's come from its flags, or from the day's budget for proofs.
	}
	if budget.Tokens > 0 || budget.USD > 0 {
		switch spent, err := q.RootSpending(ctx, rootID); {
		case err != nil:
			return "", err
		case budget.Tokens > 0 && spent.Tokens >= budget.Tokens:
			return fmt.Sprintf("the budget of %d tokens is used up%s", budget.Tokens, ofTokens), nil
		case budget.USD > 0 && spent.USD >= budget.USD:
			return fmt.Sprintf("the budget of $%.6g is used up%s", budget.USD, ofMoney), nil
		}
	}
	if budget.DailyUSD > 0 {
		switch today, err := q.SpendingSince(ctx, Midnight(s.Now())); {
		case err != nil:
			return "", err
		case today >= budget.DailyUSD:
			return fmt.Sprintf("the budget of $%g for today is used up (budget.daily_usd)", budget.DailyUSD), nil
		}
	}
	return "", nil
}
