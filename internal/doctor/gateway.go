package doctor

import (
	"context"
	"errors"

	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/gateway/bots"
	"github.com/herma-agent/herma/internal/gateway/platform"
	"github.com/herma-agent/herma/internal/outbox"
	"github.com/herma-agent/herma/internal/policy"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/text"
)

// gateway checks each bot that is on. An app that cannot be reached is no failure, since the bot connects when it can.
func (e *exam) gateway(ctx context.Context, cfg *config.Config) {
	for _, bot := range cfg.Bots() {
		if !e.passes(bot.App, bots.CheckUnshared(e.home, bot)) {
			continue
		}
		switch name, err := bots.Identify(ctx, bot); {
		case errors.Is(err, platform.ErrUnauthorized):
			e.note(bot.App, Fail, "%v; `herma gateway setup %s` takes a new one", err, bot.App)
		case err != nil:
			e.note(bot.App, Warn, "%v", err)
		default:
			e.note(bot.App, OK, "the token is that of %s; `herma gateway status` shows the connection", name)
		}
		if len(policy.Owners(cfg, bot.App)) == 0 {
			e.note(bot.App, Warn, "everyone there is a guest: `herma gateway setup %s --owner ID` names you", bot.App)
		}
		if _, err := outbox.Home(bot); err != nil && bot.HomeChannel != "" {
			e.note(bot.App, Warn, "%v", err)
		}
		if cfg.Gateway.AllowAllUsers && policy.IsOwner(cfg, policy.Origin{Source: bot.App}) {
			e.note(bot.App, Fail, "gateway.allow_all_users and policies.%s.owner together make anyone who finds the bot its owner", bot.App)
		} else if cfg.Gateway.AllowAllUsers {
			e.note(bot.App, Warn, "gateway.allow_all_users lets anyone spend your model's budget: set budget.daily_usd")
		}
	}
}

// outbox names the apps whose messages have failed, or are held up.
func (e *exam) outbox(ctx context.Context, q *store.Queries) error {
	for _, app := range config.ChatApps() {
		state, err := q.BotState(ctx, app)
		switch {
		case err != nil:
			return err
		case state.Unsent > 0 && !state.Served:
			e.note("outbox", Warn, "%s for %s cannot be sent until its bot is connected", text.Count(state.Unsent, "message"), app)
		case state.SendError != "":
			e.note("outbox", Warn, "%s has %s waiting, and %d failed in the last day: %s", app, text.Count(state.Unsent, "message"), state.Failed, state.SendError)
		}
	}
	return nil
}
