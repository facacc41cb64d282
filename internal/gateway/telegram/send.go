package telegram

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"github.com/herma-agent/herma/internal/gateway/platform"
	"github.com/herma-agent/herma/internal/gateway/platform/wire"
)

// Send implements [platform.Adapter].
func (a *Adapter) Send(ctx context.Context, to platform.Chat, message platform.Outgoing) (id string, err error) {
	topic, err := number("topic", to.Thread)
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, wire.CallTimeout)
	defer cancel()
	err = formattedOrPlain(to, message.Markdown, func(c content) error {
		sent, err := a.api.SendMessage(ctx, &bot.SendMessageParams{
			ChatID: to.ID, MessageThreadID: topic, Text: c.text, ParseMode: c.mode, Entities: c.entities,
			LinkPreviewOptions: noPreview(), ReplyMarkup: keyboard(message.Buttons),
		})
		if err == nil {
			id = strconv.Itoa(sent.ID)
		}
		return err
	})
	return id, a.explain(err)
}

// Edit implements [platform.Adapter].
func (a *Adapter) Edit(ctx context.Context, to platform.Chat, id string, message platform.Outgoing) error {
	messageID, err := number("message", id)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, wire.CallTimeout)
	defer cancel()
	return a.explain(formattedOrPlain(to, message.Markdown, func(c content) error {
		_, err := a.api.EditMessageText(ctx, &bot.EditMessageTextParams{
			ChatID: to.ID, MessageID: messageID, Text: c.text, ParseMode: c.mode, Entities: c.entities,
			LinkPreviewOptions: noPreview(), ReplyMarkup: keyboard(message.Buttons),
		})
		if says(err, "message is not modified") {
			return nil
		}
		return err
	}))
}

// Delete is refused for a message that is over 48 hours old.
func (a *Adapter) Delete(ctx context.Context, to platform.Chat, id string) error {
	messageID, err := number("message", id)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, wire.CallTimeout)
	defer cancel()
	_, err = a.api.DeleteMessage(ctx, &bot.DeleteMessageParams{ChatID: to.ID, MessageID: messageID})
	if says(err, "message to delete not found") {
		return nil
	}
	return a.explain(err)
}

// SendFile sends a picture as a document too, because Telegram would shrink a photo.
func (a *Adapter) SendFile(ctx context.Context, to platform.Chat, file platform.File) error {
	topic, err := number("topic", to.Thread)
	if err != nil {
		return err
	}
	if err := wire.Fits(int64(len(file.Content)), maxUpload); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, wire.FileTimeout)
	defer cancel()
	_, err = a.api.SendDocument(ctx, &bot.SendDocumentParams{
		ChatID: to.ID, MessageThreadID: topic, Document: &models.InputFileUpload{Filename: file.Name, Data: bytes.NewReader(file.Content)},
	})
	return a.explain(err)
}

// Typing implements [platform.Adapter].
func (a *Adapter) Typing(ctx context.Context, to platform.Chat) error {
	topic, err := number("topic", to.Thread)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, wire.CallTimeout)
	defer cancel()
	_, err = a.api.SendChatAction(ctx, &bot.SendChatActionParams{ChatID: to.ID, MessageThreadID: topic, Action: models.ChatActionTyping})
	return a.explain(err)
}

// Download asks for a fresh link each time, since one lasts an hour.
func (a *Adapter) Download(ctx context.Context, attachment platform.Attachment, limit int64) ([]byte, error) {
	limit = min(limit, maxDownload)
	if err := wire.Fits(attachment.Size, limit); err != nil {
		return nil, err
	}
	asking, cancel := context.WithTimeout(ctx, wire.FileTimeout)
	defer cancel()
	file, err := a.api.GetFile(asking, &bot.GetFileParams{FileID: attachment.Ref})
	if err != nil {
		return nil, a.explain(err)
	}
	content, err := wire.Fetch(ctx, a.client, a.api.FileDownloadLink(file), limit)
	return content, wire.Hide(err, a.token)
}

// number reads an id, where none is zero.
func number(of, id string) (int, error) {
	n, err := strconv.Atoi(id)
	if err != nil && id != "" {
		return 0, fmt.Errorf("%w: a Telegram %s's id is a number, not %q", platform.ErrGone, of, id)
	}
	return n, nil
}

// noPreview keeps Telegram from fetching an address that a web page talked the model into writing.
func noPreview() *models.LinkPreviewOptions {
	return &models.LinkPreviewOptions{IsDisabled: bot.True()}
}

// keyboard has two buttons to a row, which leaves room for their labels on a phone.
func keyboard(buttons []platform.Button) models.ReplyMarkup {
	if len(buttons) == 0 {
		return nil
	}
	var rows [][]models.InlineKeyboardButton
	for pair := range slices.Chunk(buttons, 2) {
		var row []models.InlineKeyboardButton
		for _, button := range pair {
			row = append(row, models.InlineKeyboardButton{Text: button.Label, CallbackData: button.Data})
		}
		rows = append(rows, row)
	}
	return &models.InlineKeyboardMarkup{InlineKeyboard: rows}
}
