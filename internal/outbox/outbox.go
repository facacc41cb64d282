// Package outbox holds what is to be said in chat apps. A message is added in the transaction that makes it due, and
// the gateway sends it from there, so a failed send is tried again and nothing else is.
package outbox

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/herma-agent/herma/internal/gateway/platform"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/text"
)

const (
	// Channel is where the gateway hears of a new message. The payload is APP:CHAT.
	Channel = "herma_outbox"
	// MaxTextBytes is the text that is sent whole. A longer one loses its middle.
	MaxTextBytes = 100 << 10
	// MaxFileBytes bounds a file. An app may take less.
	MaxFileBytes = 50 << 20
)

// Message is some Markdown, a file, or both.
type Message struct {
	// Key is the same in every attempt at adding this message, and in no other.
	Key  string
	To   Address
	Text string
	File platform.File
	// SessionID, if set, is the conversation that a reply to the message continues, and with which it is erased.
	SessionID string

	// InTurn marks what the chat's own conversation has said. It is shown any other message with its next prompt.
	InTurn bool
	// Replaces is the id of a message of the bot's, such as a draft, that this one takes the place of.
	Replaces string
	// Buttons answer the approval or question with the id Asks. An owner may press them, and so may the user Answerer.
	Buttons        []platform.Button
	Asks, Answerer string
}

// Add queues a message, unless its key has been added or its address is local. Each chat gets its messages in order.
func Add(ctx context.Context, q *store.Queries, m Message) error {
	content := strings.TrimSpace(text.Ends(text.Clean(m.Text), MaxTextBytes))
	switch {
	case m.To.IsLocal():
		return nil
	case m.Key == "" || m.To.Chat == "":
		return errors.New("a message needs a key and a chat")
	case content == "" && m.File.Name == "":
		return errors.New("the message is empty")
	case len(m.File.Content) > MaxFileBytes:
		return fmt.Errorf("%s is larger than %d MiB", m.File.Name, MaxFileBytes>>20)
	}
	added, err := q.AddToOutbox(ctx, store.AddToOutboxParams{
		Key: m.Key, App: m.To.App, ChatID: m.To.Chat, ThreadID: m.To.Thread, SessionID: m.SessionID,
		Content: content, FileName: text.Clean(m.File.Name), File: m.File.Content, News: !m.InTurn, Replaces: m.Replaces,
		Buttons: []byte(text.JSON(append([]platform.Button{}, m.Buttons...))), Asks: m.Asks, Answerer: m.Answerer,
	})
	if err != nil || added == 0 {
		return err
	}
	return q.Notify(ctx, Channel, m.To.App+":"+m.To.Chat)
}

// Status is where a message stands.
type Status string

// A message is pending until all of it is sent, or no further attempt will be made.
const (
	Pending Status = "pending"
	Sent    Status = "sent"
	Failed  Status = "failed"
)

// State is what has come of a message.
type State struct {
	Status Status
	// Why is the reason that it failed, or that the last attempt at a pending one did.
	Why string
}

// StateOf returns the state of the message with this key. It is [store.ErrNotFound] for one that was
// never added, was added over 90 days ago, or went with its conversation.
func StateOf(ctx context.Context, q *store.Queries, key string) (State, error) {
	row, err := q.OutboxState(ctx, key)
	return State{Status: Status(row.Status), Why: row.Error}, err
}
