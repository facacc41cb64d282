// Package store is Herma's record in PostgreSQL. The files named *.gen.go come from
// schema/queries by `make generate`.
package store

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// Schema is the PostgreSQL schema of Herma's tables, so that they can share a database with others.
const Schema = "herma"

// ErrNotFound is what a query for one row returns when there is none.
var ErrNotFound = pgx.ErrNoRows

// MessageKind says what a row of the transcript is.
type MessageKind string

// The kinds of message.
const (
	// Prompt opens a task, and Steer is what the user added while it ran.
	Prompt MessageKind = "prompt"
	Steer  MessageKind = "steer"
	// Notice is a word from the runtime to the model.
	Notice MessageKind = "notice"
	Reply  MessageKind = "reply"
	Result MessageKind = "result"
)

// Store is a pool of connections with the queries on it.
type Store struct {
	*Queries
	pool *pgxpool.Pool
}

// Open prepares at most maxConns connections to dsn. It connects on first use.
func Open(ctx context.Context, dsn string, maxConns int32) (*Store, error) {
	return OpenSchema(ctx, dsn, Schema, maxConns)
}

// OpenForWorker is [Open] for a worker of one Temporal, which it names. It refuses a database that
// workers of another are using, since each side would take the other's tasks for abandoned.
func OpenForWorker(ctx context.Context, dsn, temporal string, maxConns int32) (*Store, error) {
	const prefix = "herma worker "
	name := prefix + Hash([]byte(temporal))[:16]
	s, err := open(ctx, dsn, maxConns, map[string]string{"search_path": Schema, "application_name": name})
	if err != nil {
		return nil, err
	}
	var shared bool
	err = s.pool.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pg_stat_activity
		WHERE datname = current_database() AND starts_with(application_name, $1) AND application_name <> $2)`, prefix, name).Scan(&shared)
	if shared {
		err = errors.New("another Herma uses this postgres.dsn with a different Temporal: give each its own database, or both the same temporal.address and namespace")
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// OpenSchema is [Open] for tables in another schema.
func OpenSchema(ctx context.Context, dsn, schema string, maxConns int32) (*Store, error) {
	return open(ctx, dsn, maxConns, map[string]string{"search_path": schema})
}

func open(ctx context.Context, dsn string, maxConns int32, parameters map[string]string) (*Store, error) {
	config, err := pgxpool.ParseConfig(dsn)
	if err != nil {
		return nil, fmt.Errorf("postgres.dsn: %w", err)
	}
	config.MaxConns = maxConns
	// Each is a process that holds memory, so those that a burst has left are soon closed.
	config.MaxConnIdleTime, config.HealthCheckPeriod = 45*time.Second, 15*time.Second
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = 5 * time.Second
	}
	maps.Copy(config.ConnConfig.RuntimeParams, parameters)
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	return &Store{Queries: New(pool), pool: pool}, nil
}

// Close ends all connections.
func (s *Store) Close() { s.pool.Close() }

// Pool gives the connections themselves, for work that is no query: COPY, or a lock held across transactions.
func (s *Store) Pool() *pgxpool.Pool { return s.pool }

// InTx runs do in a transaction, which commits if do returns nil.
func (q *Queries) InTx(ctx context.Context, do func(*Queries) error) error {
	db, ok := q.db.(interface {
		Begin(context.Context) (pgx.Tx, error)
	})
	if !ok {
		return errors.New("store: this connection has no transactions")
	}
	return pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error { return do(q.WithTx(tx)) })
}

// Hash is the name under which content is stored as a blob.
func Hash(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}

// AddBlob stores content and returns its hash.
func (q *Queries) AddBlob(ctx context.Context, content []byte) (string, error) {
	hash := Hash(content)
	// A nil slice would be NULL.
	return hash, q.PutBlob(ctx, hash, append([]byte{}, content...))
}
