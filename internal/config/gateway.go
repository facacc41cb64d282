package config

import "strings"

// The chat apps.
const (
	Telegram = "telegram"
	Slack    = "slack"
	Discord  = "discord"
)

// ChatApps lists the chat apps that the gateway speaks to.
func ChatApps() []string { return []string{Telegram, Slack, Discord} }

// Gateway holds what is the same for every chat app.
type Gateway struct {
	AllowedUsers  []string `mapstructure:"allowed_users" env:"GATEWAY_ALLOWED_USERS" format:"id"`
	AllowAllUsers bool     `mapstructure:"allow_all_users" env:"GATEWAY_ALLOW_ALL_USERS"`
	// Pairing gives a stranger a code with which to be let in. Without it they get no answer.
	Pairing bool `mapstructure:"pairing" default:"true"`
	// BusyInput is what a message does while a turn runs.
	BusyInput string `mapstructure:"busy_input" default:"steer" oneof:"steer queue"`
	Streaming bool   `mapstructure:"streaming" default:"true"`
}

// Platforms are the bots. They differ only in their variables' names, and in Slack's second token.
type Platforms struct {
	Telegram struct {
		Enabled      bool     `mapstructure:"enabled" default:"true"`
		Token        string   `mapstructure:"token" env:"TELEGRAM_BOT_TOKEN" secret:"true"`
		BaseURL      string   `mapstructure:"base_url" format:"url"`
		AllowedUsers []string `mapstructure:"allowed_users" env:"TELEGRAM_ALLOWED_USERS" format:"id"`
		HomeChannel  string   `mapstructure:"home_channel" env:"TELEGRAM_HOME_CHANNEL" format:"chat"`
	} `mapstructure:"telegram"`
	Slack struct {
		Enabled      bool     `mapstructure:"enabled" default:"true"`
		Token        string   `mapstructure:"token" env:"SLACK_BOT_TOKEN" secret:"true"`
		AppToken     string   `mapstructure:"app_token" env:"SLACK_APP_TOKEN" secret:"true"`
		BaseURL      string   `mapstructure:"base_url" format:"url"`
		AllowedUsers []string `mapstructure:"allowed_users" env:"SLACK_ALLOWED_USERS" format:"id"`
		HomeChannel  string   `mapstructure:"home_channel" env:"SLACK_HOME_CHANNEL" format:"chat"`
	} `mapstructure:"slack"`
	Discord struct {
		Enabled      bool     `mapstructure:"enabled" default:"true"`
		Token        string   `mapstructure:"token" env:"DISCORD_BOT_TOKEN" secret:"true"`
		BaseURL      string   `mapstructure:"base_url" format:"url"`
		AllowedUsers []string `mapstructure:"allowed_users" env:"DISCORD_ALLOWED_USERS" format:"id"`
		HomeChannel  string   `mapstructure:"home_channel" env:"DISCORD_HOME_CHANNEL" format:"chat"`
	} `mapstructure:"discord"`
}

// Groups says when a bot answers in a chat that has others in it.
type Groups struct {
	RequireMention bool `mapstructure:"require_mention" default:"true"`
	// AllowedChannels, if it has any, are the only such chats.
	AllowedChannels []string `mapstructure:"allowed_channels" format:"id"`
}

// Bot is all that is set for one chat app.
type Bot struct {
	App string
	// On says that it is enabled and has a token.
	On                       bool
	Token, AppToken, BaseURL string
	AllowedUsers             []string
	// HomeChannel is CHAT or CHAT:THREAD.
	HomeChannel string
	Groups
}

// Bot returns the settings of one of [ChatApps].
func (c *Config) Bot(app string) (bot Bot) {
	switch app {
	case Telegram:
		p := c.Platforms.Telegram
		bot = Bot{On: p.Enabled, Token: p.Token, BaseURL: p.BaseURL, AllowedUsers: p.AllowedUsers, HomeChannel: p.HomeChannel, Groups: c.Telegram}
	case Slack:
		p := c.Platforms.Slack
		bot = Bot{On: p.Enabled, Token: p.Token, AppToken: p.AppToken, BaseURL: p.BaseURL, AllowedUsers: p.AllowedUsers, HomeChannel: p.HomeChannel, Groups: c.Slack}
	case Discord:
		p := c.Platforms.Discord
		bot = Bot{On: p.Enabled, Token: p.Token, BaseURL: p.BaseURL, AllowedUsers: p.AllowedUsers, HomeChannel: p.HomeChannel, Groups: c.Discord}
	}
	bot.App, bot.Token, bot.AppToken = app, strings.TrimSpace(bot.Token), strings.TrimSpace(bot.AppToken)
	bot.On = bot.On && bot.Token != ""
	return bot
}

// Bots returns those that are on.
func (c *Config) Bots() (bots []Bot) {
	for _, app := range ChatApps() {
		if bot := c.Bot(app); bot.On {
			bots = append(bots, bot)
		}
	}
	return bots
}
