package slack_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/internal/gateway/platform"
	"github.com/herma-agent/herma/internal/gateway/platform/platformtest"
	"github.com/herma-agent/herma/internal/gateway/platform/standin"
	"github.com/herma-agent/herma/internal/gateway/slack"
	"github.com/herma-agent/herma/internal/gateway/slack/slacktest"
)

func start(t *testing.T) (*slacktest.Server, *slack.Adapter) {
	app := slacktest.New()
	t.Cleanup(app.Close)
	bot, err := slack.New(slack.Options{Token: app.Token(), AppToken: app.AppToken(), BaseURL: app.URL()})
	require.NoError(t, err)
	return app, bot
}

func listen(t *testing.T) (*slacktest.Server, *slack.Adapter, *platformtest.Inbox) {
	app, bot := start(t)
	inbox := &platformtest.Inbox{}
	inbox.Listen(t, bot)
	inbox.Up(t)
	return app, bot, inbox
}

func TestConformance(t *testing.T) {
	platformtest.Run(t, platformtest.Subject{
		Start: func(t *testing.T) (standin.App, platform.Adapter) { return start(t) },
		Limit: 4000,
		Formatted: "*Plan*\n\n*Bold*, _slanted_, ~gone~, `a&lt;b` and <https://example.com/?a=1&amp;b=2|docs>.\n\n" +
			"• one\n   • two\n\n> quoted\n\n```\nName   N\napple  1\n```\n\n```\nif a &lt; b {}\n```",
	})
}

func TestEachTokenIsNamedWhenItIsWrong(t *testing.T) {
	app, _ := start(t)
	_, err := slack.New(slack.Options{Token: app.AppToken(), AppToken: app.Token()})
	require.ErrorContains(t, err, "starts with xoxb-")
	_, err = slack.New(slack.Options{Token: app.Token()})
	require.ErrorContains(t, err, "starts with xapp-")
	bot, err := slack.New(slack.Options{Token: app.Token(), AppToken: "xapp-wrong", BaseURL: app.URL() + "/api/"})
	require.NoError(t, err)
	_, unidentified := bot.Identify(t.Context())
	for _, err := range []error{unidentified, bot.Receive(t.Context(), &platformtest.Inbox{})} {
		require.ErrorIs(t, err, platform.ErrUnauthorized)
		require.ErrorContains(t, err, "app-level token")
	}
}

func TestAnEventIsAcknowledgedOnlyOnceItIsStored(t *testing.T) {
	app, _, inbox := listen(t)
	inbox.SetFailing(true)
	app.Say(app.User("owner"), "hello")
	inbox.Refused(t)
	require.Equal(t, 1, app.Unconfirmed())
	inbox.SetFailing(false)
	platformtest.Until(t, "it is acknowledged", func() bool { return app.Unconfirmed() == 0 })
	inbox.Events(t, 1)
}

func TestARefreshLosesNothing(t *testing.T) {
	app, _, inbox := listen(t)
	user := app.User("owner")
	app.Say(user, "before")
	inbox.Events(t, 1)
	app.Refresh()
	app.Say(user, "between sockets")
	require.Equal(t, []string{"before", "between sockets"}, inbox.Texts(t, 2))
}

func TestEnvelopesBecomeText(t *testing.T) {
	app, _, inbox := listen(t)
	user := app.User("owner")
	for _, event := range []standin.Object{
		{"type": "of_a_later_year"},
		{"type": "message", "subtype": "channel_join", "text": "joined"},
		{"type": "app_mention", "text": "edited", "edited": standin.Object{"ts": "2.0"}},
		{"type": "message", "blocks": []standin.Object{{"type": "section", "text": 5}}, "text": "<@" + slacktest.BotUser + "|herma> run <http://main.py|main.py> for <@U2> in <#C1|ops>, see <https://a.b/?c&amp;d|this> <!here> &amp;lt;"},
	} {
		event["channel"], event["user"], event["ts"] = "C1", user.ID, "1.0"
		app.Push("events_api", standin.Object{"type": "event_callback", "event": event})
	}
	app.Command(user, user.Chat, "model fast")
	app.Command(user, user.Chat, "")
	app.Say(user, " /new")
	require.Equal(t, []string{"run main.py for @U2 in #ops, see this (https://a.b/?c&d) @here &lt;", "/model fast", "/help", "/new"}, inbox.Texts(t, 4))
	platformtest.Until(t, "all are acknowledged", func() bool { return app.Unconfirmed() == 0 })
}

func TestRefusedBlocksGoOnceAsPlainTextWithTheirButtons(t *testing.T) {
	app, bot := start(t)
	chat := app.User("owner").Chat
	app.Fail(standin.Fault{On: standin.Send, With: standin.BadMarkup})
	id, err := bot.Send(t.Context(), chat, platform.Outgoing{Markdown: "**a** <!here>", Buttons: []platform.Button{{Label: strings.Repeat("a", 99), Data: "yes"}}})
	require.NoError(t, err)
	require.Equal(t, []standin.Message{{
		ID: id, Text: "**a** <!here>", Raw: "**a** &lt;!here&gt;", Plain: true, Buttons: []platform.Button{{Label: strings.Repeat("a", 74) + "…", Data: "yes"}},
	}}, app.Shown(chat))
}

func TestDownloadGivesNoTokenAwayAndTakesNoSignInPageForAFile(t *testing.T) {
	app, bot := start(t)
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("another host was asked") }))
	defer elsewhere.Close()
	_, err := bot.Download(t.Context(), platform.Attachment{Ref: elsewhere.URL}, 100)
	require.ErrorIs(t, err, platform.ErrRefused)
	app.Revoke()
	_, err = bot.Download(t.Context(), platform.Attachment{Ref: app.URL() + "/files/1"}, 100)
	require.ErrorContains(t, err, "files:read")
}
