package slash

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/task"
	"github.com/herma-agent/herma/internal/text"
	"github.com/herma-agent/herma/internal/unidiff"
)

func learn(ctx context.Context, s *State, _ string) (Outcome, error) {
	review, err := s.Client.Review(ctx, s.Request)
	if err != nil {
		return Outcome{}, err
	}
	return Outcome{Text: "Reviewing the conversation.", Background: &review}, nil
}

// learned says what a review changed, and how to undo each change.
func learned(ctx context.Context, s State, review api.Task) (string, error) {
	changes, err := s.Client.Learned(ctx, review.CreatedAt, 0)
	if err != nil {
		return "", err
	}
	proposals, err := s.Client.PendingSkills(ctx)
	var lines []string
	for _, change := range slices.Backward(changes) {
		switch {
		case change.TaskID != review.ID:
		case change.Kind == "memory":
			lines = append(lines, fmt.Sprintf("Learned: %s `/memory undo %d`", gist(change), change.Revision))
		default:
			lines = append(lines, fmt.Sprintf("Learned: %s the skill %s. `/skills undo %d`", change.Action, code(change.Name), change.Revision))
		}
	}
	for _, proposal := range proposals {
		if proposal.TaskID == review.ID {
			lines = append(lines, "Proposed to "+proposal.Action+" the skill "+code(proposal.Skill)+". `herma skills pending` shows how.")
		}
	}
	if review.Status != api.Completed {
		lines = append(lines, "The review did not finish: "+plain(review.Error))
	} else if len(lines) == 0 {
		lines = []string{"The review found nothing new to keep."}
	}
	return strings.Join(lines, "\n\n"), err
}

// gist is the first line that a change adds to memory.
func gist(change api.Change) string {
	for sign, words := range unidiff.Changes(change.Diff) {
		if sign == unidiff.Added {
			return brief(words)
		}
	}
	return "dropped an entry of " + code(change.Name) + "."
}

func memory(ctx context.Context, s *State, args string) (Outcome, error) {
	memories := s.Client.MemoryOf(s.Audience)
	switch verb, rest := firstWord(args); {
	case verb == "":
		known, err := memories.Read(ctx)
		if err != nil {
			return Outcome{}, err
		}
		said := entries("Memory", known.Memory) + "\n\n" + entries("About you", known.User)
		if len(known.Blocked) > 0 {
			said += "\n\nSome entries are kept from the model: `herma memory show` says why."
		}
		return Outcome{Text: said}, nil
	case verb == "add" && rest != "":
		if err := memories.Add(ctx, "memory", rest); err != nil {
			return Outcome{}, err
		}
		return say("Saved. New conversations start out knowing it.")
	case verb == "undo":
		revision, err := revisionIn(rest)
		if err != nil {
			return Outcome{}, err
		}
		undone, err := memories.Undo(ctx, revision)
		if err != nil {
			return Outcome{}, err
		}
		return say("Revision %d %s.", undone.ID, plain(undone.Cause))
	}
	return Outcome{}, misused("memory")
}

func entries(title string, texts []string) string {
	if len(texts) == 0 {
		return "**" + title + ":** nothing yet."
	}
	var list []string
	for _, entry := range texts {
		list = append(list, plain(entry))
	}
	return "**" + title + "**\n\n" + bullets(list)
}

// revisionIn reads a revision's number. None is zero, the latest.
func revisionIn(args string) (int64, error) {
	revision, err := strconv.ParseInt(args, 10, 64)
	if args != "" && (err != nil || revision < 1) {
		return 0, task.Invalid("%q is not a revision's number: `herma learned` shows them", text.Preview(args, 40))
	}
	return revision, nil
}
