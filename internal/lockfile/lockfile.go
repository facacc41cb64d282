// Package lockfile tells whether a process is alive by a lock that it holds. The kernel
// drops the lock when the last holder dies, so unlike a process id it is never stale.
//
// A child inherits the lock through the open file, which gofrs/flock does not give out.
package lockfile

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"syscall"
	"time"

	"github.com/herma-agent/herma/internal/wait"
)

// ErrHeld means that another process, or another open file of this one, has the lock.
var ErrHeld = errors.New("the lock is held")

const pollInterval = 10 * time.Millisecond

// Try takes the lock at path without waiting. Closing the file, and every copy that a child inherited, drops it.
func Try(path string) (*os.File, error) {
	return lock(path, os.O_RDWR|os.O_CREATE, syscall.LOCK_EX)
}

// Wait takes the lock at path, or returns [ErrHeld] when ctx ends.
func Wait(ctx context.Context, path string) (*os.File, error) {
	for {
		file, err := Try(path)
		if !errors.Is(err, ErrHeld) {
			return file, err
		}
		if wait.For(ctx, pollInterval) != nil {
			return nil, err
		}
	}
}

// WaitFor is [Wait] for at most patience.
func WaitFor(ctx context.Context, path string, patience time.Duration) (*os.File, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return Wait(ctx, path)
}

// Held reports whether anyone has the lock. The probe itself makes [Try] fail for an instant.
func Held(path string) (bool, error) {
	file, err := lock(path, os.O_RDONLY, syscall.LOCK_SH)
	switch {
	case errors.Is(err, ErrHeld):
		return true, nil
	case errors.Is(err, fs.ErrNotExist):
		return false, nil
	case err != nil:
		return false, err
	}
	return false, file.Close()
}

func lock(path string, flags, mode int) (*os.File, error) {
	file, err := os.OpenFile(path, flags, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), mode|syscall.LOCK_NB); err != nil {
		_ = file.Close()
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, ErrHeld
		}
		return nil, &fs.PathError{Op: "lock", Path: path, Err: err}
	}
	return file, nil
}
