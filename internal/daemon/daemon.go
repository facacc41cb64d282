// Package daemon finds, starts and stops the one process that serves a home and its profiles.
//
// That process holds the root home's lock state/daemon.lock, which has its id, and once it is ready
// names its HTTP address in state/daemon.url. The files mean nothing without the lock,
// so whatever a crash leaves behind is harmless.
package daemon

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/herma-agent/herma/internal/atomicfile"
	"github.com/herma-agent/herma/internal/home"
	"github.com/herma-agent/herma/internal/lockfile"
)

// ErrRunning means that the home has a daemon already.
var ErrRunning = errors.New("a daemon is already running for this home; `herma down` stops it")

func lockPath(h home.Home) string    { return h.Root().State("daemon.lock") }
func urlPath(h home.Home) string     { return h.Root().State("daemon.url") }
func stoppedPath(h home.Home) string { return h.Root().State("daemon.stopped") }

// Seat is the right to be a home's daemon.
type Seat struct {
	home home.Home
	lock *os.File
}

// TakeSeat makes this process the home's daemon, or returns [ErrRunning].
func TakeSeat(ctx context.Context, h home.Home) (*Seat, error) {
	if err := h.Root().Create(); err != nil {
		return nil, err
	}
	// A client that is only probing holds the lock for an instant.
	lock, err := lockfile.WaitFor(ctx, lockPath(h), 300*time.Millisecond)
	if errors.Is(err, lockfile.ErrHeld) {
		return nil, ErrRunning
	}
	if err != nil {
		return nil, err
	}
	// At a fixed width one write replaces the old id, and needs no new room on a full disk.
	_, err = lock.WriteAt(fmt.Appendf(nil, "%-12d\n", os.Getpid()), 0)
	if err := errors.Join(err, remove(urlPath(h)), remove(stoppedPath(h))); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return &Seat{home: h, lock: lock}, nil
}

// Announce tells clients that the daemon is ready at url.
func (s *Seat) Announce(url string) error {
	return atomicfile.Write(urlPath(s.home), []byte(url), 0o600)
}

// Leave gives the seat up. If the daemon was asked to stop, waiting clients do not start another.
func (s *Seat) Leave(asked bool) {
	_ = remove(urlPath(s.home))
	if asked {
		markStopped(s.home)
	}
	_ = s.lock.Close()
}

// WasStopped reports whether the last daemon ended on purpose rather than by a crash.
func WasStopped(h home.Home) bool {
	_, err := os.Stat(stoppedPath(h))
	return err == nil
}

// PID returns the id of the home's daemon, ready or not, or zero if there is none.
func PID(h home.Home) (int, error) {
	if held, err := lockfile.Held(lockPath(h)); !held {
		return 0, err
	}
	data, err := os.ReadFile(lockPath(h))
	if err != nil {
		return 0, err
	}
	pid, _ := strconv.Atoi(strings.TrimSpace(string(data)))
	return pid, nil
}

// Stop ends the home's daemon, if there is one, by force if it does not go.
func Stop(ctx context.Context, h home.Home) error {
	pid, err := PID(h)
	if pid <= 0 {
		return err
	}
	// Said first, so that no waiting client takes the daemon's end for a crash.
	markStopped(h)
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		if err := syscall.Kill(pid, signal); err != nil && !errors.Is(err, syscall.ESRCH) {
			return fmt.Errorf("stop process %d: %w", pid, err)
		}
		if awaitExit(ctx, h, pid) {
			return nil
		}
	}
	return fmt.Errorf("process %d did not stop", pid)
}

func markStopped(h home.Home) { _ = os.WriteFile(stoppedPath(h), nil, 0o600) }

func awaitExit(ctx context.Context, h home.Home, pid int) bool {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	for ctx.Err() == nil {
		if current, err := PID(h); err == nil && current != pid {
			// The lock goes a moment before the process does. One that nobody reaps lingers for good.
			for until := time.Now().Add(time.Second); syscall.Kill(pid, 0) == nil && time.Now().Before(until); {
				time.Sleep(5 * time.Millisecond)
			}
			return true
		}
		time.Sleep(10 * time.Millisecond)
	}
	return false
}

func remove(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
