package screen_test

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/internal/process/screen"
)

// FuzzRender checks that no output leaves a control character or half a character in the text.
func FuzzRender(f *testing.F) {
	f.Add("10%\r\x1b[K20%\x1b[1A\x1b[2P\x1b[3@\x1b[4X京\b\t\x1b]0;title\a\n", uint8(3))
	f.Add("\x1b[?1049h\x1b7\x1b[9;200H\x1b[1Jxy\x1b8\x1bM\x1b[2J\x1b[?1049l", uint8(0))
	f.Fuzz(func(t *testing.T, output string, from uint8) {
		shown, changed := screen.Render(output, int(from))
		require.False(t, strings.ContainsFunc(shown, func(r rune) bool { return r != '\n' && unicode.IsControl(r) }))
		require.True(t, utf8.ValidString(shown[changed:]))
	})
}
