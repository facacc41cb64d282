package gateway

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/gateway/platform"
	"github.com/herma-agent/herma/internal/pairing"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/text"
)

// inbox is the door: it stores the events of those who are let in, and nothing of what others say.
type inbox struct {
	*bot
	// name is the bot's, once it is known. Keys and cursors are its own, since another bot counts anew.
	name atomic.Pointer[string]

	// health holds the latest fault that is not yet recorded, empty for none.
	health    chan string
	reporting sync.Mutex
}

func (in *inbox) botName() string {
	if name := in.name.Load(); name != nil {
		return *name
	}
	return ""
}

// Accept implements [platform.Inbox].
func (in *inbox) Accept(ctx context.Context, event platform.Event) error {
	cfg := in.settings.current()
	if !isMeantForBot(cfg.Bot(in.app), event) {
		return nil
	}
	admitted, err := in.admits(ctx, cfg, event.UserID)
	switch {
	case err != nil:
		return err
	case !admitted && event.Direct && event.Pressed == "" && cfg.Gateway.Pairing:
		return pairing.Ask(ctx, in.DB.Queries, api.Pairing{App: in.app, UserID: event.UserID, UserName: event.UserName, Chat: event.Chat.ID})
	case !admitted:
		return nil
	}
	// PostgreSQL refuses a NUL, and the event would come again for ever.
	event.Text, event.UserName, event.Pressed = text.Clean(event.Text), text.Clean(event.UserName), text.Clean(event.Pressed)
	event.Attachments = slices.Clone(event.Attachments)
	for i, attachment := range event.Attachments {
		event.Attachments[i].Name = text.Clean(attachment.Name)
	}
	if err := in.DB.AddChatEvent(ctx, store.AddChatEventParams{
		App: in.app, Key: in.botName() + "/" + event.Key, ChatID: event.Chat.ID, ThreadID: event.Chat.Thread,
		UserID: event.UserID, Direct: event.Direct, Event: []byte(text.JSON(event)),
	}); err != nil {
		return err
	}
	in.handlers.Wake(event.Chat)
	return nil
}

func isMeantForBot(bot config.Bot, event platform.Event) bool {
	switch {
	case event.Direct, event.Pressed != "":
		return true
	case len(bot.AllowedChannels) > 0 && !lists(bot.AllowedChannels, event.Chat.ID):
		return false
	}
	return event.Addressed || !bot.RequireMention
}

// admits goes by ids alone, since anyone can take any name.
func (b *bot) admits(ctx context.Context, cfg *config.Config, userID string) (bool, error) {
	if cfg.Gateway.AllowAllUsers || lists(cfg.Gateway.AllowedUsers, userID) || lists(cfg.Bot(b.app).AllowedUsers, userID) {
		return true, nil
	}
	return b.DB.IsPaired(ctx, b.app, userID)
}

func lists(ids []string, id string) bool {
	return slices.ContainsFunc(ids, func(listed string) bool { return strings.EqualFold(listed, id) })
}

// Cursors implements [platform.Inbox].
func (in *inbox) Cursors(ctx context.Context) (map[string]string, error) {
	rows, err := in.DB.ChatCursors(ctx, in.app, in.botName())
	cursors := make(map[string]string, len(rows))
	for _, row := range rows {
		cursors[row.Name] = row.Value
	}
	return cursors, err
}

// SetCursor implements [platform.Inbox].
func (in *inbox) SetCursor(ctx context.Context, name, value string) error {
	return in.DB.SetChatCursor(ctx, store.SetChatCursorParams{App: in.app, Bot: in.botName(), Name: name, Value: value})
}

// Health implements [platform.Inbox]. It never waits.
func (in *inbox) Health(fault error) {
	in.reporting.Lock()
	defer in.reporting.Unlock()
	select {
	case <-in.health:
	default:
	}
	if fault == nil {
		in.health <- ""
	} else {
		in.health <- in.describe(fault)
	}
}

// recordHealth stores each change, for `herma gateway status`.
func (in *inbox) recordHealth(ctx context.Context) {
	var recorded store.SetBotParams
	for {
		select {
		case <-ctx.Done():
			return
		case fault := <-in.health:
			state := store.SetBotParams{App: in.app, Name: in.botName(), Fault: fault}
			if state == recorded {
				continue
			}
			if recorded = state; fault == "" {
				slog.Info("a bot is connected", "app", in.app, "bot", state.Name)
			} else {
				slog.Warn("a bot is not connected", "app", in.app, "error", fault)
			}
			persist(ctx, func() error { return in.DB.SetBot(ctx, state) })
		}
	}
}
