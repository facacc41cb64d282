package serve

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/herma-agent/herma/internal/access"
	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/daemon"
	"github.com/herma-agent/herma/internal/gateway"
	"github.com/herma-agent/herma/internal/home"
	"github.com/herma-agent/herma/internal/keyring"
	"github.com/herma-agent/herma/internal/metrics"
	"github.com/herma-agent/herma/internal/recall/meili"
	"github.com/herma-agent/herma/internal/stack"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/starter"
	"github.com/herma-agent/herma/worker"
)

// maxConnections leaves room for several workers within PostgreSQL's default of 100.
const maxConnections = 16

// process is the part that each profile has to itself: its worker, its keys, its port and its surfaces.
type process struct {
	Home   home.Home
	Config *config.Config
	// MetricsAddress is as in [Options].
	MetricsAddress string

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

func newProcess(h home.Home, cfg *config.Config) *process {
	p := &process{Home: h, Config: cfg, keys: &keyring.Ring{}, metrics: metrics.New()}
	p.keys.Add(keyring.Of(cfg)...)
	return p
}

// token returns the profile's token, which is masked from then on.
func (p *process) token() (access.Token, error) {
	secret, err := p.Home.Token()
	if err == nil {
		p.keys.Add(keyring.Key{Name: "HERMA_TOKEN", Secret: secret})
	}
	return access.Token(secret), err
}

// serve runs the profile in the daemon until ctx ends. It calls ready with the profile's routes, to put them on port.
func (p *process) serve(ctx context.Context, db *store.Store, port int, ready func(address string, routes http.Handler) error) error {
	token, err := p.token()
	if err != nil {
		return err
	}
	address := stack.Loopback(port)
	p.info.PID, p.info.Generation, p.info.HTTPURL = os.Getpid(), daemon.Generation, "http://"+address
	p.meilisearch = meili.New(p.info.Services.Meilisearch)
	return p.work(ctx, db, func(ctx context.Context) error {
		return ready(address, p.routes(ctx, token))
	})
}

// openDatabase migrates the database, or refuses one from a newer Herma before anything has written to it.
func (p *process) openDatabase(ctx context.Context, services daemon.Services) (*store.Store, error) {
	p.keys.Add(keyring.OfDatabase(services.PostgresDSN)...)
	// One outside Temporal may go by several addresses, so only its namespace tells.
	temporal := "namespace " + services.Temporal.Namespace
	if embedded := services.Host == ""; embedded {
		host, _ := os.Hostname()
		temporal = "embedded in " + host + ":" + string(p.Home)
	}
	db, err := store.OpenForWorker(ctx, services.PostgresDSN, temporal, maxConnections)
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
func (p *process) work(ctx context.Context, db *store.Store, ready func(serving context.Context) error) (err error) {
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
	stopGateway := gateway.Start(ctx, gateway.Options{Home: p.Home, DB: db, Client: p.client, Keys: p.keys})
	defer stopGateway()
	serving, stopServing := context.WithCancel(ctx)
	defer func() {
		// First, or a handler would take its closed connection for a client's hang-up, and cancel the task.
		stopServing()
		for _, server := range p.servers {
			_ = server.Close()
		}
	}()
	if p.MetricsAddress != "" {
		if err := p.listen(ctx, p.MetricsAddress, p.monitoring(func(h http.Handler) http.Handler { return h })); err != nil {
			return err
		}
	}
	if err := ready(serving); err != nil {
		return err
	}
	slog.Info("ready", "home", p.Home, "temporal", p.info.Services.Temporal.Address, "host", p.info.Services.Host)
	select {
	case err := <-fatal:
		return fmt.Errorf("the worker can take no more work: %w", err)
	case <-ctx.Done():
		slog.Info("stopping", "home", p.Home)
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
