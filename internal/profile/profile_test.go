package profile_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/internal/atomicfile"
	"github.com/herma-agent/herma/internal/home"
	"github.com/herma-agent/herma/internal/profile"
	"github.com/herma-agent/herma/internal/skill"
)

func create(t *testing.T, root home.Home, name string, source home.Home) home.Home {
	t.Helper()
	_, err := profile.Create(t.Context(), root, name, source)
	require.NoError(t, err)
	return root.ProfileFolder(name)
}

func write(t *testing.T, path, content string) {
	t.Helper()
	require.NoError(t, atomicfile.Write(path, []byte(content), 0o700))
}

func TestACloneGetsSkillsButNoMemory(t *testing.T) {
	root := home.Home(t.TempDir())
	for dir, files := range skill.Bundled() {
		for name, content := range files {
			write(t, root.Path(dir, name), string(content))
		}
	}
	write(t, root.Path("skills/moor/scripts/tie.sh"), "true")
	write(t, root.Path("skills/.archive/old/SKILL.md"), "Old.")
	write(t, root.Path("memories/MEMORY.md"), "Private.")
	h := create(t, root, "scout", root)

	skills, err := os.ReadDir(h.Path("skills"))
	require.NoError(t, err)
	assert.Len(t, skills, 1)
	script, err := os.Stat(h.Path("skills/moor/scripts/tie.sh"))
	require.NoError(t, err)
	assert.NotZero(t, script.Mode()&0o100)
	assert.NoFileExists(t, h.Path("memories/MEMORY.md"))
}

func TestNoLinkInACloneLeadsToTheSourcesSkills(t *testing.T) {
	root := home.Home(t.TempDir())
	write(t, root.Path("skills/moor/knots.md"), "Bowline.")
	write(t, root.Path("elsewhere.md"), "Outside.")
	for name, target := range map[string]string{"relative": "../moor/knots.md", "absolute": root.Path("skills/moor/knots.md"), "outside": "../../elsewhere.md"} {
		require.NoError(t, os.Symlink(target, root.Path("skills/moor", name)))
	}
	h := create(t, root, "scout", root)
	write(t, root.Path("skills/moor/knots.md"), "Changed in the source.")
	for name, want := range map[string]string{"relative": "Bowline.", "absolute": "Bowline.", "outside": "Outside."} {
		content, err := os.ReadFile(h.Path("skills/moor", name))
		require.NoError(t, err)
		assert.Equal(t, want, string(content), name)
	}
}

func TestAFailedCreationLeavesNothing(t *testing.T) {
	root := home.Home(t.TempDir())
	write(t, root.Env(), "not a variable")
	write(t, root.Path("profiles/.scratch-of-a-crash/.env"), "KEY=left")
	_, err := profile.Create(t.Context(), root, "scout", root)
	assert.ErrorContains(t, err, root.Env())
	left, _ := os.ReadDir(root.ProfilesFolder())
	assert.Empty(t, left)
}

func TestAHomeWithADatabaseOfItsOwnIsNeverAdopted(t *testing.T) {
	root := home.Home(t.TempDir())
	write(t, root.Path("profiles/imported/state/postgres/PG_VERSION"), "15")
	write(t, root.Path("profiles/checked-out/SOUL.md"), "Terse.")
	_, err := profile.Create(t.Context(), root, "imported", "")
	assert.ErrorContains(t, err, "already")
	imported, err := profile.Choose(root, "imported")
	require.NoError(t, err)
	assert.Equal(t, imported.State("postgres"), imported.PostgresData())
	assert.Equal(t, root, create(t, root, "checked-out", "").Root())
}

func TestAFolderThatIsRenamedKeepsItsStorageAndACopyIsRefused(t *testing.T) {
	root := home.Home(t.TempDir())
	h := create(t, root, strings.Repeat("long-", 12)+"name", "")
	id, err := h.ProfileID()
	require.NoError(t, err)
	other := root.ProfileFolder("other")
	require.NoError(t, os.CopyFS(string(other), os.DirFS(string(h))))
	_, err = other.ProfileID()
	assert.ErrorContains(t, err, "is a copy of")
	require.NoError(t, other.MarkDeleted())
	discarded, _ := other.ProfileID()
	assert.Empty(t, discarded, "deleting the copy must not drop the database")
	require.NoError(t, profile.RemoveFolder(t.Context(), other))

	require.NoError(t, os.Rename(string(h), string(other)))
	renamed, err := other.ProfileID()
	require.NoError(t, err)
	assert.Equal(t, id, renamed)
}

func TestTheFlagThenTheHomeThenTheActiveProfileIsChosen(t *testing.T) {
	root := home.Home(t.TempDir())
	scout, cook := create(t, root, "scout", ""), create(t, root, "cook", "")
	require.NoError(t, profile.Use(root, "cook"))
	link := filepath.Join(t.TempDir(), "link")
	require.NoError(t, os.Symlink(string(scout), link))
	linked, err := home.Find(link)
	require.NoError(t, err)
	assert.Equal(t, "scout", linked.Profile())
	for _, c := range []struct {
		at   home.Home
		flag string
		want home.Home
	}{{root, "", cook}, {root, "Scout", scout}, {scout, "", scout}, {scout, "cook", cook}, {scout, "default", root}} {
		chosen, err := profile.Choose(c.at, c.flag)
		require.NoError(t, err)
		assert.Equal(t, c.want, chosen)
	}
	require.NoError(t, profile.RemoveFolder(t.Context(), cook))
	_, err = profile.Choose(root, "")
	assert.ErrorContains(t, err, "herma profile use default")
}

func TestThereIsALimit(t *testing.T) {
	root := home.Home(t.TempDir())
	for i := range profile.Max {
		require.NoError(t, os.MkdirAll(root.Path("profiles", fmt.Sprint(i), "state", "profile"), 0o700))
	}
	_, err := profile.Create(t.Context(), root, "one-more", "")
	assert.ErrorContains(t, err, "at most 50")
}
