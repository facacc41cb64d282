package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/text"
)

// connectPatience is how long status waits for a bot that is just starting.
const connectPatience = 5 * time.Second

// daemonCommands do what the words do after Hermes's `gateway`, which is a process of its own there.
var daemonCommands = map[string]string{
	"run": "herma serve", "start": "herma up", "stop": "herma down", "restart": "herma down && herma up", "install": "herma service install",
}

func (a *app) gatewayCommand() *cobra.Command {
	command := family("gateway", "Talk to Herma from Telegram, Slack or Discord", &cobra.Command{
		Use: "status", Short: "Show each bot's connection, and what waits to be sent", Args: cobra.NoArgs,
		Example: "  herma gateway status",
		RunE: func(cmd *cobra.Command, _ []string) error {
			bots, err := a.settledBots(cmd.Context())
			if err != nil {
				return err
			}
			return a.show(bots, func() {
				for _, bot := range bots {
					a.showBot(bot)
				}
				if !slices.ContainsFunc(bots, func(bot api.Bot) bool { return bot.Status != api.BotOff }) {
					a.aside("`herma gateway setup` connects one.")
				}
			})
		},
	}, a.gatewaySetupCommand())
	command.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 && daemonCommands[args[0]] != "" {
			return usageError("the gateway is part of the daemon: use `%s`", daemonCommands[args[0]])
		}
		return onlyMembers(cmd, args)
	}
	return command
}

func (a *app) settledBots(ctx context.Context) ([]api.Bot, error) {
	bots, err := a.client.Bots(ctx)
	starting := func(bot api.Bot) bool { return bot.Status == api.BotStarting }
	for until := time.Now().Add(connectPatience); err == nil && slices.ContainsFunc(bots, starting) && time.Now().Before(until); {
		time.Sleep(100 * time.Millisecond)
		bots, err = a.client.Bots(ctx)
	}
	return bots, err
}

func (a *app) showBot(bot api.Bot) {
	state := string(bot.Status)
	if bot.Name != "" {
		state += ", as " + bot.Name
	}
	a.fields(bot.App, state, "  fault", bot.Fault)
	if bot.Unsent+bot.Failed > 0 {
		a.fields("  outbox", fmt.Sprintf("%s waiting, %d failed in the last day", text.Count(bot.Unsent, "message"), bot.Failed), "  error", bot.SendError)
	}
	if bot.Status == api.BotOff {
		return
	}
	a.fields("  owner", strings.Join(bot.Owners, ", "), "  home", bot.HomeChannel)
	if len(bot.Owners) == 0 {
		a.fields("  owner", "nobody, so all are guests: `herma gateway setup "+bot.App+" --owner ID` names you")
	} else if bot.HomeChannel == "" {
		a.fields("  home", "none: the command /sethome chooses the chat that it is given in")
	}
}
