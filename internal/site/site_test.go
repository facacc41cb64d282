package site_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/home"
	"github.com/herma-agent/herma/internal/hook"
	"github.com/herma-agent/herma/internal/keyring"
	"github.com/herma-agent/herma/internal/policy"
	"github.com/herma-agent/herma/internal/sandbox"
	"github.com/herma-agent/herma/internal/site"
)

// account makes a user's home folder with a Herma home and a project in it.
func account(t *testing.T) string {
	t.Helper()
	user, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	t.Setenv("HOME", user)
	for _, name := range []string{"herma/state/token", "herma/skills/a/SKILL.md", "herma/memories/USER.md", "dotfiles/keys", "project/check.sh", ".ssh/id_ed25519"} {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(user, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(user, name), nil, 0o600))
	}
	for link, target := range map[string]string{
		"herma/.env": "../dotfiles/keys", "project/state": "../herma/state", "project/out": "../dotfiles", "project/dangling": "../dotfiles/new",
	} {
		require.NoError(t, os.Symlink(target, filepath.Join(user, link)))
	}
	return user
}

func open(t *testing.T, user, workspace string, rules policy.Policy) *site.Site {
	t.Helper()
	opener := site.Opener{Home: home.Home(filepath.Join(user, "herma"))}
	s, err := opener.Open(t.Context(), site.Task{ID: "task", Policy: rules, Workdir: filepath.Join(user, workspace)})
	require.NoError(t, err)
	return s
}

func reach(t *testing.T, s *site.Site, name string) string {
	t.Helper()
	_, _, unreadable := s.Readable(t.Context(), name)
	_, unwritable := s.Writable(t.Context(), name)
	return map[[2]bool]string{{true, true}: "write", {true, false}: "read", {false, false}: "none"}[[2]bool{unreadable == nil, unwritable == nil}]
}

func TestWhatFileToolsReach(t *testing.T) {
	user := account(t)
	rules := policy.Policy{Folders: []string{"~/notes"}, Hooks: hook.Set{PreToolCall: []config.Hook{{Command: "sh check.sh"}}}}
	for workspace, cases := range map[string]map[string]string{
		"project": {
			"new/file": "write", ".env": "write", "~/notes/a": "write", "../project/a": "write", "state/../../project/a": "write",
			"../project2/a": "read", "out/a": "read", "dangling": "read", "missing/../../a": "read", "/etc/hosts": "read", "check.sh": "read",
			"~/herma/skills/a/SKILL.md": "read", "~/herma/memories/USER.md": "read", "~/herma/outputs/other/1.txt": "read",
			"state/token": "none", "state/../config.yaml": "none", "~/herma/.env": "none", "~/HERMA/state/token": "none", "out/keys": "none",
			"~/.herma/.env": "none", "~/.ssh/id_ed25519": "none", "a\x00b": "none",
		},
		".":               {"a": "write", ".bashrc": "read", "herma/SOUL.md": "read", "herma/config.yaml": "none", ".ssh/id_ed25519": "none"},
		"herma":           {"a": "none", "config.yaml": "none"},
		"herma/state":     {"token": "none"},
		"herma/workspace": {"a": "write", "../config.yaml": "none"},
		"herma/skills/a":  {"SKILL.md": "write"},
	} {
		s := open(t, user, workspace, rules)
		for name, want := range cases {
			assert.Equal(t, want, reach(t, s, name), "%q from %s", name, workspace)
		}
	}
}

func TestTheWorkersOwnEnvironmentIsNoFile(t *testing.T) {
	s := open(t, account(t), "project", policy.Policy{})
	require.Error(t, s.MayRead("/proc/1234/environ"))
	assert.NoError(t, s.MayRead("/proc/cpuinfo"))
}

func TestAStrictTaskSeesNeitherMemoryNorOtherTasksOutput(t *testing.T) {
	s := open(t, account(t), "project", policy.Policy{Sandbox: policy.Sandbox{Level: sandbox.Strict}})
	for name, want := range map[string]string{"~/herma/memories/USER.md": "none", "~/herma/outputs/other/1.txt": "none", "~/herma/outputs/task/1.txt": "read"} {
		assert.Equal(t, want, reach(t, s, name), name)
	}
}

