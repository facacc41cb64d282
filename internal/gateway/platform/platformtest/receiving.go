package platformtest

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/internal/gateway/platform"
	"github.com/herma-agent/herma/internal/gateway/platform/standin"
	"github.com/herma-agent/herma/internal/text"
)

func directMessage(t *testing.T, s scene) {
	name, err := s.bot.Identify(t.Context())
	require.NoError(t, err)
	require.NotEmpty(t, name)
	s.listen(t)
	const words = "is 1 < 2 && 😀 > é?\nsecond line"
	id := s.app.Say(s.user, words)
	event := s.inbox.Events(t, 1)[0]
	require.NotEmpty(t, event.Key)
	require.Equal(t, platform.Event{
		Key: event.Key, Chat: s.user.Chat, Direct: true, Addressed: true, UserID: s.user.ID, UserName: s.user.Name, MessageID: id, Text: words,
	}, event)
	Until(t, "the event is confirmed", func() bool { return s.app.Unconfirmed() == 0 })
}

func groupMessages(t *testing.T, s scene) {
	group := s.app.Group()
	thread := s.app.Thread(group)
	s.listen(t)
	asked := s.send(t, group, "Which one?")
	s.app.Post(standin.Post{From: s.user, Chat: group, Text: "chatter"})
	s.app.Post(standin.Post{From: s.user, Chat: group, Text: "/new", Mention: true})
	s.app.Post(standin.Post{From: s.user, Chat: thread, Text: "in a thread"})
	s.app.Post(standin.Post{From: s.user, Chat: group, Text: "that one", RepliesTo: asked})
	require.Equal(t, []string{"chatter", "/new", "in a thread", "that one"}, s.inbox.Texts(t, 4))
	events := s.inbox.Events(t, 4)
	for i, addressed := range []bool{false, true, false, true} {
		require.Equal(t, addressed, events[i].Addressed, events[i].Text)
		require.False(t, events[i].Direct)
	}
	require.Equal(t, group, events[1].Chat)
	require.Equal(t, thread, events[2].Chat)
	require.Equal(t, asked, events[3].RepliesTo)

	s.send(t, thread, "answer")
	require.Equal(t, "answer", s.only(t, thread).Text)
	require.Equal(t, asked, s.only(t, group).ID)
}

func botsAreNotHeard(t *testing.T, s scene) {
	group, other := s.app.Group(), s.app.User("other_bot")
	other.Bot = true
	s.listen(t)
	ours := s.send(t, group, "hello")
	require.NoError(t, s.bot.Edit(t.Context(), group, ours, platform.Outgoing{Markdown: "hello again"}))
	s.app.Post(standin.Post{From: other, Chat: group, Text: "hello to you", Mention: true, RepliesTo: ours})
	s.app.Say(s.user, "a person")
	require.Equal(t, []string{"a person"}, s.inbox.Texts(t, 1))
	Until(t, "what was ignored is confirmed too", func() bool { return s.app.Unconfirmed() == 0 })
}

func oneKey(t *testing.T, s scene) {
	group := s.app.Group()
	s.listen(t)
	s.app.Post(standin.Post{From: s.user, Chat: group, Text: "see https://example.com", Mention: true})
	s.app.Redeliver()
	s.app.Say(s.user, "yes")
	s.app.Say(s.user, "yes")
	require.Equal(t, []string{"see https://example.com", "yes", "yes"}, s.inbox.Texts(t, 3))
	Until(t, "every copy is confirmed", func() bool { return s.app.Unconfirmed() == 0 })
}

func refusedEventReturns(t *testing.T, s scene) {
	s.listen(t)
	s.inbox.SetFailing(true)
	s.app.Say(s.user, "first")
	s.app.Say(s.user, "second")
	s.inbox.Refused(t)
	require.ErrorContains(t, s.inbox.Fault(t), "the database is down")
	s.inbox.SetFailing(false)
	s.app.Say(s.user, "third")
	require.Equal(t, []string{"first", "second", "third"}, s.inbox.Texts(t, 3))
	s.inbox.Up(t)
}

func stopBeforeStoring(t *testing.T, s scene) {
	stop := s.listen(t)
	s.app.Say(s.user, "stored")
	s.inbox.Events(t, 1)
	s.inbox.SetFailing(true)
	s.app.Say(s.user, "not yet")
	s.inbox.Refused(t)
	stop()
	s.inbox.SetFailing(false)
	s.listen(t)
	require.Equal(t, []string{"stored", "not yet"}, s.inbox.Texts(t, 2))
}

