package remote_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/internal/shell"
	"github.com/herma-agent/herma/internal/shell/remote"
	"github.com/herma-agent/herma/internal/shell/shelltest"
)

// standIn returns a subject whose client is a script in testdata, and the folder of that script's state.
func standIn(t *testing.T, place shell.Place) (shelltest.Subject, string) {
	bin, err := filepath.Abs("testdata/bin")
	require.NoError(t, err)
	state := t.TempDir()
	place.Image, place.Folder = "python:3.11", state+"/workspace"
	return shelltest.NewSubject(t, place, pathWith(bin), "STANDIN="+state), state
}

func eachCloud(t *testing.T, test func(t *testing.T, s shelltest.Subject, state string)) {
	t.Parallel()
	for _, kind := range []shell.Kind{shell.Modal, shell.Daytona} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			s, state := standIn(t, shell.Place{Kind: kind})
			test(t, s, state)
		})
	}
}

func TestTheStandInsConform(t *testing.T) {
	eachCloud(t, func(t *testing.T, s shelltest.Subject, _ string) { shelltest.Conform(t, s) })
}

func TestAServiceThatIsDownIsUnreachable(t *testing.T) {
	eachCloud(t, func(t *testing.T, s shelltest.Subject, state string) {
		require.NoError(t, remote.Check(t.Context(), s.Place, s.Options))
		require.NoError(t, open(t, s).Stop(t.Context(), job))
		assert.NoDirExists(t, s.Place.Folder, "neither starts a sandbox")

		writeFile(t, state+"/down", "")
		assert.ErrorAs(t, remote.Check(t.Context(), s.Place, s.Options), new(*shell.UnreachableError))
		assert.ErrorAs(t, open(t, s).Prepare(t.Context(), job), new(*shell.UnreachableError))
		assert.ErrorAs(t, remote.Shutdown(t.Context(), s.Options), new(*shell.UnreachableError))
		require.NoError(t, os.Remove(state+"/down"))
	})
}

func TestAModalSandboxThatExpiredIsReplaced(t *testing.T) {
	t.Parallel()
	s, state := standIn(t, shell.Place{Kind: shell.Modal, NoNetwork: true})
	s.Sh(t, "true")
	require.NoError(t, os.Remove(state+"/id"))
	s.Sh(t, "true")
	assert.Equal(t, 2, strings.Count(readFile(t, state+"/calls"), "--action=start"))
	assert.Contains(t, readFile(t, state+"/calls"), `"no_network":true`)

	require.NoError(t, remote.Shutdown(t.Context(), s.Options))
	assert.NoFileExists(t, state+"/id")
}

func TestADaytonaSandboxIsResumedOnlyIfPersistent(t *testing.T) {
	t.Parallel()
	const limits = "--cpu=1 --memory=5 --disk=10 --network-block-all"
	for persistent, want := range map[bool]string{
		true:  "^create .* " + limits + "\nstop\nstart\n$",
		false: "^create .* " + limits + " --auto-delete=0\ndelete\ncreate .*\n$",
	} {
		s, state := standIn(t, shell.Place{Kind: shell.Daytona, CPU: 0.5, MemoryMB: 5120, DiskMB: 51200, NoNetwork: true, Persistent: persistent})
		s.Sh(t, "true")
		require.NoError(t, remote.Shutdown(t.Context(), s.Options))
		s.Sh(t, "true")
		assert.Regexp(t, want, readFile(t, state+"/calls"))
		assert.Equal(t, "FROM python:3.11\n", readFile(t, state+"/Dockerfile"))
	}
}

func TestADaytonaSandboxThatFailsToStartSaysSo(t *testing.T) {
	t.Parallel()
	s, state := standIn(t, shell.Place{Kind: shell.Daytona})
	writeFile(t, state+"/fate", "build_failed")
	assert.ErrorContains(t, open(t, s).Prepare(t.Context(), job), `did not start, and its state is "build_failed"`)
}
