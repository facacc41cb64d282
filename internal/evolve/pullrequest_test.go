package evolve

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// standInGH notes the arguments and the input of a creation, and refuses a second one as gh does. It fails while
// a file named "down" is beside it, and after it has done its work while one named "cut" is.
const standInGH = `#!/bin/sh
cd "$(dirname "$0")"
if [ -e down ]; then echo "gh: not logged in" >&2; exit 4; fi
if [ "$2" = list ]; then
	if [ -e body ]; then echo https://example.com/pull/7; fi
	exit
fi
if [ -e body ]; then echo "a pull request for that branch already exists" >&2; exit 1; fi
printf '%s\n' "$@" >arguments; cat >body
if [ -e cut ]; then echo "connection reset by peer" >&2; exit 1; fi
echo https://example.com/pull/7
`

// clone is a local repository that has pushed one skill to a bare one.
type clone struct {
	t             *testing.T
	dir, bin, doc string
}

func newClone(t *testing.T) clone {
	t.Helper()
	c := clone{t: t, dir: t.TempDir(), bin: t.TempDir()}
	c.doc = filepath.Join(c.dir, "my skills", "notes", "SKILL.md")
	require.NoError(t, os.MkdirAll(filepath.Dir(c.doc), 0o700))
	require.NoError(t, os.WriteFile(c.doc, []byte("one\r\ntwo\r\n"), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(c.bin, "gh"), []byte(standInGH), 0o700))
	t.Setenv("PATH", c.bin+":"+os.Getenv("PATH"))
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	c.sh(`git init -qb main && git config user.name Tester && git config user.email tester@example.com && git add . && git commit -qm first &&
		git init -q --bare "$0/origin" && git remote add origin "$0/origin" && git push -qu origin main`)
	return c
}

func (c clone) sh(script string) string {
	c.t.Helper()
	cmd := exec.CommandContext(c.t.Context(), "sh", "-c", script, c.bin)
	cmd.Dir = c.dir
	printed, err := cmd.CombinedOutput()
	require.NoError(c.t, err, string(printed))
	return strings.TrimSpace(string(printed))
}

func TestAPullRequestHoldsTheSkillAloneAndLeavesTheCloneAsItWas(t *testing.T) {
	c := newClone(t)
	before := c.sh(`echo private >diary && git add diary && git commit -qm unpushed && echo more >staged && git add staged && touch "$0/down" && git status -sb`)
	repository, err := FindRepository(t.Context(), c.doc, "one\ntwo\n")
	require.NoError(t, err)

	_, _, err = repository.Publish(t.Context(), "notes", "one\ntwo\nthree\n", "It won `$(4)` cases.")
	require.ErrorContains(t, err, "not logged in")
	c.sh(`rm "$0/down"`)
	branch, url, err := repository.Publish(t.Context(), "notes", "one\ntwo\nthree\n", "It won `$(4)` cases.")
	require.NoError(t, err)

	assert.Equal(t, "https://example.com/pull/7", url)
	assert.Equal(t, []string{"pr", "create", "--head", branch, "--base", "main", "--title", "Improve the skill notes", "--body-file", "-"},
		strings.Split(c.sh(`cat "$0/arguments"`), "\n"))
	assert.Equal(t, "It won `$(4)` cases.", c.sh(`cat "$0/body"`))
	assert.Equal(t, "Improve the skill notes\n\n1\t0\tmy skills/notes/SKILL.md", c.sh(`git -C "$0/origin" log --format=%s --numstat main..`+branch))
	assert.Equal(t, before, c.sh("git status -sb"))
}

func TestAPullRequestThatWasOpenedUnheardIsFoundAgain(t *testing.T) {
	c := newClone(t)
	c.sh(`touch "$0/cut"`)
	repository, err := FindRepository(t.Context(), c.doc, "one\ntwo\n")
	require.NoError(t, err)
	_, _, err = repository.Publish(t.Context(), "notes", "three\n", "It won.")
	require.ErrorContains(t, err, "connection reset")

	_, url, err := repository.Publish(t.Context(), "notes", "three\n", "It won.")
	require.NoError(t, err)
	assert.Equal(t, "https://example.com/pull/7", url)
}

func TestWhatWouldStopAPullRequestIsKnownFirst(t *testing.T) {
	c := newClone(t)
	refusal := func(current string) error {
		_, err := FindRepository(t.Context(), c.doc, current)
		return err
	}
	require.ErrorContains(t, refusal("edited since"), "commit and push it first")
	c.sh("git checkout -qb topic")
	require.ErrorContains(t, refusal("one\ntwo"), "to be pushed to origin")
	c.sh("git checkout -q --detach")
	require.ErrorContains(t, refusal("one\ntwo"), "a branch to be checked out")
	c.sh("rm -rf .git")
	require.ErrorContains(t, refusal("one\ntwo"), "in a git repository")
	t.Setenv("PATH", c.bin)
	require.ErrorContains(t, refusal("one\ntwo"), "needs git on the PATH")
}
