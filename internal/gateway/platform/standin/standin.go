// Package standin is what the local stand-ins for chat apps share. Each is a server on the loopback address that
// speaks its app's protocol to the real client library, and refuses what the app documents that it refuses.
// Tests play the people through [App]. The servers are in telegramtest, slacktest and discordtest.
package standin

import (
	"time"

	"github.com/herma-agent/herma/internal/gateway/platform"
)

// App is a chat app with one bot in it. A method panics if it is given a chat, message or button that isn't there.
type App interface {
	// URL and Token are the adapter's BaseURL and Token.
	URL() string
	Token() string
	Close()

	// User makes a person, or returns the one of that name, and their direct chat with the bot.
	User(name string) User
	// Group makes a chat of many people, and Thread a thread or topic in one.
	Group() platform.Chat
	Thread(group platform.Chat) platform.Chat

	// Say is a message from a user in their direct chat, and Post any message. Both return its id.
	Say(user User, text string) string
	Post(post Post) string
	// Press presses the button with a label, under one of the bot's messages.
	Press(user User, chat platform.Chat, messageID, label string)

	// Shown returns the bot's messages that a chat now shows, oldest first.
	Shown(chat platform.Chat) []Message
	// Typings counts the times that the bot has shown that it is at work.
	Typings(chat platform.Chat) int
	// Connected reports whether the bot is listening. Slack and Discord push nothing to one that isn't.
	Connected() bool
	// Unconfirmed counts the events that the bot has yet to acknowledge.
	Unconfirmed() int
	// Hasty counts the requests that broke a rate limit, or came during a pause that the app had asked for.
	Hasty() int

	// Fail arranges a fault.
	Fail(fault Fault)
	// Redeliver sends the last event again.
	Redeliver()
	// Disconnect cuts the connection that events arrive on.
	Disconnect()
	// Block closes a chat to the bot.
	Block(chat platform.Chat)
	// Revoke makes the token invalid.
	Revoke()
	// LiftPace stops enforcing the app's rate of messages, for a test that doesn't keep to [platform.Traits.Gap].
	LiftPace()
}

// User is a person, or another bot.
type User struct {
	ID, Name string
	Bot      bool
	// Chat is their direct chat with the bot.
	Chat platform.Chat
}

// Post is what a user sends.
type Post struct {
	From User
	// Chat is the user's direct chat, if empty.
	Chat platform.Chat
	Text string
	// Mention puts the bot's name before the text.
	Mention   bool
	RepliesTo string
	// File is sent as a [platform.Document], unless Kind says otherwise.
	File *platform.File
	Kind platform.AttachmentKind
	// Album is the same in posts whose files were sent together. Only Telegram has them.
	Album string
}

// MediaType is the type that an app reports for the post's file.
func (p Post) MediaType() string {
	switch p.Kind {
	case platform.Photo:
		return "image/jpeg"
	case platform.Voice:
		return "audio/ogg"
	}
	return "application/octet-stream"
}

// Message is one of the bot's messages.
type Message struct {
	ID string
	// Text is what a reader sees, and Raw what the bot sent. Slack's and Discord's marks of style stay in Text.
	Text, Raw string
	// Plain says that the app was told to apply no formatting.
	Plain bool
	// Pings says that a mention in the message notified somebody.
	Pings   bool
	Buttons []platform.Button
	File    *platform.File
	Edits   int
}

// Op is a kind of request.
type Op string

// The requests that can be made to fail. Receive is a poll, or the opening of a socket.
const (
	Send    Op = "send"
	Edit    Op = "edit"
	Delete  Op = "delete"
	Upload  Op = "upload"
	Typing  Op = "typing"
	Receive Op = "receive"
)

// Failure is a way for a request to fail.
type Failure string

// The failures.
const (
	// RateLimited is a 429. The chat then refuses all sends and edits until [Fault.Wait] is over.
	RateLimited Failure = "rate limited"
	// BadMarkup refuses a message's formatting: any in Telegram, that of a message with buttons in Slack, none in Discord.
	BadMarkup Failure = "bad markup"
	// Outage is a 503, and the request has no effect.
	Outage Failure = "outage"
	// LostAnswer carries the request out and cuts the connection.
	LostAnswer Failure = "lost answer"
	// Stall carries the request out and never answers, which leaves time to kill the client.
	Stall Failure = "stall"
	// Conflict is Telegram's 409 to a poll.
	Conflict Failure = "conflict"
)

// Fault makes requests of one kind fail.
type Fault struct {
	On   Op
	With Failure
	// After is how many such requests succeed first, and Times how many then fail: one, if zero.
	After, Times int
	Wait         time.Duration
}
