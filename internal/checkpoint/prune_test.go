package checkpoint

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const (
	noise     = "head -c 100000 /dev/urandom >"
	noiseSize = 100_000
)

func (b *bench) recordPath(id string) string {
	return b.shadow(digest(b.workspace)).path(recordsDir, digest(id))
}

func (b *bench) age(id string, by time.Duration) {
	then := time.Now().Add(-by)
	require.NoError(b, os.Chtimes(b.recordPath(id), then, then))
}

func (b *bench) has(id string) bool {
	_, err := b.find(id)
	return err == nil
}

func TestPruneDropsOldCheckpointsAndFreesTheirFiles(t *testing.T) {
	b := newBench(t, noise+"old; echo 1 >a")
	b.turn("old", "rm old")
	want := b.state()
	b.turn("new", "rm a")
	b.age("old", 2*time.Hour)
	require.NoError(t, b.Prune(t.Context(), time.Hour))
	require.False(t, b.has("old"))
	require.Less(t, b.size(), int64(noiseSize))
	b.rollback("new")
	require.Equal(t, want, b.state())

	require.NoError(t, b.Prune(t.Context(), 0))
	require.Zero(t, b.size())
	b.turn("again", "rm a")
	b.rollback("again")
	require.Equal(t, want, b.state())
}

func TestPruneHoldsTheSizeOldestFirst(t *testing.T) {
	b := newBench(t, "")
	b.open("running")
	b.age("running", 10*time.Hour)
	for i := range 6 {
		b.turn(fmt.Sprint(i), noise+"a")
		b.age(fmt.Sprint(i), time.Duration(6-i)*time.Hour)
	}
	b.Limits.StoreBytes = 3.5 * noiseSize
	require.NoError(t, b.Prune(t.Context(), 100*time.Hour))
	require.LessOrEqual(t, b.size(), b.Limits.StoreBytes)
	require.Equal(t, []bool{true, false, true, true}, []bool{b.has("running"), b.has("3"), b.has("4"), b.has("5")})
	require.Equal(t, []string{"a"}, b.rollback("5").Restored)
	require.Equal(t, []string{"a"}, b.rollback("4").Restored)
}

func TestPruneClearsAwayWhatCrashesLeave(t *testing.T) {
	b := newBench(t, "echo 1 >a")
	b.turn("t", "echo 2 >a")
	b.sh(noise + b.shadow(digest(b.workspace)).path("objects/pack/tmp_pack_1"))
	require.NoError(t, os.WriteFile(b.recordPath("damaged"), []byte("?"), 0o600))
	require.NoError(t, b.Prune(t.Context(), time.Hour))
	require.False(t, b.has("damaged"))
	require.Less(t, b.size(), int64(noiseSize))
	require.Contains(t, b.diff("t").Patch, "-1\n+2\n")
}

// Steps in a workspace wait for its repack, and starting git is most of the cost of reading a small snapshot.
func TestARepackStartsGitTwiceHoweverManySnapshotsThereAre(t *testing.T) {
	b := newBench(t, "")
	for i := range 5 {
		b.turn(fmt.Sprint(i), fmt.Sprintf("echo %d >a", i))
	}
	b.age("0", 2*time.Hour)

	git, err := exec.LookPath("git")
	require.NoError(t, err)
	dir := t.TempDir()
	counter := fmt.Sprintf("#!/bin/sh\necho \"$1\" >>'%s/runs'\nexec '%s' \"$@\"\n", dir, git)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "git"), []byte(counter), 0o700))
	t.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))

	require.NoError(t, b.Prune(t.Context(), time.Hour))
	runs, err := os.ReadFile(filepath.Join(dir, "runs"))
	require.NoError(t, err)
	require.Equal(t, "cat-file\npack-objects\n", string(runs))
	require.Equal(t, []string{"a"}, b.rollback("4").Restored)
}
