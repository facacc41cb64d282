package gateway

import (
	"context"
	"errors"
	"slices"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/approval"
	"github.com/herma-agent/herma/internal/prompt"
	"github.com/herma-agent/herma/internal/question"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/task"
	"github.com/herma-agent/herma/internal/text"
	"github.com/herma-agent/herma/starter"
)

const (
	// maxNews and quoteBytes bound what a prompt quotes of the messages that were sent to its chat from elsewhere.
	maxNews    = 3
	quoteBytes = 12_000
	// intentStart is the intent to start a turn. The others are a slash command's name, and the id of a question that is being answered.
	intentStart = "start"
)

// message answers the question that waits for its sender, steers their turn, or starts one.
func (in *incoming) message(ctx context.Context, said string) (outcome, error) {
	bare := len(in.event.Attachments) == 0
	if bare {
		if answered, err := in.answerQuestion(ctx, said); answered || err != nil {
			return outcome{}, err
		}
	}
	return in.prompt(ctx, said, bare && in.cfg.Gateway.BusyInput == "steer")
}

// prompt starts a turn, unless it may steer the sender's running one.
func (in *incoming) prompt(ctx context.Context, said string, maySteer bool) (outcome, error) {
	content := prompt.ChatMessage{Text: said}
	if !in.direct {
		content.Speaker = text.Preview(in.event.UserName+" ("+in.event.UserID+")", 120)
	}
	newest, err := in.quote(ctx, &content)
	if err != nil {
		return outcome{}, err
	}
	told := store.NoteNewsToldParams{App: in.app, ChatID: in.to.Chat, ThreadID: in.to.Thread, ID: newest}
	if maySteer {
		if steered, err := in.steer(ctx, content.String(), told); steered || err != nil {
			return outcome{}, err
		}
	}
	if err := in.intend(ctx, intentStart); err != nil {
		return outcome{}, err
	}
	request := in.request
	if content.Files, request.Images, err = in.fetch(ctx); err != nil {
		return outcome{}, err
	}
	request.Prompt = content.String()
	started, err := in.client.Start(ctx, request)
	if err != nil {
		return outcome{}, err
	}
	in.request.SessionID = started.SessionID
	return outcome{started: started, owed: owesAnswer}, in.DB.NoteNewsTold(ctx, told)
}

func (in *incoming) answerQuestion(ctx context.Context, said string) (answered bool, err error) {
	id := in.row.Intent
	if !question.IsID(id) {
		id, err = in.DB.QuestionFor(ctx, store.QuestionForParams{App: in.app, ChatID: in.to.Chat, ThreadID: in.to.Thread, Answerer: in.event.UserID})
		if errors.Is(err, store.ErrNotFound) {
			return false, nil
		} else if err != nil {
			return false, err
		}
	}
	if err := in.intend(ctx, id); err != nil {
		return false, err
	}
	// An answer that comes too late is still something that the user has said.
	if _, err = in.client.Reply(ctx, api.Reply{ID: id, Text: said}); starter.IsInvalid(err) {
		return false, nil
	}
	return err == nil, err
}

// quote adds what the chat has been sent and its conversation has not seen, and the message that this one replies to.
// A reply moves the chat into that message's conversation, if it has the same audience. It returns the newest news' id.
func (in *incoming) quote(ctx context.Context, content *prompt.ChatMessage) (newest int64, err error) {
	news, err := in.DB.OutgoingNews(ctx, store.OutgoingNewsParams{App: in.app, ChatID: in.to.Chat, ThreadID: in.to.Thread, Limit: maxNews})
	if err != nil {
		return 0, err
	}
	var repliedTo store.OutgoingByMessageRow
	if parent := in.parentMessage(); parent != "" {
		repliedTo, err = in.DB.OutgoingByMessage(ctx, store.OutgoingByMessageParams{App: in.app, ChatID: in.to.Chat, MessageID: parent})
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return 0, err
		}
	}
	// In a group, a reply is merely how the bot is addressed.
	if in.direct || repliedTo.SessionID == "" || repliedTo.SessionID != in.request.SessionID {
		content.RepliesTo = text.Ends(repliedTo.Content, quoteBytes)
	}
	if repliedTo.SessionID != "" && repliedTo.Audience == in.audience {
		in.request.SessionID = repliedTo.SessionID
	}
	for _, row := range slices.Backward(news) {
		isKnown := row.ID == repliedTo.ID || row.SessionID != "" && row.SessionID == in.request.SessionID
		if newest = row.ID; !isKnown {
			content.News = append(content.News, text.Ends(row.Content, quoteBytes))
		}
	}
	return newest, nil
}

// parentMessage is the message that this one answers. On Slack and Discord a thread has the id of the message that it hangs on.
func (in *incoming) parentMessage() string {
	if in.request.SessionID != "" && in.event.RepliesTo == in.to.Thread {
		return ""
	}
	if in.event.RepliesTo == "" && in.request.SessionID == "" {
		return in.to.Thread
	}
	return in.event.RepliesTo
}

// steer gives text to the last turn in line, if the sender started it here. The event counts as handled from the same commit.
func (in *incoming) steer(ctx context.Context, content string, told store.NoteNewsToldParams) (steered bool, err error) {
	last, err := in.DB.LastTurnInLine(ctx, store.LastTurnInLineParams{App: in.app, ChatID: in.to.Chat, ThreadID: in.to.Thread, SessionID: in.request.SessionID})
	if errors.Is(err, store.ErrNotFound) || err == nil && (last.UserID != in.event.UserID || last.Stopping) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	err = in.DB.InTx(ctx, func(q *store.Queries) error {
		if err := task.Steer(ctx, q, last.ID, in.row.Key, content); err != nil {
			return err
		}
		if err := q.NoteNewsTold(ctx, told); err != nil {
			return err
		}
		var result outcome
		if approval.IsWait(last.Waiting) {
			result.reply = "Noted. A command still waits for approval, which a message does not give."
		}
		return in.settle(ctx, q, result)
	})
	// The turn has just ended, or takes no steering, so the message gets one of its own.
	if starter.IsInvalid(err) {
		return false, nil
	}
	return err == nil, err
}
