package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/text"
	"github.com/herma-agent/herma/internal/unidiff"
)

const maxLearnedDays = 36500

func (a *app) showRevisions(revisions []api.Revision, err error) error {
	if err != nil {
		return err
	}
	return a.show(revisions, func() {
		for _, r := range revisions {
			a.say("revision %d, %s, by %s: %s", r.ID, when(r.CreatedAt), r.Author, r.Cause)
			a.fields("Session", r.SessionID)
			a.say("%s\n", r.Diff)
		}
		if len(revisions) == 0 {
			a.aside("No changes yet.")
		}
	})
}

func (a *app) learnedCommand() *cobra.Command {
	var days, limit int
	var diffs bool
	command := &cobra.Command{
		Use: "learned", Short: "Show what the agent has changed lately in memory and skills, and why", Args: cobra.NoArgs,
		Example: "  herma learned --days 30 --diff",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if days < 1 || days > maxLearnedDays {
				return usageError("--days must be from 1 to %d", maxLearnedDays)
			}
			changes, err := a.client.Learned(cmd.Context(), time.Now().AddDate(0, 0, -days), a.listLimit(limit))
			if err != nil {
				return err
			}
			pending, err := a.client.PendingSkills(cmd.Context())
			if err != nil {
				return err
			}
			return a.show(changes, func() {
				for _, change := range changes {
					a.showChange(change, diffs)
				}
				if len(changes) == 0 {
					a.aside("Nothing was learned in the last %s.", text.Count(days, "day"))
				}
				if len(pending) > 0 {
					a.aside("`herma skills pending` has %s for you to decide.", text.Count(len(pending), "change"))
				}
			})
		},
	}
	command.Flags().IntVar(&days, "days", 7, "how far back to look")
	command.Flags().BoolVar(&diffs, "diff", false, "show each change in full")
	limitFlag(command, &limit)
	return command
}

func (a *app) showChange(change api.Change, whole bool) {
	undo := "skills"
	if change.Kind == "memory" {
		undo = "memory"
	}
	a.say("%s  %s %s %s %s", when(change.CreatedAt), change.Author, change.Action, change.Kind, change.Name)
	if whole {
		a.write(change.Diff)
	} else if change.Action == "changed" {
		for _, line := range gist(change.Diff) {
			a.say("  %s", line)
		}
	}
	a.say("  Why:  %s", change.Cause)
	if change.SessionID != "" && change.Author != "curator" {
		a.say("  From: herma sessions show %s", change.SessionID)
	}
	a.say("  Undo: herma %s undo %d\n\n", undo, change.Revision)
}

// gist is the first few lines that a diff adds or takes away.
func gist(diff string) (lines []string) {
	const most = 4
	for sign, words := range unidiff.Changes(diff) {
		if len(lines) == most {
			return append(lines, "…")
		}
		lines = append(lines, string(sign)+" "+text.Preview(words, 100))
	}
	return lines
}
