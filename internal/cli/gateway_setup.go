package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/gateway/bots"
	"github.com/herma-agent/herma/internal/gateway/platform"
	"github.com/herma-agent/herma/internal/outbox"
	"github.com/herma-agent/herma/internal/policy"
	"github.com/herma-agent/herma/internal/text"
)

// botChoice is what `gateway setup` was told.
type botChoice struct {
	owner, home, baseURL string
	allow                []string
	fromStdin, untested  bool
}

func (a *app) gatewaySetupCommand() *cobra.Command {
	var chosen botChoice
	command := &cobra.Command{
		Use: "setup [APP]", Short: "Connect a bot, and say who you are there", Args: cobra.MaximumNArgs(1), ValidArgs: config.ChatApps(),
		Long: "Connect a bot of telegram, slack or discord, and say who you are there.\nThe token is asked for, read from stdin, or taken from the app's variable, such as TELEGRAM_BOT_TOKEN. It is saved in .env.",
		Example: `  herma gateway setup
  herma gateway setup telegram --token-stdin --owner 123456789 < token.txt`,
		RunE: func(cmd *cobra.Command, args []string) error {
			name, err := a.askApp(args)
			if err != nil {
				return err
			}
			return a.setUpBot(cmd.Context(), name, chosen)
		},
	}
	flags := command.Flags()
	flags.StringVar(&chosen.owner, "owner", "", "your own user `ID` in the app; your direct chat gets your memory")
	flags.StringSliceVar(&chosen.allow, "allow", nil, "the user `IDS` of guests to let in")
	flags.StringVar(&chosen.home, "home", "", "the `CHAT` for messages that name only the app")
	flags.StringVar(&chosen.baseURL, "base-url", "", "the `URL` of the app's API, if it is not the usual one")
	flags.BoolVar(&chosen.fromStdin, "token-stdin", false, "read the token from stdin, and for Slack the app token from a second line")
	flags.BoolVar(&chosen.untested, "no-test", false, "make no request to the app")
	return command
}

func (a *app) askApp(args []string) (name string, err error) {
	apps := strings.Join(config.ChatApps(), ", ")
	switch {
	case len(args) > 0:
		name = args[0]
	case !a.interactive():
		return "", usageError("name the chat app, one of %s", apps)
	default:
		if name, err = a.ask("Chat app ("+apps+")", config.Telegram); err != nil {
			return "", err
		}
	}
	if name = strings.ToLower(name); !slices.Contains(config.ChatApps(), name) {
		return "", usageError("%q is no chat app: there are %s", text.Preview(name, 40), apps)
	}
	return name, nil
}

// setUpBot saves nothing until all is checked.
func (a *app) setUpBot(ctx context.Context, name string, chosen botChoice) error {
	if err := chosen.check(name); err != nil {
		return err
	}
	cfg, err := config.Load(a.home)
	if err != nil {
		return err
	}
	bot := cfg.Bot(name)
	bot.BaseURL = cmp.Or(chosen.baseURL, bot.BaseURL)
	if err := a.askTokens(&bot, chosen.fromStdin); err != nil {
		return err
	}
	if _, err := bots.New(bot); err != nil {
		return usageError("%v", err)
	}
	if err := bots.CheckUnshared(a.home, bot); err != nil {
		return usageError("%v", err)
	}
	if !chosen.untested {
		botName, err := bots.Identify(ctx, bot)
		if errors.Is(err, platform.ErrUnauthorized) {
			return fmt.Errorf("nothing was saved: %w", err)
		} else if err != nil {
			return fmt.Errorf("nothing was saved, since the token could not be tried; --no-test saves it all the same: %w", err)
		}
		a.aside("The bot is %s.", botName)
	}
	hasOwner := len(policy.Owners(cfg, name)) > 0
	if chosen.owner == "" && !hasOwner && a.interactive() {
		if chosen.owner, err = a.askOwner(); err != nil {
			return err
		}
	}
	if err := a.saveBot(bot, chosen); err != nil {
		return err
	}
	a.say("Saved. A running daemon connects within seconds; `herma up` starts one, and `herma service install` keeps it running.")
	switch {
	case chosen.owner == "" && !hasOwner:
		a.say("To be known as its owner, send the bot a message, and run the command that it answers with, adding --owner.")
	case name != config.Telegram && chosen.home == "" && bot.HomeChannel == "":
		a.say("To choose the chat that routines deliver to, give the bot the command /sethome there.")
	}
	if _, err := a.client.Model(""); err != nil {
		a.warn("The bot cannot answer yet: %v", err)
	}
	return nil
}

