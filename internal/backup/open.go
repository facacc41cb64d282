package backup

import (
	"context"
	"errors"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/task"
)

// interruptedReason is the error of the tasks that were open when the backup was taken.
const interruptedReason = "the task was open when a backup was taken, and that backup was restored; " +
	"it may have done more afterwards, so check before you repeat it"

// closeOpenWork ends what was under way in a backup, since to resume it could repeat what it went on to do.
func closeOpenWork(ctx context.Context, q *store.Queries) (tasks int, err error) {
	open, err := q.OpenTasks(ctx)
	for _, row := range open {
		err = errors.Join(err, task.Abandon(ctx, q, row.ID, api.Failed, interruptedReason))
	}
	return len(open), errors.Join(err, q.FailOpenRoutineRuns(ctx, interruptedReason), q.RewindChats(ctx))
}
