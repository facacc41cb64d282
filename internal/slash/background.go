package slash

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/task"
	"github.com/herma-agent/herma/internal/text"
	"github.com/herma-agent/herma/starter"
)

// profileFlag also takes the dash that a phone makes of two hyphens.
var profileFlag = regexp.MustCompile(`^(?:-p|(?:--|—)profile)(?:=|\s+|$)(\S*)\s*`)

func background(ctx context.Context, s *State, prompt string) (Outcome, error) {
	if prompt == "" {
		apart, err := s.runningApart(ctx)
		if err != nil {
			return Outcome{}, err
		}
		if len(apart) == 0 {
			return say("No background task is running. `/background TASK` starts one.")
		}
		return say("%s", listTasks(apart))
	}
	request := s.Request
	request.Prompt = prompt
	if named := profileFlag.FindStringSubmatch(prompt); named != nil {
		request.Prompt = prompt[len(named[0]):]
		return handOver(ctx, s, named[1], request)
	}
	started, reportsTo, err := s.Client.StartBackground(ctx, request)
	if err != nil {
		return Outcome{}, err
	}
	s.Request.SessionID = reportsTo
	return Outcome{Text: "Started " + code(started.ID) + " in the background. It reports back here.", Background: &started}, nil
}

func handOver(ctx context.Context, s *State, profile string, request starter.Request) (Outcome, error) {
	if profile == "" || request.Prompt == "" {
		return Outcome{}, task.Invalid("name a profile and a task, as in /background -p researcher Compare the two offers")
	}
	started, reportsTo, err := s.Client.HandOver(ctx, profile, request)
	if err != nil {
		return Outcome{}, err
	}
	s.Request.SessionID = reportsTo
	return Outcome{Text: "Started " + code(started.ID) + " in the profile " + code(profile) + ". It reports back here.", Background: &started}, nil
}

// runningApart returns the conversation's background tasks that have not ended.
func (s State) runningApart(ctx context.Context) ([]api.Task, error) {
	if s.Request.SessionID == "" {
		return nil, nil
	}
	tasks, err := s.Client.Background(ctx, s.Request.SessionID)
	return slices.DeleteFunc(tasks, func(t api.Task) bool { return t.Status.Final() }), err
}

func backgroundTasks(ctx context.Context, s State) (suggestions []Suggestion) {
	apart, _ := s.runningApart(ctx)
	for _, t := range apart {
		suggestions = append(suggestions, Suggestion{Label: t.ID, Summary: t.Title})
	}
	return suggestions
}

func listTasks(tasks []api.Task) string {
	var list []string
	for _, t := range tasks {
		item := fmt.Sprintf("%s %s (%s)", code(t.ID), brief(t.Title), text.Count(t.Steps, "step"))
		if t.Waiting != "" {
			item += ": " + plain(t.Waiting)
		}
		list = append(list, item)
	}
	return bullets(list)
}

// Report says in Markdown what came of a background task or a review that has ended. The conversation
// then owes the user that task no more. The text is worth showing even with an error.
func Report(ctx context.Context, s State, ended api.Task) (string, error) {
	if ended.Kind == api.KindReview {
		return learned(ctx, s, ended)
	}
	endings := map[api.Status]string{
		api.Completed: "is done", api.Failed: "failed", api.Budget: "ran out of budget", api.Blocked: "is blocked", api.Canceled: "was canceled",
	}
	parts := []string{fmt.Sprintf("**A background task %s:** %s", endings[ended.Status], brief(ended.Title))}
	if ended.Error != "" && ended.Status != api.Canceled {
		parts = append(parts, "Why: "+plain(ended.Error))
	}
	if ended.Answer != "" {
		parts = append(parts, ended.Answer)
	}
	parts = append(parts, code("/resume "+ended.SessionID)+" opens its conversation.")
	return strings.Join(parts, "\n\n"), s.Client.MarkReported(ctx, ended.ID)
}
