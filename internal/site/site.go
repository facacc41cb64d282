// Package site is a task's working place as its tools see it: a back end, the folders that
// may be read and written there, and the confinement and environment of its commands.
package site

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/herma-agent/herma/internal/guard"
	"github.com/herma-agent/herma/internal/home"
	"github.com/herma-agent/herma/internal/policy"
	"github.com/herma-agent/herma/internal/sandbox"
	"github.com/herma-agent/herma/internal/shell"
	"github.com/herma-agent/herma/internal/shell/remote"
	"github.com/herma-agent/herma/internal/text"
)

// Site is where one call works. Its paths are resolved.
type Site struct {
	shell.Backend
	Place shell.Place
	// Workspace is where the task works, and Dir the folder that relative paths start from.
	Workspace, Dir string

	task     Task
	home     home.Home
	userHome string
	zones    []zone
	// host is this machine, if the site is elsewhere.
	host *Site
}

// Task is what a site depends on.
type Task struct {
	// RootID is the turn that it works for, or itself.
	ID, RootID string
	Policy     policy.Policy
	// Workdir is the task's folder on this machine, and Cwd where its terminal last was.
	Workdir, Cwd string
}

// Opener opens the sites of one home. It is safe for concurrent use.
type Opener struct {
	Home home.Home
	// resolved remembers a far back end's fixed folders, since each look is a round trip.
	resolved sync.Map
}

// Open returns a task's site.
func (o *Opener) Open(ctx context.Context, task Task) (*Site, error) {
	local, err := o.Local(ctx, task)
	if err != nil {
		return nil, err
	}
	s := local
	if place := task.Policy.PlaceFor(task.Workdir); place.Kind != shell.OnThisMachine {
		if s, err = o.openFar(ctx, task, place); err != nil {
			return nil, err
		}
		s.host = local
	}
	// A command may have removed the folder that it was in.
	s.Dir = s.Workspace
	if task.Cwd != "" && task.Cwd != s.Workspace && task.Cwd != s.start() {
		if there, err := s.IsFolder(ctx, task.Cwd); there {
			s.Dir = task.Cwd
		} else if IsUnreachable(err) {
			return nil, err
		}
	}
	return s, nil
}

// Local returns this machine as a task sees it, whatever its back end.
func (o *Opener) Local(ctx context.Context, task Task) (*Site, error) {
	local := localBackend(o.Home)
	s := &Site{Backend: local, Dir: task.Workdir, task: task, home: o.Home}
	var err error
	if s.Workspace, err = local.Resolve(ctx, task.Workdir); err != nil {
		return nil, err
	}
	s.userHome, _ = local.Resolve(ctx, "~") // A daemon need not have one.
	s.zones = s.localZones(ctx)
	return s, nil
}

func (o *Opener) openFar(ctx context.Context, task Task, place shell.Place) (*Site, error) {
	backend, err := remote.Open(place, RemoteOptions(o.Home))
	if err != nil {
		return nil, err
	}
	s := &Site{Backend: tracked{Backend: backend, home: o.Home, place: place}, Place: place, task: task, home: o.Home}
	for i, folder := range append([]string{"~", place.Workspace()}, task.Policy.Folders...) {
		key := text.JSON([]any{place, folder})
		known, _ := o.resolved.Load(key)
		path, ok := known.(string)
		if !ok {
			if path, err = backend.Resolve(ctx, folder); err != nil {
				return nil, err
			}
			o.resolved.Store(key, path)
		}
		if i == 0 {
			s.userHome = path
		} else {
			s.zones = append(s.zones, zone{path, writable})
		}
	}
	s.Workspace = s.zones[0].path
	// The far account may be this one, or have a Herma of its own.
	s.zones = append(s.zones, zone{filepath.Join(s.userHome, ".herma"), hidden}, zone{string(o.Home.Root()), hidden})
	return s, nil
}

func localBackend(h home.Home) shell.Local {
	return shell.Local{Spools: h.Spool(), Background: shell.Background(h.Background())}
}

// RemoteOptions is what a home's back ends share.
func RemoteOptions(h home.Home) remote.Options {
	return remote.Options{StateDir: h.State("backends"), Env: os.Environ()}
}

// Abs resolves a name as the terminal would.
func (s *Site) Abs(ctx context.Context, name string) (string, error) {
	if strings.ContainsRune(name, 0) {
		return "", fmt.Errorf("the path %q holds a NUL character", name)
	}
	if !filepath.IsAbs(name) && name != "~" && !strings.HasPrefix(name, "~/") {
		// Joined without cleaning, since ".." after a link leaves the link's target.
		name = s.Dir + "/" + name
	}
	return s.Resolve(ctx, name)
}

// Judge classifies a command that would run in dir.
func (s *Site) Judge(command, dir string) guard.Verdict {
	scope := guard.Scope{Dir: dir, Workspace: s.Workspace, UserHome: s.userHome, Folders: s.paths(writable), Deny: s.task.Policy.Approval.Deny}
	if s.host == nil {
		scope.HermaHome = string(s.home)
		if s.home.IsProfile() {
			scope.RootHome = string(s.home.Root())
		}
	}
	return guard.Judge(command, scope)
}

// Scratch names a folder for a job's own files.
func (s *Site) Scratch(job shell.Job) string {
	name := job.Task + "." + job.Name + ".scratch"
	switch s.Place.Kind {
	case shell.OnThisMachine:
		spool, _ := s.Resolve(context.Background(), s.home.Spool()) // It has resolved as part of the bounds.
		return filepath.Join(spool, job.Task, name)
	case shell.SSH:
		return filepath.Join(s.userHome, ".cache", "herma", name) // Others may share /tmp there.
	}
	return "/tmp/herma." + name
}

// AlsoWriting returns the site with one more folder that commands may write.
func (s *Site) AlsoWriting(dir string) *Site {
	wider := *s
	wider.zones = append(slices.Clone(s.zones), zone{dir, writable})
	return &wider
}

// HostWorkspace returns the workspace as a folder of this machine, or nothing if it is elsewhere.
func (s *Site) HostWorkspace() string {
	if s.host == nil {
		return s.Workspace
	}
	return s.Place.Mount
}

func (s *Site) strict() bool { return s.task.Policy.Sandbox.Level == sandbox.Strict }

// start is the workspace as it was named, before it was resolved.
func (s *Site) start() string {
	if s.IsLocal() {
		return s.task.Workdir
	}
	return s.Place.Workspace()
}
