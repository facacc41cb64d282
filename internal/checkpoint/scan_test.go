package checkpoint

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestIgnoreRulesAgreeWithGit(t *testing.T) {
	b := newBench(t, `git init -q
		printf '%s\n' '# a' '*.log' '!keep.log' /top 'out/' 'doc/*.md' '**/gen/x' 'deep/**' '!deep/k' 'a/**/z' '?.[oa]' \
			'[!a-m]y' 'n[[:digit:]]' '\#h' '\!b' 'sp\ ' 'tr  ' '{c,d}' 'q.+' '[' 'é*' >.gitignore
		for d in . sub doc doc/in sub/doc out sub/out gen sub/gen deep deep/er a a/b/c; do
			mkdir -p $d
			for f in x z k top x.log keep.log r.md f.o ff.o ay zy n1 nn '#h' '!b' 'sp ' tr c '{c,d}' q.+ q.. '[' éa; do : >"$d/$f"; done
		done
		: >doc/out; printf '\357\273\277!*.log\r\n/x\r\n' >sub/.gitignore`)
	found, err := scanner{root: b.workspace}.scan(t.Context())
	require.NoError(t, err)
	var listed []string
	for _, e := range found.Entries {
		if e.hasContent() {
			listed = append(listed, e.Path)
		}
	}
	byGit := strings.TrimSuffix(b.sh("git -c core.ignoreCase=false ls-files -z --others --exclude-standard"), "\x00")
	require.Equal(t, strings.Split(byGit, "\x00"), listed)
}

func TestAnIgnoredFileNeverPassesForNewOrGone(t *testing.T) {
	b := newBench(t, "printf '*.env\nout/\n' >.gitignore; mkdir out; for f in a.env b.env out/a kept; do echo 1 >$f; done")
	b.turn("t", "printf 'kept\nbuilt\n' >.gitignore; mv b.env moved; mkdir built node_modules; echo >built/a; echo >node_modules/a")
	diff := b.diff("t")
	require.Equal(t, []Change{{".gitignore", Modified}}, diff.Files)
	require.Equal(t, []string{"moved"}, diff.Uncovered)
	b.rollback("t")
	require.Equal(t, "1\n1\n1\n1\n", b.sh("cat a.env moved out/a kept"))
}

func TestANamedFileIsCoveredThoughIgnored(t *testing.T) {
	b := newBench(t, "printf '*.env\nout/\n' >.gitignore; mkdir out; echo 1 >a.env; echo 1 >b.env; echo 1 >out/a; ln -s out/linked l")
	want := b.state()
	b.open("t", filepath.Join(b.workspace, "a.env"))
	b.sh("echo 2 >a.env; echo 2 >plain")
	b.open("t", "a.env", "plain", "out/a", "out/new/b", "l", "../outside", ".git/config")
	b.turn("t", "echo 3 >a.env; rm out/a; mkdir out/new; echo >out/new/b; echo >l")
	require.Equal(t, []string{"a.env", "out/a", "out/linked", "out/new/b", "plain"}, b.rollback("t").Restored)
	require.Equal(t, want, b.state())
}

func TestLargeFilesAreReportedAndLeftAlone(t *testing.T) {
	b := newBench(t, "for f in same edited shrunk gone; do seq 100 >$f; done; echo >grown; echo >small")
	b.Limits = Limits{FileBytes: 100, WorkspaceBytes: 50}
	b.turn("t", "echo >>edited; echo >shrunk; rm gone small; seq 100 >grown; seq 100 >new")
	undone := b.rollback("t")
	require.Equal(t, []string{"small"}, undone.Restored)
	require.Equal(t, []string{"edited", "gone", "grown", "new", "shrunk"}, undone.Uncovered)
	b.sh("test -f new -a -f shrunk")
}

