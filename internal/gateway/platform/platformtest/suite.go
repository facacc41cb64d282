// Package platformtest is the conformance suite that every adapter passes, against its app's stand-in.
package platformtest

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/internal/gateway/platform"
	"github.com/herma-agent/herma/internal/gateway/platform/standin"
)

// Subject is an adapter under test.
type Subject struct {
	// Start returns a new stand-in, and an adapter that speaks to it.
	Start func(t *testing.T) (standin.App, platform.Adapter)
	// Limit is the longest message, in UTF-16 units.
	Limit int
	// Formatted is how the app spells [Sample].
	Formatted string
}

// Sample has each kind of Markdown that an adapter converts.
const Sample = "# Plan\n\n**Bold**, *slanted*, ~~gone~~, `a<b` and [docs](https://example.com/?a=1&b=2).\n\n" +
	"- one\n  - two\n\n> quoted\n\n| Name | N |\n|---|---|\n| apple | 1 |\n\n```go\nif a < b {}\n```"

// scene is one test's app, adapter and inbox, and a user.
type scene struct {
	Subject
	app   standin.App
	bot   platform.Adapter
	inbox *Inbox
	user  standin.User
}

// Run runs the suite. Its tests run side by side, which also shows that two bots share nothing.
func Run(t *testing.T, subject Subject) {
	for name, test := range map[string]func(*testing.T, scene){
		"a direct message arrives":                      directMessage,
		"a group's messages say whether they address":   groupMessages,
		"bots are not heard":                            botsAreNotHeard,
		"an event that comes twice has one key":         oneKey,
		"an event that was not stored comes again":      refusedEventReturns,
		"an event outlives a stop before it was stored": stopBeforeStoring,
		"what came while the bot was away arrives":      awayMessages,
		"an answer to the bot arrives after an absence": awayAnswer,
		"a lost connection is reported and made again":  reconnects,
		"files arrive":                                  filesIn,
		"buttons are pressed and removed":               buttons,
		"a refused token ends receiving":                refusedToken,
		"messages are sent, edited and deleted":         sendEditDelete,
		"markdown takes the app's formatting":           formatting,
		"stray marks stay readable":                     strayMarks,
		"nobody is pinged":                              noPings,
		"long replies fit":                              longReplies,
		"files are sent":                                filesOut,
		"a rate limit is reported, not waited out":      rateLimit,
		"a chat that is gone is named so":               goneChats,
		"a failure says whether it may have had effect": failures,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			app, bot := subject.Start(t)
			app.LiftPace()
			test(t, scene{Subject: subject, app: app, bot: bot, inbox: &Inbox{}, user: app.User("owner")})
		})
	}
}

func (s scene) listen(t *testing.T) (stop func()) {
	t.Helper()
	stop = s.inbox.Listen(t, s.bot)
	s.inbox.Up(t)
	Until(t, "the app sees the bot", s.app.Connected)
	return stop
}

func (s scene) send(t *testing.T, to platform.Chat, markdown string, buttons ...platform.Button) string {
	t.Helper()
	id, err := s.bot.Send(t.Context(), to, platform.Outgoing{Markdown: markdown, Buttons: buttons})
	require.NoError(t, err)
	return id
}

// only returns the one message that a chat shows.
func (s scene) only(t *testing.T, chat platform.Chat) standin.Message {
	t.Helper()
	shown := s.app.Shown(chat)
	require.Len(t, shown, 1)
	return shown[0]
}