func TestCommandsGetOtherProgramsLoginsButOnlyGrantedKeys(t *testing.T) {
	user := account(t)
	for name, value := range map[string]string{
		"OPENAI_API_KEY": "sk-0123456789abc", "MY_COPY": "Bearer sk-0123456789abc", "TELEGRAM_BOT_TOKEN": "123:abc", "ANTHROPIC_API_KEY": "granted",
		"HERMA_POSTGRES_DSN": "postgres://", "GH_TOKEN": "gh", "SSH_AUTH_SOCK": "sock", "EDITOR": "vi",
	} {
		t.Setenv(name, value)
	}
	cfg, err := config.Load(home.Home(t.TempDir()))
	require.NoError(t, err)
	grants := policy.Grants{Everywhere: []string{"ANTHROPIC_API_KEY", "BROUGHT_KEY", "HERMA_POSTGRES_DSN"}}
	from := site.Variables{Config: cfg, Granted: grants.For(), Keys: append(keyring.Of(cfg), keyring.Key{Name: "BROUGHT_KEY", Secret: "by a client"})}

	usual := open(t, user, "project", policy.Policy{}).Env(from)
	assert.Subset(t, usual, []string{"GH_TOKEN=gh", "SSH_AUTH_SOCK=sock", "EDITOR=vi", "ANTHROPIC_API_KEY=granted", "BROUGHT_KEY=by a client"})
	for _, variable := range usual {
		assert.NotRegexp(t, "^(OPENAI_API_KEY|MY_COPY|TELEGRAM_BOT_TOKEN|HERMA_POSTGRES_DSN)=", variable)
	}
	strict := open(t, user, "project", policy.Policy{Sandbox: policy.Sandbox{Level: sandbox.Strict}}).Env(from)
	assert.Subset(t, strict, []string{"EDITOR=vi", "ANTHROPIC_API_KEY=granted"})
	assert.NotContains(t, strict, "GH_TOKEN=gh")
	assert.NotContains(t, strict, "SSH_AUTH_SOCK=sock")
}

func TestAProfileSeesNeitherTheSecretsOfItsHomeNorOtherProfiles(t *testing.T) {
	user := account(t)
	opener := site.Opener{Home: home.Home(filepath.Join(user, "herma", "profiles", "work"))}
	s, err := opener.Open(t.Context(), site.Task{ID: "task", Workdir: filepath.Join(user, "project")})
	require.NoError(t, err)
	for name, want := range map[string]string{"state/token": "none", ".env": "none", "profiles/other/.env": "none", "profiles/work/skills/a": "read"} {
		assert.Equal(t, want, reach(t, s, "~/herma/"+name), name)
	}
}

func TestProfilesAreOutOfEachOthersReach(t *testing.T) {
	user := account(t)
	root := home.Home(filepath.Join(user, "herma"))
	scout, cook := root.ProfileFolder("scout"), root.ProfileFolder("cook")
	require.NoError(t, scout.MarkProfile("scout"))
	// One lies on another disk.
	require.NoError(t, home.Home(filepath.Join(user, "disk")).MarkProfile("cook"))
	require.NoError(t, os.Symlink("../../disk", string(cook)))
	for h, cases := range map[home.Home]map[string]string{
		scout: {
			scout.Path("workspace/a"): "write", scout.Path("skills/a"): "read", scout.TokenFile(): "none", "~/dotfiles/keys": "none",
			root.Path("skills/a/SKILL.md"): "none", root.Path("memories/USER.md"): "none", root.Path("workspace/a"): "none", "~/disk/.env": "none",
		},
		root: {scout.Path("skills/a"): "none", scout.Path("workspace/a"): "none", "~/disk/state/token": "none"},
	} {
		s, err := (&site.Opener{Home: h}).Open(t.Context(), site.Task{ID: "task", Workdir: h.Workspace()})
		require.NoError(t, err)
		for name, want := range cases {
			assert.Equal(t, want, reach(t, s, name), "%s from %s", name, h.Profile())
		}
	}
	// Whoever has a profile's token can name a task's folder.
	for h, folder := range map[home.Home]string{scout: root.Path("memories"), root: scout.Path("memories"), cook: scout.Path("memories")} {
		s, err := (&site.Opener{Home: h}).Open(t.Context(), site.Task{ID: "task", Workdir: folder})
		require.NoError(t, err)
		assert.Equal(t, "none", reach(t, s, filepath.Join(folder, "USER.md")), "%s from %s", folder, h.Profile())
	}
}
