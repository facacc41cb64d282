package text_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/internal/text"
)

func TestShellWordsReachAProgramUnchanged(t *testing.T) {
	words := []string{"", "two words", "it's", `'\''`, "$HOME `id` $(id) *", "a\nb\t\\", "\xff京都"}
	printed, err := exec.CommandContext(t.Context(), "sh", "-c", `printf '%s|' `+text.ShellWords(words...)).Output()
	require.NoError(t, err)
	require.Equal(t, strings.Join(words, "|")+"|", string(printed))
}
