// Package question is the life in the database of something that the agent asks the user.
package question

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/task"
	"github.com/herma-agent/herma/internal/text"
)

const waitPrefix = "the agent has asked the question "

// IsWait reports whether a task waits for a reply, given why it says that it waits.
func IsWait(waiting string) bool { return strings.HasPrefix(waiting, waitPrefix) }

// ID makes the same id of a question whenever it is given the same key.
func ID(key string) string { return "q_" + store.Hash([]byte(key))[:14] }

// IsID reports whether id has the form of a question's.
func IsID(id string) bool { return strings.HasPrefix(id, "q_") }

// Ask records a question unless it has been. It returns it as it stands, and the time that an open one has left.
func Ask(ctx context.Context, db *store.Queries, asked store.AddQuestionParams) (found api.Question, left time.Duration, err error) {
	err = db.InTx(ctx, func(q *store.Queries) error {
		asker, err := task.Lock(ctx, q, asked.TaskID)
		if err != nil || asker.Status.Final() {
			return err
		}
		if err := q.AddQuestion(ctx, asked); err != nil {
			return err
		}
		if found, left, err = find(ctx, q, asked.ID); err != nil || !found.Open {
			return err
		}
		if err := q.SetWaiting(ctx, asker.ID, waitPrefix+found.ID+": `herma questions list` shows it"); err != nil {
			return err
		}
		return q.Send(ctx, store.Signal{TaskID: asker.ID})
	})
	return found, left, err
}

// Find returns a question as it stands.
func Find(ctx context.Context, q *store.Queries, id string) (api.Question, error) {
	found, _, err := find(ctx, q, id)
	return found, err
}

func find(ctx context.Context, q *store.Queries, id string) (api.Question, time.Duration, error) {
	row, err := q.LockQuestion(ctx, text.Clean(id))
	if errors.Is(err, store.ErrNotFound) {
		err = task.Invalid("there is no question %q: `herma questions list` shows them", text.Preview(id, 80))
	}
	found := report(row.Question)
	found.Open = found.Open && row.SecondsLeft > 0
	return found, time.Duration(row.SecondsLeft * float64(time.Second)), err
}

// Open returns the questions that wait, oldest first: those of one task, or of all if taskID is empty.
func Open(ctx context.Context, q *store.Queries, taskID string) ([]api.Question, error) {
	rows, err := q.OpenQuestions(ctx, taskID)
	open := make([]api.Question, len(rows))
	for i, row := range rows {
		open[i] = report(row)
	}
	return open, err
}

func report(row store.Question) api.Question {
	return api.Question{
		ID: row.ID, TaskID: row.TaskID, SessionID: row.SessionID, Text: row.Question, Choices: row.Choices, MultiSelect: row.MultiSelect,
		Open: row.Answer == "", Answer: row.Answer, CreatedAt: row.CreatedAt, ExpiresAt: row.ExpiresAt,
	}
}

// Check refuses a reply that is malformed.
func Check(reply api.Reply) error {
	if strings.TrimSpace(reply.Text) == "" || len(reply.ID)+len(reply.Text) > api.MaxReplyBytes {
		return task.Invalid("a reply must have from 1 to %d bytes", api.MaxReplyBytes)
	}
	return nil
}

// Answer stores the reply to an open question of a task. The same reply may be given again; any other is refused.
func Answer(ctx context.Context, db *store.Queries, taskID string, reply api.Reply) error {
	return db.InTx(ctx, func(q *store.Queries) error {
		found, err := Find(ctx, q, reply.ID)
		switch {
		case err != nil:
			return err
		case found.TaskID != taskID:
			return task.Invalid("question %s belongs to task %s", found.ID, found.TaskID)
		case !found.Open:
			return Repeats(found, reply)
		}
		if err := q.AnswerQuestion(ctx, found.ID, meaning(found, reply.Text)); err != nil {
			return err
		}
		return q.Send(ctx, store.Signal{TaskID: taskID})
	})
}

// Repeats returns why a question that is no longer open cannot take a reply, unless it has had that very one.
func Repeats(closed api.Question, reply api.Reply) error {
	switch closed.Answer {
	case meaning(closed, reply.Text):
		return nil
	case "":
		return task.Invalid("question %s has expired: say it with `herma run --session %s`", closed.ID, closed.SessionID)
	}
	return task.Invalid("question %s is already answered", closed.ID)
}

// meaning spells out a reply that only picks choices by number. A number that is itself a choice stays.
func meaning(asked api.Question, reply string) string {
	reply = strings.TrimSpace(text.Clean(reply))
	var picked []string
	for _, word := range strings.FieldsFunc(reply, func(r rune) bool { return r == ',' || r == ' ' }) {
		number, err := strconv.Atoi(word)
		if err != nil || number < 1 || number > len(asked.Choices) || slices.Contains(asked.Choices, word) {
			return reply
		}
		picked = append(picked, asked.Choices[number-1])
	}
	if len(picked) == 0 || len(picked) > 1 && !asked.MultiSelect {
		return reply
	}
	return strings.Join(picked, "; ")
}
