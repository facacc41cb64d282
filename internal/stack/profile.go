package stack

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"go.temporal.io/api/operatorservice/v1"
	"go.temporal.io/api/serviceerror"
	"google.golang.org/grpc/codes"

	"github.com/herma-agent/herma/internal/access"
	"github.com/herma-agent/herma/internal/atomicfile"
	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/daemon"
	"github.com/herma-agent/herma/internal/home"
	"github.com/herma-agent/herma/internal/recall/meili"
)

// Provide returns a home's services, given its root's, and creates a profile's database if that is missing.
func Provide(ctx context.Context, root daemon.Services, h home.Home, cfg *config.Config) (daemon.Services, error) {
	if !h.IsProfile() {
		return root, nil
	}
	id, err := h.ProfileID()
	if err != nil {
		return daemon.Services{}, err
	}
	services, name := root.OfProfile(id, cfg), daemon.StoreName(id)
	if services.PostgresDSN != daemon.WithDatabase(root.PostgresDSN, name) {
		return services, nil
	}
	err = onServer(ctx, root.PostgresDSN, func(conn *pgx.Conn) error {
		var exists bool
		if err := conn.QueryRow(ctx, "SELECT EXISTS (SELECT FROM pg_database WHERE datname = $1)", name).Scan(&exists); err != nil || exists {
			return err
		}
		_, err := conn.Exec(ctx, "CREATE DATABASE "+pgx.Identifier{name}.Sanitize())
		return err
	})
	if isDenied(err) {
		return services, fmt.Errorf("its database cannot be created: run CREATE DATABASE %s for Herma's role, or set postgres.dsn in %s: %w", name, h.Config(), err)
	}
	return services, err
}

func onServer(ctx context.Context, dsn string, do func(*pgx.Conn) error) error {
	// A pool's own parameters are allowed in postgres.dsn, and unknown to the server.
	settings, err := pgxpool.ParseConfig(dsn)
	if err != nil {
		return err
	}
	conn, err := pgx.ConnectConfig(ctx, settings.ConnConfig)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	return do(conn)
}

func isDenied(err error) bool {
	const insufficientPrivilege = "42501"
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && refusal.Code == insufficientPrivilege
}

// Admit reserves a profile's namespace for it until release is called. On the embedded Temporal, the
// profile's own token opens that namespace and no other, and takes the place of the root's in services.
func (s *Stack) Admit(services *daemon.Services, token access.Token) (release func(), err error) {
	temporal := &services.Temporal
	place := temporal.Address + " " + temporal.Namespace
	if _, taken := s.namespaces.LoadOrStore(place, true); taken {
		return nil, fmt.Errorf("another profile uses the Temporal namespace %s: give each its own temporal.namespace", temporal.Namespace)
	}
	if embedded := services.Host == ""; !embedded {
		return func() { s.namespaces.Delete(place) }, nil
	}
	temporal.APIKey = string(token)
	s.gate.profiles.Store(temporal.Namespace, token)
	return func() {
		s.gate.profiles.Delete(temporal.Namespace)
		s.namespaces.Delete(place)
	}, nil
}

// ProfilePort returns a profile's HTTP port, which is kept from start to start unless it is taken.
func (s *Stack) ProfilePort(h home.Home) (int, error) {
	path := h.State("port")
	data, _ := os.ReadFile(path)
	stored, _ := strconv.Atoi(strings.TrimSpace(string(data)))
	// These two may be free for a moment, while their servers start again.
	reserved := []int{s.Ports.Postgres, s.Ports.Meilisearch}
	port := stored
	for tries := 0; port <= 0 || slices.Contains(reserved, port) || !isFree(port); tries++ {
		if tries == 100 {
			return 0, errors.New("found no free port on 127.0.0.1")
		}
		port = firstPort + rand.IntN(portCount)
	}
	if port == stored {
		return port, nil
	}
	return port, atomicfile.Write(path, []byte(strconv.Itoa(port)), 0o600)
}

// Discard deletes the database, the namespace and the index that were made for the profile with an id, if it has one.
// It can be repeated. It names what an outside service would not let it delete.
func (s *Stack) Discard(ctx context.Context, id string) (left []string, err error) {
	if id == "" {
		return nil, nil
	}
	name := daemon.StoreName(id)
	switch err := s.deleteNamespace(ctx, id); serviceerror.ToStatus(err).Code() {
	case codes.OK, codes.NotFound:
	case codes.PermissionDenied, codes.Unimplemented:
		left = append(left, "the Temporal namespace "+id)
	default:
		return nil, fmt.Errorf("delete its Temporal namespace: %w", err)
	}
	err = onServer(ctx, s.Services.PostgresDSN, func(conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, "DROP DATABASE IF EXISTS "+pgx.Identifier{name}.Sanitize()+" WITH (FORCE)")
		return err
	})
	if isDenied(err) {
		left = append(left, "the database "+name)
	} else if err != nil {
		return nil, fmt.Errorf("drop its database: %w", err)
	}
	if outside := daemon.Configured(s.config).Meilisearch; outside.URL != "" {
		if outside.Index = name; meili.New(outside).Drop(ctx) != nil {
			left = append(left, "the Meilisearch index "+name)
		}
	}
	// The private Meilisearch starts afresh and is filled again, and `herma down` clears the database's free space.
	_ = os.RemoveAll(s.home.MeilisearchData())
	return left, os.WriteFile(s.home.ErasedMark(), nil, 0o600)
}

func (s *Stack) deleteNamespace(ctx context.Context, namespace string) error {
	temporal, err := s.Services.DialTemporal(ctx, slog.Default())
	if err != nil {
		return err
	}
	defer temporal.Close()
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	_, err = temporal.OperatorService().DeleteNamespace(ctx, &operatorservice.DeleteNamespaceRequest{Namespace: namespace})
	return err
}
