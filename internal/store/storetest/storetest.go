// Package storetest gives each test a database of its own on a real PostgreSQL.
package storetest

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/internal/stack/postgres"
	"github.com/herma-agent/herma/internal/store"
)

var server *postgres.Server

// Main runs a package's tests beside a private server. Call it from TestMain.
func Main(m *testing.M) {
	dir, err := os.MkdirTemp("", "herma-storetest-")
	if err == nil {
		server, err = StartServer(dir)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "storetest:", err)
		os.Exit(1)
	}
	code := m.Run()
	server.Stop()
	_ = os.RemoveAll(dir)
	os.Exit(code)
}

// StartServer starts a PostgreSQL on a free port, with its data in dir.
func StartServer(dir string) (*postgres.Server, error) {
	port, err := FreePort()
	if err != nil {
		return nil, err
	}
	return postgres.Start(context.Background(), postgres.Options{
		DataDir: filepath.Join(dir, "data"), Port: port, Password: rand.Text(), Output: io.Discard,
	})
}

// FreePort returns a loopback port that nothing listens on.
func FreePort() (int, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return 0, err
	}
	address, _ := listener.Addr().(*net.TCPAddr)
	return address.Port, listener.Close()
}

// EmptyDSN returns the address of a new database without tables.
func EmptyDSN(t testing.TB) string {
	t.Helper()
	return copyOf(t, "template1")
}

func copyOf(t testing.TB, template string) (dsn string) {
	t.Helper()
	name := "test_" + strings.ToLower(rand.Text())
	require.NoError(t, execute(t.Context(), "CREATE DATABASE "+name+" TEMPLATE "+template))
	return server.DSN(name)
}

func execute(ctx context.Context, statement string) error {
	conn, err := pgx.Connect(ctx, server.DSN("postgres"))
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, statement)
	return err
}

// migrated names the database that [New] copies, which is quicker than migrating each.
const migrated = "migrated"

var migrateOnce = sync.OnceValue(func() error {
	ctx := context.Background()
	return server.EnsureDatabase(ctx, migrated, func(draft string) error {
		db, err := store.Open(ctx, server.DSN(draft), 8)
		if err != nil {
			return err
		}
		defer db.Close()
		return db.Migrate(ctx, store.LatestVersion())
	})
})

// New returns a store on a new, migrated database.
func New(t testing.TB) *store.Store {
	t.Helper()
	require.NoError(t, migrateOnce())
	db, err := store.Open(t.Context(), copyOf(t, migrated), 8)
	require.NoError(t, err)
	t.Cleanup(db.Close)
	return db
}
