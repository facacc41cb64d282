package daemon

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/herma-agent/herma/internal/access"
	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/home"
	"github.com/herma-agent/herma/internal/keyring"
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
