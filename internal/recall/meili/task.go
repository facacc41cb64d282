package meili

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"github.com/meilisearch/meilisearch-go"

	"github.com/herma-agent/herma/internal/wait"
)

// taskError is a task that was accepted, and then did not succeed. It leaves out the message, which may quote a document.
type taskError struct{ task *meilisearch.Task }

func (e *taskError) Error() string {
	return fmt.Sprintf("Meilisearch's task %d (%s) %s: %s", e.task.UID, e.task.Type, e.task.Status, e.task.Error.Code)
}

// await returns nil only once the task has succeeded.
func (c *Client) await(ctx context.Context, accepted *meilisearch.TaskInfo) error {
	for pause := 5 * time.Millisecond; ; pause = min(pause*3/2, 500*time.Millisecond) {
		if err := wait.For(ctx, pause); err != nil {
			return err
		}
		task, err := c.server.GetTask(ctx, accepted.TaskUID)
		if err != nil {
			return err
		}
		switch task.Status {
		case meilisearch.TaskStatusSucceeded:
			return nil
		case meilisearch.TaskStatusEnqueued, meilisearch.TaskStatusProcessing:
		default:
			return &taskError{task}
		}
	}
}

// add stores documents and a mark in one task, so all of them or none.
func (c *Client) add(ctx context.Context, documents []document, m mark) error {
	all := make([]any, 0, len(documents)+1)
	for _, d := range documents {
		all = append(all, d)
	}
	accepted, err := c.index.AddDocuments(ctx, append(all, m), &meilisearch.DocumentOptions{PrimaryKey: new("id")})
	if err != nil {
		return err
	}
	return c.await(ctx, accepted)
}

// addSplitting halves a batch that fails, until it can leave out the documents that are at fault.
func (c *Client) addSplitting(ctx context.Context, documents []document, m mark) error {
	err := c.add(ctx, documents, m)
	if len(documents) == 0 || !mayBeTheDocuments(err) {
		return err
	}
	if half := len(documents) / 2; half > 0 {
		if err := c.addSplitting(ctx, documents[:half], m); err != nil {
			return err
		}
		return c.addSplitting(ctx, documents[half:], m)
	}
	// A document is to blame only if the server works without it, and then fails with it again.
	if err := c.add(ctx, nil, m); err != nil {
		return err
	}
	if err = c.add(ctx, documents, m); !mayBeTheDocuments(err) {
		return err
	}
	slog.Warn("a message is left out of Meilisearch; PostgreSQL still finds it", "message", documents[0].ID, "error", explain(err))
	return nil
}

func mayBeTheDocuments(err error) bool {
	if failure, ok := errors.AsType[*taskError](err); ok {
		// A full disk is of the type "system".
		return failure.task.Status == meilisearch.TaskStatusFailed && failure.task.Error.Type != "system"
	}
	refusal, ok := errors.AsType[*meilisearch.Error](err)
	return ok && (refusal.StatusCode == http.StatusBadRequest || refusal.StatusCode == http.StatusRequestEntityTooLarge)
}

func (c *Client) remove(ctx context.Context, sessionIDs []string) error {
	if len(sessionIDs) == 0 {
		return nil
	}
	accepted, err := c.index.DeleteDocumentsByFilter(ctx, sessionTag.isAny(sessionIDs...), nil)
	if err != nil {
		return err
	}
	return c.await(ctx, accepted)
}
