package disk_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/internal/disk"
)

func TestLockedFoldersAreRemovedAndWhatTheyLinkToIsLeft(t *testing.T) {
	tree, outside := filepath.Join(t.TempDir(), "tree"), t.TempDir()
	require.NoError(t, os.MkdirAll(filepath.Join(tree, "shut", "read-only", "last"), 0o700))
	require.NoError(t, os.Symlink(outside, filepath.Join(tree, "shut", "link")))
	require.NoError(t, os.Chmod(outside, 0o500))
	require.NoError(t, os.Chmod(filepath.Join(tree, "shut", "read-only"), 0o500))
	require.NoError(t, os.Chmod(filepath.Join(tree, "shut"), 0))
	require.NoError(t, os.Chmod(tree, 0))

	require.NoError(t, disk.RemoveAll(tree))
	assert.NoDirExists(t, tree)
	info, err := os.Stat(outside)
	require.NoError(t, err)
	assert.EqualValues(t, 0o500, info.Mode().Perm())
	assert.NoError(t, disk.RemoveAll(tree), "what is missing is removed")
}
