// Package slash defines the commands that a person types in a chat, such as /undo, once for
// every surface. It knows no terminal: a command returns an [Outcome] for the surface to show.
package slash

import (
	"context"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/task"
	"github.com/herma-agent/herma/internal/text"
	"github.com/herma-agent/herma/starter"
)

// State is a chat, as far as commands need it.
type State struct {
	Client *starter.Client
	// Request is what the next turn is started with, less its prompt. It has no SessionID before the first.
	Request starter.Request
	// Audience is empty for the owner. Any other has its own memory, and only the commands that reach no further.
	Audience string
}

// Outcome is what a surface has to do after a command, in the order of the fields.
type Outcome struct {
	// Request replaces the state's.
	Request starter.Request
	// Text is Markdown to show. It may quote models and files, so a terminal must make it harmless first.
	Text string
	// Switched says that the chat is now in another conversation, or in none.
	Switched bool
	// Draft is a message that the user may want to edit and send.
	Draft string
	// Follow is a task of this conversation, to be followed as a turn is.
	Follow *api.Task
	// Background is a task that does not hold the conversation up. Once it has ended, [Report] says what came of it.
	Background *api.Task
}

// Command is one entry of the table.
type Command struct {
	// Name has no slash. Usage shows the arguments, and is empty for a command that takes none.
	Name, Usage, Summary string
	// run may change the state's request.
	run func(ctx context.Context, s *State, args string) (Outcome, error)
	// arguments, if set, returns what the arguments may be. It leaves Line empty.
	arguments func(ctx context.Context, s State) []Suggestion
	// continues says that the command means nothing before a conversation's first message.
	continues bool
}

// Commands returns the built-in commands, in the order of the help.
func Commands() []Command {
	return []Command{
		{Name: "new", Summary: "Start a new conversation", run: startAnew},
		{Name: "resume", Usage: "[ID | WORDS]", Summary: "List conversations, or go back to one", run: resume, arguments: conversations},
		{Name: "model", Usage: "[NAME]", Summary: "Show the model, or switch it for this chat", run: switchModel, arguments: models},
		{Name: "goal", Usage: "[TEXT [--check CMD] | clear]", Summary: "Set a goal to work on until it is met", run: goal, arguments: words("clear")},
		{Name: "steer", Usage: "TEXT", Summary: "Redirect the running turn at its next step", run: steer},
		{Name: "background", Usage: "[-p PROFILE] [TASK]", Summary: "Do a task apart, and report back here", run: background},
		{Name: "stop", Usage: "[ID]", Summary: "Cancel the turn, or a background task", run: stop, arguments: backgroundTasks, continues: true},
		{Name: "approve", Usage: "[session | always] [ID]", Summary: "Let the waiting command run", run: approve, arguments: words("session", "always"), continues: true},
		{Name: "deny", Usage: "[ID] [REASON]", Summary: "Refuse the waiting command", run: deny, continues: true},
		{Name: "retry", Summary: "Take the last turn back, and run it again", run: retry, continues: true},
		{Name: "undo", Summary: "Take the last turn out of the conversation", run: undo, continues: true},
		{Name: "rollback", Usage: "[ID]", Summary: "Undo a turn's changes to files", run: rollback, continues: true},
		{Name: "compress", Summary: "Sum up the conversation to free context", run: compress, continues: true},
		{Name: "usage", Summary: "Show tokens and cost", run: usage},
		{Name: "learn", Summary: "Review the conversation, and keep what it taught", run: learn, continues: true},
		{Name: "memory", Usage: "[add TEXT | undo [N]]", Summary: "Show or change what Herma remembers", run: memory, arguments: words("add", "undo")},
		{Name: "skills", Usage: "[NAME | undo [N]]", Summary: "List skills, show one, or undo a change", run: skills, arguments: skillNames},
		{Name: "cron", Usage: "[add WHEN: TASK | VERB JOB]", Summary: "List, add, run, pause or remove jobs", run: cron, arguments: words("add", "show", "run", "pause", "resume", "remove")},
		{Name: "help", Summary: "List the commands", run: help},
	}
}

