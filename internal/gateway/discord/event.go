package discord

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/bwmarrin/discordgo"

	"github.com/herma-agent/herma/internal/gateway/platform"
	"github.com/herma-agent/herma/internal/gateway/platform/catchup"
	"github.com/herma-agent/herma/internal/gateway/platform/wire"
)

// message has only what is needed. The library's type fails on a component that is newer than the library.
type message struct {
	ID          string                        `json:"id"`
	Type        discordgo.MessageType         `json:"type"`
	Channel     string                        `json:"channel_id"`
	Guild       string                        `json:"guild_id"`
	Webhook     string                        `json:"webhook_id"`
	Author      discordgo.User                `json:"author"`
	Content     string                        `json:"content"`
	Mentions    []discordgo.User              `json:"mentions"`
	Attachments []discordgo.MessageAttachment `json:"attachments"`
	Answers     *message                      `json:"referenced_message"`
	Forwards    []struct {
		Message message `json:"message"`
	} `json:"message_snapshots"`
}

type interaction struct {
	ID      string                    `json:"id"`
	Token   string                    `json:"token"`
	Type    discordgo.InteractionType `json:"type"`
	Channel string                    `json:"channel_id"`
	Guild   string                    `json:"guild_id"`
	Message message                   `json:"message"`
	// User is set in a direct chat, and Member in a server.
	User   discordgo.User `json:"user"`
	Member struct {
		User discordgo.User `json:"user"`
	} `json:"member"`
	Data struct {
		CustomID string `json:"custom_id"`
	} `json:"data"`
}

func (l *listener) takeMessage(ctx context.Context, m message) error {
	place, err := l.placeOf(ctx, m.Guild, m.Channel)
	if err != nil {
		return err
	}
	if m.Author.ID == l.self {
		return l.reader.Follow(ctx, place, m.ID)
	}
	if event, ok := l.messageEvent(place, m); ok {
		return l.reader.Accept(ctx, event)
	}
	return nil
}

func (l *listener) messageEvent(place catchup.Place, m message) (platform.Event, bool) {
	if m.Author.Bot || m.Author.System || m.Webhook != "" || m.Type != discordgo.MessageTypeDefault && m.Type != discordgo.MessageTypeReply {
		return platform.Event{}, false
	}
	event := platform.Event{
		Key: m.ID, Chat: place.Chat, Direct: place.Direct, Addressed: place.Direct, UserID: m.Author.ID, UserName: m.Author.Username, MessageID: m.ID,
	}
	for _, user := range m.Mentions {
		name := "@" + user.Username
		if user.ID == l.self {
			name, event.Addressed = "", true
		}
		m.Content = strings.NewReplacer("<@"+user.ID+">", name, "<@!"+user.ID+">", name).Replace(m.Content)
	}
	if m.Answers != nil {
		event.RepliesTo = m.Answers.ID
		event.Addressed = event.Addressed || m.Answers.Author.ID == l.self
	}
	for _, forward := range m.Forwards {
		m.Content += "\n[Forwarded]\n" + forward.Message.Content
		m.Attachments = append(m.Attachments, forward.Message.Attachments...)
	}
	event.Text = strings.TrimSpace(m.Content)
	for _, file := range m.Attachments {
		event.Attachments = append(event.Attachments, platform.Attachment{Kind: platform.KindOf(file.ContentType), Name: file.Filename, Size: int64(file.Size), Ref: file.URL})
	}
	return event, event.Text != "" || len(event.Attachments) > 0
}

func (l *listener) takePress(ctx context.Context, press interaction) error {
	place, err := l.placeOf(ctx, press.Guild, press.Channel)
	if err != nil {
		return err
	}
	user := cmp.Or(press.Member.User, press.User)
	err = l.reader.Accept(ctx, platform.Event{
		Key: "press/" + press.ID, Chat: place.Chat, Direct: place.Direct, Addressed: true,
		UserID: user.ID, UserName: user.Username, MessageID: press.Message.ID, Pressed: press.Data.CustomID,
	})
	if err != nil {
		return err
	}
	// After three seconds Discord refuses the answer and shows a failure, but the press counts.
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	answer := discordgo.InteractionResponse{Type: discordgo.InteractionResponseDeferredMessageUpdate}
	_ = l.call(ctx, http.MethodPost, discordgo.EndpointInteractionResponse(press.ID, press.Token), answer, nil)
	return nil
}

// placeOf asks once what a server's channel is, because a message doesn't say whether it is in a thread.
func (l *listener) placeOf(ctx context.Context, guild, id string) (catchup.Place, error) {
	if guild == "" {
		return catchup.Place{Chat: platform.Chat{ID: id}, Direct: true}, nil
	}
	if _, known := l.chats[id]; !known {
		var channel struct {
			Type   discordgo.ChannelType `json:"type"`
			Parent string                `json:"parent_id"`
		}
		err := wire.Insist(ctx, l.inbox, func(ctx context.Context) error {
			err := l.call(ctx, http.MethodGet, discordgo.EndpointChannel(id), nil, &channel)
			if errors.Is(err, platform.ErrGone) || errors.Is(err, platform.ErrRefused) {
				return nil
			}
			return err
		})
		if err != nil {
			return catchup.Place{}, err
		}
		l.chats[id] = platform.Chat{ID: id}
		if (&discordgo.Channel{Type: channel.Type}).IsThread() {
			l.chats[id] = platform.Chat{ID: channel.Parent, Thread: id}
		}
	}
	return catchup.Place{Chat: l.chats[id]}, nil
}
