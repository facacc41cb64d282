package platformtest

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/internal/gateway/platform"
	"github.com/herma-agent/herma/internal/gateway/platform/markup"
	"github.com/herma-agent/herma/internal/gateway/platform/standin"
)

func sendEditDelete(t *testing.T, s scene) {
	ctx, chat := t.Context(), s.user.Chat
	require.NoError(t, s.bot.Typing(ctx, chat))
	require.Equal(t, s.bot.Traits().TypingLasts > 0, s.app.Typings(chat) == 1)
	id := s.send(t, chat, "draft")
	for range 2 {
		require.NoError(t, s.bot.Edit(ctx, chat, id, platform.Outgoing{Markdown: "final"}))
	}
	require.Equal(t, "final", s.only(t, chat).Text)
	for range 2 {
		require.NoError(t, s.bot.Delete(ctx, chat, id))
	}
	require.Empty(t, s.app.Shown(chat))
	require.ErrorIs(t, s.bot.Edit(ctx, chat, id, platform.Outgoing{Markdown: "late"}), platform.ErrGone)
}

func formatting(t *testing.T, s scene) {
	s.send(t, s.user.Chat, Sample)
	require.Equal(t, s.Formatted, s.only(t, s.user.Chat).Raw)
}

func strayMarks(t *testing.T, s scene) {
	const stray = "a_b mails <x@example.com> & an open * or <b>tag, C:\\dir, https://example.com/a_b_c"
	group := s.app.Group()
	id := s.send(t, group, stray)
	require.Equal(t, stray, s.only(t, group).Text)

	s.app.Fail(standin.Fault{On: standin.Edit, With: standin.BadMarkup})
	require.NoError(t, s.bot.Edit(t.Context(), group, id, platform.Outgoing{Markdown: stray + " again"}))
	require.Equal(t, stray+" again", s.only(t, group).Text)

	s.app.Fail(standin.Fault{On: standin.Send, With: standin.BadMarkup})
	s.send(t, s.user.Chat, stray)
	require.Equal(t, stray, s.only(t, s.user.Chat).Text)

	// Formatted, this is nothing at all, as the start of a streamed reply can be.
	other := s.app.Group()
	s.send(t, other, "#")
	require.Equal(t, "#", s.only(t, other).Text)
}

func noPings(t *testing.T, s scene) {
	group := s.app.Group()
	loud := "@everyone @here @channel <!channel> <!here> <@" + s.user.ID + "> <@&123> @owner_name [you](tg://user?id=1) [all](!everyone)"
	id := s.send(t, group, loud)
	require.NoError(t, s.bot.Edit(t.Context(), group, id, platform.Outgoing{Markdown: "**" + loud + "**"}))
	s.send(t, group, loud, platform.Button{Label: "OK", Data: "ok"})
	s.app.Fail(standin.Fault{On: standin.Send, With: standin.BadMarkup})
	s.send(t, group, "😀 "+loud)
	require.Len(t, s.app.Shown(group), 3)
	for _, message := range s.app.Shown(group) {
		require.False(t, message.Pings, message.Raw)
		require.Contains(t, message.Text, "@everyone")
	}
}

func longReplies(t *testing.T, s scene) {
	require.Len(t, s.bot.Split(strings.Repeat("a", s.Limit)), 1)
	require.Len(t, s.bot.Split(strings.Repeat("a", s.Limit+1)), 2)
	_, err := s.bot.Send(t.Context(), s.user.Chat, platform.Outgoing{Markdown: strings.Repeat("a", 40001)})
	require.ErrorIs(t, err, platform.ErrRefused)

	for _, reply := range []struct {
		before, piece, after string
		times                int
	}{
		{piece: "😀", times: 3000},
		{piece: "👨‍👩‍👧", times: 700},
		{piece: "a_<&> ", times: 1500},
		{before: "Here:\n\n```go\n", piece: "if a < b { c() }\n", after: "```", times: 530},
	} {
		chat, seen := s.app.Group(), 0
		for _, part := range s.bot.Split(reply.before + strings.Repeat(reply.piece, reply.times) + reply.after) {
			require.Zero(t, strings.Count(part, "```")%2)
			s.send(t, chat, part, platform.Button{Label: "OK", Data: "ok"})
		}
		for _, message := range s.app.Shown(chat) {
			require.False(t, message.Plain)
			require.LessOrEqual(t, markup.Units(message.Text), s.Limit)
			seen += strings.Count(message.Text, strings.TrimSpace(reply.piece))
		}
		require.Equal(t, reply.times, seen, reply.piece)
	}
}

