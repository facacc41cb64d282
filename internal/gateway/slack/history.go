package slack

import (
	"context"
	"fmt"
	"slices"
	"time"

	slackapi "github.com/slack-go/slack"

	"github.com/herma-agent/herma/internal/gateway/platform"
	"github.com/herma-agent/herma/internal/gateway/platform/catchup"
	"github.com/herma-agent/herma/internal/gateway/platform/wire"
)

const pageSize = 200

// history is a [catchup.History]. A channel's history leaves out replies, so it also reads the threads that have new ones.
func (l *listener) history(ctx context.Context, place catchup.Place, after string) (events []platform.Event, err error) {
	oldest := fmt.Sprintf("%d.000000", time.Now().Add(-catchup.MaxAge).Unix())
	after = max(after, oldest)
	// In a direct chat, which is short, older messages are looked at too: one may have got its first reply.
	if !place.Direct || place.Thread != "" {
		oldest = after
	}
	messages, err := l.messages(ctx, place.Chat, oldest)
	if err != nil {
		return nil, err
	}
	for _, parent := range messages {
		thread := catchup.Place{Chat: platform.Chat{ID: place.ID, Thread: parent.Timestamp}, Direct: place.Direct}
		if read := max(after, l.reader.Position(thread)); place.Thread == "" && parent.LatestReply > read {
			replies, err := l.messages(ctx, thread.Chat, read)
			if err != nil {
				return nil, err
			}
			messages = append(messages, replies...)
		}
	}
	slices.SortFunc(messages, func(a, b slackapi.Msg) int { return catchup.Compare(a.Timestamp, b.Timestamp) })
	for _, m := range messages {
		if m.Timestamp <= after {
			continue
		}
		if event, ok := l.messageEvent(ctx, m); ok {
			events = append(events, event)
		}
	}
	return events, nil
}

// messages returns all pages of a channel or thread after a time, in no order.
func (l *listener) messages(ctx context.Context, chat platform.Chat, after string) (all []slackapi.Msg, err error) {
	for cursor := ""; ; {
		var page []slackapi.Message
		if page, cursor, err = l.page(ctx, chat, after, cursor); err != nil {
			return nil, l.explain(err)
		}
		for _, m := range page {
			if m.Channel = chat.ID; m.Timestamp != chat.Thread { // A thread's pages start with its parent.
				all = append(all, m.Msg)
			}
		}
		if cursor == "" {
			return all, nil
		}
	}
}

func (l *listener) page(ctx context.Context, chat platform.Chat, after, cursor string) (page []slackapi.Message, next string, err error) {
	ctx, cancel := context.WithTimeout(ctx, wire.CallTimeout)
	defer cancel()
	if chat.Thread != "" {
		page, _, next, err = l.api.GetConversationRepliesContext(ctx, &slackapi.GetConversationRepliesParameters{
			ChannelID: chat.ID, Timestamp: chat.Thread, Oldest: after, Cursor: cursor, Limit: pageSize,
		})
		return page, next, err
	}
	history, err := l.api.GetConversationHistoryContext(ctx, &slackapi.GetConversationHistoryParameters{ChannelID: chat.ID, Oldest: after, Cursor: cursor, Limit: pageSize})
	if err != nil {
		return nil, "", err
	}
	return history.Messages, history.ResponseMetaData.NextCursor, nil
}
