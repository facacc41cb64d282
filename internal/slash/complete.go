package slash

import (
	"context"
	"strings"
)

// Suggestion is one way to go on typing.
type Suggestion struct {
	// Line replaces what has been typed. Label and Summary show it in a menu.
	Line, Label, Summary string
}

// Complete returns the commands whose names start as the line does, or else the arguments
// that do. It never fails: what cannot be looked up is not suggested.
func Complete(ctx context.Context, s State, line string) (suggestions []Suggestion) {
	typed, slashed := strings.CutPrefix(line, "/")
	name, args, named := strings.Cut(typed, " ")
	if !slashed || name != "" && !commandName().MatchString(name) {
		return nil
	}
	if !named {
		ofSkills, _ := skillCommands(ctx, s)
		for _, c := range append(Commands(), ofSkills...) {
			if startsAs(c.Name, name) {
				suggestions = append(suggestions, c.suggestion())
			}
		}
		return suggestions
	}
	command, _ := builtin(name)
	if command.arguments == nil {
		return nil
	}
	for _, argument := range command.arguments(ctx, s) {
		if startsAs(argument.Label, strings.TrimLeft(args, " ")) {
			argument.Line = "/" + command.Name + " " + argument.Label
			suggestions = append(suggestions, argument)
		}
	}
	return suggestions
}

func (c Command) suggestion() Suggestion {
	suggestion := Suggestion{Line: "/" + c.Name, Label: "/" + c.Name, Summary: c.Summary}
	if c.Usage != "" {
		suggestion.Line += " "
	}
	return suggestion
}

func startsAs(full, typed string) bool {
	return strings.HasPrefix(strings.ToLower(full), strings.ToLower(typed))
}

func labels(names []string) (suggestions []Suggestion) {
	for _, name := range names {
		suggestions = append(suggestions, Suggestion{Label: name})
	}
	return suggestions
}

func words(fixed ...string) func(context.Context, State) []Suggestion {
	return func(context.Context, State) []Suggestion { return labels(fixed) }
}
