// Package gateway lets people talk to Herma from chat apps. For each bot that is set up it stores what comes in,
// turns that into tasks and commands, and has a courier send what the outbox holds. All that matters is in the
// database, so a gateway that is killed goes on where it was.
package gateway

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/home"
	"github.com/herma-agent/herma/internal/keyring"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/starter"
)

// watchInterval is how soon a change to the settings connects or disconnects a bot. A look is two calls of stat.
const watchInterval = time.Second

// Options are what a gateway works with.
type Options struct {
	Home   home.Home
	DB     *store.Store
	Client *starter.Client
	// Keys learns the bots' tokens, and masks them in what is logged or stored.
	Keys *keyring.Ring
}

type gateway struct {
	Options
	settings *settings
}

// Start serves a home's bots, as its settings come and go, until stop is called.
func Start(ctx context.Context, options Options) (stop func()) {
	g := &gateway{Options: options, settings: &settings{home: options.Home, keys: options.Keys}}
	return spawn(ctx, g.run)
}

// spawn runs work until stop, which waits for it to end.
func spawn(ctx context.Context, work func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { work(ctx) })
	return func() {
		cancel()
		running.Wait()
	}
}

// login is the settings that take a new connection when they change. It is zero for a bot that is off.
type login struct{ token, appToken, baseURL string }

func (g *gateway) run(ctx context.Context) {
	logins, stops := map[string]login{}, map[string]func(){}
	defer func() {
		for _, stop := range stops {
			stop()
		}
	}()
	for ; ctx.Err() == nil; pause(ctx, watchInterval) {
		cfg := g.settings.current()
		for _, app := range config.ChatApps() {
			var wanted login
			bot := cfg.Bot(app)
			if bot.On {
				wanted = login{bot.Token, bot.AppToken, bot.BaseURL}
			}
			if wanted == logins[app] {
				continue
			}
			if stop, ok := stops[app]; ok {
				stop()
				delete(stops, app)
				slog.Info("a bot has left", "app", app)
			}
			if logins[app] = wanted; bot.On {
				stops[app] = spawn(ctx, func(ctx context.Context) { g.serve(ctx, bot) })
			}
		}
	}
}

func pause(ctx context.Context, duration time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(duration):
	}
}
