package service_test

import (
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/internal/home"
	"github.com/herma-agent/herma/internal/service"
)

const awkward = `100% "odd" & <it's> $HOME\x`

// machine is a user's folder, with nothing on the PATH but stand-ins for the managers' programs.
type machine struct {
	t   *testing.T
	dir string
}

func newMachine(t *testing.T) machine {
	m := machine{t, t.TempDir()}
	for name, value := range map[string]string{"HOME": m.dir, "PATH": m.dir, "XDG_CONFIG_HOME": "", "OPENAI_API_KEY": "sk-never-in-a-file"} {
		t.Setenv(name, value)
	}
	return m
}

func (m machine) standIn(name, script string) string {
	path := filepath.Join(m.dir, name)
	require.NoError(m.t, os.WriteFile(path, []byte("#!/bin/sh\ncd \"$HOME\"; echo \"${0##*/} $*\" >>calls\n"+script), 0o700))
	return path
}

func (m machine) service(folder, system string) service.Service {
	s, err := service.For(home.Home(filepath.Join(m.dir, folder)), system)
	require.NoError(m.t, err)
	return s
}

func (m machine) read(path string) string {
	content, err := os.ReadFile(path)
	require.NoError(m.t, err)
	return string(content)
}

func (m machine) calls() string { return m.read(filepath.Join(m.dir, "calls")) }

func TestASystemdUnitIsEnabledAndLingers(t *testing.T) {
	m := newMachine(t)
	m.standIn("systemctl", `test "$2" != show || printf 'MainPID=42\nUnitFileState=enabled\n'`)
	m.standIn("loginctl", `case "$*" in *enable-linger*) : >lingers ;; *) test -f lingers && echo Linger=yes || echo Linger=no ;; esac`)
	s, binary := m.service(".herma", "linux"), m.standIn("my herma", "")
	require.NoError(t, s.Install(t.Context(), binary))

	unit := m.read(filepath.Join(m.dir, ".config/systemd/user/herma.service"))
	assert.Contains(t, unit, "\nExecStart=\""+binary+"\" serve --quiet --service\n")
	assert.NotContains(t, unit, "sk-never")
	assert.Contains(t, m.calls(), "systemctl --user daemon-reload\nsystemctl --user enable "+s.File+"\n")
	assert.NotContains(t, unit, "RestartPreventExitStatus", "Go exits with 2 on a panic, as herma does on a typo")
	assert.True(t, s.Runs(binary))
	assert.False(t, s.Runs(m.standIn("another", "")))
	status, err := s.Status(t.Context())
	require.NoError(t, err)
	assert.Equal(t, service.Status{Enabled: true, PID: 42, AtBoot: true}, status)

	m.standIn("loginctl", "echo Access denied >&2; exit 1")
	require.NoError(t, s.Install(t.Context(), binary), "it still starts at login")
	status, _ = s.Status(t.Context())
	assert.False(t, status.AtBoot)

	require.NoError(t, s.Uninstall(t.Context()))
	assert.False(t, s.Installed())
	assert.True(t, strings.HasSuffix(m.calls(), "systemctl --user disable --now herma.service\nsystemctl --user daemon-reload\n"))
}

func TestAUnitQuotesItsPaths(t *testing.T) {
	m := newMachine(t)
	s := m.service(awkward, "linux")
	assert.NotEqual(t, m.service("other", "linux").Name, s.Name)
	unit, err := s.Render("/opt/" + awkward)
	require.NoError(t, err)
	assert.Contains(t, unit, `Environment="HERMA_HOME=`+m.dir+`/100%% \"odd\" & <it's> $HOME\\x"`)
	assert.Contains(t, unit, `ExecStart=/bin/sh -c 'exec "$$@"' sh "/opt/100%% \"odd\" & <it's> $$HOME\\x" serve`)
	_, err = m.service("two\nExecStartPre=lines", "linux").Render("/opt/herma")
	assert.ErrorContains(t, err, "HERMA_HOME has a control character")
}

