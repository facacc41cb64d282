package curator

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/crashpoint"
	"github.com/herma-agent/herma/internal/ledger"
	"github.com/herma-agent/herma/internal/prompt"
	"github.com/herma-agent/herma/internal/skill"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/task"
)

// maxCandidates bounds the skills that the model is asked about in one pass.
const maxCandidates = 100

// Tend does the part of a pass that needs no model, and may be attempted any number of times.
// It reports whether the model's part follows, and otherwise closes the task.
func (c Curator) Tend(ctx context.Context, id string) (goesOn bool, err error) {
	row, err := c.DB.GetTask(ctx, id)
	if err != nil || row.Status != api.Queued {
		return err == nil && row.Status == api.Running, err
	}
	instruction, err := c.age(ctx, row)
	if skill.IsRefusal(err) {
		return false, task.Invalid("%v", err)
	} else if err != nil {
		return false, err
	}
	crashpoint.Reach(crashpoint.SkillsAged)
	if instruction == "" {
		return false, task.Abandon(ctx, c.DB.Queries, id, api.Completed, "")
	}
	return true, c.DB.AddToInbox(ctx, store.AddToInboxParams{TaskID: id, Key: "prompt", Kind: store.Prompt, Content: instruction, Images: []string{}})
}

// age takes the snapshot and moves the skills. It returns what the model is to be told, if it has anything to do.
func (c Curator) age(ctx context.Context, row store.Task) (instruction string, err error) {
	pass, err := c.DB.GetCuration(ctx, row.ID)
	if err != nil {
		return "", err
	}
	var rules Rules
	if err := json.Unmarshal(pass.Rules, &rules); err != nil {
		return "", err
	}
	needed, err := skill.NeededByRoutines(ctx, c.DB.Queries, c.Ledger.Home())
	if err != nil {
		return "", err
	}
	if err := c.snapshot(ctx, pass); err != nil {
		return "", err
	}
	change := ledger.Change{Author: ledger.Curator, TaskID: row.ID, SessionID: row.SessionID}
	err = c.library().Age(ctx, change, func(s api.Skill) (string, string) { return rules.next(s, needed, pass.StartedAt) })
	if err != nil || !rules.Consolidate {
		return "", err
	}
	skills, _, err := c.library().List(ctx)
	if skills = slices.DeleteFunc(skills, func(s api.Skill) bool { return !skill.Tended(s) }); err != nil || len(skills) == 0 {
		return "", err
	}
	// What has changed lately is what no earlier pass has seen.
	slices.SortStableFunc(skills, func(a, b api.Skill) int { return b.ActiveAt.Compare(a.ActiveAt) })
	return prompt.Curate(skills[:min(len(skills), maxCandidates)], maxSteps), nil
}

// DryRun reports what a pass would do now without a model, and does none of it.
func (c Curator) DryRun(ctx context.Context, rules Rules) (api.Curation, error) {
	report := newReport(store.Curation{StartedAt: time.Now()})
	report.Status, report.DryRun = api.Completed, true
	needed, err := skill.NeededByRoutines(ctx, c.DB.Queries, c.Ledger.Home())
	if err != nil {
		return report, err
	}
	skills, _, err := c.library().List(ctx)
	for _, s := range skills {
		switch state, _ := rules.next(s, needed, report.StartedAt); state {
		case skill.Stale:
			report.Stale = append(report.Stale, s.Name)
		case skill.Archived:
			report.Archived = append(report.Archived, s.Name)
		}
	}
	return report, err
}
