package daemon_test

import (
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/daemon"
	"github.com/herma-agent/herma/internal/home"
)

func TestOnlyTheDatabaseOfAConnectionStringChanges(t *testing.T) {
	for _, dsn := range []string{
		"postgres://me:p%2Fw@db:5433/herma?sslmode=disable", "postgresql://me@db", "postgres://me@a:1,b:2/herma?dbname=other&application_name=x",
		"postgres:///herma?host=/run/postgresql", "host=db dbname=herma password='a b'", "host=db password=a://b",
	} {
		before, err := pgconn.ParseConfig(dsn)
		require.NoError(t, err)
		after, err := pgconn.ParseConfig(daemon.WithDatabase(dsn, "herma_scout"))
		require.NoError(t, err)
		assert.Equal(t, []any{"herma_scout", before.Host, before.Port, before.User, before.Password, before.RuntimeParams},
			[]any{after.Database, after.Host, after.Port, after.User, after.Password, after.RuntimeParams}, dsn)
	}
}

func TestAProfileNeverGetsItsRootsStorage(t *testing.T) {
	shared := config.Default()
	shared.Postgres.DSN, shared.Search.Meilisearch.URL = "postgres://db/herma", "http://search"
	shared.Temporal.Address, shared.Temporal.Namespace, shared.Temporal.APIKey = "temporal:7233", "prod", "key"
	root := daemon.Configured(shared)

	// It says nothing, or the environment says the same to both.
	for _, cfg := range []*config.Config{config.Default(), shared} {
		own := root.OfProfile("scout-abc234", cfg)
		assert.Equal(t, "postgres://db/herma_scout_abc234", own.PostgresDSN)
		assert.Equal(t, config.Temporal{Address: "temporal:7233", Namespace: "scout-abc234", TaskQueue: "herma", APIKey: "key"}, own.Temporal)
		assert.Equal(t, "herma_scout_abc234", own.Meilisearch.Index)
	}

	cfg := config.Default()
	cfg.Postgres.DSN, cfg.Temporal.Namespace, cfg.Search.Meilisearch.Enabled = "postgres://db/scout", "scouting", false
	own := root.OfProfile("scout-abc234", cfg)
	assert.Equal(t, "postgres://db/scout", own.PostgresDSN)
	assert.Equal(t, "scouting", own.Temporal.Namespace)
	assert.Zero(t, own.Meilisearch)
}

func TestAProfileCannotSignInToTheSharedUI(t *testing.T) {
	root := home.Home(t.TempDir())
	scout := root.ProfileFolder("scout")
	require.NoError(t, scout.MarkProfile("scout"))
	services := daemon.Services{Temporal: config.Temporal{UIURL: "http://127.0.0.1:1", Namespace: "scout-abc234"}}
	link, err := services.UILink(scout, api.Task{})
	require.NoError(t, err)
	assert.Equal(t, "http://127.0.0.1:1/namespaces/scout-abc234/workflows", link)
	link, err = services.UILink(root, api.Task{})
	require.NoError(t, err)
	assert.Contains(t, link, "sign-in")
}