// askOwner asks until the answer is an id or nothing, so that a slip does not cost the token that was typed.
func (a *app) askOwner() (string, error) {
	for {
		id, err := a.ask("Your user id there (empty if you don't know it)", "")
		if err != nil || id == "" {
			return "", err
		}
		if err = checkUserID(id); err == nil {
			return id, nil
		}
		a.warn("%v", err)
	}
}

var userID = regexp.MustCompile(`^[A-Z0-9]{1,40}$`)

// checkUserID quotes little of a wrong one, which may be a token that was pasted in the wrong place.
func checkUserID(id string) error {
	if userID.MatchString(id) {
		return nil
	}
	return usageError("%q is no user id: those are numbers, or on Slack like U012AB3CD. Without one, pair by a message to the bot", text.Preview(id, 12))
}

func (c botChoice) check(app string) error {
	for _, id := range c.users() {
		if err := checkUserID(id); err != nil {
			return err
		}
	}
	if c.home != "" {
		if _, err := outbox.Parse(app + ":" + c.home); err != nil {
			return usageError("--home takes a chat's id, or CHAT:THREAD: /whoami in that chat shows it")
		}
	}
	return nil
}

func (c botChoice) users() []string {
	return slices.DeleteFunc(append([]string{c.owner}, c.allow...), func(id string) bool { return id == "" })
}

// botToken is one of the tokens that an app needs.
type botToken struct {
	key, variable, from string
	value               *string
}

func tokensOf(bot *config.Bot) []botToken {
	tokens := []botToken{{"token", strings.ToUpper(bot.App) + "_BOT_TOKEN", map[string]string{
		config.Telegram: "@BotFather", config.Slack: "OAuth & Permissions; it starts with xoxb-", config.Discord: "the developer portal's Bot page",
	}[bot.App], &bot.Token}}
	if bot.App == config.Slack {
		tokens = append(tokens, botToken{"app_token", "SLACK_APP_TOKEN", "Basic Information; it starts with xapp-", &bot.AppToken})
	}
	return tokens
}

func (a *app) askTokens(bot *config.Bot, fromStdin bool) (err error) {
	for _, token := range tokensOf(bot) {
		var given string
		if fromStdin {
			// A line that is missing is refused below.
			line, _ := a.stdin.ReadSlice('\n')
			given = strings.TrimSpace(text.Decode(line))
		} else if a.interactive() {
			question := token.variable + ", from " + token.from + " (not shown)"
			if *token.value != "" {
				question = token.variable + " (not shown; empty keeps the one found)"
			}
			if given, err = a.askSecret(question); err != nil {
				return err
			}
		}
		if *token.value = cmp.Or(given, *token.value); *token.value == "" {
			return usageError("there is no %s: set that variable, or give it with --token-stdin. It comes from %s", token.variable, token.from)
		}
	}
	return nil
}

// saveBot writes the token last, so that a daemon never connects with half of the settings.
func (a *app) saveBot(bot config.Bot, chosen botChoice) error {
	section := "platforms." + bot.App + "."
	var settings [][2]string
	if users := chosen.users(); len(users) > 0 {
		settings = append(settings, [2]string{section + "allowed_users", text.JSON(slices.Compact(slices.Sorted(slices.Values(append(users, bot.AllowedUsers...)))))})
	}
	if chosen.owner != "" {
		settings = append(settings, ownerSetting(bot.App, chosen.owner))
		// Only on Telegram does a direct chat have its user's id.
		if bot.App == config.Telegram && bot.HomeChannel == "" {
			chosen.home = cmp.Or(chosen.home, chosen.owner)
		}
	}
	for _, setting := range append(settings, [2]string{section + "home_channel", chosen.home}, [2]string{section + "base_url", chosen.baseURL}, [2]string{section + "enabled", "true"}) {
		if setting[1] == "" {
			continue
		}
		if err := config.Set(a.home, setting[0], setting[1]); err != nil {
			return err
		}
	}
	for _, token := range tokensOf(&bot) {
		if err := config.SetEnv(a.home, token.variable, *token.value); err != nil {
			return err
		}
		// One in config.yaml would beat it.
		if err := config.Unset(a.home, section+token.key); err != nil {
			return err
		}
		if shell := os.Getenv(token.variable); shell != "" && shell != *token.value && !a.home.IsProfile() {
			a.warn("The token is saved, but this shell's %s overrides it: unset that.", token.variable)
		}
	}
	return nil
}

func ownerSetting(app, userID string) [2]string {
	return [2]string{"policies." + app + ":" + userID + ".owner", "true"}
}