func builtin(name string) (Command, bool) { return find(Commands(), name) }

func find(commands []Command, name string) (Command, bool) {
	i := slices.IndexFunc(commands, func(c Command) bool { return strings.EqualFold(c.Name, name) })
	if i < 0 {
		return Command{}, false
	}
	return commands[i], true
}

// commandName is compiled when it is needed, since that would add 3 ms to the start of every command.
var commandName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\pN][\pL\pN_-]{0,63}$`) })

// firstWord splits text at its first blank, and keeps the lines of the rest as they are.
func firstWord(s string) (word, rest string) {
	s = strings.TrimSpace(s)
	if i := strings.IndexFunc(s, unicode.IsSpace); i >= 0 {
		return s[:i], strings.TrimSpace(s[i:])
	}
	return s, ""
}

// IsCommand reports whether a line is meant as a command, known or not. One that starts with a path, such as /etc/hosts or /tmp, is a message.
func IsCommand(line string) bool {
	word, _ := firstWord(line)
	name, slashed := strings.CutPrefix(word, "/")
	if !slashed || !commandName().MatchString(name) {
		return false
	}
	if _, known := builtin(name); known {
		return true
	}
	_, err := os.Lstat(word)
	return err != nil
}

// Knows reports whether a line that [IsCommand] names a command or a skill that exists.
func Knows(ctx context.Context, s State, line string) bool {
	word, _ := firstWord(line)
	_, err := lookUp(ctx, s, strings.TrimPrefix(word, "/"))
	return err == nil
}

// Run carries out a line that [IsCommand]. An error is for the user to read.
func Run(ctx context.Context, s State, line string) (Outcome, error) {
	word, args := firstWord(line)
	command, err := lookUp(ctx, s, strings.TrimPrefix(word, "/"))
	var outcome Outcome
	switch {
	case err != nil:
	case command.Usage == "" && args != "":
		err = task.Invalid("/%s takes no arguments", command.Name)
	case command.continues && s.Request.SessionID == "":
		err = task.Invalid("/%s needs a conversation: send a message first, or /resume one", command.Name)
	default:
		outcome, err = command.run(ctx, &s, args)
	}
	outcome.Request = s.Request
	return outcome, err
}

// lookUp finds a built-in command, or else a skill's.
func lookUp(ctx context.Context, s State, name string) (Command, error) {
	if command, ok := builtin(name); ok && s.offers(command) {
		return command, nil
	} else if ok {
		return Command{}, task.Invalid("/%s works only in the owner's own chat: /help lists the commands", command.Name)
	}
	ofSkills, err := skillCommands(ctx, s)
	if command, ok := find(ofSkills, name); ok || err != nil {
		return command, err
	}
	return Command{}, unknown(name, append(Commands(), ofSkills...))
}

func unknown(name string, commands []Command) error {
	var names []string
	for _, command := range commands {
		names = append(names, command.Name)
	}
	nearest, found := text.Nearest(name, names)
	if begun := slices.IndexFunc(names, func(full string) bool { return strings.HasPrefix(full, strings.ToLower(name)) }); !found && begun >= 0 {
		nearest, found = names[begun], true
	}
	if found {
		return task.Invalid("there is no /%s: did you mean /%s?", text.Preview(name, 64), nearest)
	}
	return task.Invalid("there is no /%s: /help lists the commands", text.Preview(name, 64))
}

// misused is the error for arguments that a command does not take.
func misused(name string) error {
	command, _ := builtin(name)
	return task.Invalid("use it as /%s %s", name, command.Usage)
}

func help(_ context.Context, s *State, _ string) (Outcome, error) {
	var list []string
	for _, c := range Commands() {
		if s.offers(c) {
			list = append(list, code(strings.TrimSpace("/"+c.Name+" "+c.Usage))+" "+c.Summary)
		}
	}
	if s.Audience == "" {
		list = append(list, "`/SKILL [TASK]` Use a skill")
	}
	return say("%s", bullets(list))
}
