package skill

import (
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/ledger"
	"github.com/herma-agent/herma/internal/store"
)

// ChangeFilter picks changes from the ledger.
type ChangeFilter struct {
	Since time.Time
	// TaskID, if set, is the task or curation that made them.
	TaskID string
	NotBy  []ledger.Author
	Limit  int
}

// Changes returns changes to skills and to memory, newest first.
func (l Library) Changes(ctx context.Context, filter ChangeFilter) ([]api.Change, error) {
	changes := []api.Change{}
	params := store.ChangeLogParams{Since: filter.Since, TaskID: filter.TaskID, NotBy: []string{}, AtMost: filter.Limit}
	for _, author := range filter.NotBy {
		params.NotBy = append(params.NotBy, string(author))
	}
	err := l.Ledger.With(ctx, func(desk ledger.Desk) error {
		rows, err := desk.ChangeLog(ctx, params)
		for _, row := range rows {
			change, err := describeChange(ctx, desk, row.ID)
			if err != nil {
				return err
			}
			changes = append(changes, change)
		}
		return err
	})
	return changes, err
}

// DescribeChanges returns the ledger's changes with these ids, in that order.
func (l Library) DescribeChanges(ctx context.Context, ids []int64) ([]api.Change, error) {
	changes := make([]api.Change, len(ids))
	err := l.Ledger.With(ctx, func(desk ledger.Desk) (err error) {
		for i := 0; i < len(ids) && err == nil; i++ {
			changes[i], err = describeChange(ctx, desk, ids[i])
		}
		return err
	})
	return changes, err
}

func describeChange(ctx context.Context, desk ledger.Desk, id int64) (api.Change, error) {
	row, err := desk.GetChange(ctx, id)
	if err != nil {
		return api.Change{}, err
	}
	files, err := desk.ChangeFiles(ctx, id)
	if err != nil || len(files) == 0 {
		return api.Change{}, err
	}
	// The shallowest SKILL.md tells what became of the skill, and a file in a hidden folder, such as the hub's lock, tells least.
	lead := slices.MinFunc(files, func(a, b store.ChangeFilesRow) int { return remoteness(a.Path) - remoteness(b.Path) })
	change := api.Change{
		Revision: lead.ID, Kind: "memory", Name: path.Base(lead.Path), Action: "changed",
		Author: row.Author, Cause: row.Cause, TaskID: row.TaskID, SessionID: row.SessionID, CreatedAt: row.CreatedAt,
	}
	archived := slices.ContainsFunc(files, func(f store.ChangeFilesRow) bool { return strings.HasPrefix(f.Path, ArchiveFolder) })
	moved := archived && isMain(lead.Path) && !strings.HasPrefix(lead.Path, ArchiveFolder)
	if strings.HasPrefix(lead.Path, Folder) {
		change.Kind, change.Action = "skill", actionOf(lead, moved)
		if change.Name, err = folderName(ctx, desk, lead); err != nil {
			return change, err
		}
	}
	for _, file := range files {
		// What merely moved, and the hub's records, are no news.
		inMove := moved && (strings.HasPrefix(file.Path, ArchiveFolder) || strings.HasPrefix(file.Path, path.Dir(lead.Path)+"/"))
		if !inMove && !strings.HasPrefix(file.Path, Folder+".hub/") {
			change.Diff += ledger.Diff(file.Path, file.Previous, file.Content)
		}
	}
	return change, nil
}

func remoteness(file string) int {
	distance := strings.Count(file, "/")
	if !isMain(file) {
		distance += 200
	}
	if strings.Contains(file, "/.") {
		distance += 100
	}
	return distance
}

func actionOf(lead store.ChangeFilesRow, moved bool) string {
	switch {
	case !isMain(lead.Path), lead.Previous != nil && lead.Content != nil:
		return "changed"
	case moved && lead.Content == nil:
		return "archived"
	case moved:
		return "restored"
	case lead.Content == nil:
		return "deleted"
	}
	return "created"
}

// folderName names the skill that a file is in, or was.
func folderName(ctx context.Context, desk ledger.Desk, file store.ChangeFilesRow) (string, error) {
	top := strings.SplitAfterN(file.Path, "/", 3)
	nearby, err := desk.RevisionAuthors(ctx, top[0]+top[1])
	if dir := folderOf(file.ID, byFolder(nearby)); dir != "" {
		return baseOf(dir), err
	}
	return strings.TrimPrefix(file.Path, Folder), err
}
