package stack

import (
	"context"
	"fmt"
	"time"

	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/log"
	"go.temporal.io/server/common/persistence/sql/sqlplugin/postgresql"
	"go.temporal.io/server/tools/common/schema"
	sqltool "go.temporal.io/server/tools/sql"

	"github.com/herma-agent/herma/internal/stack/postgres"
)

// temporalDatabase creates or upgrades one of Temporal's two databases, and returns how to reach it.
func temporalDatabase(ctx context.Context, pg *postgres.Server, name, schemaName string, logger log.Logger) (*config.SQL, error) {
	reach := func(database string) *config.SQL {
		return &config.SQL{
			PluginName: postgresql.PluginNamePGX, ConnectProtocol: "tcp", ConnectAddr: pg.Address(),
			User: postgres.User, Password: pg.Password, DatabaseName: database,
			// Each of five services has such a pool, and each connection is a process of 2 MiB.
			// A lifetime is the only way that Temporal offers to close those that a burst has left.
			MaxConns: 6, MaxIdleConns: 6, MaxConnLifetime: time.Minute,
		}
	}
	upgrade := func(database string, isNew bool) error {
		conn, err := sqltool.NewConnection(reach(database), logger)
		if err != nil {
			return err
		}
		defer conn.Close()
		if isNew {
			if err := schema.NewSetupSchemaTask(conn, &schema.SetupConfig{InitialVersion: "0.0"}, logger).Run(); err != nil {
				return err
			}
		}
		if err := schema.NewUpdateSchemaTask(conn, &schema.UpdateConfig{SchemaName: schemaName}, logger).Run(); err != nil || !isNew {
			return err
		}
		// Temporal files the version under the database's name, which a draft is about to change.
		return conn.Exec("UPDATE schema_version SET db_name = $1", name)
	}

	err := pg.EnsureDatabase(ctx, name, func(draft string) error { return upgrade(draft, true) })
	if err == nil {
		err = upgrade(name, false)
	}
	if err != nil {
		return nil, fmt.Errorf("set up the database %s: %w", name, err)
	}
	return reach(name), nil
}
