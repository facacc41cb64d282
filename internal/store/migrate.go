package store

import (
	"context"
	"fmt"
	"io/fs"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"

	"github.com/herma-agent/herma/schema"
)

// VersionTable is where goose records the applied migrations.
const VersionTable = "goose_db_version"

// NewerError refuses data that a later Herma wrote.
type NewerError struct{ Found int64 }

func (e *NewerError) Error() string {
	return fmt.Sprintf("the data is from a newer Herma (schema version %d; this one knows up to %d) and was left untouched: upgrade herma",
		e.Found, LatestVersion())
}

// LatestVersion is the schema version that this build works with: the number of its last migration.
func LatestVersion() int64 {
	files, _ := schema.Migrations.ReadDir("migrations")
	version, _ := goose.NumericComponent(files[len(files)-1].Name())
	return version
}

// Version returns the schema version in the database, zero for an empty one. It writes nothing.
func (s *Store) Version(ctx context.Context) (int64, error) {
	var exists bool
	if err := s.pool.QueryRow(ctx, "SELECT to_regclass($1) IS NOT NULL", VersionTable).Scan(&exists); err != nil || !exists {
		return 0, err
	}
	var version int64
	err := s.pool.QueryRow(ctx, "SELECT coalesce(max(version_id), 0) FROM "+VersionTable).Scan(&version)
	return version, err
}

// Migrate brings the schema up to version, and refuses a database that is past [LatestVersion].
// Several processes may call it at once.
func (s *Store) Migrate(ctx context.Context, version int64) error {
	found, err := s.Version(ctx)
	switch {
	case err != nil:
		return err
	case found > LatestVersion():
		return &NewerError{Found: found}
	case found >= version:
		return nil
	}

	// goose's own lock would not cover the creation of the schema.
	config := s.pool.Config().ConnConfig
	lock, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer lock.Close(context.WithoutCancel(ctx))
	name := pgx.Identifier{config.RuntimeParams["search_path"]}.Sanitize()
	for _, statement := range []string{"SELECT pg_advisory_lock(hashtext('herma.migrate'))", "CREATE SCHEMA IF NOT EXISTS " + name} {
		if _, err := lock.Exec(ctx, statement); err != nil {
			return fmt.Errorf("migrate: %w", err)
		}
	}

	db := stdlib.OpenDB(*config)
	defer db.Close()
	files, err := fs.Sub(schema.Migrations, "migrations")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectPostgres, db, files, goose.WithTableName(VersionTable))
	if err != nil {
		return err
	}
	if _, err := provider.UpTo(ctx, version); err != nil {
		return fmt.Errorf("migrate: %w", err)
	}
	return nil
}
