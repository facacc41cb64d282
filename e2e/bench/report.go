package main

import (
	"fmt"
	"io"
	"runtime"
	"strings"
	"text/tabwriter"
	"time"
)

// results holds one agent's readings by the name of the row. A row that failed is there with none.
type results map[string][]reading

// cell is the text of a row's figure.
func (r results) cell(of row, figure int) string {
	switch readings, ran := r[of.name]; {
	case !ran:
		return ""
	case readings == nil:
		return "failed"
	default:
		return readings[figure].format(of.figures[figure].unit)
	}
}

// report is all that a run found.
type report struct {
	rows  []row
	herma results
	// openclaw is nil if it was not measured.
	openclaw results
	quick    bool
	sandbox  string
	began    time.Time
	// load is the machine's load average before the run.
	load float64
}

// print writes the table in Markdown, and the notes under it.
func (r report) print(w io.Writer) {
	fmt.Fprintf(w, "\n%d cores, load average %.1f at the start, %s in all. Sandbox: %s\n",
		runtime.NumCPU(), r.load, time.Since(r.began).Round(time.Second), r.sandbox)
	fmt.Fprintln(w, "Figures are medians, with the 10th to 90th percentile and the number of samples.")
	if r.quick {
		fmt.Fprintln(w, "This was a quick run, at smaller sizes than the rows name.")
	}
	fmt.Fprintln(w)

	grid := tabwriter.NewWriter(w, 0, 0, 1, ' ', 0)
	for _, l := range r.lines() {
		cells := []string{l.row, l.label, l.herma, l.target, l.result}
		if r.openclaw != nil {
			cells = append(cells, l.openclaw)
		}
		fmt.Fprintf(grid, "| %s\t|\n", strings.Join(cells, "\t| "))
	}
	_ = grid.Flush() // Like the lines around it, it goes to a terminal.
	r.printNotes(w, "Herma", r.herma)
	r.printNotes(w, "OpenClaw", r.openclaw)
}

// line is the cells of one line of the table.
type line struct{ row, label, herma, target, result, openclaw string }

func (r report) lines() []line {
	lines := []line{{"Row", "Figure", "Herma", "Target", "Result", "OpenClaw"}, {"---", "---", "---", "---", "---", "---"}}
	for _, row := range r.rows {
		ours, theirs := r.herma[row.name], r.openclaw[row.name]
		for i, f := range row.figures {
			l := line{row: row.name, label: f.label, herma: r.herma.cell(row, i), target: targetOf(f), openclaw: r.openclaw.cell(row, i)}
			if ours != nil {
				l.result = verdict(f, median(ours[i].samples))
			}
			lines = append(lines, l)
			if f.ofOpenClaw > 0 && ours != nil && theirs != nil {
				share, ratio := figure{unit: times, target: f.ofOpenClaw}, median(ours[i].samples)/median(theirs[i].samples)
				lines = append(lines, line{
					row: row.name, label: "The same against OpenClaw's", herma: times.format(ratio), target: targetOf(share), result: verdict(share, ratio),
				})
			}
		}
	}
	return lines
}

func (r report) printNotes(w io.Writer, agent string, found results) {
	heading := fmt.Sprintf("\n%s:\n", agent)
	for _, row := range r.rows {
		for _, reading := range found[row.name] {
			if reading.note != "" {
				fmt.Fprintf(w, "%s- %s: %s\n", heading, row.name, reading.note)
				heading = ""
			}
		}
	}
}

func targetOf(f figure) string {
	bound := "≤"
	if f.floor {
		bound = "≥"
	}
	return fmt.Sprintf("%s %g%s", bound, f.target, f.unit.suffix)
}

func verdict(f figure, value float64) string {
	if f.met(value) {
		return "met"
	}
	return "missed"
}
