package daemon

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/herma-agent/herma/internal/access"
	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/home"
	"github.com/herma-agent/herma/internal/keyring"
	"github.com/herma-agent/herma/internal/lockfile"
	"github.com/herma-agent/herma/internal/text"
)

// AttachPath is the route on which a client posts a [Hello] and gets [Info].
const AttachPath = "/internal/attach"

// ProfilesPath is followed by a profile's name. A POST there is one to [AttachPath], for that profile, which the daemon
// first takes up if it is new. A DELETE returns once the daemon has removed a profile that is marked as deleted.
const ProfilesPath = "/internal/profiles/"

// Hello brings the keys in a client's environment, which the daemon keeps in memory only.
type Hello struct {
	Keys  []keyring.Key
	Depth Depth
}

// Depth says how much the daemon looks into before it answers.
type Depth bool

// Only Probe has the daemon check its services, and fill in [Info.Paused].
const (
	Quick Depth = false
	Probe Depth = true
)

// Info describes a running daemon, as one profile sees it.
type Info struct {
	PID      int
	HTTPURL  string
	Services Services
	// Generation is the daemon's own [Generation].
	Generation int
	// Paused says why no work can be done just now.
	Paused string
	// NoMeilisearch says why search has only PostgreSQL just now.
	NoMeilisearch string
}

// Search names the best engine that answered a [Probe].
func (i Info) Search() string {
	if i.Services.Meilisearch.URL == "" || i.NoMeilisearch != "" {
		return "postgres"
	}
	return "meilisearch"
}

// Generation goes up when an older daemon would mishandle a newer client's tasks, as by ignoring their policy.
const Generation = 4

// ErrNotRunning means that the home has no daemon that is ready.
var ErrNotRunning = errors.New("the daemon is not running")

// startTimeout leaves room for a first start, or a recovery, on a slow machine.
const startTimeout = 5 * time.Minute

// direct ignores proxy settings, which must never see the token.
var direct = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: 15 * time.Second}

// errNoProfiles is the answer of a daemon from before profiles.
var errNoProfiles = errors.New("the running daemon is an older Herma, which serves no profiles: `herma up` replaces it")

// Attach greets the home's daemon with this process's keys, and starts none.
func Attach(ctx context.Context, h home.Home, depth Depth) (Info, error) {
	// A typo in the configuration must not keep anyone from a running task, least of all from cancelling it.
	hello := Hello{Depth: depth}
	if cfg, err := config.Load(h); err == nil {
		hello.Keys = keyring.Of(cfg)
	}
	path := AttachPath
	if h.IsProfile() {
		path = ProfilesPath + h.Profile()
	}
	var info Info
	if err := ask(ctx, h.Root(), http.MethodPost, path, hello, &info); err != nil {
		return Info{}, err
	}
	return info, nil
}

// Removal is what the daemon says of a profile that it has removed.
type Removal struct {
	// Left names what an outside service would not let it delete.
	Left []string
}

// RemoveProfile has the daemon remove a profile that is marked as deleted, and first starts it from binary if need be.
func RemoveProfile(ctx context.Context, root home.Home, name, binary string) (removal Removal, err error) {
	for until := time.Now().Add(startTimeout); ; {
		if _, err := Ensure(ctx, root, binary, Quick); err != nil {
			return Removal{}, err
		}
		if err := ask(ctx, root, http.MethodDelete, ProfilesPath+name, nil, &removal); !errors.Is(err, ErrNotRunning) || time.Now().After(until) {
			return removal, err
		}
	}
}

// ask makes one request of a root home's daemon.
func ask(ctx context.Context, root home.Home, method, path string, body, answer any) error {
	pid, err := PID(root)
	if err != nil {
		return err
	}
	url, _ := os.ReadFile(urlPath(root))
	if pid == 0 || len(url) == 0 {
		return ErrNotRunning
	}
	token, err := root.Token()
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, method, string(url)+path, bytes.NewBufferString(text.JSON(body)))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", access.Token(token).Bearer())
	response, err := direct.Do(request)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrNotRunning, err)
	}
	defer response.Body.Close()
	switch status := response.StatusCode; {
	case status == http.StatusNotFound && path != AttachPath:
		return errNoProfiles
	case status == http.StatusServiceUnavailable:
		return ErrNotRunning
	case status == http.StatusConflict:
		reason, _ := io.ReadAll(response.Body)
		return errors.New(strings.TrimSpace(string(reason)))
	case status != http.StatusOK:
		return fmt.Errorf("the daemon answered %s; if %s was changed or herma was upgraded, run `herma down`", response.Status, root.TokenFile())
	}
	if err := json.NewDecoder(response.Body).Decode(answer); err != nil {
		return fmt.Errorf("%w: %w", ErrNotRunning, err)
	}
	return nil
}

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
