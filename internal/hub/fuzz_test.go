package hub

import (
	"io/fs"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzSource checks that a source stays within its repository, is no option to git, and reads back from the lock file as it was.
func FuzzSource(f *testing.F) {
	for _, seed := range []string{
		"owner/repo.git/skills/a/SKILL.md#v1", "https://github.com/owner/repo/tree/main/my%20skills?tab=readme",
		"git@example.com:team/repo.git//skills#main", "ssh://git@[::1]:22/repo/", "file:///srv/repo//a",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, given string) {
		if strings.HasPrefix(given, "/") { // What a folder is depends on the disk.
			return
		}
		s, err := parseSource(given)
		if err != nil {
			return
		}
		require.True(t, s.dir == "" || fs.ValidPath(s.dir), s.dir)
		require.False(t, strings.HasPrefix(s.url(), "-") || strings.HasPrefix(s.ref, "-"))
		again, err := parseSource(s.String())
		require.NoError(t, err)
		require.Equal(t, s, again)
	})
}
