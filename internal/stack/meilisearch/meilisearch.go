// Package meilisearch runs a private Meilisearch as a supervised child. All that it holds
// is derived, so the cure for any trouble with its folder is an empty one.
package meilisearch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/herma-agent/herma/internal/wait"
)

const (
	watchInterval = 500 * time.Millisecond
	probeInterval = time.Minute
	longestPause  = time.Minute
)

var (
	errOutdated = errors.New("its folder is outdated or gone")
	errDamaged  = errors.New("its data is damaged, or of another version")
)

// Options describe a private server.
type Options struct {
	Binary string
	Dir    string
	Port   int
	Key    string
	// Output receives the server's log.
	Output io.Writer
	// Edition is asked again and again. When its answer changes the folder is
	// emptied, since the text of deleted documents lingers in the server's files.
	Edition func(context.Context) (string, error)
}

// Server is a Meilisearch that is started again whenever it dies.
type Server struct {
	Options
	stop    context.CancelFunc
	stopped chan struct{}
}

// Start returns at once. The server answers a moment later.
func Start(ctx context.Context, options Options) *Server {
	s := &Server{Options: options, stopped: make(chan struct{})}
	ctx, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	go s.supervise(ctx)
	return s
}

// Stop ends the server, and waits for it.
func (s *Server) Stop() {
	s.stop()
	<-s.stopped
}

// URL is where the server answers.
func (s *Server) URL() string { return "http://" + s.address() }

func (s *Server) address() string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(s.Port)) }

func (s *Server) supervise(ctx context.Context) {
	defer close(s.stopped)
	defer s.discardIfOutdated(context.WithoutCancel(ctx))
	var pause time.Duration
	for {
		began := time.Now()
		err := s.live(ctx)
		if ctx.Err() != nil {
			return
		}
		if errors.Is(err, errOutdated) || time.Since(began) > longestPause {
			pause = 0
		}
		slog.Warn("starting Meilisearch again", "reason", err, "after", pause.String())
		if wait.For(ctx, pause) != nil {
			return
		}
		pause = min(2*pause+100*time.Millisecond, longestPause)
	}
}

// live runs the server once, and says why it ended.
func (s *Server) live(ctx context.Context) error {
	edition, err := s.Edition(ctx)
	if err != nil {
		return err
	}
	lock, err := claim(ctx, s.Dir)
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := folder(s.Dir).prepare(edition); err != nil {
		return err
	}
	c, err := s.launch(ctx, lock)
	if err != nil {
		return err
	}
	if err = s.watch(ctx, c); errors.Is(err, errDamaged) {
		return errors.Join(err, folder(s.Dir).discard())
	}
	return err
}

// watch returns once the child is gone.
func (s *Server) watch(ctx context.Context, c *child) error {
	var answered time.Time
	for {
		select {
		case <-ctx.Done():
			c.kill()
			return ctx.Err()
		case <-c.exited:
			if c.crashed() {
				return fmt.Errorf("%v: %w", c.cmd.ProcessState, errDamaged)
			}
			return errors.New(c.cmd.ProcessState.String())
		case <-time.After(watchInterval):
		}
		var trouble error
		switch {
		case s.outdated(ctx):
			trouble = errOutdated
		case !answered.IsZero() && !folder(s.Dir).hasData():
			trouble = errDamaged
		case time.Since(answered) > probeInterval:
			switch s.probe(ctx) {
			case http.StatusOK:
				answered = time.Now()
			case http.StatusInternalServerError:
				trouble = errDamaged
			}
		}
		if trouble != nil {
			c.kill()
			return trouble
		}
	}
}

// direct ignores proxy settings, which must never see the key.
var direct = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: 2 * time.Second}

// probe returns a status, or zero. Unlike the health check, the list opens each index.
func (s *Server) probe(ctx context.Context) int {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.URL()+"/indexes", nil)
	if err != nil {
		return 0
	}
	request.Header.Set("Authorization", "Bearer "+s.Key)
	response, err := direct.Do(request)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	return response.StatusCode
}

func (s *Server) outdated(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	edition, err := s.Edition(ctx)
	return err == nil && !folder(s.Dir).isOf(edition)
}

// discardIfOutdated keeps what was erased just before a stop from staying until the next start.
func (s *Server) discardIfOutdated(ctx context.Context) {
	if !s.outdated(ctx) {
		return
	}
	if err := folder(s.Dir).discard(); err != nil {
		slog.Error("remove Meilisearch's folder", "error", err)
	}
}
