// Package serve is the long-running process: one set of embedded services, and for each profile a worker and its HTTP routes.
package serve

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"

	"github.com/herma-agent/herma/internal/access"
	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/daemon"
	"github.com/herma-agent/herma/internal/home"
	"github.com/herma-agent/herma/internal/keyring"
	"github.com/herma-agent/herma/internal/logs"
	"github.com/herma-agent/herma/internal/stack"
)

// Options say how to serve a home.
type Options struct {
	// Home is a root home, and Config its settings.
	Home   home.Home
	Config *config.Config
	// Console, if set, gets a copy of the log.
	Console io.Writer
	// MetricsAddress, if set, serves health and metrics there, without the token.
	MetricsAddress string
	// Share, if set, lets the process run as one more worker of that profile, if the home has a daemon already.
	// That takes outside services, since the daemon's own end with it.
	Share home.Home
	// Service says that a service manager runs the process, and restarts it after any failure.
	Service bool
}

// Run serves until ctx ends.
func Run(ctx context.Context, options Options) error {
	if !options.Service {
		return run(ctx, options, daemon.TakeSeat)
	}
	// At boot its disk may not be mounted yet, and a new home must not take its place.
	if _, err := os.Stat(options.Home.State()); err != nil {
		return fmt.Errorf("a service makes no home, so run `herma up` first if this one is new: %w", err)
	}
	// As for a daemon that a command starts.
	if err := os.Chdir(string(options.Home)); err != nil {
		return err
	}
	// A stop in the middle of the start is no failure.
	if err := run(ctx, options, daemon.AwaitSeat); ctx.Err() == nil {
		return err
	}
	return nil
}

func run(ctx context.Context, options Options, take func(context.Context, home.Home) (*daemon.Seat, error)) error {
	seat, err := take(ctx, options.Home)
	if errors.Is(err, daemon.ErrRunning) && options.Share != "" {
		return runExtraWorker(ctx, options)
	}
	if seat == nil {
		return err
	}
	defer func() { seat.Leave(ctx.Err() != nil) }()
	output := logs.File(options.Home, "herma.log", options.Config.Log)
	if options.Console != nil {
		output = io.MultiWriter(options.Console, output)
	}
	p := newProcess(options.Home, options.Config)
	p.MetricsAddress = options.MetricsAddress
	others := newRoster(p)
	go returnSpareMemory(ctx)
	slog.SetDefault(logs.New(p.keys.Writer(others.masking(output)), options.Config.Log))
	return runDaemon(ctx, seat, p, others)
}

// runDaemon starts what all profiles share, and serves the default one. The others follow once that is ready.
func runDaemon(ctx context.Context, seat *daemon.Seat, p *process, others *roster) error {
	token, err := p.token()
	if err != nil {
		return err
	}
	embedded, err := stack.Start(ctx, p.Home, p.Config)
	if err != nil {
		return err
	}
	defer embedded.Stop()
	db, err := p.openDatabase(ctx, embedded.Services)
	if err != nil {
		return err
	}
	defer db.Close()
	private, err := embedded.StartMeilisearch(ctx, others.searchEdition(db))
	if err != nil {
		p.info.NoMeilisearch = err.Error()
	}
	if private != nil {
		defer private.Stop()
		p.keys.Add(keyring.Key{Name: "HERMA_MEILISEARCH_KEY", Secret: private.Key})
	}
	if err := embedded.StartTemporal(ctx, token); err != nil {
		return err
	}

	p.info.Services, others.stack = embedded.Services, embedded
	defer others.close()
	// So that all profiles stop side by side.
	defer context.AfterFunc(ctx, others.close)()
	return p.serve(ctx, db, embedded.Ports.HTTP, func(address string, routes http.Handler) error {
		if embedded.UI != nil {
			if err := p.listen(ctx, stack.Loopback(embedded.Ports.UI), embedded.UI); err != nil {
				return err
			}
		}
		if err := p.listen(ctx, address, withControl(routes, token, p, others)); err != nil {
			return err
		}
		others.open(ctx)
		return seat.Announce(p.info.HTTPURL)
	})
}

// withControl adds the routes by which clients find their profile's services. Only the default profile's port has them.
func withControl(routes http.Handler, token access.Token, p *process, others *roster) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST "+daemon.AttachPath, token.Require(http.HandlerFunc(p.attach)))
	mux.Handle("POST "+daemon.ProfilesPath+"{name}", token.Require(http.HandlerFunc(others.attach)))
	mux.Handle("DELETE "+daemon.ProfilesPath+"{name}", token.Require(http.HandlerFunc(others.detach)))
	mux.Handle("/", routes)
	return mux
}

func runExtraWorker(ctx context.Context, options Options) error {
	cfg, err := config.Load(options.Share)
	if err != nil {
		return err
	}
	p := newProcess(options.Share, cfg)
	p.MetricsAddress = options.MetricsAddress
	// The log files belong to the daemon.
	slog.SetDefault(logs.New(p.keys.Writer(options.Console), options.Config.Log))
	if p.info.Services, err = stack.Provide(ctx, daemon.Configured(options.Config), p.Home, cfg); err != nil {
		return err
	}
	db, err := p.openDatabase(ctx, p.info.Services)
	if err != nil {
		return err
	}
	defer db.Close()
	return p.work(ctx, db, func(context.Context) error { return nil })
}
