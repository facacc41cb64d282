package task

import (
	"cmp"
	"context"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/store"
)

// FirstReportPosition, plus a background task's arrival, is the position of the notice that gives a model its result.
const FirstReportPosition = 100

// Handover names a task in another profile.
type Handover struct {
	Profile string `json:"profile"`
	TaskID  string `json:"task_id"`
}

// AcceptBackground stores a turn in a new conversation, and returns the one that its result is owed to:
// the turn's SessionID, or else an empty one that it opens.
func AcceptBackground(ctx context.Context, db *store.Queries, turn Turn) (reportsTo string, err error) {
	err = db.InTx(ctx, func(q *store.Queries) error {
		asker := turn
		asker.ID += "/asker"
		if reportsTo, err = joinSession(ctx, q, asker, turn.title()); err != nil {
			return err
		}
		if open, err := q.CountOpenBackgroundTasks(ctx, reportsTo, turn.ID); err != nil {
			return err
		} else if open >= api.MaxBackgroundTasks {
			return Invalid("%d background tasks already run for this conversation, which is the limit: wait for one, or stop it", open)
		}
		session, err := q.GetSession(ctx, reportsTo)
		if err != nil {
			return err
		}
		apart := turn
		apart.SessionID, apart.Settings.Workdir = "", cmp.Or(turn.Settings.Workdir, session.Workdir)
		if _, err := Accept(ctx, q, apart); err != nil {
			return err
		}
		return q.AddBackgroundTask(ctx, turn.ID, reportsTo)
	})
	return reportsTo, err
}
