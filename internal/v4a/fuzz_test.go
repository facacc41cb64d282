package v4a_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/internal/v4a"
)

// FuzzPatch checks that any patch applies or is refused by one of its hunks, and that its own line ends change nothing.
func FuzzPatch(f *testing.F) {
	f.Add("*** Begin Patch\n*** Update File: a\n@@ def f():\n-    a\n+    b\n\n     c\n@@\n+d\n*** End of File\n*** End Patch", "def f():\r\n\ta\r\n\r\n\tc")
	f.Add("*** Update File: a\n@@ -1,2 +1,2 @@\n-“a”\n+b\n@@ c\n+e\n\\ No newline\n", "\"a\"\nc\n")
	f.Add("*** Add File: b\n+a\n\n+b\n*** Delete File: c\n", "")
	f.Fuzz(func(t *testing.T, patch, content string) {
		patch = strings.ReplaceAll(patch, "\r", "")
		files, err := v4a.Parse(patch)
		saved, savedErr := v4a.Parse(strings.ReplaceAll(patch, "\n", "\r\n"))
		require.Equal(t, err, savedErr)
		require.Equal(t, files, saved)
		for _, file := range files {
			after, _, err := v4a.Apply(content, file.Hunks)
			if err != nil {
				require.ErrorAs(t, err, new(*v4a.HunkError))
			} else if utf8.ValidString(patch) && utf8.ValidString(content) {
				require.True(t, utf8.ValidString(after), "a character was cut: %q", after)
			}
		}
	})
}
