package archive

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/task"
)

// Said is a message of a history that a client keeps.
type Said struct {
	// Role is user, assistant or tool.
	Role, Text string
	Images     [][]byte
	Calls      []api.ToolCall
	CallID     string
}

// Seed opens a conversation with a history, for a turn to continue, and returns its id.
func Seed(ctx context.Context, tx pgx.Tx, turn task.Turn, history []Said) (string, error) {
	r := record{ID: loose(task.SessionIDFrom(turn.ID)), Source: loose(turn.Source), Audience: loose(turn.Settings.Policy.Audience)}
	// A history may be only a front end's greeting, which makes no title.
	if !slices.ContainsFunc(history, func(said Said) bool { return said.Role == "user" }) {
		r.Title = loose(titleFrom(turn.Prompt, turn.Redact))
	}
	for _, said := range history {
		m := message{Role: said.Role, Content: content{text: said.Text, images: said.Images}, CallID: loose(said.CallID)}
		for _, c := range said.Calls {
			m.Calls = append(m.Calls, call{ID: loose(c.ID), Function: function{Name: c.Function.Name, Arguments: loose(c.Function.Arguments)}})
		}
		r.Messages = append(r.Messages, m)
	}
	c, err := convert(r)
	if err != nil {
		return "", err
	}
	if added, err := c.claimID(ctx, store.New(tx), turn.Redact); err != nil || !added {
		return c.session.ID, err
	}
	return c.session.ID, c.storeMessages(ctx, tx)
}
