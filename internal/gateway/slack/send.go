package slack

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	slackapi "github.com/slack-go/slack"

	"github.com/herma-agent/herma/internal/gateway/platform"
	"github.com/herma-agent/herma/internal/gateway/platform/wire"
)

// Send turns previews off, so that Slack fetches no address that a web page talked the model into writing.
func (a *Adapter) Send(ctx context.Context, to platform.Chat, message platform.Outgoing) (id string, err error) {
	ctx, cancel := context.WithTimeout(ctx, wire.CallTimeout)
	defer cancel()
	err = formattedOrPlain(message, func(content slackapi.MsgOption) (err error) {
		options := []slackapi.MsgOption{content, slackapi.MsgOptionDisableLinkUnfurl(), slackapi.MsgOptionDisableMediaUnfurl()}
		if to.Thread != "" {
			options = append(options, slackapi.MsgOptionTS(to.Thread))
		}
		_, id, err = a.api.PostMessageContext(ctx, to.ID, options...)
		return err
	})
	return id, a.explain(err)
}

// Edit implements [platform.Adapter].
func (a *Adapter) Edit(ctx context.Context, to platform.Chat, id string, message platform.Outgoing) error {
	ctx, cancel := context.WithTimeout(ctx, wire.CallTimeout)
	defer cancel()
	err := a.explain(formattedOrPlain(message, func(content slackapi.MsgOption) error {
		// Unlike a new message, an edit is by default parsed as if a person had typed it.
		_, _, _, err := a.api.UpdateMessageContext(ctx, to.ID, id, content, slackapi.MsgOptionParse(false))
		return err
	}))
	if limit, ok := errors.AsType[*platform.RateLimit](err); ok {
		limit.Global = true // Edits are counted for the whole workspace.
	}
	return err
}

// Delete implements [platform.Adapter].
func (a *Adapter) Delete(ctx context.Context, to platform.Chat, id string) error {
	ctx, cancel := context.WithTimeout(ctx, wire.CallTimeout)
	defer cancel()
	if _, _, err := a.api.DeleteMessageContext(ctx, to.ID, id); !says(err, "message_not_found") {
		return a.explain(err)
	}
	return nil
}

// SendFile implements [platform.Adapter].
func (a *Adapter) SendFile(ctx context.Context, to platform.Chat, file platform.File) error {
	if len(file.Content) == 0 {
		return fmt.Errorf("%w: Slack takes no empty file", platform.ErrRefused)
	}
	if err := wire.Fits(int64(len(file.Content)), maxUpload); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, wire.FileTimeout)
	defer cancel()
	_, err := a.api.UploadFileContext(ctx, slackapi.UploadFileParameters{
		Channel: to.ID, ThreadTimestamp: to.Thread, Filename: cmp.Or(file.Name, "file"), FileSize: len(file.Content), Reader: bytes.NewReader(file.Content),
	})
	return a.explain(err)
}

// Typing does nothing: Slack's Web API has no typing indicator for a bot.
func (*Adapter) Typing(context.Context, platform.Chat) error { return nil }

// Download sends the token only to Slack's own hosts, which the library checks.
func (a *Adapter) Download(ctx context.Context, attachment platform.Attachment, limit int64) ([]byte, error) {
	if err := wire.Fits(attachment.Size, limit); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, wire.FileTimeout)
	defer cancel()
	file := boundedBuffer{limit: limit}
	err := a.api.GetFileContext(ctx, attachment.Ref, &file)
	switch {
	case err == nil:
		return file.content, nil
	case strings.Contains(err.Error(), "refusing to send the token"), attachment.Ref == "":
		return nil, fmt.Errorf("%w: the file is not kept by Slack", platform.ErrRefused)
	case strings.Contains(err.Error(), "sign-in page"):
		return nil, fmt.Errorf("%w: the bot may not read the file; it needs the scope files:read", platform.ErrRefused)
	}
	return nil, a.explain(err)
}

type boundedBuffer struct {
	content []byte
	limit   int64
}

func (b *boundedBuffer) Write(more []byte) (int, error) {
	if err := wire.Fits(int64(len(b.content)+len(more)), b.limit); err != nil {
		return 0, err
	}
	b.content = append(b.content, more...)
	return len(more), nil
}
