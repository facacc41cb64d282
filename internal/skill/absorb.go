package skill

import (
	"cmp"
	"context"
	"maps"
	"path"
	"strings"

	"github.com/herma-agent/herma/internal/ledger"
)

// absorb archives a skill, and gives its supporting files to the one named into, if any.
func (l Library) absorb(ctx context.Context, desk ledger.Desk, shelf Shelf, change ledger.Change, skill Skill, into string) error {
	if into == "" {
		return l.archive(ctx, desk, change, skill, nil)
	}
	heir, err := shelf.Find(into)
	if err != nil {
		return err
	}
	if heir.File == skill.File {
		return refuse("a skill cannot be absorbed into itself")
	}
	if err := mayChange(ctx, desk, change, heir); err != nil {
		return err
	}
	if why, err := l.whyHeld(ctx, desk, heir); change.Author.Background() && (why != "" || err != nil) {
		return cmp.Or(err, refuse("%s is left as it is: %s", heir.Name, why))
	}
	given, err := l.syncedFiles(ctx, desk, skill)
	if err != nil {
		return err
	}
	had, err := l.syncedFiles(ctx, desk, heir)
	if err != nil {
		return err
	}
	has := maps.Clone(had)
	for _, name := range given.Names() {
		content := given[name]
		if has[name] != nil && !same(has[name], content) {
			name = path.Join(path.Dir(name), path.Base(skill.Dir())+"-"+path.Base(name))
		}
		if has[name] == nil && !strings.EqualFold(name, path.Base(skill.Dir())+"-"+MainFile) {
			has[name] = content
		}
	}
	if err := has.CheckLimits(); err != nil {
		return err
	}
	change.Cause = "merged into " + heir.Name + ": " + change.Cause
	return l.archive(ctx, desk, change, skill, had.changes(has).under(heir.Dir()))
}
