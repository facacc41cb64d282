// Package stack runs the services that Herma needs inside its daemon: a private
// PostgreSQL and Meilisearch, the Temporal server and its UI. No other package imports the server.
package stack

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"slices"
	"sync"

	"github.com/herma-agent/herma/internal/access"
	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/daemon"
	"github.com/herma-agent/herma/internal/home"
	"github.com/herma-agent/herma/internal/logs"
	"github.com/herma-agent/herma/internal/stack/meilisearch"
	"github.com/herma-agent/herma/internal/stack/postgres"
)

// Stack is the embedded services of one home. Those that the configuration points elsewhere are left out.
type Stack struct {
	Ports Ports
	// Services says how to reach each service, embedded or not.
	Services daemon.Services
	// UI serves the Temporal UI. It is nil with an outside Temporal.
	UI http.Handler

	home     home.Home
	config   *config.Config
	postgres *postgres.Server
	gate     *tokenGate
	stops    []func()
	// namespaces has a key for each that a profile uses.
	namespaces sync.Map
}

// Start brings up the database. The caller holds the home's daemon lock, and calls
// [Stack.StartTemporal] once it has accepted what is in the database.
func Start(ctx context.Context, h home.Home, cfg *config.Config) (_ *Stack, err error) {
	// An orphan would make its own port look taken.
	if err := StopOrphans(ctx, h); err != nil {
		return nil, err
	}
	ports, err := choosePorts(h)
	if err != nil {
		return nil, err
	}
	s := &Stack{Ports: ports, Services: daemon.Configured(cfg), home: h, config: cfg}
	if cfg.Postgres.DSN != "" {
		return s, nil
	}
	const database = "herma_" + home.DefaultProfile
	if err = s.startPostgres(ctx); err == nil {
		err = s.postgres.EnsureDatabase(ctx, database, nil)
	}
	if err != nil {
		s.Stop()
		return nil, err
	}
	s.Services.PostgresDSN = s.postgres.DSN(database)
	return s, nil
}

// StopOrphans stops the servers that outlived a home's daemon. The caller holds the daemon lock.
func StopOrphans(ctx context.Context, h home.Home) error {
	// Herma works without Meilisearch, so trouble with it must not keep the daemon from starting.
	if err := meilisearch.StopOrphan(ctx, h.MeilisearchData()); err != nil {
		slog.Warn("stop an earlier Meilisearch", "error", err)
	}
	return postgres.StopOrphan(ctx, h.PostgresData())
}

// ErrMeilisearchOff means that the configuration wants no Meilisearch.
var ErrMeilisearchOff = errors.New("search.meilisearch.enabled is false")

// StartMeilisearch brings up a private Meilisearch in the background, or says why there will be none.
// It returns no server if an outside one is configured. The caller stops it while edition can still answer.
func (s *Stack) StartMeilisearch(ctx context.Context, edition func(context.Context) (string, error)) (server *meilisearch.Server, err error) {
	defer func() {
		// Erasures would not reach a folder that is out of use.
		if server == nil {
			_ = os.RemoveAll(s.home.MeilisearchData())
		}
	}()
	settings := s.config.Search.Meilisearch
	if !settings.Enabled {
		return nil, ErrMeilisearchOff
	}
	if settings.URL != "" {
		return nil, nil
	}
	program, err := meilisearch.Find(ctx, settings.Binary)
	if err != nil {
		return nil, err
	}
	if settings.APIKey, err = s.home.Secret("meilisearch.key"); err != nil {
		return nil, err
	}
	server = meilisearch.Start(ctx, meilisearch.Options{
		Binary: program.Path, Dir: s.home.MeilisearchData(), Port: s.Ports.Meilisearch, Key: settings.APIKey,
		Output: logs.File(s.home, "meilisearch.log", s.config.Log), Edition: edition,
	})
	settings.URL = server.URL()
	s.Services.Meilisearch = settings
	return server, nil
}

// StartTemporal brings up Temporal and its UI, unless an outside one is configured.
func (s *Stack) StartTemporal(ctx context.Context, token access.Token) error {
	if s.config.Temporal.Address != "" {
		return nil
	}
	// Even beside an outside database Temporal's own tables stay private, since only one server may use them.
	if s.postgres == nil {
		if err := s.startPostgres(ctx); err != nil {
			return err
		}
	}
	s.gate = &tokenGate{owner: token}
	server, err := startTemporal(ctx, s.postgres, s.Ports, s.gate, logs.File(s.home, "temporal.log", s.config.Log))
	if err != nil {
		return err
	}
	s.stops = append(s.stops, func() {
		if err := server.Stop(); err != nil {
			slog.Error("stop Temporal", "error", err)
		}
	})

	temporal := &s.Services.Temporal
	temporal.Address = Loopback(s.Ports.Frontend)
	temporal.APIKey = string(token)
	temporal.TLS = config.TLS{Enabled: new(false)}
	temporal.UIURL = "http://" + Loopback(s.Ports.UI)
	if s.UI, err = temporalUI(temporal.Address, temporal.Namespace, token); err != nil {
		return fmt.Errorf("start the Temporal UI: %w", err)
	}
	return nil
}

func (s *Stack) startPostgres(ctx context.Context) error {
	password, err := s.home.Secret("postgres.password")
	if err != nil {
		return err
	}
	s.postgres, err = postgres.Start(ctx, postgres.Options{
		DataDir: s.home.PostgresData(), BinDir: s.config.Postgres.BinDir,
		Port: s.Ports.Postgres, Password: password,
		Output: logs.File(s.home, "postgres.log", s.config.Log),
	})
	if err != nil {
		return err
	}
	s.stops = append(s.stops, s.postgres.Stop)
	return nil
}

// Stop shuts down what was started, last first.
func (s *Stack) Stop() {
	for _, stop := range slices.Backward(s.stops) {
		stop()
	}
}
