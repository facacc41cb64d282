package courier_test

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/internal/gateway/courier"
	"github.com/herma-agent/herma/internal/gateway/platform"
	"github.com/herma-agent/herma/internal/gateway/platform/standin"
	"github.com/herma-agent/herma/internal/gateway/telegram"
	"github.com/herma-agent/herma/internal/gateway/telegram/telegramtest"
	"github.com/herma-agent/herma/internal/outbox"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/store/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

// office is a courier on the real Telegram client, and one user's chat on the stand-in.
type office struct {
	*testing.T
	db      *store.Store
	app     standin.App
	adapter platform.Adapter
	chat    platform.Chat
	courier *courier.Courier
	stop    func()
}

// withTraits changes what an adapter says of its app.
type withTraits struct {
	platform.Adapter
	traits platform.Traits
}

func (w withTraits) Traits() platform.Traits { return w.traits }

func open(t *testing.T, changes ...func(*platform.Traits)) *office {
	t.Parallel()
	app := telegramtest.New()
	t.Cleanup(app.Close)
	adapter, err := telegram.New(telegram.Options{Token: app.Token(), BaseURL: app.URL()})
	require.NoError(t, err)
	traits := adapter.Traits()
	traits.GroupGap = traits.Gap // Nobody has written to the bot, so it takes the chat for a group.
	for _, change := range changes {
		change(&traits)
	}
	o := &office{T: t, db: storetest.New(t), app: app, adapter: withTraits{adapter, traits}, chat: app.User("ada").Chat}
	o.start()
	return o
}

func unpaced(traits *platform.Traits) { traits.Gap, traits.GroupGap = 0, 0 }

func (o *office) start() {
	ctx, cancel := context.WithCancel(o.Context())
	c := courier.New(ctx, o.db.Queries, o.adapter, func(s string) string { return s })
	o.courier, o.stop = c, func() {
		cancel()
		c.Wait()
	}
	o.Cleanup(o.stop)
	require.NoError(o, c.Resume(ctx))
}

func (o *office) add(m outbox.Message) {
	if m.To.IsLocal() {
		m.To = outbox.Address{App: "telegram", Chat: o.chat.ID}
	}
	require.NoError(o, outbox.Add(o.Context(), o.db.Queries, m))
	o.courier.Wake(m.To.Chat)
}

func (o *office) state(key string) outbox.State {
	state, err := outbox.StateOf(o.Context(), o.db.Queries, key)
	assert.NoError(o, err)
	return state
}

func (o *office) until(done func() bool) {
	o.Helper()
	require.Eventually(o, done, time.Minute, 20*time.Millisecond)
}

func (o *office) settled(key string) outbox.State {
	o.Helper()
	o.until(func() bool { return o.state(key).Status != outbox.Pending })
	return o.state(key)
}

func (o *office) texts() (texts []string) {
	for _, message := range o.app.Shown(o.chat) {
		texts = append(texts, message.Text)
	}
	return texts
}

// draft shows one, and returns it with its message's id.
func (o *office) draft(text string) (*courier.Draft, string) {
	var id atomic.Value
	id.Store("")
	draft := o.courier.Draft(o.chat, "draft", nil, func(_ context.Context, messageID string) error {
		id.Store(messageID)
		return nil
	})
	draft.Set(text, true)
	o.until(func() bool { return id.Load() != "" })
	return draft, id.Load().(string)
}

var threeParts = []string{strings.Repeat("a", 3000), strings.Repeat("b", 3000), strings.Repeat("c", 3000)}

func TestAPauseInMidMessageOutlastsARestartAndRepeatsNoPart(t *testing.T) {
	o := open(t)
	o.app.Fail(standin.Fault{On: standin.Send, With: standin.RateLimited, After: 1, Wait: 3 * time.Second})
	o.add(outbox.Message{Key: "long", Text: strings.Join(threeParts, "\n\n")})
	o.add(outbox.Message{Key: "next", Text: "next"})
	o.add(outbox.Message{Key: "long", Text: "the same key"})
	o.until(func() bool { return o.state("long").Why != "" || len(o.texts()) > 1 })
	o.stop()
	o.start()
	assert.Equal(t, outbox.State{Status: outbox.Sent}, o.settled("next"))
	assert.Equal(t, append(threeParts[:3:3], "next"), o.texts())
	assert.Zero(t, o.app.Hasty())
}

func TestAPauseOnADraftHoldsTheAnswerWhichThenTakesItsPlace(t *testing.T) {
	o := open(t)
	o.app.Fail(standin.Fault{On: standin.Edit, With: standin.RateLimited, After: 1, Wait: 2 * time.Second})
	draft, id := o.draft("one")
	draft.Set("one two", true)
	o.until(func() bool { return o.texts()[0] == "one two"+courier.DraftMark })
	draft.Close()
	o.add(outbox.Message{Key: "answer", Text: strings.Join(threeParts[:2], "\n\n"), Replaces: id})
	o.settled("answer")
	assert.Equal(t, threeParts[:2], o.texts())
	assert.Equal(t, id, o.app.Shown(o.chat)[0].ID)
	assert.Zero(t, o.app.Hasty())
}

