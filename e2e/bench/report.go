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
	rows    []row
	herma   results
	quick   bool
	sandbox string
	began   time.Time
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
	line := func(cells ...string) { fmt.Fprintf(grid, "| %s\t|\n", strings.Join(cells, "\t| ")) }
	line("Row", "Figure", "Herma", "Target", "Result")
	line("---", "---", "---", "---", "---")
	for _, row := range r.rows {
		for i, figure := range row.figures {
			result := ""
			if readings := r.herma[row.name]; readings != nil {
				result = verdict(figure.met(median(readings[i].samples)))
			}
			line(row.name, figure.label, r.herma.cell(row, i), targetOf(figure), result)
		}
	}
	_ = grid.Flush() // Like the lines around it, it goes to a terminal.
	r.printNotes(w, "Herma", r.herma)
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

func verdict(met bool) string {
	if met {
		return "met"
	}
	return "missed"
}
