package remote

import (
	"fmt"
	"slices"
	"strings"

	"github.com/herma-agent/herma/internal/text"
)

// quotePath makes a shell word of a path, with a leading "~" as the place's home folder.
func quotePath(path string) string {
	if inHome(path) {
		return `"${HOME:-/}"` + text.ShellWords(path[1:])
	}
	return text.ShellWords(path)
}

func inHome(path string) bool { return path == "~" || strings.HasPrefix(path, "~/") }

// printer defines a shell function that prints any bytes. It needs no decoder, whose name and flags vary by system.
func printer(name string, data []byte) string {
	code := []byte(name + "() {\n:\n")
	for line := range slices.Chunk(data, 8<<10) {
		code = append(code, "printf '"...)
		for i, b := range line {
			switch {
			case b == '\n':
				code = append(code, `\n`...)
			case b < ' ', b > '~', b == '\\', b == '\'', b == '-' && i == 0:
				code = fmt.Appendf(code, `\%03o`, b)
			case b == '%':
				code = append(code, "%%"...)
			default:
				code = append(code, b)
			}
		}
		code = append(code, "' || return\n"...)
	}
	return string(code) + "}\n"
}
