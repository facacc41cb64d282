package gateway

import (
	"cmp"
	"context"
	"strings"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/gateway/courier"
	"github.com/herma-agent/herma/internal/gateway/platform"
	"github.com/herma-agent/herma/internal/outbox"
	"github.com/herma-agent/herma/internal/slash"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/starter"
)

// follower gives a chat what it is owed of one task.
type follower struct {
	*bot
	place
	row     store.ChatEvent
	streams bool
	// draft is nil for work that is done apart.
	draft *courier.Draft
	// kept is the answers that the user's steering overtook, and said the text of the latest step.
	kept, said string
	step       int
	usedTools  bool
}

// follow starts a follower. Those of one conversation's turns run one after another, as the turns do.
func (b *bot) follow(ctx context.Context, row store.ChatEvent, sessionID string) {
	cfg := b.settings.current()
	f := &follower{bot: b, place: placeOf(cfg, row), row: row, streams: cfg.Gateway.Streaming}
	if row.Owed != owesAnswer {
		b.workers.Go(func() { f.run(ctx) })
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	ahead, answered := b.lastInLine[sessionID], make(chan struct{})
	b.lastInLine[sessionID] = answered
	b.workers.Go(func() {
		if ahead != nil {
			<-ahead
		}
		f.run(ctx)
		close(answered)
		b.mu.Lock()
		defer b.mu.Unlock()
		if b.lastInLine[sessionID] == answered {
			delete(b.lastInLine, sessionID)
		}
	})
}

func (f *follower) run(ctx context.Context) {
	if f.row.Owed == owesAnswer {
		f.draft = f.courier.Draft(platform.Chat{ID: f.to.Chat, Thread: f.to.Thread}, keyOf(f.row, "draft"), f.row.DraftID,
			func(ctx context.Context, messageID string) error { return f.DB.SetDraft(ctx, f.row.ID, &messageID) })
	}
	var ended api.Task
	persist(ctx, func() (err error) {
		if ended, err = f.Client.Follow(ctx, f.row.TaskID, func(event api.Event) { f.show(ctx, event) }); starter.IsInvalid(err) {
			ended, err = api.Task{Status: api.Canceled}, nil // Its conversation was deleted.
		}
		return err
	})
	if f.draft != nil {
		f.draft.Close()
	}
	persist(ctx, func() error { return f.answer(ctx, ended) })
}

func (f *follower) show(ctx context.Context, event api.Event) {
	var aside string
	var waits bool
	switch event.Kind {
	case api.EventText:
		if event.Step != f.step {
			f.said, f.step, f.usedTools = "", event.Step, false
		}
		f.said += event.Text
	case api.EventRestart:
		f.said = ""
	case api.EventToolCall:
		// An app that cannot show typing would show nothing at all during long work.
		if f.usedTools = true; f.adapter.Traits().TypingLasts == 0 {
			aside = "\n\n(" + event.Text + ")"
		}
	case api.EventSteer:
		if !f.usedTools && f.said != "" {
			f.kept, f.said = f.kept+f.said+"\n\n", ""
		}
	case api.EventNotice:
		if f.audience == "" {
			aside = "\n\n(" + event.Text + ")"
		}
	case api.EventApproval:
		if waits = event.Approval.Status == api.Pending; waits {
			f.ask(ctx, approvalRequests(f.settings.current(), f.place, *event.Approval)...)
		}
	case api.EventQuestion:
		if waits = event.Question.Open; waits {
			f.ask(ctx, questionRequest(f.place, f.row.UserID, *event.Question))
		}
	}
	if f.draft == nil {
		return
	}
	if f.streams {
		f.draft.Set(f.kept+f.said+aside, !waits)
	} else {
		f.draft.Set("", !waits)
	}
}

func (f *follower) ask(ctx context.Context, requests ...outbox.Message) {
	for _, request := range requests {
		persist(ctx, func() error { return outbox.Add(ctx, f.DB.Queries, request) })
	}
}

// answer hands the task's result to the outbox, in the commit that ends the debt.
func (f *follower) answer(ctx context.Context, ended api.Task) error {
	message := outbox.Message{Key: keyOf(f.row, "answer"), To: f.to, SessionID: ended.SessionID, InTurn: true}
	if f.row.Owed == owesReport && ended.ID != "" {
		report, err := slash.Report(ctx, slash.State{Client: f.Client.As(f.source), Audience: f.audience}, ended)
		if store.IsUnavailable(err) {
			return err
		}
		message.Text = cmp.Or(report, f.ending(ended))
	} else {
		overtaken, err := f.DB.OvertakenAnswers(ctx, ended.ID)
		if err != nil {
			return err
		}
		message.Text = strings.Join(append(overtaken, f.ending(ended)), "\n\n")
	}
	return f.DB.InTx(ctx, func(q *store.Queries) (err error) {
		if message.Replaces, err = q.NoteEventAnswered(ctx, f.row.ID); err != nil {
			return err
		}
		return outbox.Add(ctx, q, message)
	})
}

// ending is a turn's answer, and how it ended if that was not well. Only the owner is told why.
func (f *follower) ending(ended api.Task) string {
	verdict := map[api.Status]string{
		api.Failed: "That failed", api.Budget: "I ran out of budget", api.Blocked: "I am blocked", api.Canceled: "Stopped",
	}[ended.Status]
	switch {
	case verdict == "":
	case f.audience == "" && ended.Status != api.Canceled && ended.Error != "":
		verdict = "**" + verdict + ":** " + ended.Error
	default:
		verdict += "."
	}
	return cmp.Or(strings.TrimSpace(ended.Answer+"\n\n"+verdict), "Done.")
}
