package slash

import (
	"context"
	"slices"
	"strings"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/task"
	"github.com/herma-agent/herma/internal/text"
)

// searchedSessions is how many of the latest conversations are matched by title.
const searchedSessions = 500

func startAnew(_ context.Context, s *State, _ string) (Outcome, error) {
	outcome := Outcome{Switched: true, Text: "This is a new conversation."}
	if last := s.Request.SessionID; last != "" && s.Audience == "" {
		outcome.Text += " " + code("/resume "+last) + " goes back."
	}
	s.Request.SessionID = ""
	return outcome, nil
}

func resume(ctx context.Context, s *State, args string) (Outcome, error) {
	recent, err := s.Client.Sessions(ctx, searchedSessions)
	if err != nil {
		return Outcome{}, err
	}
	found := matching(recent, args)
	switch {
	case args == "" && len(found) == 0:
		return say("There are no conversations yet.")
	case len(found) == 0:
		older, err := s.Client.Session(ctx, args)
		if err != nil {
			return Outcome{}, err
		}
		found = []api.Session{older}
	case args == "" || len(found) > 1:
		var list []string
		for _, session := range found[:min(len(found), maxListed/2)] {
			list = append(list, code(session.ID)+" "+session.UpdatedAt.Local().Format("Jan 2 15:04")+", "+brief(session.Title))
		}
		return say("%s\n\n`/resume ID` goes back to one, and so do words of its title.", bullets(list))
	}
	s.Request.SessionID = found[0].ID
	return Outcome{Switched: true, Text: "Resumed: " + brief(found[0].Title)}, nil
}

// matching returns the conversation with this id, or else those whose id starts so or whose title has all the words.
func matching(sessions []api.Session, wanted string) []api.Session {
	if i := slices.IndexFunc(sessions, func(s api.Session) bool { return s.ID == wanted }); i >= 0 {
		return sessions[i : i+1]
	}
	wantedWords := strings.Fields(strings.ToLower(wanted))
	return slices.DeleteFunc(slices.Clone(sessions), func(s api.Session) bool {
		missing := func(word string) bool { return !strings.Contains(strings.ToLower(s.Title), word) }
		return !strings.HasPrefix(s.ID, wanted) && slices.ContainsFunc(wantedWords, missing)
	})
}

func conversations(ctx context.Context, s State) (suggestions []Suggestion) {
	recent, _ := s.Client.Sessions(ctx, maxListed)
	for _, session := range recent {
		if session.ID != s.Request.SessionID {
			suggestions = append(suggestions, Suggestion{Label: session.ID, Summary: text.Preview(session.Title, lineChars)})
		}
	}
	return suggestions
}

func retry(ctx context.Context, s *State, _ string) (Outcome, error) {
	started, err := s.Client.Retry(ctx, s.Request)
	if err != nil {
		return Outcome{}, err
	}
	return Outcome{Text: "Trying again: " + brief(started.Title), Follow: &started}, nil
}

func undo(ctx context.Context, s *State, _ string) (Outcome, error) {
	undone, err := s.Client.Undo(ctx, s.Request)
	if err != nil {
		return Outcome{}, err
	}
	said := "Took back: " + brief(undone.Prompt)
	if s.Audience == "" {
		said += "\n\nIf it changed files, they stay so until " + code("/rollback "+undone.TaskID) + "."
	}
	return Outcome{Text: said, Draft: undone.Prompt}, nil
}

func compress(ctx context.Context, s *State, _ string) (Outcome, error) {
	started, err := s.Client.Compress(ctx, s.Request)
	if err != nil {
		return Outcome{}, err
	}
	return Outcome{Follow: &started}, nil
}

func switchModel(ctx context.Context, s *State, name string) (Outcome, error) {
	if name == "" {
		current, err := s.Client.Model(s.Request.Model)
		if err != nil {
			return Outcome{}, err
		}
		return say("The model is %s, at %s. `/model NAME` switches it for this chat.", code(current.Name), plain(current.Provider))
	}
	if _, err := s.Client.Model(name); err != nil {
		return Outcome{}, err
	}
	said := "Using " + code(name) + " from the next turn, in this chat. " + code("herma model set "+name) + " keeps it."
	// Providers also answer to names that they do not list, so this is no refusal.
	if offered, _ := s.Client.Models(ctx); len(offered) > 0 && !slices.Contains(offered, name) {
		said += "\n\nThe provider does not list that name."
		if nearest, ok := text.Nearest(name, offered); ok {
			said += " Did you mean " + code(nearest) + "?"
		}
	}
	s.Request.Model = name
	return Outcome{Text: said}, nil
}

func models(ctx context.Context, s State) []Suggestion {
	offered, _ := s.Client.Models(ctx)
	return labels(offered)
}

// start begins a turn, in a new conversation if the chat has none.
func (s *State) start(ctx context.Context, prompt string, goal task.Goal) (Outcome, error) {
	request := s.Request
	request.Prompt, request.Goal, request.Check = prompt, goal.Text, goal.Check
	started, err := s.Client.Start(ctx, request)
	if err != nil {
		return Outcome{}, err
	}
	s.Request.SessionID = started.SessionID
	return Outcome{Follow: &started}, nil
}
