package skill

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/herma-agent/herma/internal/ledger"
	"github.com/herma-agent/herma/internal/store"
)

// UnusedCause starts the cause of a change that archives a skill for want of use.
const UnusedCause = "unused for "

// clashMark is what an archived folder's name ends in if the plain one was taken.
var clashMark = regexp.MustCompile(`-\d{14}$`)

// Archive moves a skill out of use, and deletes nothing. Background work may do so only with the agent's own, unpinned skills.
func (l Library) Archive(ctx context.Context, change ledger.Change, name string) error {
	return l.with(ctx, func(desk ledger.Desk, shelf Shelf) error {
		if made, err := desk.Made(ctx, change); made || err != nil {
			return err
		}
		skill, err := shelf.Find(name)
		if err != nil {
			return err
		}
		if err := mayChange(ctx, desk, change, skill); err != nil {
			return err
		}
		return l.archive(ctx, desk, change, skill, nil)
	})
}

// mayChange refuses what the change's author may not do to a skill.
func mayChange(ctx context.Context, desk ledger.Desk, change ledger.Change, skill Skill) error {
	if skill.External != "" {
		return refuse("%s is in %s, which Herma only reads", skill.Name, skill.External)
	}
	if !change.Author.Background() {
		return nil
	}
	why, err := whyLocked(ctx, desk, skill)
	if err == nil && why != "" {
		return refuse("%s is left as it is: %s", skill.Name, why)
	}
	return err
}

// archive moves a skill to the archive, and writes others, by their paths in the home, in the same change.
func (l Library) archive(ctx context.Context, desk ledger.Desk, change ledger.Change, skill Skill, others Files) error {
	if change.Author.Background() {
		if needed, err := NeededByRoutines(ctx, desk.Queries, l.Ledger.Home()); err != nil {
			return err
		} else if needed.Has(skill.Name, skill.Dir()) {
			return refuse("%s is left as it is: a routine names it", skill.Name)
		}
	}
	to := ArchiveFolder + path.Base(skill.Dir())
	for at := time.Now().UTC(); l.exists(to); at = at.Add(time.Second) {
		to = ArchiveFolder + path.Base(skill.Dir()) + at.Format("-20060102150405")
	}
	return l.move(ctx, desk, change, skill, to+"/", others)
}

func (l Library) exists(name string) bool {
	_, err := os.Lstat(l.Ledger.Home().Path(name))
	return err == nil
}

// isLinked reports whether a skill's folder, or its category, is a link to somewhere else.
func (l Library) isLinked(skill Skill) bool {
	for dir := path.Clean(skill.Dir()); strings.Contains(dir, "/"); dir = path.Dir(dir) {
		if info, err := os.Lstat(l.Ledger.Home().Path(dir)); err == nil && !info.IsDir() {
			return true
		}
	}
	return false
}

// move takes a skill to a free folder in one change, so that no crash can leave it in halves.
func (l Library) move(ctx context.Context, desk ledger.Desk, change ledger.Change, skill Skill, to string, others Files) error {
	if l.isLinked(skill) || len(untracked(desk.Home(), skill)) > 0 {
		return refuse("%s is behind a link, or holds a link, a hidden file or one over %d bytes, so move it by hand", skill.Dir(), ledger.MaxFileBytes)
	}
	files, err := l.syncedFiles(ctx, desk, skill)
	if err != nil {
		return err
	}
	found, err := stand(ctx, desk, skill)
	if err != nil {
		return err
	}
	// The user may have deleted what was there before.
	if err := desk.SyncFolder(ctx, to); err != nil {
		return err
	}
	all := files.changes(nil).under(skill.Dir())
	maps.Copy(all, files.under(to))
	maps.Copy(all, others)
	change.Origins = map[string]string{skill.Dir(): string(found.origin), to: string(found.origin)}
	modes := map[string]os.FileMode{}
	for name := range files {
		if info, err := os.Stat(desk.Home().Path(skill.Dir(), name)); err == nil {
			modes[name] = info.Mode().Perm()
		}
	}
	if err := desk.Commit(ctx, change, all); err != nil {
		return err
	}
	for name, mode := range modes {
		_ = os.Chmod(desk.Home().Path(to, name), mode) // The move is made, and the ledger keeps no modes.
	}
	return desk.MarkSkillActive(ctx, skill.Name)
}

// Restore brings a skill back from the archive: to the folder that it came from, if that is known and free.
func (l Library) Restore(ctx context.Context, change ledger.Change, name string) error {
	return l.with(ctx, func(desk ledger.Desk, shelf Shelf) error {
		if made, err := desk.Made(ctx, change); made || err != nil {
			return err
		}
		skill, err := scanArchive(l.Ledger.Home()).Find(name)
		if err != nil {
			return refuse("no archived skill is named %q: `herma skills list` shows them", name)
		}
		_, err = l.restore(ctx, desk, shelf, change, skill)
		return err
	})
}

func (l Library) restore(ctx context.Context, desk ledger.Desk, shelf Shelf, change ledger.Change, skill Skill) (Skill, error) {
	if other, err := shelf.Find(skill.Name); err == nil && !other.inBundle() {
		return Skill{}, refuse("%s already has the name %s: archive or rename it first", other.Dir(), skill.Name)
	}
	_, to, err := arrival(ctx, desk, skill)
	if err != nil {
		return Skill{}, err
	}
	if to == "" || l.checkFree(to) != nil {
		to = Folder + clashMark.ReplaceAllString(path.Base(skill.Dir()), "") + "/"
	}
	if err := l.checkFree(to); err != nil {
		return Skill{}, err
	}
	err = l.move(ctx, desk, change, skill, to, nil)
	skill.File = to + path.Base(skill.File)
	return skill, err
}

// arrival returns the change that put a skill in the archive, and the folder that it came from. Both may be unknown.
func arrival(ctx context.Context, desk ledger.Desk, skill Skill) (change store.Change, from string, err error) {
	past, err := desk.RevisionAuthors(ctx, skill.File)
	if err != nil || len(past) == 0 {
		return change, "", err
	}
	if change, err = desk.GetChange(ctx, past[len(past)-1].ChangeID); err != nil {
		return change, "", err
	}
	files, err := desk.ChangeFiles(ctx, change.ID)
	files = slices.DeleteFunc(files, func(f store.ChangeFilesRow) bool { return !isMain(f.Path) || f.Content != nil })
	if len(files) > 0 {
		from = path.Dir(slices.MinFunc(files, func(a, b store.ChangeFilesRow) int { return len(a.Path) - len(b.Path) }).Path) + "/"
	}
	return change, from, err
}

// reviveOnUse restores a skill that a turn asks for, if it was archived only for want of use.
func (l Library) reviveOnUse(ctx context.Context, desk ledger.Desk, shelf Shelf, reader ledger.Change, name string) (Skill, error) {
	skill, err := scanArchive(l.Ledger.Home()).Find(name)
	if err != nil {
		return Skill{}, err
	}
	why, _, err := arrival(ctx, desk, skill)
	if err != nil {
		return Skill{}, err
	}
	if ledger.Author(why.Author) != ledger.Curator || !strings.HasPrefix(why.Cause, UnusedCause) {
		return Skill{}, fmt.Errorf("%s is archived (%s); the user can bring it back with `herma curator restore %[1]s`", skill.Name, cmp.Or(why.Cause, "by hand"))
	}
	reader.Key, reader.Cause = "", "it was used again"
	return l.restore(ctx, desk, shelf, reader, skill)
}