func TestTheServiceNamesTheLinkThatAnUpgradeMoves(t *testing.T) {
	m := newMachine(t)
	versioned := m.standIn("herma-1.2", "")
	require.NoError(t, os.Symlink(versioned, filepath.Join(m.dir, "herma")))
	unit, err := m.service(".herma", "linux").Render(versioned)
	require.NoError(t, err)
	assert.Contains(t, unit, `ExecStart="`+m.dir+`/herma" `)
}

func TestAManagerOutOfReachIsNamedAndChangesNothing(t *testing.T) {
	m := newMachine(t)
	const unreachable = "echo Failed to connect to bus >&2; exit 1"
	m.standIn("systemctl", unreachable)
	s := m.service(".herma", "linux")
	assert.ErrorContains(t, s.Install(t.Context(), "/opt/herma"), "Failed to connect to bus")
	assert.False(t, s.Installed())

	m.standIn("systemctl", "")
	require.NoError(t, s.Install(t.Context(), "/opt/herma"))
	m.standIn("systemctl", unreachable)
	require.Error(t, s.Install(t.Context(), "/opt/moved"))
	assert.Contains(t, m.read(s.File), "/opt/herma")
	assert.ErrorContains(t, s.Uninstall(t.Context()), "is removed")
	assert.False(t, s.Installed())
}

func TestAProxyIsPassedOnUnlessItHasAPassword(t *testing.T) {
	m := newMachine(t)
	t.Setenv("HTTPS_PROXY", "http://proxy.invalid:3128")
	t.Setenv("HTTP_PROXY", "http://me:hunter2@proxy.invalid:3128")
	unit, err := m.service(".herma", "linux").Render("/opt/herma")
	require.NoError(t, err)
	assert.Contains(t, unit, `Environment="HTTPS_PROXY=http://proxy.invalid:3128"`)
	assert.NotContains(t, unit, "hunter2")
	assert.Contains(t, service.Withheld(), "HTTP_PROXY")
}

func TestALaunchdAgentIsLoadedAndUnloaded(t *testing.T) {
	m := newMachine(t)
	// Like the real one, it refuses a bootstrap that comes right after a bootout.
	m.standIn("launchctl", `read -r state <state
case $1/$state in
print/loaded) printf '\tstate = running\n\tpid = 42\n' ;;
print/*) exit 113 ;;
bootout/loaded) echo leaving >state ;;
bootstrap/leaving) echo gone >state; exit 5 ;;
bootstrap/gone) echo loaded >state ;;
enable/* | kickstart/loaded) ;;
*) exit 3 ;;
esac`)
	require.NoError(t, os.WriteFile(filepath.Join(m.dir, "state"), []byte("gone\n"), 0o600))
	s := m.service(awkward, "darwin")
	for range 2 {
		require.NoError(t, s.Install(t.Context(), "/opt/"+awkward))
		require.NoError(t, s.Start(t.Context()))
	}
	require.NoError(t, s.Start(t.Context()))
	assert.Contains(t, m.calls(), fmt.Sprintf("launchctl bootstrap gui/%d %s/Library/LaunchAgents/", os.Getuid(), m.dir))
	status, err := s.Status(t.Context())
	require.NoError(t, err)
	assert.Equal(t, service.Status{Enabled: true, PID: 42}, status)

	var plist struct {
		Arguments []string `xml:"dict>array>string"`
		Variables []string `xml:"dict>dict>string"`
	}
	require.NoError(t, xml.Unmarshal([]byte(m.read(s.File)), &plist))
	assert.Equal(t, []string{"/opt/" + awkward, "serve", "--quiet", "--service"}, plist.Arguments)
	assert.Contains(t, plist.Variables, filepath.Join(m.dir, awkward))
	assert.NotContains(t, plist.Variables, "sk-never-in-a-file")

	require.NoError(t, s.Uninstall(t.Context()))
	status, err = s.Status(t.Context())
	require.NoError(t, err)
	assert.Zero(t, status)
}
