package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/gateway/lane"
	"github.com/herma-agent/herma/internal/gateway/platform"
	"github.com/herma-agent/herma/internal/outbox"
	"github.com/herma-agent/herma/internal/policy"
	"github.com/herma-agent/herma/internal/slash"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/task"
	"github.com/herma-agent/herma/starter"
)

// What a chat is owed of a task, as chat_events has it.
const (
	owesAnswer = "answer"
	owesReport = "report"
)

// place is the chat that an event is in, and whose memory and past the agent has there.
type place struct {
	to     outbox.Address
	direct bool
	// source is the user in a direct chat, and the chat in any other: a group has one memory, and it is nobody's own.
	source string
	// audience is empty for the owner.
	audience string
}

func placeOf(cfg *config.Config, row store.ChatEvent) place {
	p := place{to: outbox.Address{App: row.App, Chat: row.ChatID, Thread: row.ThreadID}, direct: row.Direct, source: row.App + ":" + row.ChatID}
	if row.Direct {
		p.source = row.App + ":" + row.UserID
	}
	if !policy.IsOwner(cfg, policy.Origin{Source: p.source, InGroup: !row.Direct}) {
		p.audience = p.source
	}
	return p
}

// incoming is one event being handled. Each way of handling it may be attempted again after a crash.
type incoming struct {
	*bot
	place
	cfg   *config.Config
	row   store.ChatEvent
	event platform.Event
	// client and request start the event's task, of which it has at most one.
	client  *starter.Client
	request starter.Request
}

// outcome is what has come of an event.
type outcome struct {
	// reply is said at once, in the place of the bot's message replaces if that is set.
	reply, replaces string
	// started is the task of which the chat is owed something.
	started api.Task
	owed    string
}

// handleNext handles the oldest event of a chat or thread.
func (b *bot) handleNext(ctx context.Context, chat platform.Chat) time.Duration {
	row, err := b.DB.NextChatEvent(ctx, store.NextChatEventParams{App: b.app, ChatID: chat.ID, ThreadID: chat.Thread})
	if errors.Is(err, store.ErrNotFound) {
		return lane.Idle
	}
	var wait time.Duration
	if err == nil {
		wait, err = b.gatherAlbum(ctx, &row)
	}
	if err == nil && wait == 0 {
		err = b.handle(ctx, row)
	}
	if err != nil && ctx.Err() == nil {
		slog.Warn("a chat's message has to wait", "app", b.app, "chat", chat.ID, "error", err)
		return retryPause
	}
	return wait
}

func (b *bot) handle(ctx context.Context, row store.ChatEvent) error {
	in := &incoming{bot: b, cfg: b.settings.current(), row: row}
	in.place = placeOf(in.cfg, row)
	chat, err := b.DB.GetChat(ctx, store.GetChatParams{App: b.app, ChatID: row.ChatID, ThreadID: row.ThreadID})
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	in.client = b.Client.As(in.source)
	in.request = starter.Request{Key: row.Key, Model: chat.Model, Attended: true, CanAnswer: true, FromChat: true, InGroup: !row.Direct}
	// Someone who has become the owner, or is so no more, leaves the old conversation behind.
	if chat.Audience == in.audience {
		in.request.SessionID = chat.SessionID
	}
	result, err := in.route(ctx)
	if err != nil && (ctx.Err() != nil || store.IsUnavailable(err)) {
		return err
	} else if err != nil {
		result = outcome{reply: in.refusal(err)}
	}
	if err := b.DB.InTx(ctx, func(q *store.Queries) error { return in.settle(ctx, q, result) }); err != nil || result.owed == "" {
		return err
	}
	row.TaskID, row.Owed = result.started.ID, result.owed
	b.follow(ctx, row, result.started.SessionID)
	return nil
}

