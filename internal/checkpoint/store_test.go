package checkpoint

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDiffShowsTheTurnAlone(t *testing.T) {
	b := newBench(t, "echo 1 >a; echo 2 >b; echo >same")
	b.turn("t", "echo 3 >a; rm b; mkdir d; echo 4 >d/c; touch same")
	b.sh("echo later >same")
	diff := b.diff("t")
	require.Equal(t, []Change{{"a", Modified}, {"b", Deleted}, {"d/c", Added}}, diff.Files)
	require.Contains(t, diff.Patch, "--- a/a\n+++ b/a\n@@ -1 +1 @@\n-1\n+3\n")
	require.Equal(t, "1\n2\n", b.sh("git apply -R <<'END'\n"+diff.Patch+"END\ncat a b"))

	b.turn("idle", "")
	require.Equal(t, Diff{Workspace: b.workspace, Files: []Change{}, Uncovered: []string{}}, b.diff("idle"))
}

func TestRetriesKeepTheFirstSnapshots(t *testing.T) {
	b := newBench(t, "")
	b.open("../t")
	b.sh("echo >a")
	require.Equal(t, []Change{{"a", Added}}, b.diff("../t").Files)
	b.turn("../t", "echo >b")
	b.sh("echo >c")
	require.NoError(t, b.Seal(t.Context(), "../t"))
	require.Equal(t, []Change{{"a", Added}, {"b", Added}}, b.diff("../t").Files)

	b.turn("../t", "rm a c")
	require.Equal(t, []Change{{"b", Added}}, b.diff("../t").Files)
}

func TestATaskWithoutACheckpoint(t *testing.T) {
	b := newBench(t, "")
	_, diffErr := b.Diff(t.Context(), "t")
	_, rollbackErr := b.Rollback(t.Context(), "t")
	for _, err := range []error{b.Seal(t.Context(), "t"), diffErr, rollbackErr} {
		require.ErrorIs(t, err, ErrNone)
	}
	require.NoError(t, b.Prune(t.Context(), 0))
	require.NoDirExists(t, b.Dir)
}

func TestOpenSurvivesBeingCutShort(t *testing.T) {
	b := newBench(t, "for n in $(seq 200); do seq $n 999 >$n; done")
	want := b.state()
	for patience := time.Millisecond; ; patience += patience / 4 {
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		err := b.Open(ctx, "t", b.workspace)
		cancel()
		if err == nil {
			break
		}
		require.ErrorIs(t, err, context.DeadlineExceeded)
	}
	b.turn("t", "rm *")
	b.rollback("t")
	require.Equal(t, want, b.state())
}

func TestTurnsAndPruneShareAWorkspace(t *testing.T) {
	b := newBench(t, "echo 1 >a")
	b.Limits.StoreBytes = 1
	var running sync.WaitGroup
	for i := range 8 {
		running.Go(func() { assert.NoError(t, b.Open(t.Context(), fmt.Sprint(i/2), b.workspace)) })
		running.Go(func() { assert.NoError(t, b.Prune(t.Context(), time.Hour)) })
	}
	running.Wait()
	b.sh("echo 2 >a")
	for i := range 4 {
		require.Contains(t, b.diff(fmt.Sprint(i)).Patch, "-1\n+2\n")
	}
}

func TestAnEditThatKeepsSizeAndTimeIsSeen(t *testing.T) {
	t.Parallel()
	b := newBench(t, "echo 1 >a; echo 1 >b; touch -t 202001010000 a")
	time.Sleep(clockGrain + 100*time.Millisecond)
	b.turn("first", "echo 2 >a; touch -t 202001010000 a")
	require.Equal(t, []Change{{"a", Modified}}, b.diff("first").Files)

	// The unchanged file is not read again, and has to be stored all the same.
	b.turn("second", "rm b")
	b.rollback("second")
	require.Equal(t, "1\n", b.sh("cat b"))
}

func TestTheUsersGitIsNeitherReadNorTouched(t *testing.T) {
	b := newBench(t, `git init -q; echo '* text eol=crlf filter=up -diff' >.gitattributes
		printf '1\n2\r\n' >a; git add a 2>/dev/null; echo a >.git/info/exclude; git config filter.up.clean 'tr 1 9'`)
	user := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(user, ".gitconfig"), []byte("[not valid"), 0o600))
	for name, value := range map[string]string{
		"HOME": user, "GIT_CONFIG_GLOBAL": user + "/.gitconfig", "GIT_DIR": b.workspace + "/.git",
		"GIT_INDEX_FILE": b.workspace + "/.git/index", "GIT_OBJECT_DIRECTORY": b.workspace + "/.git/objects",
	} {
		t.Setenv(name, value)
	}
	want := b.state()
	b.turn("t", "echo 3 >>a")
	require.Contains(t, b.diff("t").Patch, " 1\n 2\r\n+3\n")
	b.rollback("t")
	require.Equal(t, want, b.state())
}

func TestWithoutGitThereIsNoCheckpoint(t *testing.T) {
	b := newBench(t, "")
	t.Setenv("PATH", t.TempDir())
	require.Equal(t, "git is not installed", b.skip("t", b.workspace).Reason)
	_ = b.skip("old", b.workspace)
	b.age("old", 2*time.Hour)
	require.NoError(t, b.Prune(t.Context(), time.Hour))
	require.NoError(t, b.Prune(t.Context(), 0))
}
