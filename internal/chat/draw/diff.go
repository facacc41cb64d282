package draw

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/herma-agent/herma/internal/unidiff"
)

// Diff is a change to files.
type Diff struct {
	Added, Removed int
	lines          []unidiff.Line
}

// ParseDiff reads a unified diff, which may be cut short.
func ParseDiff(unified string) (d Diff) {
	var files int
	for line := range unidiff.Lines(unified) {
		switch line.Kind {
		case unidiff.Added:
			d.Added++
		case unidiff.Removed:
			d.Removed++
		case unidiff.File:
			files++
		case unidiff.Gap:
			line.Text = "⋮"
		case unidiff.Note:
			continue
		}
		d.lines = append(d.lines, line)
	}
	if files == 1 {
		d.lines = d.lines[1:] // The tool's line has named it.
	}
	return d
}

// Diff draws the first lines of a change, with their numbers.
func (p Pen) Diff(d Diff, most int) (rows []string) {
	// A long line gets this many rows, which shows prose whole and keeps minified code short.
	const rowsPerLine = 3
	shown, digits := d.lines, 1
	if len(shown) > most+1 {
		shown = shown[:most]
	}
	for _, line := range shown {
		digits = max(digits, len(strconv.Itoa(line.Number)))
	}
	for _, line := range shown {
		if line.Kind == unidiff.File || line.Kind == unidiff.Gap {
			rows = append(rows, p.Row(Faint.Of(fmt.Sprintf("%*s", digits, line.Text))))
			continue
		}
		style := map[unidiff.Kind]Style{unidiff.Added: Green, unidiff.Removed: Red, unidiff.Kept: Faint}[line.Kind]
		gutter := p.Paint(Faint.Of(fmt.Sprintf("%*d ", digits, line.Number)), style.Of(string(line.Kind))) + " "
		inner := p.Inset(digits + 3)
		folded := inner.Fold(style.Of(line.Text))
		if len(folded) > rowsPerLine {
			folded = append(folded[:rowsPerLine-1], inner.Row(Faint.Of("…")))
		}
		rows = append(rows, Indent(gutter, strings.Repeat(" ", digits+3), folded)...)
	}
	if left := len(d.lines) - len(shown); left > 0 {
		rows = append(rows, p.Row(Faint.Of(fmt.Sprintf("… %d more lines", left))))
	}
	return rows
}