func TestADraftThatIsBuriedOrGoneIsNotEdited(t *testing.T) {
	o := open(t, unpaced)
	o.app.LiftPace()
	draft, id := o.draft("thinking")
	o.add(outbox.Message{Key: "between", Text: "between"})
	draft.Close()
	o.add(outbox.Message{Key: "answer", Text: "answer", Replaces: id})
	o.add(outbox.Message{Key: "again", Text: "again", Replaces: id})
	o.settled("again")
	assert.Equal(t, []string{"between", "answer", "again"}, o.texts())
}

func TestOnlyASendThatMayHaveArrivedIsMarked(t *testing.T) {
	full := strings.Repeat("x", 4090)
	for name, c := range map[string]struct {
		fault   standin.Failure
		text    string
		dedupes time.Duration
		want    []string
	}{
		"refused":          {fault: standin.Outage, text: "hi", want: []string{"hi"}},
		"unanswered":       {fault: standin.LostAnswer, text: "hi", want: []string{"hi", courier.RepeatMark + "\n\nhi"}},
		"no room for mark": {fault: standin.LostAnswer, text: full, want: []string{full, courier.RepeatMark, full}},
		// This stand-in drops nothing, which shows what was sent.
		"left to the app's key": {fault: standin.LostAnswer, text: "hi", dedupes: time.Hour, want: []string{"hi", "hi"}},
	} {
		t.Run(name, func(t *testing.T) {
			o := open(t, unpaced, func(traits *platform.Traits) { traits.Dedupes = c.dedupes })
			o.app.LiftPace()
			o.app.Fail(standin.Fault{On: standin.Send, With: c.fault})
			o.add(outbox.Message{Key: "k", Text: c.text})
			assert.Equal(t, outbox.State{Status: outbox.Sent}, o.settled("k"))
			assert.Equal(t, c.want, o.texts())
		})
	}
}

func TestASendThatAShutdownCutOffIsMarked(t *testing.T) {
	o := open(t)
	o.app.Fail(standin.Fault{On: standin.Send, With: standin.Stall})
	o.add(outbox.Message{Key: "k", Text: "hi"})
	o.until(func() bool { return len(o.texts()) == 1 })
	o.stop()
	o.start()
	o.settled("k")
	assert.Equal(t, []string{"hi", courier.RepeatMark + "\n\nhi"}, o.texts())
}

func TestAnAppThatNeverAnswersGetsThreeCopiesAtMost(t *testing.T) {
	o := open(t)
	o.app.Fail(standin.Fault{On: standin.Send, With: standin.LostAnswer, Times: 100})
	o.add(outbox.Message{Key: "k", Text: "hi"})
	assert.Contains(t, o.settled("k").Why, "may or may not have arrived")
	assert.Len(t, o.texts(), 3)
}

func TestWhatCannotBeSentFailsAndHoldsUpNothing(t *testing.T) {
	o := open(t, func(traits *platform.Traits) { traits.MaxFileBytes = 4 })
	blocked := o.app.User("gone").Chat
	o.app.Block(blocked)
	o.add(outbox.Message{Key: "blocked", To: outbox.Address{App: "telegram", Chat: blocked.ID}, Text: "hi"})
	o.add(outbox.Message{Key: "big", File: platform.File{Name: "big.bin", Content: []byte("12345")}})
	o.add(outbox.Message{Key: "small", Text: "with a file", File: platform.File{Name: "small.bin", Content: []byte("1234")}})

	state := o.settled("blocked")
	assert.Equal(t, outbox.Failed, state.Status)
	assert.Contains(t, state.Why, platform.ErrGone.Error())
	assert.Equal(t, outbox.Sent, o.settled("small").Status)
	o.until(func() bool { return len(o.texts()) == 3 })
	assert.Equal(t, "1234", string(o.app.Shown(o.chat)[1].File.Content))
	assert.Contains(t, o.texts()[2], "big.bin could not be sent")
}

func TestWhatABackupHeldUnsentIsMarkedAndOverwritesNothing(t *testing.T) {
	o := open(t, unpaced, func(traits *platform.Traits) { traits.Dedupes = time.Hour })
	o.app.LiftPace()
	o.add(outbox.Message{Key: "since", Text: "said since"})
	o.settled("since")
	o.stop()
	o.add(outbox.Message{Key: "held", Text: "held", Replaces: o.app.Shown(o.chat)[0].ID})
	require.NoError(t, o.db.SetChatCursor(t.Context(), store.SetChatCursorParams{App: "telegram", Name: "chat", Value: "1"}))
	require.NoError(t, o.db.AddChatEvent(t.Context(), store.AddChatEventParams{App: "telegram", Event: []byte("{}")}))

	require.NoError(t, o.db.RewindChats(t.Context()))
	o.start()
	o.settled("held")
	assert.Equal(t, []string{"said since", courier.RepeatMark + "\n\nheld"}, o.texts())
	cursors, err := o.db.ChatCursors(t.Context(), "telegram", "")
	require.NoError(t, err)
	assert.Empty(t, cursors)
	waiting, err := o.db.ChatsWithEvents(t.Context(), "telegram")
	require.NoError(t, err)
	assert.Empty(t, waiting)
}
