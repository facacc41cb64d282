package site

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/herma-agent/herma/internal/guard"
	"github.com/herma-agent/herma/internal/shell"
)

// access is what may be done in a zone. Of two zones at one path, the greater holds.
type access int

const (
	// outside is everywhere that no zone covers. File tools may read there, and not write.
	outside access = iota
	writable
	readOnly
	hidden
)

// zone is a file, or a folder with all that is in it. The most specific one holds.
type zone struct {
	path   string
	access access
}

// localZones keeps Herma's home, and the other profiles, from the agent, except for what the agent needs to read.
func (s *Site) localZones(ctx context.Context) (zones []zone) {
	add := func(a access, paths ...string) {
		for _, path := range paths {
			if resolved, err := s.Resolve(ctx, path); err == nil {
				zones = append(zones, zone{resolved, a})
			}
		}
	}
	h, rules := s.home, s.task.Policy
	// Each of these may be a link to elsewhere. Another home's token would serve as well as this one's.
	homes := append(h.Members(), h.Root())
	add(hidden, "~/.herma")
	for _, each := range homes {
		add(hidden, string(each), each.Env(), each.Config())
	}
	// A home may stand alone among the profiles of another.
	if above := filepath.Dir(string(h)); filepath.Base(above) == "profiles" && !h.IsProfile() {
		add(hidden, filepath.Join(above, "..", "state"), filepath.Join(above, "..", ".env"), filepath.Join(above, "..", "config.yaml"), above)
	}
	add(hidden, rules.Sandbox.Private...)
	before := len(zones)
	for _, each := range homes {
		add(hidden, each.State(), each.Path("logs"), each.Path("backups"))
	}
	// No task's folder opens another profile, as one in its own home does.
	for _, each := range homes {
		if each == h {
			add(outside, string(each))
		} else {
			add(hidden, string(each))
		}
	}
	sealed := slices.Clone(zones[before:])

	switch {
	case rules.Sandbox.Sealed:
		// The program holds the cases of the bundled skills.
		self, _ := os.Executable()
		add(hidden, h.Path("skills"), h.Path("memories"), cmp.Or(self, string(h)))
		add(readOnly, rules.Sandbox.ReadOnly...)
	case rules.Confined && !rules.Allows("skills"):
		add(hidden, h.Path("skills"))
	default:
		add(readOnly, h.Path("skills"))
	}
	if s.strict() {
		add(hidden, guard.Credentials(s.userHome)...)
	}
	if s.strict() || rules.Audience != "" {
		add(readOnly, filepath.Join(h.Outputs(), cmp.Or(s.task.RootID, s.task.ID, "none")))
	} else {
		add(readOnly, h.Outputs(), h.Path("memories"), h.Soul())
		add(hidden, h.Path("memories", "audiences"))
	}
	add(writable, append([]string{s.Workspace}, rules.Folders...)...)
	zones = slices.DeleteFunc(zones, func(z zone) bool { return z.access == writable && accessTo(sealed, z.path) == hidden })

	for _, program := range s.trustedPrograms() {
		if resolved, err := s.Resolve(ctx, program); err == nil && accessTo(zones, resolved) != hidden {
			zones = append(zones, zone{resolved, readOnly})
		}
	}
	return zones
}

// trustedPrograms run outside the sandbox, so changing one would be a way out of it.
func (s *Site) trustedPrograms() (files []string) {
	self, _ := os.Executable()
	for _, word := range append(s.task.Policy.Hooks.Words(), self) {
		if found, err := exec.LookPath(word); err == nil && filepath.IsAbs(found) {
			files = append(files, found)
		}
		if !filepath.IsAbs(word) {
			word = filepath.Join(s.Workspace, word)
		}
		if info, err := os.Stat(word); err == nil && info.Mode().IsRegular() {
			files = append(files, word)
		}
	}
	return files
}

func accessTo(zones []zone, path string) access {
	var best zone
	for _, z := range zones {
		if z.holds(path) && (len(z.path) > len(best.path) || len(z.path) == len(best.path) && z.access > best.access) {
			best = z
		}
	}
	return best.access
}

func (z zone) holds(path string) bool {
	folder := strings.TrimSuffix(z.path, "/") + "/"
	// A disk may ignore letter case, and on macOS most do.
	if z.access == hidden || runtime.GOOS == "darwin" {
		path, folder = strings.ToLower(path), strings.ToLower(folder)
	}
	return strings.HasPrefix(path+"/", folder)
}

// ofAProcess matches the files that show a process's environment and memory. File tools run inside the worker.
var ofAProcess = regexp.MustCompile(`^/proc/(\d+|kcore)(/|$)`)

// MayRead returns why a resolved path is out of the file tools' reach, if it is.
func (s *Site) MayRead(path string) error {
	switch {
	case accessTo(s.zones, path) == hidden, ofAProcess.MatchString(path):
		return fmt.Errorf("refused: %s is private to Herma or to the user, and out of your reach", path)
	case guard.IsCredential(path, s.userHome):
		return fmt.Errorf("refused: %s holds credentials", path)
	case s.task.Policy.Confined && s.IsLocal() && accessTo(s.zones, path) == outside:
		return fmt.Errorf("refused: %s is outside the folders that you may read", path)
	}
	return nil
}

// Readable resolves a name that may be read, and returns the site that has it.
// Skills and spilled output lie on this machine, wherever commands run.
func (s *Site) Readable(ctx context.Context, name string) (*Site, string, error) {
	if s.host != nil && (zone{path: s.home.Outputs()}.holds(name) || zone{path: s.home.Path("skills")}.holds(name)) {
		path, err := s.host.Abs(ctx, name)
		if err == nil && accessTo(s.host.zones, path) != readOnly {
			err = fmt.Errorf("refused: %s is not on %s", path, s.Place)
		}
		return s.host, path, err
	}
	path, err := s.Abs(ctx, name)
	if err != nil {
		return nil, "", err
	}
	return s, path, s.MayRead(path)
}

// Visible reports whether a search may show a resolved path that it came across.
func (s *Site) Visible(path string) bool { return s.MayRead(path) == nil }

// Writable resolves a name that may be written.
func (s *Site) Writable(ctx context.Context, name string) (string, error) {
	path, err := s.Abs(ctx, name)
	if err != nil {
		return "", err
	}
	if err := s.MayRead(path); err != nil {
		return "", err
	}
	switch reach := accessTo(s.zones, path); {
	case reach == readOnly:
		return "", fmt.Errorf("refused: %s is read-only for you: it is Herma's own, or a hook's command names it. Skills and memory have tools of their own", path)
	case reach != writable:
		return "", fmt.Errorf("refused: %s is outside the folders that you may write: %s. The user can add one to sandbox.folders", path, strings.Join(s.paths(writable), ", "))
	case guard.RunsAtLogin(path, s.userHome):
		return "", fmt.Errorf("refused: %s is run without the user asking; change it in the terminal, where that needs approval", path)
	}
	return path, nil
}

// paths returns the zones with this access that no other at the same path overrides.
func (s *Site) paths(a access) (paths []string) {
	for _, z := range s.zones {
		if z.access == a && accessTo(s.zones, z.path) == a && !slices.Contains(paths, z.path) {
			paths = append(paths, z.path)
		}
	}
	return paths
}

// IsLocal reports whether the site is this machine.
func (s *Site) IsLocal() bool { return s.Place.Kind == shell.OnThisMachine }