func awayMessages(t *testing.T, s scene) {
	thread := s.app.Thread(s.app.Group())
	stop := s.listen(t)
	s.app.Post(standin.Post{From: s.user, Chat: thread, Text: "before", Mention: true})
	s.app.Say(s.user, "before")
	s.inbox.Events(t, 2)
	stop()
	const many = 230 // More than a page, in every app.
	want := map[platform.Chat][]string{s.user.Chat: {"before"}, thread: {"before", "meanwhile"}}
	for i := range many {
		want[s.user.Chat] = append(want[s.user.Chat], fmt.Sprint("away ", i))
		s.app.Say(s.user, fmt.Sprint("away ", i))
	}
	s.app.Post(standin.Post{From: s.user, Chat: thread, Text: "meanwhile", Mention: true})
	s.listen(t)
	got := map[platform.Chat][]string{}
	for _, event := range s.inbox.Events(t, many+3) {
		require.True(t, event.Addressed)
		require.Equal(t, event.Chat == s.user.Chat, event.Direct)
		got[event.Chat] = append(got[event.Chat], event.Text)
	}
	require.Equal(t, want, got)
}

// awayAnswer is a routine's result, in a chat where nobody has written yet, and another chat that has closed since.
func awayAnswer(t *testing.T, s scene) {
	leaver := s.app.User("leaver")
	stop := s.listen(t)
	result := s.send(t, s.user.Chat, "Your digest")
	s.app.Say(leaver, "goodbye")
	s.inbox.Events(t, 1)
	stop()
	s.app.Block(leaver.Chat)
	s.app.Post(standin.Post{From: s.user, Text: "more on the first", RepliesTo: result})
	s.listen(t)
	require.Equal(t, result, s.inbox.Events(t, 2)[1].RepliesTo)
}

func reconnects(t *testing.T, s scene) {
	s.listen(t)
	s.app.Say(s.user, "one")
	s.inbox.Events(t, 1)
	s.app.Fail(standin.Fault{On: standin.Receive, With: standin.Outage})
	s.app.Disconnect()
	s.app.Say(s.user, "two")
	require.NotContains(t, s.inbox.Fault(t).Error(), s.app.Token())
	require.Equal(t, []string{"one", "two"}, s.inbox.Texts(t, 2))
	s.inbox.Up(t)
}

func filesIn(t *testing.T, s scene) {
	s.listen(t)
	for i, kind := range []platform.AttachmentKind{platform.Document, platform.Photo, platform.Voice} {
		file := platform.File{Name: "résumé 1.bin", Content: []byte("\x00\xff" + kind)}
		s.app.Post(standin.Post{From: s.user, Text: "caption", File: &file, Kind: kind})
		event := s.inbox.Events(t, i+1)[i]
		require.Equal(t, "caption", event.Text)
		require.NotContains(t, text.JSON(event), s.app.Token())
		require.Len(t, event.Attachments, 1)
		attachment, size := event.Attachments[0], int64(len(file.Content))
		require.Equal(t, kind, attachment.Kind)
		require.Equal(t, size, attachment.Size)
		if kind == platform.Document {
			require.Equal(t, file.Name, attachment.Name)
		}
		content, err := s.bot.Download(t.Context(), attachment, size)
		require.NoError(t, err)
		require.Equal(t, file.Content, content)

		attachment.Size = 0 // An app need not say.
		_, err = s.bot.Download(t.Context(), attachment, size-1)
		require.ErrorIs(t, err, platform.ErrTooLarge)
	}
}

func buttons(t *testing.T, s scene) {
	thread := s.app.Thread(s.app.Group())
	s.listen(t)
	var choices []platform.Button
	for i := range 7 {
		choices = append(choices, platform.Button{Label: fmt.Sprint("Choice ", i), Data: fmt.Sprintf("%0*d", platform.MaxButtonData, i)})
	}
	for i, chat := range []platform.Chat{s.user.Chat, thread} {
		id := s.send(t, chat, "Allow this?", choices...)
		require.Equal(t, choices, s.only(t, chat).Buttons)
		s.app.Press(s.user, chat, id, "Choice 6")
		event := s.inbox.Events(t, i+1)[i]
		require.Equal(t, platform.Event{
			Key: event.Key, Chat: chat, Direct: chat == s.user.Chat, Addressed: true, UserID: s.user.ID, UserName: s.user.Name, MessageID: id, Pressed: choices[6].Data,
		}, event)
		require.NoError(t, s.bot.Edit(t.Context(), chat, id, platform.Outgoing{Markdown: "Allowed."}))
		require.Empty(t, s.only(t, chat).Buttons)
		require.Equal(t, "Allowed.", s.only(t, chat).Text)
	}
	Until(t, "the presses are confirmed", func() bool { return s.app.Unconfirmed() == 0 })
}

func refusedToken(t *testing.T, s scene) {
	s.app.Revoke()
	_, identifying := s.bot.Identify(t.Context())
	_, sending := s.bot.Send(t.Context(), s.user.Chat, platform.Outgoing{Markdown: "hello"})
	for _, err := range []error{identifying, sending, s.bot.Receive(t.Context(), s.inbox), s.inbox.Fault(t)} {
		require.ErrorIs(t, err, platform.ErrUnauthorized)
		require.NotContains(t, err.Error(), s.app.Token())
	}
}
