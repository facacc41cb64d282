package gateway

import (
	"context"
	"log/slog"
	"time"

	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/gateway/bots"
	"github.com/herma-agent/herma/internal/store"
)

// claimInterval is how soon a bot that another profile has given up is taken over.
const claimInterval = 5 * time.Second

// claim waits until a bot is this profile's, so that none hears or speaks through another's.
func (g *gateway) claim(ctx context.Context, settings config.Bot) error {
	state := store.SetBotParams{App: settings.App}
	for ; ctx.Err() == nil; pause(ctx, claimInterval) {
		taken := bots.Claim(ctx, g.Home, settings)
		if taken == nil {
			return nil
		}
		if fault := g.describe(taken); fault != state.Fault {
			state.Fault = fault
			slog.Warn("a bot is not connected", "app", settings.App, "error", fault)
			if err := g.DB.SetBot(ctx, state); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}
