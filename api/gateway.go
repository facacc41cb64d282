package api

import "time"

// Bot is how the gateway stands with one chat app.
type Bot struct {
	App string `json:"app"`
	// Name is the bot's own, once the app has told it.
	Name   string    `json:"name,omitempty"`
	Status BotStatus `json:"status"`
	// Fault says why a bot that is on does not work. It holds no token.
	Fault       string `json:"fault,omitempty"`
	HomeChannel string `json:"home_channel,omitempty"`
	// Owners are the users and groups that share the owner's memory and conversations.
	Owners []string `json:"owners"`
	// Unsent counts the messages that wait. Failed counts those of the last day that were given up, and SendError is that day's last error.
	Unsent    int    `json:"unsent"`
	Failed    int    `json:"failed"`
	SendError string `json:"send_error,omitempty"`
}

// BotStatus is where a bot's connection stands.
type BotStatus string

// The statuses.
const (
	// BotOff has no token, or is not enabled.
	BotOff BotStatus = "off"
	// BotStarting is set up, and no daemon has connected it yet.
	BotStarting  BotStatus = "starting"
	BotConnected BotStatus = "connected"
	BotFaulty    BotStatus = "faulty"
)

// Pairing is someone who has asked a bot to be let in.
type Pairing struct {
	App      string `json:"app"`
	UserID   string `json:"user_id"`
	UserName string `json:"user_name,omitempty"`
	// Chat is the direct chat in which they asked.
	Chat     string    `json:"chat"`
	Approved bool      `json:"approved"`
	AskedAt  time.Time `json:"asked_at"`
}
