package archive

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/recall"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/task"
	"github.com/herma-agent/herma/internal/text"
	"github.com/herma-agent/herma/internal/transcript"
)

const (
	// MaxTitleChars bounds a title that a person gave.
	MaxTitleChars = 200
	// maxIDBytes leaves room in the 255 that Temporal has for a workflow's id.
	maxIDBytes = 200
)

// Import stores conversations in one transaction, except those that are there already.
// redact masks secrets in the titles that it makes up.
func Import(ctx context.Context, db *store.Store, conversations []Conversation, redact func(string) string) (done api.Imported, err error) {
	err = pgx.BeginFunc(ctx, db.Pool(), func(tx pgx.Tx) error {
		for _, c := range conversations {
			stated := c.session.ID
			added, err := c.claimID(ctx, db.WithTx(tx), redact)
			if err == nil && added {
				err = c.storeMessages(ctx, tx)
			}
			switch {
			case err != nil:
				return fmt.Errorf("line %d: %w", c.line, err)
			case !added:
				done.Skipped++
				continue
			case stated != "" && stated != c.session.ID:
				done.Moved = append(done.Moved, api.MovedSession{Line: c.line, From: stated, To: c.session.ID})
			}
			done.Sessions, done.Messages = done.Sessions+1, done.Messages+len(c.rows)
		}
		return nil
	})
	return done, err
}

// claimID adds the session's row, and reports false if the conversation is there already. If its id
// is missing, unusable or another's, it gets one from its content, which a second import finds again.
func (c *Conversation) claimID(ctx context.Context, q *store.Queries, redact func(string) string) (bool, error) {
	id, fingerprint := c.session.ID, c.fingerprint()
	if first := slices.IndexFunc(c.rows, func(m store.Message) bool { return m.Kind == store.Prompt && m.Content != "" }); first >= 0 {
		c.session.Title = cmp.Or(c.session.Title, titleFrom(c.rows[first].Content, redact))
	}
	for ; ; id = task.SessionIDFrom(id + fingerprint) {
		if strings.TrimSpace(id) == "" || len(id) > maxIDBytes || strings.ContainsAny(id, "\n\t") || text.Printable(id) != id {
			continue
		}
		c.session.ID = id
		if added, err := q.ImportSession(ctx, c.session); added > 0 || err != nil {
			return true, err
		}
		if same, err := c.isStored(ctx, q); same || err != nil {
			return false, err
		}
	}
}

func titleFrom(prompt string, redact func(string) string) string {
	return text.Preview(redact(text.Head(prompt, 8<<10)), 80)
}

func (c *Conversation) fingerprint() string {
	sum := sha256.New()
	fmt.Fprintf(sum, "%q %q", c.session.Title, c.session.Audience)
	if c.dated {
		fmt.Fprint(sum, c.session.StartedAt.Unix())
	}
	for _, row := range c.rows {
		fmt.Fprintf(sum, "%s %q %s %s", row.Kind, row.Content, row.Calls, row.Images)
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// isStored reports whether the conversation with its id is this one. That may have been renamed, or have gone on.
func (c *Conversation) isStored(ctx context.Context, q *store.Queries) (bool, error) {
	if _, err := q.GetSession(ctx, c.session.ID); errors.Is(err, store.ErrNotFound) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	stored, err := q.LogMessages(ctx, c.session.ID)
	if err != nil || len(stored) < len(c.rows) {
		return false, err
	}
	for i, row := range c.rows {
		ours, ourErr := transcript.Message(row)
		theirs, theirErr := transcript.Message(stored[i])
		if err := errors.Join(ourErr, theirErr); err != nil {
			return false, err
		}
		sameCalls := slices.EqualFunc(ours.ToolCalls, theirs.ToolCalls, func(a, b api.ToolCall) bool { return a.Function == b.Function })
		// A call that was running at the time of the export has its result by now.
		sameText := ours.Content == theirs.Content || ours.Content == missingResult
		if ours.Role != theirs.Role || !sameText || !sameCalls || !slices.Equal(row.Images, stored[i].Images) {
			return false, nil
		}
	}
	return true, nil
}

var messageColumns = []string{"log_id", "task_id", "step", "kind", "position", "content", "images", "withdrawn", "calls", "call_id", "tool_name", "failed", "created_at"}

func (c *Conversation) storeMessages(ctx context.Context, tx pgx.Tx) error {
	q, taskID := store.New(tx), task.NewID()
	if err := q.ImportTask(ctx, taskID, c.session.ID); err != nil {
		return err
	}
	for _, image := range c.images {
		if _, err := q.AddBlob(ctx, image); err != nil {
			return err
		}
	}
	_, err := tx.CopyFrom(ctx, pgx.Identifier{"messages"}, messageColumns, pgx.CopyFromSlice(len(c.rows), func(i int) ([]any, error) {
		m := c.rows[i]
		// A nil slice would be NULL.
		images := append([]string{}, m.Images...)
		return []any{c.session.ID, taskID, m.Step, string(m.Kind), m.Position, m.Content, images, m.Withdrawn, m.Calls, m.CallID, m.ToolName, m.Failed, m.CreatedAt}, nil
	}))
	if err != nil {
		return err
	}
	return recall.Touch(ctx, q, c.session.ID)
}
