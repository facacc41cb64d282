package routine

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/herma-agent/herma/internal/atomicfile"
	"github.com/herma-agent/herma/internal/text"
)

// maxSourceBytes is the size past which a script is taken for a program, and runs as it is.
const maxSourceBytes = 1 << 20

// runnable returns the script's path, or that of a hidden copy in plain UTF-8 with LF, since neither the kernel nor bash
// reads a byte order mark or other line ends. The copy lies beside it, so that it finds the same neighbours.
func runnable(path string) (string, error) {
	saved, err := readHead(path, maxSourceBytes+1)
	plain := text.Decode(saved)
	// Among lines that end in LF, a lone CR is meant.
	isPlain := bytes.Contains(saved, []byte("\n")) && plain == strings.ReplaceAll(string(saved), "\r", "\n")
	if err != nil || len(saved) > maxSourceBytes || isPlain || plain == string(saved) || strings.ContainsRune(plain, utf8.RuneError) {
		return path, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	copied := filepath.Join(filepath.Dir(path), ".plain-"+filepath.Base(path))
	if err := atomicfile.Write(copied, []byte(plain), 0o600); err != nil {
		return "", err
	}
	return copied, os.Chmod(copied, info.Mode().Perm()|0o600)
}

// invocation runs a file by its own first line if it can, and else by its ending as Hermes Agent does.
func invocation(path string) []string {
	info, err := os.Stat(path)
	head, _ := readHead(path, 2)
	switch ending := strings.ToLower(filepath.Ext(path)); {
	case err == nil && info.Mode()&0o100 != 0 && bytes.Equal(head, []byte("#!")):
		return []string{path}
	case ending == ".sh", ending == ".bash":
		return []string{"bash", path}
	}
	return []string{"python3", path}
}
