// Package bots makes the adapter for a bot's settings, and keeps each bot to one profile.
package bots

import (
	"context"
	"fmt"
	"time"

	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/gateway/discord"
	"github.com/herma-agent/herma/internal/gateway/platform"
	"github.com/herma-agent/herma/internal/gateway/slack"
	"github.com/herma-agent/herma/internal/gateway/telegram"
)

const identifyTimeout = 30 * time.Second

// New makes no request.
func New(bot config.Bot) (platform.Adapter, error) {
	switch bot.App {
	case config.Telegram:
		return telegram.New(telegram.Options{Token: bot.Token, BaseURL: bot.BaseURL})
	case config.Slack:
		return slack.New(slack.Options{Token: bot.Token, AppToken: bot.AppToken, BaseURL: bot.BaseURL})
	case config.Discord:
		return discord.New(discord.Options{Token: bot.Token, BaseURL: bot.BaseURL})
	}
	return nil, fmt.Errorf("there is no adapter for %s", bot.App)
}

// Identify asks the app for the bot's name, which shows whether the token works.
func Identify(ctx context.Context, bot config.Bot) (string, error) {
	adapter, err := New(bot)
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, identifyTimeout)
	defer cancel()
	return adapter.Identify(ctx)
}
