package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/home"
	"github.com/herma-agent/herma/internal/lockfile"
	"github.com/herma-agent/herma/internal/text"
)

// Ensure greets the home's daemon, and first starts it from binary if it is not running.
// Of several callers at once, one starts it and the others wait.
func Ensure(ctx context.Context, h home.Home, binary string, depth Depth) (Info, error) {
	root := h.Root()
	info, err := Attach(ctx, h, depth)
	if errors.Is(err, errNoProfiles) {
		info.PID, err = PID(root)
	}
	switch {
	case err == nil && info.Generation < Generation:
		if err := retire(ctx, root, binary, info.PID); err != nil {
			return Info{}, err
		}
	case errors.Is(err, ErrNotRunning):
	case err != nil && h.IsProfile():
		// A fault in the settings keeps its own kind of error.
		_, invalid := config.Load(h)
		return Info{}, cmp.Or(invalid, err)
	default:
		return info, err
	}
	for _, needed := range slices.Compact([]home.Home{h, root}) {
		if _, err := config.Load(needed); err != nil {
			return Info{}, err
		}
	}
	if err := root.Create(); err != nil {
		return Info{}, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, startTimeout,
		fmt.Errorf("the daemon did not become ready: see %s, and try `herma down`", root.Log("herma.log")))
	defer cancel()
	turn, err := lockfile.Wait(ctx, root.State("start.lock"))
	if err != nil {
		return Info{}, errors.Join(context.Cause(ctx), err)
	}
	defer turn.Close()

	// A port can be taken, or the process killed, between one instant and the next.
	const attempts = 3
	for attempt := 1; ; attempt++ {
		info, err := startAndAwait(ctx, root, h, binary, depth, attempt == 1)
		if _, exited := errors.AsType[*exitedError](err); !exited || attempt == attempts {
			return info, err
		}
	}
}

// retire stops a daemon from before an upgrade. Its commands run on, and the next daemon takes up its tasks.
func retire(ctx context.Context, h home.Home, binary string, pid int) error {
	// Any other program may be just as old.
	if self, _ := os.Executable(); binary != self {
		return errors.New("the daemon is an older Herma than this client: upgrade herma, and run `herma up`")
	}
	turn, err := lockfile.Wait(ctx, h.State("start.lock"))
	if err != nil {
		return err
	}
	defer turn.Close()
	if current, err := PID(h); err != nil || current != pid {
		return err
	}
	return Stop(ctx, h)
}

type exitedError struct{ output string }

func (e *exitedError) Error() string { return "the daemon did not start: " + e.output }

// startAndAwait with byService leaves the start to the home's service, if it has one. A daemon that is started directly can say why it fails.
func startAndAwait(ctx context.Context, root, h home.Home, binary string, depth Depth, byService bool) (Info, error) {
	var exited <-chan error
	for {
		if h.Root() != root {
			return Info{}, fmt.Errorf("the profile in %s has been deleted", h)
		}
		info, err := Attach(ctx, h, depth)
		if !errors.Is(err, ErrNotRunning) {
			return info, err
		}
		if pid, err := PID(root); err == nil && pid == 0 && exited == nil {
			if byService {
				exited = startService(ctx, root, binary)
			}
			if exited == nil {
				if exited, err = spawn(ctx, root, binary); err != nil {
					return Info{}, err
				}
			}
		}
		select {
		case err := <-exited:
			output, _ := os.ReadFile(root.Log("daemon.out"))
			said := strings.TrimPrefix(strings.TrimSpace(text.Tail(string(output), 2000)), "herma: ")
			if said == "" {
				said = fmt.Sprintf("%v; `herma doctor` and the files in %s may say why", err, root.Log(""))
			}
			return Info{}, &exitedError{said}
		case <-ctx.Done():
			return Info{}, context.Cause(ctx)
		case <-time.After(15 * time.Millisecond):
		}
	}
}

func spawn(ctx context.Context, h home.Home, binary string) (<-chan error, error) {
	// This catches only what cannot go to the log: an error at start, or a panic.
	// The previous one is kept, since a crash is followed at once by a start.
	_ = os.Rename(h.Log("daemon.out"), h.Log("daemon.previous.out"))
	output, err := os.OpenFile(h.Log("daemon.out"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer output.Close()
	cmd := exec.CommandContext(context.WithoutCancel(ctx), binary, "serve", "--quiet")
	cmd.Dir = string(h)
	cmd.Env = append(os.Environ(), "HERMA_HOME="+string(h))
	cmd.Stdout, cmd.Stderr = output, output
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("start the daemon: %w", err)
	}
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	return exited, nil
}
