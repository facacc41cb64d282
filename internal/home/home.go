// Package home knows where things are in a Herma home folder.
package home

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/herma-agent/herma/internal/atomicfile"
)

// Home is the absolute path of a home folder.
type Home string

// Find returns the home at dir; if that is empty, at $HERMA_HOME; else at ~/.herma.
func Find(dir string) (Home, error) {
	if dir == "" {
		dir = os.Getenv("HERMA_HOME")
	}
	if dir == "" {
		dir = "~/.herma"
	}
	if rest, ok := strings.CutPrefix(dir+"/", "~/"); ok {
		user, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("set HERMA_HOME: %w", err)
		}
		dir = filepath.Join(user, rest)
	}
	abs, err := filepath.Abs(dir)
	return Home(abs).besideItsRoot(), err
}

// Path joins names onto the home.
func (h Home) Path(names ...string) string {
	return filepath.Join(append([]string{string(h)}, names...)...)
}

// Config is the settings file.
func (h Home) Config() string { return h.Path("config.yaml") }

// Env is the file of keys.
func (h Home) Env() string { return h.Path(".env") }

// Soul is the persona that opens the system prompt.
func (h Home) Soul() string { return h.Path("SOUL.md") }

// Log is a file in the log folder.
func (h Home) Log(name string) string { return h.Path("logs", name) }

// Outputs holds tool output that was too long to show the model at once.
func (h Home) Outputs() string { return h.Path("outputs") }

// Workspace is where a task works when its client names no folder.
func (h Home) Workspace() string { return h.Path("workspace") }

// Trials holds the folders of running trials, by job.
func (h Home) Trials(names ...string) string { return h.Path(append([]string{"trials"}, names...)...) }

// State is a path in the folder that belongs to the runtime: database, secrets, locks.
func (h Home) State(names ...string) string { return h.Path(append([]string{"state"}, names...)...) }

// Spool holds the output and exit status of commands.
func (h Home) Spool() string { return h.State("spool") }

// Background holds the spools of commands that have ended, and have left processes running.
func (h Home) Background() string { return h.State("background") }

// EndHooks holds the spools of the hooks that run when a turn ends.
func (h Home) EndHooks() string { return h.State("hooks") }

// PostgresData is the data folder of the private PostgreSQL.
func (h Home) PostgresData() string { return h.Root().State("postgres") }

// MeilisearchData is the folder of the private Meilisearch.
func (h Home) MeilisearchData() string { return h.Root().State("meilisearch") }

// ErasedMark exists while the free space of the private databases may hold text that was erased.
func (h Home) ErasedMark() string { return h.Root().State("erased") }

// TokenFile holds the bearer token for Temporal and HTTP.
func (h Home) TokenFile() string { return h.State("token") }

const gitignore = "# Secrets and runtime data.\n/.env\n/state/\n/logs/\n/outputs/\n/workspace/\n/backups/\n"

// Create makes whatever is missing of the home's folders.
func (h Home) Create() error {
	// Before the state folder, so that no crash leaves secrets that git would take.
	if _, err := os.Stat(h.State()); errors.Is(err, fs.ErrNotExist) {
		if err := createOnce(h.Path(".gitignore"), gitignore); err != nil {
			return fmt.Errorf("create the home folder: %w", err)
		}
	}
	for _, dir := range []string{h.State(), h.Path("logs"), h.Path("memories"), h.Path("skills")} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return fmt.Errorf("create the home folder: %w", err)
		}
	}
	return nil
}

// Token returns the bearer token.
func (h Home) Token() (string, error) { return h.Secret("token") }

// Secret returns the random value kept under name in the state folder, and makes it on first use.
func (h Home) Secret(name string) (string, error) {
	path := h.State(name)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if err := errors.Join(h.Create(), createOnce(path, rand.Text()+rand.Text())); err != nil {
			return "", err
		}
		data, err = os.ReadFile(path)
	}
	if err != nil {
		return "", err
	}
	secret := strings.TrimSpace(string(data))
	if secret == "" {
		return "", fmt.Errorf("%s is empty: delete it to have a new one made", path)
	}
	return secret, nil
}

// createOnce writes a file unless it exists. Of several racing writers, one wins, whole.
func createOnce(path, content string) error {
	temp := path + "." + rand.Text()
	if err := atomicfile.Write(temp, []byte(content), 0o600); err != nil {
		return err
	}
	defer os.Remove(temp)
	if err := os.Link(temp, path); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}
