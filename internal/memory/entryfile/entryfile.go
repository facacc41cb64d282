// Package entryfile reads, writes and merges the format of memory files: entries between lines that hold only §.
package entryfile

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/herma-agent/herma/internal/text"
)

// Where the files are in the home, and what they are called.
const (
	Folder      = "memories/"
	NotesName   = "MEMORY.md"
	ProfileName = "USER.md"
)

// Separator stands between two entries.
const Separator = "\n§\n"

// separatorLine also matches what an editor makes of a separator.
var separatorLine = regexp.MustCompile(`(?m)^[\t\p{Zs}]*§[\t\p{Zs}]*$`)

// Is reports whether a path in the home is that of a memory file.
func Is(name string) bool {
	return strings.HasPrefix(name, Folder) && (path.Base(name) == NotesName || path.Base(name) == ProfileName)
}

// HasSeparator reports whether a text would be read as several entries.
func HasSeparator(s string) bool { return separatorLine.MatchString(s) }

// Parse reads a file. Blank and repeated entries are dropped.
func Parse(data []byte) []string {
	entries := []string{}
	seen := map[string]bool{"": true}
	for _, entry := range separatorLine.Split(text.Decode(data), -1) {
		if entry = strings.TrimSpace(entry); !seen[entry] {
			seen[entry] = true
			entries = append(entries, entry)
		}
	}
	return entries
}

// Encode returns the file that replaces before. Bytes that are not UTF-8 stay as the user saved them.
func Encode(entries []string, before []byte) []byte {
	saved := map[string]string{}
	plain := strings.ReplaceAll(strings.TrimPrefix(string(before), "\uFEFF"), "\r\n", "\n")
	for _, entry := range separatorLine.Split(plain, -1) {
		entry = strings.TrimSpace(entry)
		saved[text.Clean(entry)] = entry
	}
	encoded := make([]string, len(entries))
	for i, entry := range entries {
		encoded[i] = cmp.Or(saved[entry], entry)
	}
	file := strings.Join(encoded, Separator)
	// Such bytes at the very start would be read as a byte order mark, and all entries as UTF-16.
	if slices.ContainsFunc([]string{"\uFEFF", "\xff\xfe", "\xfe\xff"}, func(mark string) bool { return strings.HasPrefix(file, mark) }) {
		file = "\n" + file
	}
	return append([]byte{}, file...)
}

// Without returns the entries that are not among others.
func Without[E ~[]string](entries, others E) E {
	unwanted := make(map[string]bool, len(others))
	for _, entry := range others {
		unwanted[entry] = true
	}
	return slices.DeleteFunc(slices.Clone(entries), func(entry string) bool { return unwanted[entry] })
}

// Merge makes in mine the changes that lead from base to theirs. Where both reworded an entry, both versions stay.
func Merge[E ~[]string](base, mine, theirs E) E {
	merged := Without(mine, Without(base, theirs))
	added := Without(Without(theirs, base), mine)
	// A new entry goes after the one that it follows in theirs.
	at := 0
	for _, entry := range theirs {
		if len(added) == 0 {
			break
		}
		if entry == added[0] {
			merged, added, at = slices.Insert(merged, at, entry), added[1:], at+1
		} else if index := slices.Index(merged, entry); index >= 0 {
			at = index + 1
		}
	}
	return merged
}
