package rig

import (
	"context"
	"slices"
	"strings"

	"github.com/herma-agent/herma/internal/gateway/courier"
	"github.com/herma-agent/herma/internal/gateway/platform"
	"github.com/herma-agent/herma/internal/gateway/platform/standin"
	"github.com/herma-agent/herma/internal/gateway/telegram/telegramtest"
)

// Telegram is a stand-in for Telegram that a home's bot is connected to. Close it.
type Telegram struct {
	standin.App
	// Owner is the home's owner. Their direct chat is its home chat.
	Owner standin.User
}

// ConnectTelegram gives the home a bot on a new stand-in, by `herma gateway setup`. It starts no daemon; one that runs takes the bot up.
// Turns from chats use the daemon's own model settings, so start it from a [Herma.Using] one, or put the model in config.yaml.
func (h Herma) ConnectTelegram(ctx context.Context) (Telegram, error) {
	app := telegramtest.New()
	telegram := Telegram{App: app, Owner: app.User("owner")}
	setup := h.Command(ctx, "gateway", "setup", "telegram", "--token-stdin", "--base-url", app.URL(), "--owner", telegram.Owner.ID)
	setup.Stdin = strings.NewReader(app.Token() + "\n")
	err := Collect(setup).Err()
	if err != nil {
		app.Close()
	}
	return telegram, err
}

// Texts returns what the bot's messages in a chat now say, oldest first.
func (t Telegram) Texts(chat platform.Chat) (texts []string) {
	for _, message := range t.Shown(chat) {
		texts = append(texts, message.Text)
	}
	return texts
}

// Await returns the first of the bot's messages in a chat that holds phrase and is no draft, once there is one.
func (t Telegram) Await(ctx context.Context, chat platform.Chat, phrase string) (found standin.Message, err error) {
	err = Until(ctx, func() bool {
		shown := t.Shown(chat)
		i := slices.IndexFunc(shown, func(m standin.Message) bool {
			return strings.Contains(m.Text, phrase) && !strings.HasSuffix(m.Text, courier.DraftMark)
		})
		if i >= 0 {
			found = shown[i]
		}
		return i >= 0
	})
	return found, err
}
