package hermes

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/home"
	"github.com/herma-agent/herma/internal/task"
	"github.com/herma-agent/herma/internal/text"
)

// maxFileBytes bounds each file of the source but its database, since it is read whole.
const maxFileBytes = 100 << 20

// parts are what is imported from a Hermes home. All but the database have the same names in Herma's.
var parts = []string{"config.yaml", ".env", "SOUL.md", "memories", "skills", "cron", "scripts", "profiles", databaseFile}

// source is a Hermes home.
type source struct {
	dir string
	// places are where it really is: its folder, and wherever its parts link to.
	places []string
}

func openSource(dir string, to home.Home) (source, error) {
	if dir == "" {
		return source{}, task.Invalid("name the folder of a Hermes home, such as ~/.hermes")
	}
	found, err := home.Find(dir)
	if err != nil {
		return source{}, err
	}
	s := source{dir: string(found), places: []string{realPath(string(found))}}
	if _, err := os.ReadDir(s.dir); err != nil {
		return s, task.Invalid("%s cannot be read as a folder: %v", s.dir, errors.Unwrap(err))
	}
	if here := realPath(string(to)); within(here, s.places[0]) || within(s.places[0], here) {
		return s, task.Invalid("%s overlaps Herma's home, %s: set HERMA_HOME to a folder of its own", s.dir, to)
	}
	for _, part := range parts {
		if s.has(part) {
			s.places = append(s.places, realPath(s.path(part)))
		}
	}
	if len(s.places) == 1 {
		return s, task.Invalid("%s is not a Hermes home: it has none of %s", s.dir, strings.Join(parts, ", "))
	}
	for _, name := range slices.Concat(parts, []string{"memories/MEMORY.md", "memories/USER.md", "state", "logs", receiptsFile}) {
		if s.holds(to.Path(name)) || s.has(name) && realPath(s.path(name)) == realPath(to.Path(name)) {
			return s, task.Invalid("%s and %s are linked, so the import would write to its source: remove the link", to.Path(name), s.dir)
		}
	}
	return s, nil
}

// realPath resolves the links in as much of a path as exists.
func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(realPath(parent), filepath.Base(path))
	}
	return path
}

func within(path, dir string) bool {
	rest, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rest)
}

// holds reports whether to write at path would be to write to the source.
func (s source) holds(path string) bool {
	path = realPath(path)
	return slices.ContainsFunc(s.places, func(place string) bool { return within(path, place) })
}

func (s source) path(names ...string) string { return home.Home(s.dir).Path(names...) }

func (s source) has(name string) bool {
	_, err := os.Lstat(s.path(name))
	return !errors.Is(err, fs.ErrNotExist)
}

// readFile returns nil if there is no file.
func readFile(path string) ([]byte, error) {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a plain file", path)
	case info.Size() > maxFileBytes:
		return nil, fmt.Errorf("%s is larger than %d MiB", path, maxFileBytes>>20)
	}
	return os.ReadFile(path)
}

// readJSON leaves value as it is if the file is missing or blank.
func readJSON(path string, value any) error {
	data, err := readFile(path)
	content := strings.TrimSpace(text.Decode(data))
	if err != nil || content == "" || content == "null" {
		return err
	}
	if err := json.Unmarshal([]byte(content), value); err != nil {
		return fmt.Errorf("%s is not the JSON that Hermes writes: %w", path, err)
	}
	return nil
}

// leftovers names the rest of the source.
func (m *mover) leftovers(context.Context) error {
	reasons := map[string]string{
		"auth.json":      "Herma does not use its logins and key pools: put a key in .env",
		"hooks":          "Herma runs no Python extensions",
		"plugins":        "Herma runs no Python extensions",
		"active_profile": "`herma profile use NAME` chooses one",
	}
	entries, err := os.ReadDir(m.source.dir)
	for _, entry := range entries {
		name := entry.Name()
		if inside, err := os.ReadDir(m.source.path(name)); entry.IsDir() && err == nil && len(inside) == 0 {
			continue
		}
		if reason := reasons[name]; reason != "" {
			m.note(api.ImportFile, name, api.ImportLeftOut, "%s", reason)
		} else if !slices.Contains(parts, name) && name != subscriptionsFile && !strings.HasPrefix(name, databaseFile+"-") {
			m.note(api.ImportFile, name, api.ImportLeftOut, noCounterpart)
		}
	}
	if m.source.has("cron/output") {
		m.note(api.ImportFile, "cron/output", api.ImportLeftOut, noCounterpart)
	}
	return err
}

const noCounterpart = "Herma has no place for it"