func TestUnreadablePathsAreReportedAndLeftAlone(t *testing.T) {
	if os.Getuid() == 0 { // Root reads everything.
		runAsNobody(t)
		return
	}
	b := newBench(t, "mkdir d; echo >d/a; echo >f; chmod 0 d f")
	b.turn("t", "chmod 700 d f")
	undone := b.rollback("t")
	require.Empty(t, undone.Restored)
	require.Equal(t, []string{"d", "f"}, undone.Uncovered)
}

// runAsNobody runs a test again in a process without privileges, from a copy of the binary that it can reach.
func runAsNobody(t *testing.T) {
	const nobody = 65534
	dir, err := os.MkdirTemp("/tmp", "herma-nobody-")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(dir)) })
	self, err := os.Executable()
	require.NoError(t, err)
	require.NoError(t, os.Chown(dir, nobody, nobody))
	require.NoError(t, exec.CommandContext(t.Context(), "install", "-m", "755", self, dir+"/test").Run())

	command := exec.CommandContext(t.Context(), dir+"/test", "-test.v", "-test.run=^"+t.Name()+"$")
	command.Dir, command.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "TMPDIR=" + dir}
	command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	output, err := command.CombinedOutput()
	require.NoError(t, err, "%s", output)
	require.Contains(t, string(output), "--- PASS: "+t.Name())
}

func TestPipesAreNotRead(t *testing.T) {
	b := newBench(t, "mkfifo pipe .gitignore")
	b.turn("t", "mkfifo other")
	require.Empty(t, b.diff("t").Files)
}

func TestAWorkspacePastALimitIsSkippedOnce(t *testing.T) {
	for name, test := range map[string]struct {
		limits       Limits
		script, says string
	}{
		"files":   {Limits{Files: 3}, "touch a b c d", "more than 3 files"},
		"folders": {Limits{Files: 3}, "mkdir $(seq 1100)", "more than 3 files"},
		"bytes":   {Limits{WorkspaceBytes: 1 << 20}, "seq 200000 >a", "more than 1 MB"},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, test.script)
			b.Limits = test.limits
			first := b.skip("t", b.workspace)
			require.Contains(t, first.Reason, test.says)
			require.False(t, first.Repeated)
			b.sh("rm -r *")
			require.Equal(t, &SkippedError{first.Reason, true}, b.skip("t", b.workspace))
			require.ErrorIs(t, b.Seal(t.Context(), "t"), ErrNone)
			b.open("next")
		})
	}
}

func TestATurnThatOutgrowsTheLimitsIsUndoneInPart(t *testing.T) {
	b := newBench(t, "mkdir d; echo 1 >d/a; echo 1 >b")
	b.Limits.Files = 3
	b.turn("t", "echo 2 >d/a; rm b; touch $(seq 9)")
	undone := b.rollback("t")
	require.Equal(t, []string{"b", "d/a"}, undone.Restored)
	require.Equal(t, []string{"."}, undone.Uncovered)
}

func TestTheHomeIsNeverSnapshotted(t *testing.T) {
	b := newBench(t, "mkdir -p home/state home/workspace .git; echo secret >home/.env; ln -s home alias")
	home := filepath.Join(b.workspace, "home")
	b.Dir, b.Exclude = filepath.Join(home, "state", "checkpoints"), []string{filepath.Join(b.workspace, "alias")}
	b.open("t", "home/.env", "alias/.env")
	b.turn("t", "echo other >home/.env; echo >a")
	require.Equal(t, []Change{{"a", Added}}, b.diff("t").Files)

	for _, dir := range []string{"home", "alias", "home/state", "home/state/checkpoints/locks"} {
		require.Contains(t, b.skip(dir, filepath.Join(b.workspace, dir)).Reason, "Herma's own files")
	}
	require.Contains(t, b.skip("git", filepath.Join(b.workspace, ".git")).Reason, "repository's own")
	require.Contains(t, b.skip("none", filepath.Join(b.workspace, "none")).Reason, "not a folder")

	b.workspace = filepath.Join(home, "workspace")
	b.turn("inside", "echo >b")
	require.Equal(t, []Change{{"b", Added}}, b.diff("inside").Files)
}
