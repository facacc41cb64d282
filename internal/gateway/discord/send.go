package discord

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/bwmarrin/discordgo"

	"github.com/herma-agent/herma/internal/gateway/platform"
	"github.com/herma-agent/herma/internal/gateway/platform/wire"
)

// draft is a message to send. The library's own type has no nonce.
type draft struct {
	Content      string                           `json:"content"`
	Components   []discordgo.ActionsRow           `json:"components"`
	Mentions     discordgo.MessageAllowedMentions `json:"allowed_mentions"`
	Flags        discordgo.MessageFlags           `json:"flags"`
	Nonce        string                           `json:"nonce,omitempty"`
	EnforceNonce bool                             `json:"enforce_nonce,omitempty"`
}

// newDraft allows no mention, and no preview of an address that a web page talked the model into writing.
func newDraft(message platform.Outgoing) draft {
	return draft{
		Content: content(message.Markdown), Components: rows(message.Buttons), Flags: discordgo.MessageFlagsSuppressEmbeds,
		Mentions: discordgo.MessageAllowedMentions{Parse: []discordgo.AllowedMentionType{}},
	}
}

// channelOf returns the id to write to, since a thread is a channel of its own. It checks the ids that go into a path.
func channelOf(chat platform.Chat, messages ...string) (string, error) {
	channel := cmp.Or(chat.Thread, chat.ID)
	for _, id := range append(messages, channel) {
		if _, err := strconv.ParseUint(id, 10, 64); err != nil {
			return "", fmt.Errorf("%w: a Discord id is a number, not %q", platform.ErrGone, id)
		}
	}
	return channel, nil
}

// Send makes a nonce of the message's key, so that Discord drops a repeat.
func (a *Adapter) Send(ctx context.Context, to platform.Chat, message platform.Outgoing) (string, error) {
	channel, err := channelOf(to)
	if err != nil {
		return "", err
	}
	body := newDraft(message)
	if message.Key != "" {
		body.Nonce, body.EnforceNonce = fmt.Sprintf("%.12x", sha256.Sum256([]byte(channel+":"+message.Key))), true
	}
	var sent struct{ ID string }
	err = a.call(ctx, http.MethodPost, discordgo.EndpointChannelMessages(channel), body, &sent)
	return sent.ID, err
}

// Edit implements [platform.Adapter].
func (a *Adapter) Edit(ctx context.Context, to platform.Chat, id string, message platform.Outgoing) error {
	channel, err := channelOf(to, id)
	if err != nil {
		return err
	}
	return a.call(ctx, http.MethodPatch, discordgo.EndpointChannelMessage(channel, id), newDraft(message), nil)
}

// Delete implements [platform.Adapter].
func (a *Adapter) Delete(ctx context.Context, to platform.Chat, id string) error {
	channel, err := channelOf(to, id)
	if err != nil {
		return err
	}
	if err := a.call(ctx, http.MethodDelete, discordgo.EndpointChannelMessage(channel, id), nil, nil); !errors.Is(err, errNoMessage) {
		return err
	}
	return nil
}

// SendFile implements [platform.Adapter].
func (a *Adapter) SendFile(ctx context.Context, to platform.Chat, file platform.File) error {
	channel, err := channelOf(to)
	if err != nil {
		return err
	}
	if err := wire.Fits(int64(len(file.Content)), maxUpload); err != nil {
		return err
	}
	// The library puts the name in a header, line ends and all.
	name := cmp.Or(strings.NewReplacer("\r", " ", "\n", " ").Replace(file.Name), "file")
	contentType, body, err := discordgo.MultipartBodyWithJSON(newDraft(platform.Outgoing{}), []*discordgo.File{{Name: name, Reader: bytes.NewReader(file.Content)}})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, wire.FileTimeout)
	defer cancel()
	_, err = a.request(ctx, http.MethodPost, discordgo.EndpointChannelMessages(channel), contentType, body)
	return err
}

// Typing implements [platform.Adapter].
func (a *Adapter) Typing(ctx context.Context, to platform.Chat) error {
	channel, err := channelOf(to)
	if err != nil {
		return err
	}
	return a.call(ctx, http.MethodPost, discordgo.EndpointChannelTyping(channel), nil, nil)
}

// Download needs no token: an attachment's address is signed, and expires.
func (a *Adapter) Download(ctx context.Context, attachment platform.Attachment, limit int64) ([]byte, error) {
	hosts := []string{discordgo.EndpointCDN, "https://media.discordapp.net/", a.base + "/"}
	if !slices.ContainsFunc(hosts, func(host string) bool { return strings.HasPrefix(attachment.Ref, host) }) {
		return nil, fmt.Errorf("%w: the file is not kept by Discord", platform.ErrRefused)
	}
	if err := wire.Fits(attachment.Size, limit); err != nil {
		return nil, err
	}
	return wire.Fetch(ctx, a.files, attachment.Ref, limit)
}
