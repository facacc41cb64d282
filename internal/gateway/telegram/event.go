package telegram

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/go-telegram/bot/models"

	"github.com/herma-agent/herma/internal/gateway/platform"
)

func (p *poller) event(update models.Update) (platform.Event, bool) {
	if update.CallbackQuery != nil {
		return pressEvent(update.CallbackQuery)
	}
	m := update.Message
	// What a channel or an anonymous admin says comes from a placeholder that many people share.
	if m == nil || m.From == nil || m.From.IsBot || m.SenderChat != nil {
		return platform.Event{}, false
	}
	event := eventAt(m, m.From)
	// Each bot counts a private chat's messages from one.
	event.Key = fmt.Sprintf("%d/%d/%d", p.api.ID(), m.Chat.ID, m.ID)
	event.Attachments, event.Album = attachments(m), m.MediaGroupID
	event.Text, event.Addressed = p.words(m)
	// Every message in a topic is a reply to the notice that opened it.
	if to := m.ReplyToMessage; to != nil && to.ForumTopicCreated == nil {
		event.RepliesTo = strconv.Itoa(to.ID)
		event.Addressed = event.Addressed || to.From != nil && to.From.ID == p.api.ID()
	}
	// An album has one caption, so only one of its messages can mention the bot.
	event.Addressed = event.Addressed || event.Direct || event.Album != "" && event.Album == p.addressedAlbum
	if event.Addressed && event.Album != "" {
		p.addressedAlbum = event.Album
	}
	if m.ForwardOrigin != nil && event.Text != "" {
		// Somebody else's words are neither the sender's request nor a command.
		event.Text = "[Forwarded]\n" + event.Text
	}
	return event, event.Text != "" || len(event.Attachments) > 0
}

func pressEvent(press *models.CallbackQuery) (platform.Event, bool) {
	m := press.Message.Message
	if old := press.Message.InaccessibleMessage; old != nil {
		m = &models.Message{ID: old.MessageID, Chat: old.Chat}
	}
	if m == nil || press.Data == "" || press.From.IsBot {
		return platform.Event{}, false
	}
	event := eventAt(m, &press.From)
	event.Key, event.Pressed, event.Addressed = "press/"+press.ID, press.Data, true
	return event, true
}

func eventAt(m *models.Message, user *models.User) platform.Event {
	event := platform.Event{
		Chat:      platform.Chat{ID: strconv.FormatInt(m.Chat.ID, 10)},
		Direct:    m.Chat.Type == models.ChatTypePrivate,
		UserID:    strconv.FormatInt(user.ID, 10),
		UserName:  cmp.Or(user.Username, strings.TrimSpace(user.FirstName+" "+user.LastName)),
		MessageID: strconv.Itoa(m.ID),
	}
	// A chain of replies has a thread id too, but nothing can be sent to it.
	if m.IsTopicMessage {
		event.Chat.Thread = strconv.Itoa(m.MessageThreadID)
	}
	return event
}

// words returns a message's text without the bot's name, and with the addresses that its links hide.
func (p *poller) words(m *models.Message) (words string, mentioned bool) {
	switch {
	case m.Sticker != nil:
		return m.Sticker.Emoji, false
	case m.Location != nil:
		return fmt.Sprintf("[Location: %.5f, %.5f]", m.Location.Latitude, m.Location.Longitude), false
	case m.Contact != nil:
		return fmt.Sprintf("[Contact: %s, %s]", strings.TrimSpace(m.Contact.FirstName+" "+m.Contact.LastName), m.Contact.PhoneNumber), false
	}
	source, entities := m.Text, m.Entities
	if source == "" {
		source, entities = m.Caption, m.CaptionEntities
	}
	units := utf16.Encode([]rune(source))
	between := func(from, to int) string { return string(utf16.Decode(units[from:to])) }
	var out strings.Builder
	done := 0
	for _, entity := range entities {
		end := entity.Offset + entity.Length
		if entity.Offset < done || entity.Length <= 0 || end > len(units) {
			continue
		}
		covered := between(entity.Offset, end)
		before, name, _ := strings.Cut(covered, "@")
		switch {
		case entity.Type == models.MessageEntityTypeTextLink:
			covered += " (" + entity.URL + ")"
		case (entity.Type == models.MessageEntityTypeMention || entity.Type == models.MessageEntityTypeBotCommand) && strings.EqualFold(name, p.name):
			covered, mentioned = before, true
		default:
			continue
		}
		out.WriteString(between(done, entity.Offset) + covered)
		done = end
	}
	return strings.TrimSpace(out.String() + between(done, len(units))), mentioned
}

func attachments(m *models.Message) []platform.Attachment {
	one := func(kind platform.AttachmentKind, name string, size int64, id string) []platform.Attachment {
		return []platform.Attachment{{Kind: kind, Name: name, Size: size, Ref: id}}
	}
	switch {
	case len(m.Photo) > 0:
		largest := m.Photo[0]
		for _, size := range m.Photo {
			if size.Width > largest.Width {
				largest = size
			}
		}
		return one(platform.Photo, "photo.jpg", int64(largest.FileSize), largest.FileID)
	case m.Voice != nil:
		return one(platform.Voice, "voice.ogg", m.Voice.FileSize, m.Voice.FileID)
	case m.Audio != nil:
		return one(platform.Voice, cmp.Or(m.Audio.FileName, "audio.mp3"), m.Audio.FileSize, m.Audio.FileID)
	case m.Document != nil:
		return one(platform.KindOf(m.Document.MimeType), m.Document.FileName, m.Document.FileSize, m.Document.FileID)
	case m.Video != nil:
		return one(platform.Document, cmp.Or(m.Video.FileName, "video.mp4"), m.Video.FileSize, m.Video.FileID)
	case m.VideoNote != nil:
		return one(platform.Document, "video.mp4", int64(m.VideoNote.FileSize), m.VideoNote.FileID)
	}
	return nil
}
