package text

import "strings"

// ShellWords quotes each text as one word of a POSIX shell, in which nothing is expanded.
func ShellWords(texts ...string) string {
	words := make([]string, len(texts))
	for i, text := range texts {
		words[i] = "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
	}
	return strings.Join(words, " ")
}