func filesOut(t *testing.T, s scene) {
	thread := s.app.Thread(s.app.Group())
	file := platform.File{Name: `the "März" report.csv`, Content: []byte("a,b\r\n\x00\xff")}
	require.NoError(t, s.bot.SendFile(t.Context(), thread, file))
	require.Equal(t, &file, s.only(t, thread).File)
	huge := platform.File{Name: "huge", Content: make([]byte, s.bot.Traits().MaxFileBytes+1)}
	require.ErrorIs(t, s.bot.SendFile(t.Context(), thread, huge), platform.ErrTooLarge)
}

func rateLimit(t *testing.T, s scene) {
	group := s.app.Group()
	id := s.send(t, group, "draft")
	s.app.Fail(standin.Fault{On: standin.Edit, With: standin.RateLimited, Wait: 30 * time.Second})
	s.app.Fail(standin.Fault{On: standin.Send, With: standin.RateLimited, Wait: 30 * time.Second})
	_, sending := s.bot.Send(t.Context(), s.user.Chat, platform.Outgoing{Markdown: "more"})
	for _, err := range []error{sending, s.bot.Edit(t.Context(), group, id, platform.Outgoing{Markdown: "more"})} {
		var limit *platform.RateLimit
		require.ErrorAs(t, err, &limit)
		require.Equal(t, 30*time.Second, limit.Wait)
		require.NotErrorIs(t, err, platform.ErrUnsure)
	}
	require.Zero(t, s.app.Hasty())
	require.Equal(t, "draft", s.only(t, group).Text)
	require.Empty(t, s.app.Shown(s.user.Chat))
}

func goneChats(t *testing.T, s scene) {
	group := s.app.Group()
	s.app.Block(s.user.Chat)
	for _, chat := range []platform.Chat{s.user.Chat, {ID: "404"}, {ID: group.ID, Thread: "404"}, {ID: "../no id"}, {ID: group.ID, Thread: "no id"}} {
		_, err := s.bot.Send(t.Context(), chat, platform.Outgoing{Markdown: "hello"})
		require.ErrorIs(t, err, platform.ErrGone, chat)
		require.ErrorIs(t, s.bot.SendFile(t.Context(), chat, platform.File{Name: "a.txt", Content: []byte("a")}), platform.ErrGone, chat)
	}
	require.Empty(t, s.app.Shown(group))
}

func failures(t *testing.T, s scene) {
	chat, message := s.user.Chat, platform.Outgoing{Key: "a key of any length, and with any characters: é", Markdown: "hello"}
	fails := func(ctx context.Context, unsure bool) {
		t.Helper()
		_, err := s.bot.Send(ctx, chat, message)
		require.Error(t, err)
		require.NotContains(t, err.Error(), s.app.Token())
		if unsure {
			require.ErrorIs(t, err, platform.ErrUnsure)
		} else {
			require.NotErrorIs(t, err, platform.ErrUnsure)
		}
		for _, final := range []error{platform.ErrUnauthorized, platform.ErrGone, platform.ErrRefused} {
			require.NotErrorIs(t, err, final)
		}
	}
	s.app.Fail(standin.Fault{On: standin.Send, With: standin.Outage})
	fails(t.Context(), false)
	require.Empty(t, s.app.Shown(chat))

	s.app.Fail(standin.Fault{On: standin.Send, With: standin.LostAnswer})
	fails(t.Context(), true)
	first := s.only(t, chat).ID
	if s.bot.Traits().Dedupes > 0 {
		id, err := s.bot.Send(t.Context(), chat, message)
		require.NoError(t, err)
		require.Equal(t, first, id)
		s.only(t, chat)
	}

	message.Key = "another"
	s.app.Fail(standin.Fault{On: standin.Send, With: standin.Stall})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go func() {
		for len(s.app.Shown(chat)) < 2 && ctx.Err() == nil {
			time.Sleep(time.Millisecond)
		}
		cancel()
	}()
	fails(ctx, true)

	s.app.Close()
	fails(t.Context(), false)
}
