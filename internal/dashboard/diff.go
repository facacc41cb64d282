package dashboard

import (
	"strings"

	"github.com/herma-agent/herma/internal/text"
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
	lines := strings.Split(strings.TrimSuffix(diff, "\n"), "\n")
	for i := 0; i < len(lines); i++ {
		line := diffLine{"kept", lines[i]}
		switch rest := lines[i:]; {
		// A removed line may itself start with two dashes, so a header is known by all three of its lines.
		case len(rest) > 2 && strings.HasPrefix(rest[0], "--- ") && strings.HasPrefix(rest[1], "+++ ") && strings.HasPrefix(rest[2], "@@"):
			line, i = diffLine{"file", strings.TrimPrefix(rest[1][len("+++ "):], "b/")}, i+2
		case line.Text == "" || strings.HasPrefix(line.Text, `\`):
			continue
		case strings.HasPrefix(line.Text, "@@"):
			line = diffLine{"gap", "⋯"}
		case strings.HasPrefix(line.Text, "+"):
			line = diffLine{"added", line.Text[1:]}
			view.Added++
		case strings.HasPrefix(line.Text, "-"):
			line = diffLine{"removed", line.Text[1:]}
			view.Removed++
		default:
			line.Text = strings.TrimPrefix(line.Text, " ")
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
