package routine

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAScriptRunsAsPeopleSaveIt(t *testing.T) {
	const script = "#!/bin/sh\nif true; then\n  cat \"$(dirname \"$0\")/neighbour\"\nfi\n"
	for name, saved := range map[string]string{
		"plain":               script,
		"CRLF":                strings.ReplaceAll(script, "\n", "\r\n"),
		"CR":                  strings.ReplaceAll(script, "\n", "\r"),
		"one line in CRLF":    strings.Replace(script, "then\n", "then\r\n", 1),
		"a byte order mark":   "\uFEFF" + script,
		"UTF-16":              "\xff\xfe" + strings.Join(strings.Split(script, ""), "\x00") + "\x00",
		"a CR that is meant":  "printf 'fou\rnd' | tr -d '\\r'\n",
		"bytes after its end": script + "exit\n\xff\r\n",
	} {
		path := filepath.Join(t.TempDir(), "stock.sh")
		require.NoError(t, os.WriteFile(path, []byte(saved), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(filepath.Dir(path), "neighbour"), []byte("found"), 0o600))
		program, err := runnable(path)
		require.NoError(t, err, name)
		// Through sh, since a file that was just written can be busy for the kernel while another test forks.
		printed, err := exec.CommandContext(t.Context(), "sh", program).CombinedOutput()
		assert.NoError(t, err, name)
		assert.Equal(t, "found", string(printed), name)
		assert.Equal(t, strings.Contains(saved, "#"), len(invocation(program)) == 1, "%s runs by its first line, if it has one", name)
		kept, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.Equal(t, saved, string(kept), name)
	}
}
