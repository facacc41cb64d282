package task

import (
	"context"
	"errors"
	"strings"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/prompt"
	"github.com/herma-agent/herma/internal/recall"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/text"
)

// OfSession returns a conversation's tasks, or only the open ones, newest first.
func OfSession(ctx context.Context, q *store.Queries, sessionID string, openOnly bool) ([]api.Task, error) {
	ids, err := q.SessionTaskIDs(ctx, text.Clean(sessionID), openOnly)
	if err != nil {
		return nil, err
	}
	return Reports(ctx, q, ids)
}

// lockLastTurn returns the last turn of the conversation that request continues, and that turn's open
// reviews. It refuses a conversation that is at work, and keeps it from starting any until the transaction ends.
func lockLastTurn(ctx context.Context, q *store.Queries, request Turn) (last store.LastSpeakerRow, reviews []string, err error) {
	if err := mayContinue(ctx, q, request); err != nil {
		return last, nil, err
	}
	if _, err := q.LockSessions(ctx, []string{request.SessionID}); err != nil {
		return last, nil, err
	}
	open, err := OfSession(ctx, q, request.SessionID, true)
	if err != nil {
		return last, nil, err
	}
	last, err = q.LastSpeaker(ctx, request.SessionID)
	for _, t := range open {
		if t.Kind.TakesTurn() {
			return last, nil, Invalid("the conversation is still at work on task %s: wait for it, or stop it", t.ID)
		} else if t.ParentID == last.Task.ID {
			reviews = append(reviews, t.ID)
		}
	}
	if errors.Is(err, store.ErrNotFound) || err == nil && last.Task.Kind != api.KindTurn {
		err = Invalid("this conversation has no turn that Herma ran: send a message first")
	}
	return last, reviews, err
}

// LastTurn returns the last turn of the conversation that request continues: its id, all that the user said in it, and
// the goal that would go with it.
func LastTurn(ctx context.Context, db *store.Queries, request Turn) (last Turn, err error) {
	err = db.InTx(ctx, func(q *store.Queries) error {
		row, _, err := lockLastTurn(ctx, q, request)
		if err != nil {
			return err
		}
		last = Turn{ID: row.Task.ID}
		said, err := q.TurnWords(ctx, last.ID)
		if err != nil {
			return err
		}
		var words []string
		for _, message := range said {
			words = append(words, message.Content)
			for _, hash := range message.Images {
				image, err := q.GetBlob(ctx, hash)
				if err != nil {
					return err
				}
				last.Images = append(last.Images, image)
			}
		}
		last.Prompt = strings.Join(words, "\n\n")
		goal, err := q.GoalSpentByTurn(ctx, request.SessionID, last.ID)
		if errors.Is(err, store.ErrNotFound) {
			return nil
		}
		last.Goal = Goal{Text: goal.Statement, Check: goal.Command}
		return err
	})
	return last, err
}

// Undo takes a turn out of the conversation that request continues, whole, so that no call is parted from
// its result. It must be the last. What it did to files and memory stays. Undoing it again changes nothing.
func Undo(ctx context.Context, db *store.Queries, request Turn, id string) error {
	return db.InTx(ctx, func(q *store.Queries) error {
		if row, err := q.GetTask(ctx, id); err != nil || row.LogID == row.ID {
			return err
		}
		return takeBack(ctx, q, request, id)
	})
}

// Retry undoes a turn and accepts another in its place, both or neither. Of two callers
// who retry the same turn, the second is refused. The same again is accepted once.
func Retry(ctx context.Context, db *store.Queries, again Turn, id string) error {
	return db.InTx(ctx, func(q *store.Queries) error {
		if _, err := q.GetTask(ctx, again.ID); !errors.Is(err, store.ErrNotFound) {
			return err
		}
		if err := takeBack(ctx, q, again, id); err != nil {
			return err
		}
		_, err := Accept(ctx, q, again)
		return err
	})
}

func takeBack(ctx context.Context, q *store.Queries, request Turn, id string) error {
	last, reviews, err := lockLastTurn(ctx, q, request)
	if err != nil {
		return err
	}
	if last.Task.ID != id {
		return Invalid("the conversation has just changed: look at it, and try again")
	}
	for _, review := range reviews {
		if err := Abandon(ctx, q, review, api.Canceled, "its turn was undone"); err != nil {
			return err
		}
	}
	if err := q.SetTurnAside(ctx, id); err != nil {
		return err
	}
	if err := q.NoteGoalsNotOver(ctx, store.NoteGoalsNotOverParams{SessionID: request.SessionID, TurnID: id, Notice: prompt.GoalOver()}); err != nil {
		return err
	}
	if err := rewindContext(ctx, q, last); err != nil {
		return err
	}
	return recall.Redo(ctx, q, request.SessionID)
}

// rewindContext goes back to an earlier summary if the current one covers any of the turn.
func rewindContext(ctx context.Context, q *store.Queries, turn store.LastSpeakerRow) error {
	latest, err := q.LatestContext(ctx, turn.Task.SessionID)
	if err != nil || latest.KeepFrom <= turn.FirstMessageID {
		return err
	}
	earlier, err := q.ContextBefore(ctx, turn.Task.SessionID, turn.FirstMessageID)
	if err != nil {
		return err
	}
	earlier.StatedWindow, earlier.StatedFor = latest.StatedWindow, latest.StatedFor
	return AddContext(ctx, q, earlier, turn.Task.ID+"/undo")
}

// AddContext stores c as its conversation's latest context, once for each key.
func AddContext(ctx context.Context, q *store.Queries, c store.Context, key string) error {
	return q.AddContext(ctx, store.AddContextParams{
		SessionID: c.SessionID, Key: key, SystemPrompt: c.SystemPrompt, Tools: c.Tools,
		Summary: c.Summary, Recap: c.Recap, KeepFrom: c.KeepFrom, Pinned: c.Pinned, PruneBefore: c.PruneBefore,
		Tokens: c.Tokens, StatedWindow: c.StatedWindow, StatedFor: c.StatedFor,
	})
}
