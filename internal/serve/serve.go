// Package serve is the long-running process: the embedded services, the worker and its HTTP routes.
package serve

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/herma-agent/herma/internal/access"
	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/daemon"
	"github.com/herma-agent/herma/internal/home"
	"github.com/herma-agent/herma/internal/keyring"
	"github.com/herma-agent/herma/internal/logs"
	"github.com/herma-agent/herma/internal/metrics"
	"github.com/herma-agent/herma/internal/recall/meili"
	"github.com/herma-agent/herma/internal/stack"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/starter"
	"github.com/herma-agent/herma/worker"
)

// maxConnections leaves room for several workers within PostgreSQL's default of 100.
const maxConnections = 16

// Options say how to serve a home.
type Options struct {
	Home   home.Home
	Config *config.Config
	// Console, if set, gets a copy of the log.
	Console io.Writer
	// MetricsAddress, if set, serves health and metrics there, without the token.
	MetricsAddress string
	// Share lets the process run as one more worker if the home has a daemon already.
	// That takes outside services, since the daemon's own end with it.
	Share bool
}

// Run serves until ctx ends.
func Run(ctx context.Context, options Options) error {
	p := &process{Options: options, keys: &keyring.Ring{}, metrics: metrics.New()}
	p.keys.Add(keyring.Of(p.Config)...)
	seat, err := daemon.TakeSeat(ctx, p.Home)
	if errors.Is(err, daemon.ErrRunning) && p.Share {
		// The log files belong to the daemon.
		slog.SetDefault(logs.New(p.keys.Writer(p.Console), p.Config.Log))
		return p.runExtraWorker(ctx)
	}
	if err != nil {
		return err
	}
	defer func() { seat.Leave(ctx.Err() != nil) }()
	output := logs.File(p.Home, "herma.log", p.Config.Log)
	if p.Console != nil {
		output = io.MultiWriter(p.Console, output)
	}
	slog.SetDefault(logs.New(p.keys.Writer(output), p.Config.Log))
	return p.runDaemon(ctx, seat)
}

type process struct {
	Options
	keys    *keyring.Ring
	metrics *metrics.Metrics
	worker  *worker.Worker
	// client serves the surfaces that run in this process.
	client  *starter.Client
	info    daemon.Info
	servers []*http.Server
	// meilisearch is nil if there is none.
	meilisearch *meili.Client
}

func (p *process) runDaemon(ctx context.Context, seat *daemon.Seat) error {
	secret, err := p.Home.Token()
	if err != nil {
		return err
	}
	token := access.Token(secret)
	p.keys.Add(keyring.Key{Name: "HERMA_TOKEN", Secret: secret})
	embedded, err := stack.Start(ctx, p.Home, p.Config)
	if err != nil {
		return err
	}
	defer embedded.Stop()
	p.keys.Add(keyring.OfDatabase(embedded.Services.PostgresDSN)...)
	db, err := p.openDatabase(ctx, embedded.Services.PostgresDSN)
	if err != nil {
		return err
	}
	defer db.Close()
	private, err := embedded.StartMeilisearch(ctx, db.SearchEdition)
	if err != nil {
		p.info.NoMeilisearch = err.Error()
	}
	if private != nil {
		defer private.Stop()
		p.keys.Add(keyring.Key{Name: "HERMA_MEILISEARCH_KEY", Secret: private.Key})
	}
	p.meilisearch = meili.New(embedded.Services.Meilisearch)
	if err := embedded.StartTemporal(ctx, token); err != nil {
		return err
	}

	address := stack.Loopback(embedded.Ports.HTTP)
	p.info.PID, p.info.Generation = os.Getpid(), daemon.Generation
	p.info.HTTPURL, p.info.Services = "http://"+address, embedded.Services
	return p.work(ctx, db, func() error {
		if embedded.UI != nil {
			if err := p.listen(ctx, stack.Loopback(embedded.Ports.UI), embedded.UI); err != nil {
				return err
			}
		}
		if err := p.listen(ctx, address, p.routes(token)); err != nil {
			return err
		}
		return seat.Announce(p.info.HTTPURL)
	})
}

func (p *process) runExtraWorker(ctx context.Context) error {
	p.info.Services = daemon.Configured(p.Config)
	db, err := p.openDatabase(ctx, p.info.Services.PostgresDSN)
	if err != nil {
		return err
	}
	defer db.Close()
	return p.work(ctx, db, func() error { return nil })
}

// openDatabase migrates the database, or refuses one from a newer Herma before anything has written to it.
func (p *process) openDatabase(ctx context.Context, dsn string) (*store.Store, error) {
	// One outside Temporal may go by several addresses, so only its namespace tells.
	temporal := "namespace " + p.Config.Temporal.Namespace
	if p.Config.Temporal.Address == "" {
		host, _ := os.Hostname()
		temporal = "embedded in " + host + ":" + string(p.Home)
	}
	db, err := store.OpenForWorker(ctx, dsn, temporal, maxConnections)
	if err != nil {
		return nil, fmt.Errorf("open the database: %w", err)
	}
	if err := db.Migrate(ctx, store.LatestVersion()); err != nil {
		db.Close()
		return nil, fmt.Errorf("open the database: %w", err)
	}
	return db, nil
}

// work runs the worker until ctx ends, and calls ready once it takes tasks.
func (p *process) work(ctx context.Context, db *store.Store, ready func() error) (err error) {
	fatal := make(chan error, 2) // One for each task queue.
	p.worker, err = worker.Start(ctx, worker.Options{
		Fatal: func(err error) { fatal <- err },
		Home:  p.Home, DB: db, Services: p.info.Services, Keys: p.keys, Metrics: p.metrics, Concurrency: p.Config.Worker.Concurrency,
	})
	if err != nil {
		return err
	}
	defer p.worker.Stop()
	p.client = starter.Inside(p.Home, p.info.Services, p.worker.Dispatcher(), p.keys)
	defer p.client.Close()
	defer func() {
		for _, server := range p.servers {
			_ = server.Close()
		}
	}()
	if p.MetricsAddress != "" {
		if err := p.listen(ctx, p.MetricsAddress, p.monitoring(func(h http.Handler) http.Handler { return h })); err != nil {
			return err
		}
	}
	if err := ready(); err != nil {
		return err
	}
	slog.Info("ready", "home", p.Home, "temporal", p.info.Services.Temporal.Address, "host", p.info.Services.Host)
	select {
	case err := <-fatal:
		return fmt.Errorf("the worker can take no more work: %w", err)
	case <-ctx.Done():
		slog.Info("stopping")
		return nil
	}
}

func (p *process) listen(ctx context.Context, address string, handler http.Handler) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return err
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second}
	p.servers = append(p.servers, server)
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			slog.Error("serve HTTP", "address", address, "error", err)
		}
	}()
	return nil
}
