// Package task is a task's life in the database, as clients and workers both see it:
// accepted, steered, closed and reported.
package task

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/text"
)

// InvalidError is a request that was refused as it stood. Nothing was started.
type InvalidError struct{ Reason string }

func (e *InvalidError) Error() string { return e.Reason }

// Invalid makes an [*InvalidError].
func Invalid(format string, args ...any) error { return &InvalidError{fmt.Sprintf(format, args...)} }

// NewID makes the id of a task.
func NewID() string { return IDFrom(rand.Text()) }

// IDFrom makes the same id of a task whenever it is given the same seed.
func IDFrom(seed string) string { return "t_" + store.Hash([]byte(seed))[:14] }

// SessionIDFrom is the id of the conversation that a task opens.
func SessionIDFrom(taskID string) string { return "s_" + store.Hash([]byte(taskID))[:14] }

// Turn is a user's request.
type Turn struct {
	ID string
	// SessionID is empty for a new conversation.
	SessionID string
	Prompt    string
	// Title, if set, is what the title is made from in place of the prompt.
	Title    string
	Images   [][]byte
	Source   string
	Host     string
	Settings Settings
	Goal     Goal
	// Redact masks secrets in the title, which Temporal's history will hold.
	Redact func(string) string
}

// Validate refuses a turn that cannot run.
func (t Turn) Validate() error {
	switch {
	case strings.TrimSpace(t.Prompt) == "":
		return Invalid("the prompt is empty")
	case len(t.Prompt) > api.MaxPromptBytes:
		return Invalid("the prompt is longer than %d MiB: save the text to a file, and name the file", api.MaxPromptBytes>>20)
	case len(t.Images) > api.MaxImages:
		return Invalid("a prompt may have at most %d images", api.MaxImages)
	}
	for i, image := range t.Images {
		if len(image) > api.MaxImageBytes {
			return Invalid("image %d is larger than %d MiB", i+1, api.MaxImageBytes>>20)
		}
		if !slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, http.DetectContentType(image)) {
			return Invalid("image %d is not a PNG, JPEG, GIF or WebP file", i+1)
		}
	}
	if dir := t.Settings.Workdir; dir != "" {
		if info, err := os.Stat(dir); err != nil || !info.IsDir() || !filepath.IsAbs(dir) || text.Clean(dir) != dir {
			return Invalid("the working folder %q must be the absolute path, in UTF-8, of a folder that exists", text.Preview(dir, 200))
		}
	}
	return t.Goal.validate(t.Settings)
}

// Accept stores a turn, after which it is certain to end in a result, and returns its
// conversation. Accepting the same id again changes nothing.
func Accept(ctx context.Context, db *store.Queries, turn Turn) (sessionID string, err error) {
	prompt := text.Clean(turn.Prompt)
	title := turn.title()
	err = db.InTx(ctx, func(q *store.Queries) error {
		if sessionID, err = joinSession(ctx, q, turn, title); err != nil {
			return err
		}
		created, err := q.CreateTask(ctx, store.CreateTaskParams{
			ID: turn.ID, Kind: api.KindTurn, SessionID: sessionID, LogID: sessionID, RootID: turn.ID,
			Title: title, Source: turn.Source, Host: turn.Host, Settings: []byte(text.JSON(turn.Settings)),
			WorkflowID: api.TurnWorkflowID(turn.ID),
		})
		if err != nil || created == 0 {
			return err
		}
		if err := addGoal(ctx, q, turn.ID, sessionID, turn.ID, turn.Goal); err != nil {
			return err
		}
		entry := store.AddToInboxParams{TaskID: turn.ID, Key: "prompt", Kind: store.Prompt, Content: prompt, Images: []string{}}
		for _, image := range turn.Images {
			hash, err := q.AddBlob(ctx, image)
			if err != nil {
				return err
			}
			entry.Images = append(entry.Images, hash)
		}
		return q.AddToInbox(ctx, entry)
	})
	return sessionID, err
}

func (t Turn) title() string {
	return text.Preview(t.Redact(text.Head(text.Clean(cmp.Or(t.Title, t.Prompt)), 8<<10)), 80)
}

func joinSession(ctx context.Context, q *store.Queries, turn Turn, title string) (string, error) {
	if turn.SessionID == "" {
		id := SessionIDFrom(turn.ID)
		return id, q.CreateSession(ctx, store.CreateSessionParams{ID: id, Title: title, Source: turn.Source, Audience: turn.Settings.Policy.Audience})
	}
	if err := mayContinue(ctx, q, turn); err != nil {
		return "", err
	}
	return turn.SessionID, hasRoom(ctx, q, turn.SessionID)
}

// mayContinue refuses a conversation that is not the caller's to add to or change.
func mayContinue(ctx context.Context, q *store.Queries, turn Turn) error {
	session, err := Session(ctx, q, turn.SessionID)
	switch {
	case err != nil:
		return err
	case session.Audience != turn.Settings.Policy.Audience:
		// Its prompt holds its own audience's memory.
		return Invalid("the conversation %s belongs to someone else, and cannot be continued from %s", session.ID, turn.Source)
	case session.ParentTaskID != "":
		return Invalid("%s is the conversation of a subagent of task %s, and cannot be continued", session.ID, session.ParentTaskID)
	}
	return nil
}

func hasRoom(ctx context.Context, q *store.Queries, sessionID string) error {
	queued, err := q.QueuedTurns(ctx, sessionID)
	if len(queued) >= api.MaxQueuedTurns {
		return Invalid("%d turns already wait in this conversation, which is the limit", len(queued))
	}
	return err
}

// Session returns a conversation, or an [*InvalidError] if there is none with this id.
func Session(ctx context.Context, q *store.Queries, id string) (store.Session, error) {
	session, err := q.GetSession(ctx, text.Clean(id))
	if errors.Is(err, store.ErrNotFound) {
		err = Invalid("there is no conversation %q: `herma sessions list` shows them", text.Preview(id, 80))
	}
	return session, err
}

// Steer leaves text for a turn's next step. A turn does not end with such text unread,
// unless it is stopped. The same key is accepted once.
func Steer(ctx context.Context, db *store.Queries, id, key, content string) error {
	if strings.TrimSpace(content) == "" || len(content) > api.MaxInlineBytes {
		return Invalid("steering text must have from 1 to %d bytes", api.MaxInlineBytes)
	}
	return db.InTx(ctx, func(q *store.Queries) error {
		row, err := Lock(ctx, q, id)
		switch {
		case err != nil:
			return err
		case row.Kind != api.KindTurn:
			return Invalid("%s is a %s, which cannot be steered", id, row.Kind)
		case row.Status.Final():
			return Invalid("task %s has ended (%s): go on with `herma run --session %s`", id, row.Status, row.SessionID)
		}
		return q.AddToInbox(ctx, store.AddToInboxParams{TaskID: id, Key: key, Kind: store.Steer, Content: text.Clean(content), Images: []string{}})
	})
}

// Lock returns a task that nobody else can change until the transaction ends.
func Lock(ctx context.Context, q *store.Queries, id string) (store.Task, error) {
	row, err := q.LockTask(ctx, text.Clean(id))
	if errors.Is(err, store.ErrNotFound) {
		err = Unknown(id)
	}
	return row, err
}

// Unknown is the error for an id that no task has.
func Unknown(id string) error {
	return Invalid("there is no task %q: `herma tasks list` shows them", text.Preview(id, 80))
}
