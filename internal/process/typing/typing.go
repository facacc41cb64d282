// Package typing puts what is written to a process before the guard, as the shell or interpreter that reads it would take it.
package typing

import (
	"regexp"
	"strings"

	"github.com/herma-agent/herma/internal/guard"
	"github.com/herma-agent/herma/internal/text"
)

// maxContextBytes bounds each kind of earlier text that is remembered.
const maxContextBytes = 16 << 10

// lineBreaks are the keys that end or drop a line on a terminal: Enter, and Ctrl with C, D, Z or backslash.
const lineBreaks = "\n\x03\x04\x1a\x1c"

// State is what earlier writes have left behind.
type State struct {
	// Started holds the programs that were started by typing.
	Started Readers `json:"started"`
	// Pending is the text that the next write may continue: an unfinished line, or an unfinished shell statement.
	Pending string `json:"pending,omitempty"`
	// Setup holds the statements that changed a shell's folder and variables, and Code what an interpreter was sent.
	Setup string `json:"setup,omitempty"`
	Code  string `json:"code,omitempty"`
	// Torn says that an unknown part of the last write arrived.
	Torn bool `json:"torn,omitempty"`
}

// Input is one write.
type Input struct {
	// Command started the process.
	Command string
	PTY     bool
	Data    string
}

// Ruling is the guard's verdict on a write.
type Ruling struct {
	guard.Verdict
	// Text is what was judged: the write, after the text that it continues.
	Text string
	// After is the state once the write has been made.
	After State
}

var (
	// editsLine matches a key that a line editor acts on. A tab completes a word, unless it indents.
	editsLine = regexp.MustCompile(`[\x00-\x02\x05-\x08\x0b-\x19\x1b\x1d-\x1f\x7f]|[^\t\n]\t`)
	// hasControls matches what is a key on a terminal, and through a pipe is part of a word.
	hasControls = regexp.MustCompile(`[\x00-\x08\x0b-\x1f\x7f]`)
	// shellEscape matches how coding CLIs, IPython, editors and debuggers are told to run a command.
	shellEscape = regexp.MustCompile(`(?m)(?:^|[\x00-\x1f])[ \t]*(?::?!+|/run |/test |/shell |%sx |%system )(.+)`)
	newlines    = strings.NewReplacer("\r\n", "\n", "\r", "\n")
)

// review is the judging of one write.
type review struct {
	Ruling
	judge   func(script string) guard.Verdict
	readers Readers
}

// Judge rules on a write. Every write is judged with the text that it continues, whether or not it ends a line,
// since the end of the input runs an unfinished line too.
func (s State) Judge(in Input, judge func(script string) guard.Verdict) Ruling {
	data := in.Data
	if in.PTY {
		data = newlines.Replace(data)
	}
	statements, err := parse(in.Command)
	r := review{Ruling: Ruling{Text: s.Pending + data, After: s}, judge: judge, readers: s.Started.with(statements)}
	r.readers.Shell = r.readers.Shell || err != nil
	r.After.Torn = false

	// The lines that are left are those that this write has a part in.
	lines := r.Text[strings.LastIndexByte(s.Pending, '\n')+1:]
	r.After.Pending = lines[strings.LastIndexByte(lines, '\n')+1:]
	if r.readers.Shell || r.readers.Other {
		r.script(len(s.Pending))
	}
	for _, match := range shellEscape.FindAllStringSubmatch(lines+"\n"+withoutKeys(lines), -1) {
		r.weigh(judge(withoutKeys(match[1])))
	}
	if len(r.readers.Languages) > 0 {
		r.code(withoutKeys(lines))
	}
	// An Enter or a Ctrl-C adds nothing to what has been judged, and perhaps approved, unless it ends a continued line.
	if strings.Trim(data, lineBreaks) == "" && !strings.HasSuffix(withoutKeys(s.Pending), `\`) {
		r.Verdict = guard.Verdict{}
	}
	r.doubt(s, in.PTY, data)
	return r.Ruling
}

// doubt asks where an interpreter may get other text than was judged.
func (r *review) doubt(before State, terminal bool, data string) {
	interpreted := r.readers.Shell || len(r.readers.Languages) > 0
	switch {
	case !interpreted:
	case before.Torn:
		r.ask("continues input of which an unknown part has arrived")
	case !terminal && hasControls.MatchString(data):
		r.ask("has control characters, which are keys only with a pty")
	case terminal && editsLine.MatchString(text.Tail(withoutKeys(before.Pending), 1)+data):
		r.ask("has keys that edit or recall a line, so what runs cannot be known")
	case len(r.After.Pending) > maxContextBytes:
		r.ask("leaves a statement open that is too long to analyse")
	}
	if len(r.After.Pending) > maxContextBytes {
		r.After.Pending, r.After.Torn = "", true
	}
}

// code judges lines as a program, after the earlier ones that were harmless, since a call may span lines.
func (r *review) code(lines string) {
	program := r.After.Code + lines
	harmless := true
	for _, language := range r.readers.Languages {
		verdict := r.judge(language + " <<<" + text.ShellWords(program))
		r.weigh(verdict)
		harmless = harmless && verdict.Action == guard.Allow
	}
	if harmless {
		r.After.Code = text.Tail(program[:strings.LastIndexByte(program, '\n')+1], maxContextBytes)
	}
	r.After.Started.Shell = r.After.Started.Shell || namesShell.MatchString(lines)
}

func (r *review) weigh(verdict guard.Verdict) {
	if verdict.Action > r.Action {
		r.Action, r.Reason = verdict.Action, verdict.Reason
	}
}

func (r *review) ask(reason string) { r.weigh(guard.Verdict{Action: guard.Ask, Reason: reason}) }

var keySequence = regexp.MustCompile(`\x1b(\[[0-?]*[@-~]|O.)?`)

// withoutKeys is what a terminal's own line editing makes of text.
func withoutKeys(typed string) string {
	var line []rune
	for _, key := range keySequence.ReplaceAllString(typed, "") {
		switch {
		case key == '\b' || key == 0x7f:
			line = line[:max(len(line)-1, 0)]
		case key == 0x15:
			line = append(line, '\n')
		case key >= ' ' || key == '\n' || key == '\t':
			line = append(line, key)
		}
	}
	return string(line)
}