func (in *incoming) route(ctx context.Context) (outcome, error) {
	if err := json.Unmarshal(in.row.Event, &in.event); err != nil {
		return outcome{}, err
	}
	// A press is judged by what it answers.
	if in.audience == "" && !in.isFromOwner() && in.event.Pressed == "" {
		return outcome{reply: "I have my owner's memory and tools in this chat, so only they can ask me here. Write to me directly."}, nil
	}
	if in.audience != "" {
		in.request.Workdir = in.Home.GuestWorkspace(in.audience)
		if err := os.MkdirAll(in.request.Workdir, 0o700); err != nil {
			return outcome{}, err
		}
	}
	if in.row.Intent != "" {
		if result, found, err := in.startedEarlier(ctx); found || err != nil {
			return result, err
		}
	}
	switch said := strings.TrimSpace(in.event.Text); {
	case in.event.Pressed != "":
		return in.press(ctx)
	case len(in.event.Attachments) == 0 && slash.IsCommand(said):
		return in.command(ctx, said)
	case len(in.event.Attachments) == 0 && said == "":
		return outcome{reply: "Yes? /help lists the commands."}, nil
	default:
		return in.message(ctx, said)
	}
}

// sender is the source of the event's user, wherever they said it.
func (in *incoming) sender() string { return in.app + ":" + in.row.UserID }

func (in *incoming) isFromOwner() bool {
	return policy.IsOwner(in.cfg, policy.Origin{Source: in.sender()})
}

// intend stores what is about to be done. From then on the task that the event would start has this chat as its origin.
func (in *incoming) intend(ctx context.Context, intent string) error {
	return in.DB.SetChatIntent(ctx, store.SetChatIntentParams{ID: in.row.ID, Intent: intent, TaskID: in.client.TaskID(in.request.Key)})
}

// startedEarlier finds the task that an attempt has started and not lived to note.
func (in *incoming) startedEarlier(ctx context.Context) (result outcome, found bool, err error) {
	result.started, err = task.Report(ctx, in.DB.Queries, in.row.TaskID)
	if starter.IsInvalid(err) {
		return outcome{}, false, nil
	} else if err != nil {
		return outcome{}, false, err
	}
	reportsTo, err := in.DB.ReportsTo(ctx, result.started.ID)
	switch {
	case err == nil:
		in.request.SessionID, result.owed = reportsTo, owesReport
	case !errors.Is(err, store.ErrNotFound):
		return outcome{}, false, err
	case result.started.Kind == api.KindReview:
		result.owed = owesReport
	default:
		in.request.SessionID, result.owed = result.started.SessionID, owesAnswer
	}
	return result, true, nil
}

// refusal tells a guest nothing of the owner's settings or machine.
func (in *incoming) refusal(err error) string {
	_, isRequest := errors.AsType[*task.InvalidError](err)
	if !isRequest {
		slog.Warn("a chat's message was refused", "app", in.app, "chat", in.to.Chat, "error", err)
	}
	if !isRequest && in.audience != "" {
		return "That did not work. My owner's log says why."
	}
	return "That did not work: " + in.describe(err)
}

// settle notes the event as handled, with all that follows from it.
func (in *incoming) settle(ctx context.Context, q *store.Queries, result outcome) error {
	if err := q.SetChat(ctx, store.SetChatParams{
		App: in.app, ChatID: in.to.Chat, ThreadID: in.to.Thread, SessionID: in.request.SessionID, Model: in.request.Model,
	}); err != nil {
		return err
	}
	if result.reply != "" {
		if err := outbox.Add(ctx, q, outbox.Message{
			Key: keyOf(in.row, "reply"), To: in.to, Text: result.reply, Replaces: result.replaces, SessionID: in.request.SessionID, InTurn: true,
		}); err != nil {
			return err
		}
	}
	return q.NoteEventHandled(ctx, store.NoteEventHandledParams{ID: in.row.ID, TaskID: result.started.ID, Owed: result.owed})
}

// keyOf names one of the messages that an event leads to.
func keyOf(row store.ChatEvent, name string) string {
	return fmt.Sprintf("chat/%s/%s/%s", row.App, row.Key, name)
}
