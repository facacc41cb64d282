// Package unidiff reads unified diffs, for the surfaces that show them.
package unidiff

import (
	"iter"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// Kind says what a line of a diff is. That of a file's own line is its sign.
type Kind string

// A Gap stands between two hunks of a file. A Note is any other text, such as that a file is binary.
const (
	Added   Kind = "+"
	Removed Kind = "-"
	Kept    Kind = " "
	File    Kind = "file"
	Gap     Kind = "gap"
	Note    Kind = "note"
)

// Line has the name of a [File] as its text. A file's own line has a number, which for a [Removed] one is that before the change.
type Line struct {
	Kind   Kind
	Number int
	Text   string
}

var hunkHeader = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@`) })

// Lines reads a diff, which may be cut short. It goes by the hunks' counts, since a line's text may look like a header.
func Lines(diff string) iter.Seq[Line] {
	return func(yield func(Line) bool) {
		var oldAt, oldLeft, newAt, newLeft, hunks int
		for written := range strings.Lines(diff) {
			if written = strings.TrimSuffix(written, "\n"); written == "" {
				continue
			}
			line := Line{Kind: Kind(written[:1]), Text: written[1:]}
			switch inHunk := oldLeft > 0 || newLeft > 0; {
			case inHunk && line.Kind == Added:
				line.Number, newAt, newLeft = newAt, newAt+1, newLeft-1
			case inHunk && line.Kind == Removed:
				line.Number, oldAt, oldLeft = oldAt, oldAt+1, oldLeft-1
			case inHunk && line.Kind == Kept:
				line.Number, oldAt, oldLeft, newAt, newLeft = newAt, oldAt+1, oldLeft-1, newAt+1, newLeft-1
			case strings.HasPrefix(written, "--- "), strings.HasPrefix(written, `\`):
				continue
			case strings.HasPrefix(written, "+++ "):
				line, hunks = Line{Kind: File, Text: written[len("+++ "):]}, 0
			case hunkHeader().MatchString(written):
				header := hunkHeader().FindStringSubmatch(written)
				oldAt, oldLeft, newAt, newLeft = numberOr1(header[1]), numberOr1(header[2]), numberOr1(header[3]), numberOr1(header[4])
				if line, hunks = (Line{Kind: Gap}), hunks+1; hunks == 1 {
					continue
				}
			default:
				line = Line{Kind: Note, Text: written}
			}
			if !yield(line) {
				return
			}
		}
	}
}

// Changes yields the sign and the words of each line that a diff adds or removes.
// It passes over blank lines, and the § between memory entries.
func Changes(diff string) iter.Seq2[Kind, string] {
	return func(yield func(Kind, string) bool) {
		for line := range Lines(diff) {
			words := strings.Trim(line.Text, " \r§")
			if (line.Kind == Added || line.Kind == Removed) && words != "" && !yield(line.Kind, words) {
				return
			}
		}
	}
}

func numberOr1(digits string) int {
	if number, err := strconv.Atoi(digits); err == nil {
		return number
	}
	return 1
}
