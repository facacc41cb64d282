package slash

import (
	"context"
	"slices"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/prompt"
	"github.com/herma-agent/herma/internal/task"
	"github.com/herma-agent/herma/internal/text"
)

// usableSkills returns those that a model may open.
func (s State) usableSkills(ctx context.Context) ([]api.Skill, error) {
	all, _, err := s.Client.Skills(ctx)
	return slices.DeleteFunc(all, func(skill api.Skill) bool { return skill.Hidden != "" || skill.State == "archived" }), err
}

// skillCommands returns a command for each skill whose name is free to be one. A guest learns of none.
func skillCommands(ctx context.Context, s State) (commands []Command, err error) {
	if s.Audience != "" {
		return nil, nil
	}
	usable, err := s.usableSkills(ctx)
	for _, skill := range usable {
		if _, taken := builtin(skill.Name); taken || !IsCommand("/"+skill.Name) {
			continue
		}
		commands = append(commands, Command{
			Name: skill.Name, Usage: "[TASK]", Summary: text.Preview(skill.Description, lineChars),
			run: func(ctx context.Context, s *State, args string) (Outcome, error) {
				return s.start(ctx, prompt.UseSkill(skill.Name, args), task.Goal{})
			},
		})
	}
	return commands, err
}

func skillNames(ctx context.Context, s State) (suggestions []Suggestion) {
	usable, _ := s.usableSkills(ctx)
	for _, skill := range usable {
		suggestions = append(suggestions, Suggestion{Label: skill.Name, Summary: text.Preview(skill.Description, lineChars)})
	}
	return append(suggestions, Suggestion{Label: "undo", Summary: "Undo the latest change to a skill"})
}

func skills(ctx context.Context, s *State, args string) (Outcome, error) {
	switch verb, rest := firstWord(args); verb {
	case "":
		return s.listSkills(ctx)
	case "undo":
		revision, err := revisionIn(rest)
		if err != nil {
			return Outcome{}, err
		}
		undone, err := s.Client.UndoSkill(ctx, "", revision)
		if err != nil {
			return Outcome{}, err
		}
		return say("Undid revision %d, which %s %s.", undone.Revision, undone.Action, code(undone.Name))
	}
	skill, err := s.Client.Skill(ctx, args)
	if err != nil {
		return Outcome{}, err
	}
	return say("**%s** (%s, %s, %s)\n\n%s\n\n%s shows it whole.",
		plain(skill.Name), skill.Origin, skill.Verdict, text.Count(int(skill.Uses), "use"), plain(skill.Description), code("herma skills show "+skill.Name))
}

func (s State) listSkills(ctx context.Context) (Outcome, error) {
	usable, err := s.usableSkills(ctx)
	if err != nil {
		return Outcome{}, err
	}
	if len(usable) == 0 {
		return say("There are no skills yet.")
	}
	var list []string
	for _, skill := range usable {
		list = append(list, code(skill.Name)+" "+brief(skill.Description))
	}
	return say("%s\n\n`/NAME TASK` uses one.", bullets(list))
}
