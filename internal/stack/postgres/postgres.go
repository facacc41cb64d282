// Package postgres runs a private PostgreSQL server as a supervised child.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/url"
	"os"
	"strconv"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/herma-agent/herma/internal/wait"
)

// User owns every database of the private server.
const User = "herma"

const (
	stopTimeout = 15 * time.Second
	// startTimeout leaves room for recovery after a crash on a slow disk.
	startTimeout = 5 * time.Minute
)

// Options describe a private server.
type Options struct {
	DataDir string
	// BinDir replaces the search for the server's programs.
	BinDir   string
	Port     int
	Password string
	// Output receives the server's log.
	Output io.Writer
	// Compacting sets the server up for [Server.Compact].
	Compacting bool
}

// Server is a running PostgreSQL, which is started again whenever it dies.
type Server struct {
	Options
	programs Programs
	stop     context.CancelFunc
	stopped  chan struct{}
}

// Start makes the data folder if there is none, and returns once the server takes connections.
func Start(ctx context.Context, options Options) (*Server, error) {
	programs, err := Find(ctx, options.BinDir, options.DataDir)
	if err != nil {
		return nil, err
	}
	s := &Server{Options: options, programs: programs, stopped: make(chan struct{})}
	if err := s.initialize(ctx); err != nil {
		return nil, err
	}
	child, err := s.launch(ctx)
	if err != nil {
		return nil, err
	}
	ctx, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	go s.supervise(ctx, child)
	return s, nil
}

// Stop shuts the server down cleanly, and waits for it.
func (s *Server) Stop() {
	s.stop()
	<-s.stopped
}

// Address is the server's host and port.
func (s *Server) Address() string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(s.Port)) }

// DSN is the connection string of one database.
func (s *Server) DSN(database string) string {
	dsn := url.URL{Scheme: "postgres", User: url.UserPassword(User, s.Password), Host: s.Address(), Path: database, RawQuery: "sslmode=disable"}
	return dsn.String()
}

// EnsureDatabase creates a database unless it exists. If prepare is set, it is given a
// draft to fill, which takes the real name only once it is whole.
func (s *Server) EnsureDatabase(ctx context.Context, name string, prepare func(draft string) error) error {
	conn, err := pgx.Connect(ctx, s.DSN("postgres"))
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	var exists bool
	if err := conn.QueryRow(ctx, "SELECT EXISTS (SELECT FROM pg_database WHERE datname = $1)", name).Scan(&exists); err != nil || exists {
		return err
	}
	final, draft := pgx.Identifier{name}.Sanitize(), pgx.Identifier{name + "_draft"}.Sanitize()
	if prepare == nil {
		_, err := conn.Exec(ctx, "CREATE DATABASE "+final)
		return err
	}
	for _, statement := range []string{"DROP DATABASE IF EXISTS " + draft, "CREATE DATABASE " + draft} {
		if _, err := conn.Exec(ctx, statement); err != nil {
			return err
		}
	}
	if err := prepare(name + "_draft"); err != nil {
		return err
	}
	_, err = conn.Exec(ctx, "ALTER DATABASE "+draft+" RENAME TO "+final)
	return err
}

// child is one life of the server.
type child struct {
	process *os.Process
	exited  chan struct{}
	log     recentOutput
}

func (s *Server) launch(ctx context.Context) (*child, error) {
	lock, err := claim(ctx, s.DataDir)
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	cmd, err := s.command(ctx, "postgres", s.DataDir, "-p", strconv.Itoa(s.Port),
		"-c", "listen_addresses=127.0.0.1",
		// A socket's path has a short limit, and a second door would need guarding too.
		"-c", "unix_socket_directories=",
		"-c", "max_connections=500", "-c", "shared_buffers=64MB", "-c", "max_wal_size=256MB", "-c", "jit=off",
		"-c", "logging_collector=off", "-c", "log_checkpoints=off",
		// A recycled segment keeps its old content, and a running vacuum keeps deleted rows in sight.
		"-c", "wal_recycle="+strconv.FormatBool(!s.Compacting), "-c", "autovacuum="+strconv.FormatBool(!s.Compacting),
		// Statements and their details would carry users' text into the log.
		"-c", "log_min_error_statement=panic", "-c", "log_error_verbosity=terse")
	if err != nil {
		return nil, err
	}
	c := &child{exited: make(chan struct{})}
	cmd.Stdout = io.MultiWriter(&c.log, lenient{s.Output})
	cmd.Stderr = cmd.Stdout
	cmd.ExtraFiles = []*os.File{lock}
	cmd.WaitDelay = 100 * time.Millisecond
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("start PostgreSQL: %w", err)
	}
	c.process = cmd.Process
	go func() {
		_ = cmd.Wait() // Its log says why.
		close(c.exited)
	}()
	if err := s.awaitReady(ctx, c); err != nil {
		c.shutDown()
		return nil, err
	}
	return c, nil
}

func (s *Server) awaitReady(ctx context.Context, c *child) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		// Until the server says that the port is its own, whoever answers there must not get the password.
		if c.log.listening() {
			conn, err := pgx.Connect(ctx, s.DSN("postgres"))
			if err == nil {
				return conn.Close(ctx)
			}
			if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == "28P01" {
				return fmt.Errorf("PostgreSQL refuses the password kept beside %s: put that file back from a copy, or restore a backup into a new home", s.DataDir)
			}
		}
		select {
		case <-c.exited:
			return fmt.Errorf("PostgreSQL did not start: %s", c.log.String())
		case <-ctx.Done():
			return fmt.Errorf("PostgreSQL did not start: %w", ctx.Err())
		case <-time.After(10 * time.Millisecond):
		}
	}
}

func (s *Server) supervise(ctx context.Context, c *child) {
	defer close(s.stopped)
	for {
		select {
		case <-ctx.Done():
			c.shutDown()
			return
		case <-c.exited:
			slog.Error("PostgreSQL stopped; starting it again", "log", c.log.String())
		}
		var err error
		for c, err = s.launch(ctx); err != nil; c, err = s.launch(ctx) {
			slog.Error("restart PostgreSQL", "error", err)
			if wait.For(ctx, time.Second) != nil {
				return
			}
		}
	}
}

// shutDown asks for a fast shutdown, then an immediate one.
func (c *child) shutDown() {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGQUIT, syscall.SIGKILL} {
		_ = c.process.Signal(signal)
		select {
		case <-c.exited:
			return
		case <-time.After(stopTimeout):
		}
	}
}
