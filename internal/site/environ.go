package site

import (
	"cmp"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/home"
	"github.com/herma-agent/herma/internal/keyring"
	"github.com/herma-agent/herma/internal/shell"
)

// Variables is what the environment of a command is made from.
type Variables struct {
	Home   home.Home
	Config *config.Config
	Keys   []keyring.Key
	// Path is the PATH of the task's caller.
	Path string
	// Withheld names variables that hold the task's own model keys, and Granted those that the user hands over.
	Withheld, Granted []string
}

// Env returns the environment of the site's commands. Elsewhere than on this machine, it is only what is granted.
func (s *Site) Env(from Variables) []string {
	if s.task.Policy.Sandbox.Sealed {
		// Compilers want a cache, and the user's cannot be written.
		return slices.Concat(from.inherited(true), from.granted(), from.home(), []string{"XDG_CACHE_HOME=" + s.tempDir() + "/cache"})
	}
	if s.IsLocal() {
		return slices.Concat(from.inherited(s.strict()), from.granted(), from.home())
	}
	var env []string
	if s.Place.Kind == shell.Docker || s.Place.Kind == shell.Podman {
		fixed := from.Config.Terminal.DockerEnv
		for _, name := range slices.Sorted(maps.Keys(fixed)) {
			env = append(env, name+"="+fixed[name])
		}
	}
	return append(env, from.granted()...)
}

// HookEnv returns the environment of hooks, which run on this machine.
func HookEnv(from Variables) []string {
	return slices.Concat(from.inherited(false), from.granted(), from.home())
}

// home takes the place of the daemon's own HERMA_HOME, which names the root.
func (v Variables) home() []string {
	if !v.Home.IsProfile() {
		return nil
	}
	return []string{"HERMA_HOME=" + string(v.Home)}
}

// inherited is the worker's environment without Herma's own settings and keys.
// Other programs' logins stay, unless strict.
func (v Variables) inherited(strict bool) []string {
	withheld := slices.Concat(v.Config.SecretNames(), v.Withheld)
	isOwn := func(name string) bool {
		return slices.Contains(withheld, name) || strings.HasPrefix(name, "HERMA_") && name != "HERMA_HOME"
	}
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, value, _ := strings.Cut(variable, "=")
		if isOwn(name) || strict && (config.LooksSecret(name) || name == "SSH_AUTH_SOCK") {
			return true
		}
		// The same key may be exported under a second name.
		return slices.ContainsFunc(v.Keys, func(key keyring.Key) bool {
			return (strict || key.BaseURL != "" || isOwn(key.Name)) && key.Distinctive() && strings.Contains(value, key.Secret)
		})
	})
	if v.Path != "" {
		env = append(env, "PATH="+v.Path)
	}
	return env
}

func (v Variables) granted() []string {
	// Nobody reads a pager or types a password.
	env := []string{"TERM=dumb", "PAGER=cat", "GIT_PAGER=cat", "GIT_TERMINAL_PROMPT=0"}
	for _, name := range v.Granted {
		// What a client has brought is newer than the worker's own environment.
		var handedOver string
		if i := slices.IndexFunc(v.Keys, func(key keyring.Key) bool { return key.Name == name }); i >= 0 {
			handedOver = v.Keys[i].Secret
		}
		if value := cmp.Or(handedOver, v.Config.Getenv(name)); value != "" {
			env = append(env, name+"="+value)
		}
	}
	return env
}
