package cli

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"golang.org/x/term"

	"github.com/herma-agent/herma/internal/text"
)

// console is the standard streams. Text from models, tools and files is made harmless on its way to a terminal.
type console struct {
	// json is the --json flag.
	json                     bool
	stdin                    *bufio.Reader
	inTerm, outTerm, errTerm bool
}

func newConsole() console {
	isTerminal := func(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }
	return console{stdin: bufio.NewReader(os.Stdin), inTerm: isTerminal(os.Stdin), outTerm: isTerminal(os.Stdout), errTerm: isTerminal(os.Stderr)}
}

// interactive reports whether there is someone to ask.
func (c *console) interactive() bool { return c.inTerm && c.errTerm }

// write prints to stdout. A pipe gets the text as it is.
func (c *console) write(s string) {
	if c.outTerm {
		s = text.Printable(s)
	}
	fmt.Print(s)
}

// say prints a line to stdout.
func (c *console) say(format string, args ...any) {
	c.write(strings.TrimSuffix(fmt.Sprintf(format, args...), "\n") + "\n")
}

// warn prints a line to stderr.
func (c *console) warn(format string, args ...any) {
	fmt.Fprintln(os.Stderr, text.Printable(fmt.Sprintf(format, args...)))
}

// aside prints a line to stderr that is faint on a terminal.
func (c *console) aside(format string, args ...any) {
	line := text.Printable(fmt.Sprintf(format, args...))
	if c.errTerm && os.Getenv("NO_COLOR") == "" {
		line = "\x1b[2m" + line + "\x1b[0m"
	}
	fmt.Fprintln(os.Stderr, line)
}

// show prints a result: as JSON if that was asked for, else through plain.
func (c *console) show(result any, plain func()) error {
	if !c.json {
		plain()
		return nil
	}
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(result)
}

// showTable prints a list: as JSON, as a table with a row for each item, or as a hint if it is empty.
func showTable[T any](c *console, items []T, hint, header string, row func(T) []any) error {
	return c.show(items, func() {
		if len(items) == 0 {
			c.aside("%s", hint)
			return
		}
		table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, header)
		for _, item := range items {
			var cells []string
			for _, cell := range row(item) {
				cells = append(cells, text.Preview(fmt.Sprint(cell), 70))
			}
			fmt.Fprintln(table, strings.Join(cells, "\t"))
		}
		_ = table.Flush()
	})
}

// ask reads a line. An empty one means the suggestion.
func (c *console) ask(question, suggestion string) (string, error) {
	if suggestion != "" {
		question += " [" + suggestion + "]"
	}
	fmt.Fprint(os.Stderr, text.Printable(question)+": ")
	line, err := c.stdin.ReadString('\n')
	if err != nil {
		return "", &exitError{exitUsage, "no answer was given"}
	}
	if line = strings.TrimSpace(line); line != "" {
		return line, nil
	}
	return suggestion, nil
}

// askSecret reads a line without showing it.
func (c *console) askSecret(question string) (string, error) {
	fmt.Fprint(os.Stderr, question+": ")
	secret, err := term.ReadPassword(int(os.Stdin.Fd()))
	fmt.Fprintln(os.Stderr)
	return strings.TrimSpace(string(secret)), err
}

func when(t time.Time) string { return t.Local().Format("2006-01-02 15:04") }

func costOrUnknown(usd *float64) string {
	if usd == nil {
		return "unknown"
	}
	return text.Dollars(*usd)
}

// fields prints pairs of label and value, except those without a value.
func (c *console) fields(pairs ...string) {
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			c.say("%-10s %s", pair[0], pair[1])
		}
	}
}
