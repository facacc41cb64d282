package starter

import (
	"context"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/task"
)

// SessionTasks returns a conversation's turns, reviews and compressions, or only those that have not ended, newest first.
func (c *Client) SessionTasks(ctx context.Context, sessionID string, openOnly bool) ([]api.Task, error) {
	return call(ctx, c, func(l *link) ([]api.Task, error) { return task.OfSession(ctx, l.DB.Queries, sessionID, openOnly) })
}

// Undo takes the last turn out of the request's conversation, which must be idle: out of what the model is sent,
// the transcript and search. What the turn did to files stays until [Client.Rollback], and so does what was learned from it.
func (c *Client) Undo(ctx context.Context, request Request) (api.Undone, error) {
	asker, last, err := c.lastTurn(ctx, request)
	if err != nil {
		return api.Undone{}, err
	}
	return api.Undone{TaskID: last.ID, Prompt: last.Prompt}, act(ctx, c, func(l *link) error { return task.Undo(ctx, l.DB.Queries, asker, last.ID) })
}

// Retry is [Client.Undo] and then [Client.Start] with the words, pictures and goal of the undone turn. It does both or neither.
func (c *Client) Retry(ctx context.Context, request Request) (api.Task, error) {
	again, last, err := c.lastTurn(ctx, request)
	if err != nil {
		return api.Task{}, err
	}
	again.Prompt, again.Images, again.Goal = last.Prompt, last.Images, last.Goal
	if err := again.Validate(); err != nil {
		return api.Task{}, err
	}
	return c.submit(ctx, again, func(q *store.Queries, again task.Turn) error { return task.Retry(ctx, q, again, last.ID) })
}

// lastTurn is a call of its own, so that a change which is attempted twice cannot take two turns.
func (c *Client) lastTurn(ctx context.Context, request Request) (asker, last task.Turn, err error) {
	if asker, err = c.draft(request); err != nil {
		return asker, last, err
	}
	last, err = call(ctx, c, func(l *link) (task.Turn, error) { return task.LastTurn(ctx, l.DB.Queries, asker) })
	return asker, last, err
}

// Compress starts a task that sums up all but the end of the request's conversation, after any turns that are ahead in it.
func (c *Client) Compress(ctx context.Context, request Request) (api.Task, error) {
	asker, err := c.draft(request)
	if err != nil {
		return api.Task{}, err
	}
	return c.submit(ctx, asker, func(q *store.Queries, asker task.Turn) error { return task.AcceptCompression(ctx, q, asker) })
}

// Review starts a review of the request's conversation, which must be idle. If its last turn is being reviewed, it returns that review.
func (c *Client) Review(ctx context.Context, request Request) (api.Task, error) {
	asker, err := c.draft(request)
	if err != nil {
		return api.Task{}, err
	}
	return call(ctx, c, func(l *link) (api.Task, error) {
		review, err := task.ReviewNow(ctx, l.DB.Queries, asker)
		if err != nil {
			return api.Task{}, err
		}
		if review.ID == asker.ID {
			// The task is stored, so if this fails a worker starts it within seconds.
			submit, cancel := context.WithTimeout(ctx, temporalTimeout)
			defer cancel()
			_ = l.Stored(submit, api.ReviewWorkflow, store.OpenTasksRow{
				ID: review.ID, SessionID: review.SessionID, WorkflowID: review.WorkflowID, Host: review.Host, Source: review.Source, Title: review.Title,
			})
		}
		return task.Report(ctx, l.DB.Queries, review.ID)
	})
}
