package sandbox

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheMostSpecificRuleWins(t *testing.T) {
	eachBox(t, func(t *testing.T, b *box) {
		assert.Equal(t, "in .herma/skills/a", b.allows("cat ~/.herma/skills/a"))
		assert.Equal(t, "in project/a", b.allows("cat ~/project/a"))
		b.allows("mkdir d; echo new >d/b; mv d/b a; ls >/dev/null")
		b.refuses(
			"cat ~/.herma/.env", "cat ../.env", "ln -s ../.env link; cat link", "ln ../.env hard",
			"echo x >~/.herma/.env", "echo x >~/.herma/new", "rm ~/.herma/.env",
			"echo x >>~/.herma/skills/a", "truncate -s 0 ~/.herma/skills/a", "touch ~/.herma/skills/new", "rm ~/.herma/skills/a",
		)
		assert.Equal(t, "new\n", b.read(".herma/workspace/a"))
		assert.Equal(t, "in .herma/.env", b.read(".herma/.env"))
	}, Default, Strict)
}

func TestProtectedPathsInAWritableFolderStayInPlace(t *testing.T) {
	eachBox(t, func(t *testing.T, b *box) {
		b.write("deep/er/key", "secret")
		b.write("hooks/check", "true")
		b.Writable = append(b.Writable, filepath.Dir(b.home))
		b.Hidden = append(b.Hidden, b.path("deep/er/key"))
		b.ReadOnly = append(b.ReadOnly, b.path("hooks/check"))
		b.allows("echo x >~/project/new; cat ~/hooks/check; ls ~")
		b.refuses(
			"cat ~/deep/er/key", "echo x >~/deep/er/key", "rm ~/deep/er/key", "echo x >~/hooks/check", "mv a ~/hooks/check",
			"mv ~/.herma ~/moved", "mv ~/deep/er ~/deep/moved", "mv ~/deep ~/moved", "mv ~/hooks ~/moved", `mv ~ "$HOME.moved"`,
		)
	}, Default, Strict)
}

func TestPinnedFoldersAreStillOneFileSystem(t *testing.T) {
	b := newBox(t, Bubblewrap, Default)
	b.write("project/scripts/hook", "true")
	b.ReadOnly = append(b.ReadOnly, b.path("project/scripts/hook"))
	b.allows("ln ~/project/a ~/project/scripts/a; ln ~/project/a ~/a")
}

func TestALinkStandsForItsTarget(t *testing.T) {
	eachBox(t, func(t *testing.T, b *box) {
		b.write("dotfiles/env", "secret")
		b.write("dotfiles/soul", "kind")
		require.NoError(t, os.Symlink("../dotfiles/env", b.path(".herma/env")))
		require.NoError(t, os.Symlink("../dotfiles/soul", b.path(".herma/soul")))
		b.Hidden, b.ReadOnly = append(b.Hidden, b.path(".herma/env")), append(b.ReadOnly, b.path(".herma/soul"))
		assert.Equal(t, "kind", b.allows("cat ~/.herma/soul"))
		b.refuses("cat ~/dotfiles/env", "cat ~/.herma/env", "echo x >~/dotfiles/soul")
	}, Default, Strict)
}

func TestMissingPathsAreNotMade(t *testing.T) {
	eachBox(t, func(t *testing.T, b *box) {
		b.Hidden = append(b.Hidden, b.path(".netrc"), b.path("project/a/below"))
		b.ReadOnly = append(b.ReadOnly, b.path(".herma/SOUL.md"))
		b.Writable = append(b.Writable, b.path("no/such"))
		b.allows("cat ~/project/a")
		b.refuses("echo x >~/.herma/SOUL.md")
		entries, err := os.ReadDir(b.home)
		require.NoError(t, err)
		assert.Len(t, entries, 2)
	}, Default, Strict)
}

func TestGitWorks(t *testing.T) {
	eachBox(t, func(t *testing.T, b *box) {
		b.write(".gitconfig", "[user]\nname = Ada\nemail = ada@example.com\n")
		assert.Equal(t, "Ada\n", b.allows("git init -q; git add a; git commit -qm first; git log --format=%an"))
	}, Default, Strict)
}

func TestTheDefaultLevelLeavesTheRestWritable(t *testing.T) {
	eachBox(t, func(t *testing.T, b *box) {
		b.allows(`echo x >~/project/new; rm "$(mktemp)"; ls / ~; head -c 1 /dev/urandom`)
		assert.Equal(t, "x\n", b.read("project/new"))
	}, Default)
}

func TestTheStrictLevelConfinesWrites(t *testing.T) {
	eachBox(t, func(t *testing.T, b *box) {
		onHost := filepath.Join(t.TempDir(), "file")
		writeFile(t, onHost, "x")
		b.refuses("echo x >~/project/a", "touch ~/project/new", "touch ~/new", "cat "+onHost)
		b.allows(`echo kept >"$TMPDIR/note"`)
		assert.Equal(t, "kept\n", b.allows(`cat "$TMPDIR/note"`))
		if b.engine == Bubblewrap {
			assert.Equal(t, "kept\n", b.allows("cat /tmp/note"))
		}
	}, Strict)
}

func TestAWorkspaceMayLieInTmp(t *testing.T) {
	eachBox(t, func(t *testing.T, b *box) {
		b.Writable = []string{t.TempDir()}
		b.allows("echo x >made")
		assert.FileExists(t, filepath.Join(b.Writable[0], "made"))
	}, Strict)
}
