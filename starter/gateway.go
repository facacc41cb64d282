package starter

import (
	"context"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/pairing"
	"github.com/herma-agent/herma/internal/policy"
)

// Bots returns how the gateway stands with each chat app.
func (c *Client) Bots(ctx context.Context) ([]api.Bot, error) {
	cfg, err := config.Load(c.home)
	if err != nil {
		return nil, err
	}
	return call(ctx, c, func(l *link) (bots []api.Bot, err error) {
		for _, app := range config.ChatApps() {
			state, err := l.DB.BotState(ctx, app)
			if err != nil {
				return nil, err
			}
			bot := api.Bot{
				App: app, HomeChannel: cfg.Bot(app).HomeChannel, Owners: policy.Owners(cfg, app),
				Unsent: state.Unsent, Failed: state.Failed, SendError: state.SendError,
			}
			// The daemon may have a token in its environment that this process lacks.
			switch {
			case !state.Served && !cfg.Bot(app).On:
				bot.Status = api.BotOff
			case !state.Served || state.Name == "" && state.Fault == "":
				bot.Status = api.BotStarting
			case state.Fault != "":
				bot.Status, bot.Name, bot.Fault = api.BotFaulty, state.Name, state.Fault
			default:
				bot.Status, bot.Name = api.BotConnected, state.Name
			}
			bots = append(bots, bot)
		}
		return bots, nil
	})
}

// Pairings returns the users who were let in by a code, and those whose code is open.
func (c *Client) Pairings(ctx context.Context) ([]api.Pairing, error) {
	return call(ctx, c, func(l *link) ([]api.Pairing, error) { return pairing.List(ctx, l.DB.Queries) })
}

// ApprovePairing lets in the user to whom an app's bot gave a code, and tells them so.
func (c *Client) ApprovePairing(ctx context.Context, app, code string) (api.Pairing, error) {
	return call(ctx, c, func(l *link) (api.Pairing, error) { return pairing.Approve(ctx, l.DB.Queries, app, code) })
}

// RevokePairing takes back a user's pairing, or their open code.
func (c *Client) RevokePairing(ctx context.Context, app, userID string) error {
	return act(ctx, c, func(l *link) error { return pairing.Revoke(ctx, l.DB.Queries, app, userID) })
}

// ClearPendingPairings voids the open codes, and returns how many there were.
func (c *Client) ClearPendingPairings(ctx context.Context) (int64, error) {
	return call(ctx, c, func(l *link) (int64, error) { return l.DB.ClearPendingPairings(ctx) })
}
