package telegram_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/internal/gateway/platform"
	"github.com/herma-agent/herma/internal/gateway/platform/platformtest"
	"github.com/herma-agent/herma/internal/gateway/platform/standin"
	"github.com/herma-agent/herma/internal/gateway/telegram"
	"github.com/herma-agent/herma/internal/gateway/telegram/telegramtest"
)

func start(t *testing.T) (*telegramtest.Server, *telegram.Adapter) {
	app := telegramtest.New()
	t.Cleanup(app.Close)
	bot, err := telegram.New(telegram.Options{Token: app.Token() + "\r\n", BaseURL: app.URL() + "/"})
	require.NoError(t, err)
	return app, bot
}

func TestConformance(t *testing.T) {
	platformtest.Run(t, platformtest.Subject{
		Start: func(t *testing.T) (standin.App, platform.Adapter) { return start(t) },
		Limit: 4096,
		Formatted: "<b>Plan</b>\n\n<b>Bold</b>, <i>slanted</i>, <s>gone</s>, <code>a&lt;b</code> and <a href=\"https://example.com/?a=1&amp;b=2\">docs</a>.\n\n" +
			"• one\n   • two\n\n<blockquote>quoted</blockquote>\n\n<pre>Name   N\napple  1</pre>\n\n<pre><code class=\"language-go\">if a &lt; b {}</code></pre>",
	})
}

func TestBadOptionsAreNamedWithoutTheToken(t *testing.T) {
	_, err := telegram.New(telegram.Options{Token: "123:sec/ret"})
	require.ErrorIs(t, err, platform.ErrUnauthorized)
	require.NotContains(t, err.Error(), "sec")
	_, err = telegram.New(telegram.Options{Token: "123:secret", BaseURL: "localhost"})
	require.ErrorContains(t, err, `"localhost" is no http or https URL`)
}

func TestConflictIsReportedAndLosesNothing(t *testing.T) {
	app, bot := start(t)
	app.Say(app.User("owner"), "pending")
	app.Fail(standin.Fault{On: standin.Receive, With: standin.Conflict})
	var inbox platformtest.Inbox
	inbox.Listen(t, bot)
	require.ErrorContains(t, inbox.Fault(t), "another program is receiving this bot's messages (409")
	require.Equal(t, []string{"pending"}, inbox.Texts(t, 1))
	inbox.Up(t)
}

func TestASilentConnectionIsGivenUpAndLosesNothing(t *testing.T) {
	app, bot := start(t)
	bot.SetPollGrace(200 * time.Millisecond)
	app.Say(app.User("owner"), "pending")
	app.Fail(standin.Fault{On: standin.Receive, With: standin.Stall})
	var inbox platformtest.Inbox
	inbox.Listen(t, bot)
	require.ErrorIs(t, inbox.Fault(t), context.DeadlineExceeded)
	require.NotContains(t, inbox.Fault(t).Error(), app.Token())
	require.Equal(t, []string{"pending"}, inbox.Texts(t, 1))
}

func TestUpdatesBecomeText(t *testing.T) {
	app, bot := start(t)
	user, group := app.User("owner"), app.Group()
	app.Post(standin.Post{From: user, Chat: group, Text: "/model@Herma_Test_Bot fast"})
	app.Post(standin.Post{From: user, Chat: group, Text: "😀😀 @herma_test_bot"})
	app.Post(standin.Post{From: user, Chat: group, Text: "/new@herma_test_bot2"})
	type object = standin.Object
	for i, message := range []object{
		{"text": 5},
		{"new_chat_title": "a notice"},
		{"text": "from a channel", "sender_chat": object{"id": -5, "type": "channel"}},
		{"text": "😀 read this", "entities": []object{{"type": "text_link", "offset": 8, "length": 4, "url": "https://example.com"}, {"type": "mention", "offset": 12, "length": 9}}},
		{"text": "/new", "forward_origin": object{"type": "hidden_user", "date": 1, "sender_user_name": "somebody"}},
		{"location": object{"latitude": 1.5, "longitude": -2.25}},
		{"text": "in a chain of replies", "message_thread_id": 3},
	} {
		message["message_id"], message["date"], message["chat"], message["from"] = 100+i, 1, object{"id": -7, "type": "supergroup"}, object{"id": 7}
		app.Update(object{"message": message})
	}
	var inbox platformtest.Inbox
	inbox.Listen(t, bot)
	require.Equal(t, []string{
		"/model fast", "😀😀", "/new@herma_test_bot2", "😀 read this (https://example.com)", "[Forwarded]\n/new", "[Location: 1.50000, -2.25000]", "in a chain of replies",
	}, inbox.Texts(t, 7))
	for i, event := range inbox.Events(t, 7) {
		require.Equal(t, i < 2, event.Addressed, event.Text)
		require.Empty(t, event.Chat.Thread)
	}
}

func TestRefusedFormattingGoesOnceAsPlainText(t *testing.T) {
	app, bot := start(t)
	chat := app.User("owner").Chat
	app.Fail(standin.Fault{On: standin.Send, With: standin.BadMarkup})
	id, err := bot.Send(t.Context(), chat, platform.Outgoing{Markdown: "**a** <b"})
	require.NoError(t, err)
	require.Equal(t, []standin.Message{{ID: id, Text: "**a** <b", Raw: "**a** <b", Plain: true}}, app.Shown(chat))
}

func TestNoPartHasMoreEntitiesThanTelegramShows(t *testing.T) {
	_, bot := start(t)
	parts := bot.Split(strings.Repeat("`a` ", 250))
	require.Len(t, parts, 3)
	for _, part := range parts {
		require.LessOrEqual(t, strings.Count(part, "`a`"), 100)
	}
}

func TestAGroupTakesTwentyMessagesAMinute(t *testing.T) {
	app, bot := start(t)
	group := app.Group()
	for range 20 {
		_, err := bot.Send(t.Context(), group, platform.Outgoing{Markdown: "hello"})
		require.NoError(t, err)
	}
	_, err := bot.Send(t.Context(), group, platform.Outgoing{Markdown: "hello"})
	require.ErrorAs(t, err, new(*platform.RateLimit))
	require.Equal(t, 1, app.Hasty())
}

func TestAMentionInACaptionAddressesItsWholeAlbum(t *testing.T) {
	app, bot := start(t)
	user, group, photo := app.User("owner"), app.Group(), &platform.File{Name: "p.jpg", Content: []byte("x")}
	for i, album := range []string{"1", "1", "2"} {
		app.Post(standin.Post{From: user, Chat: group, Mention: i == 0, File: photo, Kind: platform.Photo, Album: album})
	}
	var inbox platformtest.Inbox
	inbox.Listen(t, bot)
	for _, event := range inbox.Events(t, 3) {
		require.Equal(t, event.Album == "1", event.Addressed)
	}
}
