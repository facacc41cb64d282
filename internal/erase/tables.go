package erase

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
)

// table is where text can be. A new table of text joins [tables] to have entries
// forgotten in it, and refers to sessions or tasks ON DELETE CASCADE to go with a deleted conversation.
type table struct {
	name string
	// columns may be text, text[] or jsonb. The table has a column id.
	columns []string
	// task, or else session, is an expression for the id of what a row r belongs to.
	task, session string
	// unspoken marks text that was never said in the conversation, and so is not in Temporal's history.
	unspoken bool
	// signed is a column that a provider refuses once it is changed, so it is dropped whole.
	signed string
}

var tables = []table{
	{name: "messages", columns: []string{"content", "calls", "diff"}, task: "r.task_id"},
	{name: "messages", signed: "reasoning", task: "r.task_id"},
	{name: "inbox", columns: []string{"content"}, task: "r.task_id"},
	{name: "tasks", columns: []string{"title", "answer", "error", "waiting", "notices"}, task: "r.id"},
	{name: "approvals", columns: []string{"command", "reason", "note"}, task: "r.task_id"},
	{name: "questions", columns: []string{"question", "choices", "answer"}, task: "r.task_id"},
	{name: "goals", columns: []string{"statement", "command"}, session: "r.session_id"},
	{name: "goal_checks", columns: []string{"reason"}, task: "r.task_id"},
	{name: "model_calls", columns: []string{"error"}, task: "r.task_id"},
	{name: "provider_outbox", columns: []string{"error"}, task: "r.task_id", unspoken: true},
	{name: "outbox", columns: []string{"content", "buttons"}, session: "r.session_id", unspoken: true},
	{name: "chat_events", columns: []string{"event"}, session: "''", unspoken: true},
	{name: "sessions", columns: []string{"title", "todos"}, session: "r.id"},
	{name: "contexts", columns: []string{"system_prompt", "summary", "recap"}, session: "r.session_id", unspoken: true},
	{name: "skill_cases", columns: []string{"prompt", "files", "checker", "solution"}, session: "r.session_id", unspoken: true},
	{name: "trials", columns: []string{"guidance", "feedback"}, task: "r.id", unspoken: true},
	{name: "jobs", columns: []string{"note", "result"}, task: "r.id", unspoken: true},
	{name: "routines", columns: []string{"prompt"}, session: "''", unspoken: true},
	{name: "routine_runs", columns: []string{"payload", "output", "error", "notes"}, session: "''", unspoken: true},
	{name: "changes", columns: []string{"cause"}, session: "''", unspoken: true},
}

// mention is a row that held the phrase.
type mention struct {
	// sessionID and rootID are empty where the row has none.
	sessionID, rootID string
	unspoken          bool
}

// redact takes the phrase out of a table. It reads every row, since no index could find each form of it.
func (t table) redact(ctx context.Context, tx pgx.Tx, p phrase) (mentions []mention, err error) {
	columns, session, root := t.columns, t.session, "''"
	if t.signed != "" {
		columns = []string{t.signed}
	}
	if t.task != "" {
		session, root = "(SELECT o.session_id FROM tasks o WHERE o.id = "+t.task+")", "(SELECT o.root_id FROM tasks o WHERE o.id = "+t.task+")"
	}
	list := strings.Join(columns, ", ")

	var ids []any
	var id any
	var content string
	rows, _ := tx.Query(ctx, fmt.Sprintf("SELECT id, concat_ws(' | ', %s) FROM %s", list, t.name))
	if _, err := pgx.ForEachRow(rows, []any{&id, &content}, func() error {
		if p.in(content) {
			ids = append(ids, id)
		}
		return nil
	}); err != nil {
		return nil, err
	}

	// Going through JSON treats all types of column alike.
	read := fmt.Sprintf("SELECT (SELECT to_jsonb(c) FROM (SELECT %s) c)::text, coalesce(%s, ''), coalesce(%s, '') FROM %s r WHERE id = $1 FOR NO KEY UPDATE",
		list, session, root, t.name)
	write := fmt.Sprintf("UPDATE %[1]s SET (%[2]s) = (SELECT %[2]s FROM jsonb_populate_record(NULL::%[1]s, $2::text::jsonb)) WHERE id = $1", t.name, list)
	for _, id := range ids {
		found := mention{unspoken: t.unspoken}
		rows, _ := tx.Query(ctx, read, id)
		tag, err := pgx.ForEachRow(rows, []any{&content, &found.sessionID, &found.rootID}, func() error { return nil })
		if err != nil {
			return nil, err
		}
		redacted := "{}"
		if t.signed == "" {
			// A call's id and name tie it to its result.
			redacted = p.redactValues(content, "id", "name")
		}
		if tag.RowsAffected() == 0 || redacted == content {
			continue
		}
		if _, err := tx.Exec(ctx, write, id, redacted); err != nil {
			return nil, err
		}
		mentions = append(mentions, found)
	}
	return mentions, nil
}
