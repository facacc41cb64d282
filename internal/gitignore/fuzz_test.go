package gitignore_test

import (
	"io/fs"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/internal/gitignore"
)

// FuzzPatterns checks that a file's line ends change nothing, and that the last pattern to match decides.
func FuzzPatterns(f *testing.F) {
	f.Add("*.log\n!keep.log\n/top\nout/\n", "sub/a.log")
	f.Add("a/**/[!b-c]?\n\\#h\nsp\\ \nn[[:digit:]]\n[\n", "a/x/ay")
	f.Fuzz(func(t *testing.T, content, name string) {
		if !fs.ValidPath(name) || name == "." || strings.ContainsAny(content, "\r\uFEFF") {
			return
		}
		ignores := func(content string) bool {
			return gitignore.Rules{".": gitignore.Parse(content)}.Ignores(name, false, nil)
		}
		require.Equal(t, ignores(content), ignores("\uFEFF"+strings.ReplaceAll(content, "\n", "\r\n")))
		require.True(t, ignores(content+"\n*"))
		require.False(t, ignores(content+"\n!*"))
	})
}
