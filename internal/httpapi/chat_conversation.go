package httpapi

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/herma-agent/herma/internal/archive"
	"github.com/herma-agent/herma/internal/prompt"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/task"
)

// accept stores a dialogue's turn in the conversation that ends with its history, or else in a new one that is given it.
func (d dialogue) accept(ctx context.Context, tx pgx.Tx, turn task.Turn) (err error) {
	q := store.New(tx)
	if len(d.history) > 0 {
		turn.SessionID, err = q.ClaimAPIHistory(ctx, string(d.before), turn.Settings.Policy.Audience)
		if errors.Is(err, store.ErrNotFound) {
			turn.SessionID, err = archive.Seed(ctx, tx, turn, d.history)
		}
		if err != nil {
			return err
		}
	}
	if turn.SessionID, err = task.Accept(ctx, q, turn); err != nil {
		return err
	}
	return d.instruct(ctx, q, turn)
}

// instruct puts the system messages before the prompt, unless the model sees them already.
// In the system prompt, each change to them would cost the provider's cache.
func (d dialogue) instruct(ctx context.Context, q *store.Queries, turn task.Turn) (err error) {
	var last store.ClientInstructionsRow
	if len(d.history) > 0 {
		if last, err = q.ClientInstructions(ctx, turn.SessionID); err != nil && !errors.Is(err, store.ErrNotFound) {
			return err
		}
	}
	note := prompt.ClientInstructions(d.instructions)
	if d.instructions == "" && (last.Content == "" || last.Content == note) || last.InView && last.Content == note {
		return nil
	}
	return q.AddText(ctx, store.AddTextParams{LogID: turn.SessionID, TaskID: turn.ID, Kind: store.Notice, Content: note})
}
