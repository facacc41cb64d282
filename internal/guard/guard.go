// Package guard decides whether a shell command may run without asking.
//
// It parses the command, works out what it can of every word, looks through wrappers such as
// sudo, xargs and sh -c, and holds each program that would run against a family of rules.
// It runs nothing and reads no file. So it can't see into a script on disk or through an
// existing symbolic link, and it allows a program that no rule names: containing those is
// the sandbox's job.
package guard

import "strings"

// Action is what to do about a command. A greater one is stricter.
type Action int

const (
	// Allow runs the command.
	Allow Action = iota
	// Ask runs it only with approval.
	Ask
	// Block never runs it, not even under --yes.
	Block
)

// Scope is where a command would run. Its paths are absolute.
type Scope struct {
	// Dir is the working folder. The default is Workspace.
	Dir string
	// Workspace is the folder whose files may be edited freely.
	Workspace string
	// Folders count as the workspace does for writes and deletes.
	Folders []string
	// UserHome is what ~ stands for. It is empty where that isn't known.
	UserHome string
	// HermaHome is Herma's home folder. It is empty on another machine.
	HermaHome string
	// RootHome holds the other profiles, if HermaHome is one.
	RootHome string
	// Deny holds globs, as Matches takes them. One that matches the whole text,
	// or any simple command in it, blocks.
	Deny []string
}

// Verdict is the outcome of judging a command.
type Verdict struct {
	Action Action
	// Reason reads after "it", as in "it formats a disk". It is empty for Allow.
	Reason string
	// Privileged means that the command uses sudo or its kin on this machine. It is never allowed unasked.
	Privileged bool
	// OnlyReads means that the command is allowed and certainly changes no file.
	OnlyReads bool
}

// Past any of these limits a command asks.
const (
	maxLength = 256 << 10 // Bytes in a script, or in one expanded word.
	maxDepth  = 100       // Levels of statements, substitutions and wrappers.
	maxSteps  = 20_000    // Statements and words evaluated, with loops unrolled.
	maxBytes  = 4 << 20   // Bytes of all expanded words together.
)

// Judge classifies a command without running it. Of several findings, the first of the strictest is given.
func Judge(command string, scope Scope) Verdict {
	w := newWalker(scope)
	start := w.initial(scope.Dir)
	w.checkDenied(strings.TrimSpace(command))
	w.script(command, start)
	w.uncalledFunctions()
	w.verdict.OnlyReads = w.verdict.Action == Allow && !w.mayWrite
	return w.verdict
}

func (w *walker) report(action Action, reason string) {
	if action > w.verdict.Action {
		w.verdict.Action, w.verdict.Reason = action, reason
	}
}

func (w *walker) ask(reason string)   { w.report(Ask, reason) }
func (w *walker) block(reason string) { w.report(Block, reason) }

func (w *walker) checkDenied(command string) {
	for _, glob := range w.deny {
		if Matches(glob, command) {
			w.block("matches the denied pattern `" + glob + "`")
		}
	}
}
