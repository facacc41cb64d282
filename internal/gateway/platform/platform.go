// Package platform is what the gateway needs of a chat app. Each app has an adapter in a package of its own, and all
// of them pass the suite in platformtest. An adapter keeps no state that matters, and never retries a send or waits
// out a rate limit: it says what went wrong, and the gateway, which has the outbox, decides.
package platform

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// Adapter speaks to one chat app as one bot. It is safe for concurrent use.
type Adapter interface {
	// Traits makes no request.
	Traits() Traits
	// Identify returns the bot's name, or [ErrUnauthorized].
	Identify(ctx context.Context) (string, error)
	// Receive passes events to inbox in order, and reconnects by itself, until ctx ends or the token is refused.
	Receive(ctx context.Context, inbox Inbox) error
	// Download returns an attachment's content, or [ErrTooLarge] past limit bytes.
	Download(ctx context.Context, attachment Attachment, limit int64) ([]byte, error)

	// Split cuts Markdown into parts that each fit one message, with characters and code blocks whole.
	// It is a pure function, so a delivery can go on after a restart from the part that it had reached.
	Split(markdown string) []string
	// Send posts one part in the app's own formatting, or as plain text if that is refused, and returns its id.
	// It pings nobody.
	Send(ctx context.Context, to Chat, message Outgoing) (id string, err error)
	// Edit replaces a message's text and buttons. Making no change is no error.
	Edit(ctx context.Context, to Chat, id string, message Outgoing) error
	// Delete removes one of the bot's messages. One that is gone is no error.
	Delete(ctx context.Context, to Chat, id string) error
	// SendFile posts a file.
	SendFile(ctx context.Context, to Chat, file File) error
	// Typing shows for [Traits.TypingLasts] that the bot is at work.
	Typing(ctx context.Context, to Chat) error
}

// Traits are an app's limits and habits.
type Traits struct {
	// Name is "telegram", "slack" or "discord".
	Name string
	// Gap is the least time between two sends or edits in a direct chat, and GroupGap in any other.
	Gap, GroupGap time.Duration
	// TypingLasts is zero in an app that can't show typing.
	TypingLasts  time.Duration
	MaxFileBytes int64
	// Dedupes is for how long the app drops a second Send with the same [Outgoing.Key]. Zero is not at all.
	Dedupes time.Duration
}

// Chat is where messages go. Thread is empty outside a thread or topic. Neither id holds a colon.
type Chat struct{ ID, Thread string }

// Inbox takes what a chat app sends.
type Inbox interface {
	// Accept returns nil once the event is durable, or is of no interest. Only then may the app be told that it arrived.
	// After an error the same event must come again, before any later one.
	Accept(ctx context.Context, event Event) error
	// Cursors returns what SetCursor has stored, so that an adapter can fetch what came while it was away.
	Cursors(ctx context.Context) (map[string]string, error)
	SetCursor(ctx context.Context, name, value string) error
	// Health hears why the connection is down, and nil when it is up. The error holds no token.
	Health(fault error)
}

// Event is a person's message, or their press of a button. Edits, notices and whatever bots say are never events.
type Event struct {
	// Key is the same however often, and in whatever form, the app reports this event.
	Key  string `json:"key"`
	Chat Chat   `json:"chat"`
	// Direct says that nobody else is in the chat. Addressed says that the event is direct, mentions the bot or replies to it.
	Direct    bool   `json:"direct,omitempty"`
	Addressed bool   `json:"addressed,omitempty"`
	UserID    string `json:"user_id"`
	UserName  string `json:"user_name,omitempty"`
	// MessageID is the message, or the one whose button was pressed. RepliesTo is the message that it answers, if any.
	MessageID string `json:"message_id"`
	RepliesTo string `json:"replies_to,omitempty"`
	// Text is without the bot's mention. A command is spelled as in a terminal: "/new".
	Text        string       `json:"text,omitempty"`
	Attachments []Attachment `json:"attachments,omitempty"`
	// Album is the same in the events of files that were sent together, where the app reports each by itself.
	Album string `json:"album,omitempty"`
	// Pressed is the [Button.Data] of a press.
	Pressed string `json:"pressed,omitempty"`
}

// Attachment is a file that came with a message.
type Attachment struct {
	Kind AttachmentKind `json:"kind"`
	// Name is the sender's choice, and no safe path.
	Name string `json:"name,omitempty"`
	Size int64  `json:"size,omitempty"`
	// Ref is what [Adapter.Download] needs. It holds no token.
	Ref string `json:"ref"`
}

// AttachmentKind says how an attachment reaches the model.
type AttachmentKind string

// The kinds.
const (
	Photo    AttachmentKind = "photo"
	Voice    AttachmentKind = "voice"
	Document AttachmentKind = "document"
)

// Outgoing is one message.
type Outgoing struct {
	// Key is the same in every attempt at this message.
	Key string
	// Markdown is one part from [Adapter.Split].
	Markdown string
	Buttons  []Button
}

// MaxButtonData is the bytes that every app lets a button carry.
const MaxButtonData = 64

// Button is a choice under a message.
type Button struct{ Label, Data string }

// File is a file to send.
type File struct {
	Name    string
	Content []byte
}

// What no second attempt would mend. Adapters wrap these, with the app's own words.
var (
	ErrUnauthorized = errors.New("the bot's token was refused")
	// ErrGone is a chat, thread or message that does not exist, or is closed to the bot.
	ErrGone     = errors.New("the chat cannot be reached")
	ErrTooLarge = errors.New("the file is too large")
	ErrRefused  = errors.New("the chat app refused the request")
)

// IsFinal reports whether a request is not worth another attempt. A token that was refused may yet be replaced.
func IsFinal(err error) bool {
	return errors.Is(err, ErrGone) || errors.Is(err, ErrRefused) || errors.Is(err, ErrTooLarge)
}

// ErrUnsure marks a request that went out and got no answer, so that it may have had its effect.
// After any error without this mark, it had none.
var ErrUnsure = errors.New("the chat app did not answer")

// RateLimit is a refusal that asks for a pause, in one chat or, if Global, in all.
type RateLimit struct {
	Wait   time.Duration
	Global bool
}

func (r *RateLimit) Error() string { return fmt.Sprintf("the chat app asks for a pause of %s", r.Wait) }
