package discord_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/internal/gateway/discord"
	"github.com/herma-agent/herma/internal/gateway/discord/discordtest"
	"github.com/herma-agent/herma/internal/gateway/platform"
	"github.com/herma-agent/herma/internal/gateway/platform/platformtest"
	"github.com/herma-agent/herma/internal/gateway/platform/standin"
)

func start(t *testing.T) (*discordtest.Server, *discord.Adapter) {
	app := discordtest.New()
	t.Cleanup(app.Close)
	bot, err := discord.New(discord.Options{Token: app.Token(), BaseURL: app.URL()})
	require.NoError(t, err)
	return app, bot
}

func listen(t *testing.T) (*discordtest.Server, *platformtest.Inbox) {
	app, bot := start(t)
	inbox := &platformtest.Inbox{}
	inbox.Listen(t, bot)
	inbox.Up(t)
	return app, inbox
}

func TestConformance(t *testing.T) {
	t.Parallel()
	platformtest.Run(t, platformtest.Subject{
		Start: func(t *testing.T) (standin.App, platform.Adapter) { return start(t) },
		Limit: 2000,
		Formatted: "**Plan**\n\n**Bold**, *slanted*, ~~gone~~, `a<b` and [docs](https://example.com/?a=1&b=2).\n\n" +
			"• one\n   • two\n\n> quoted\n\n```\nName   N\napple  1\n```\n\n```go\nif a < b {}\n```",
	})
}

func TestAResumedSessionGetsWhatNoHistoryWouldShow(t *testing.T) {
	t.Parallel()
	app, inbox := listen(t)
	app.Refresh(true)
	app.Say(app.User("newcomer"), "a first message")
	require.Equal(t, []string{"a first message"}, inbox.Texts(t, 1))
}

func TestASessionThatCannotResumeReadsTheHistory(t *testing.T) {
	t.Parallel()
	app, inbox := listen(t)
	user := app.User("owner")
	app.Say(user, "before")
	app.Refresh(false)
	app.Say(user, "between sessions")
	require.Equal(t, []string{"before", "between sessions"}, inbox.Texts(t, 2))
}

func TestTheMissingIntentIsNamedUntilItIsTurnedOn(t *testing.T) {
	app, bot := start(t)
	app.WithholdContent(true)
	var inbox platformtest.Inbox
	inbox.Listen(t, bot)
	require.ErrorContains(t, inbox.Fault(t), "turn on Message Content Intent")
	app.WithholdContent(false)
	inbox.Up(t)
}

func TestMessagesBecomeText(t *testing.T) {
	app, inbox := listen(t)
	type object = standin.Object
	for id, message := range []object{
		{"content": "pinned a message", "type": 6},
		{"content": "from a webhook", "webhook_id": "1"},
		{"content": "ask <@!8>", "mentions": []object{{"id": "8", "username": "guest"}}, "components": []object{{"type": 999}}},
		{"message_snapshots": []object{{"message": object{"content": "/new"}}}},
	} {
		message["id"], message["channel_id"], message["author"] = string(rune('1'+id)), "5", object{"id": "7"}
		app.Dispatch("MESSAGE_CREATE", message)
	}
	require.Equal(t, []string{"ask @guest", "[Forwarded]\n/new"}, inbox.Texts(t, 2))
}

func TestARateLimitKeepsItsScope(t *testing.T) {
	for body, want := range map[string]platform.RateLimit{
		`{"retry_after": 0.25, "global": true}`: {Wait: 250 * time.Millisecond, Global: true},
		`{"retry_after": 2}`:                    {Wait: 2 * time.Second},
		"error code: 1015":                      {Wait: time.Hour, Global: true},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, _ *http.Request) {
			out.Header().Set("Retry-After", "3600")
			out.WriteHeader(http.StatusTooManyRequests)
			_, _ = io.WriteString(out, body)
		}))
		t.Cleanup(server.Close)
		bot, err := discord.New(discord.Options{Token: "Bot a.b.c", BaseURL: server.URL})
		require.NoError(t, err)
		require.Equal(t, &want, bot.Typing(t.Context(), platform.Chat{ID: "1"}))
	}
}

func TestDownloadAsksOnlyDiscord(t *testing.T) {
	_, bot := start(t)
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("another host was asked") }))
	defer elsewhere.Close()
	_, err := bot.Download(t.Context(), platform.Attachment{Ref: elsewhere.URL + "/file"}, 100)
	require.ErrorIs(t, err, platform.ErrRefused)
}
