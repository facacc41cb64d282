package dashboard

import (
	"strings"

	"github.com/herma-agent/herma/internal/text"
	"github.com/herma-agent/herma/internal/unidiff"
)

const (
	// maxDiffLines and maxDiffLineBytes bound what one diff adds to a page.
	maxDiffLines     = 400
	maxDiffLineBytes = 2000
	// shortDiffLines is the length up to which a diff is shown unfolded.
	shortDiffLines = 14
)

// diffView is a unified diff, line by line.
type diffView struct {
	Lines []diffLine
	// Added and Removed count all lines, and LeftOut those that are not in Lines.
	Added, Removed, LeftOut int
}

// diffLine has the Kind "file", "gap", "added", "removed" or "kept", which stands for its sign.
type diffLine struct{ Kind, Text string }

// Short reports whether it can be read at a glance.
func (d diffView) Short() bool { return len(d.Lines) <= shortDiffLines }

func parseDiff(diff string) (view diffView) {
	for read := range unidiff.Lines(diff) {
		line := diffLine{"kept", read.Text}
		switch read.Kind {
		case unidiff.File:
			line = diffLine{"file", strings.TrimPrefix(read.Text, "b/")}
		case unidiff.Gap:
			line = diffLine{"gap", "⋯"}
		case unidiff.Added:
			line.Kind = "added"
			view.Added++
		case unidiff.Removed:
			line.Kind = "removed"
			view.Removed++
		}
		if len(view.Lines) == maxDiffLines {
			view.LeftOut++
			continue
		}
		// A character that does not show could hide what a change teaches.
		line.Text = text.Literal(strings.ReplaceAll(text.Ends(strings.TrimSuffix(line.Text, "\r"), maxDiffLineBytes), "\t", "    "))
		view.Lines = append(view.Lines, line)
	}
	return view
}
