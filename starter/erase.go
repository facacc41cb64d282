package starter

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/dispatch"
	"github.com/herma-agent/herma/internal/erase"
	"github.com/herma-agent/herma/internal/ledger"
	"github.com/herma-agent/herma/internal/task"
	"github.com/herma-agent/herma/internal/text"
	"github.com/herma-agent/herma/internal/wait"
)

const (
	// farewell lets those who follow a canceled task hear of it before its row is gone.
	farewell = time.Second
	// purgePatience covers an outside Temporal, which by default deletes a workflow up to a minute after it closed.
	purgePatience = 2 * time.Minute
	purgeInterval = 500 * time.Millisecond
)

func withEraser[T any](ctx context.Context, c *Client, do func(erase.Eraser) (T, error)) (T, error) {
	return call(ctx, c, func(l *link) (result T, err error) {
		book, err := ledger.New(l.DB, c.home)
		if err != nil {
			return result, err
		}
		return do(erase.Eraser{DB: l.DB, Ledger: book, Histories: dispatch.Histories{Temporal: l.Temporal, Namespace: l.services.Temporal.Namespace}})
	})
}

// DeleteSessions erases conversations for good, after canceling their tasks, and waits until Temporal has deleted their
// workflows. What it cannot finish is in the result, and is left to a worker. An unknown id stops it before anything is deleted.
func (c *Client) DeleteSessions(ctx context.Context, ids ...string) (api.Deleted, error) {
	err := act(ctx, c, func(l *link) error {
		for _, id := range ids {
			session, err := task.Session(ctx, l.DB.Queries, id)
			if IsInvalid(err) {
				if unfinished, _ := l.DB.IsBeingErased(ctx, text.Clean(id)); unfinished {
					continue
				}
			}
			if err != nil {
				return err
			}
			if session.ParentTaskID != "" {
				return task.Invalid("%s is the conversation of a subagent of task %s, and goes with that task's conversation", id, session.ParentTaskID)
			}
		}
		return nil
	})
	if err != nil {
		return api.Deleted{}, err
	}
	deleted, err := withEraser(ctx, c, func(eraser erase.Eraser) (api.Deleted, error) {
		canceled, err := eraser.Cancel(ctx, ids)
		if canceled && err == nil {
			err = wait.For(ctx, farewell)
		}
		if err != nil {
			return api.Deleted{}, err
		}
		return eraser.Delete(ctx, ids)
	})
	if err != nil {
		return api.Deleted{}, err
	}
	// Some may have left the database in an earlier attempt.
	deleted.Sessions = append(deleted.Sessions[:0], slices.Compact(slices.Sorted(slices.Values(ids)))...)
	deleted.Pending = c.finishErasing(ctx)
	return deleted, nil
}

// IdleSessions returns the conversations in which nothing has happened for a time,
// oldest first. If source is set, they are those of that source, or of that kind of source.
func (c *Client) IdleSessions(ctx context.Context, idle time.Duration, source string) ([]api.Session, error) {
	if idle < 0 {
		return nil, task.Invalid("the age cannot be negative")
	}
	return call(ctx, c, func(l *link) ([]api.Session, error) {
		rows, err := l.DB.IdleSessions(ctx, idle.Seconds(), text.Clean(source))
		return describeAll(rows), err
	})
}

// MemoryEntry returns the one entry, current or dropped, that piece is or is a part of.
func (c *Client) MemoryEntry(ctx context.Context, piece string) (string, error) {
	return withEraser(ctx, c, func(eraser erase.Eraser) (string, error) { return eraser.Pick(ctx, piece) })
}

// ForgetMemory erases the text of the entry that [Client.MemoryEntry] picks, wherever
// Herma has it. What it cannot finish is in the result, and is left to a worker.
func (c *Client) ForgetMemory(ctx context.Context, piece string) (api.Forgotten, error) {
	entry, err := c.MemoryEntry(ctx, piece)
	if err != nil {
		return api.Forgotten{}, err
	}
	forgotten, err := withEraser(ctx, c, func(eraser erase.Eraser) (api.Forgotten, error) { return eraser.Forget(ctx, entry) })
	if err != nil {
		return api.Forgotten{}, err
	}
	forgotten.Pending = c.finishErasing(ctx)
	forgotten.Similar, err = withEraser(ctx, c, func(eraser erase.Eraser) ([]string, error) { return eraser.Similar(ctx, entry) })
	return forgotten, err
}

// finishErasing waits for Temporal, but not for running tasks, and says what is left.
func (c *Client) finishErasing(ctx context.Context) string {
	until := time.Now().Add(purgePatience)
	for {
		left, err := withEraser(ctx, c, func(eraser erase.Eraser) (erase.Left, error) { return eraser.Finish(ctx) })
		switch {
		case err != nil:
			return err.Error()
		case len(left.Deleting) == 0 && len(left.Busy) == 0:
			return ""
		case len(left.Deleting) == 0:
			return "tasks that have seen the text are still running in " + strings.Join(slices.Compact(slices.Sorted(slices.Values(left.Busy))), ", ")
		case time.Now().After(until) || wait.For(ctx, purgeInterval) != nil:
			return fmt.Sprintf("Temporal is still deleting the histories of %s", text.Preview(strings.Join(left.Deleting, ", "), 200))
		}
	}
}
