package profile

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/herma-agent/herma/internal/atomicfile"
	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/home"
	"github.com/herma-agent/herma/internal/skill"
	"github.com/herma-agent/herma/internal/task"
)

// Max is how many profiles one home can have beside the default one. Each keeps a few database connections open.
const Max = 50

// Create makes a profile under root. With a source it gets that home's settings, keys, soul and skills,
// and leftOut names the settings and variables that stayed behind. A refusal is a [*task.InvalidError].
func Create(ctx context.Context, root home.Home, name string, source home.Home) (leftOut []string, err error) {
	if err := home.CheckProfileName(name); err != nil {
		return nil, task.Invalid("%v", err)
	}
	h := root.ProfileFolder(name)
	err = exclusively(ctx, root, func() error {
		switch _, err := os.Lstat(string(h)); {
		case h.IsDeleted():
			return task.Invalid("the profile %s is still being deleted: `herma profile delete %[1]s` finishes that", name)
		case len(root.Profiles()) >= Max:
			return task.Invalid("a home has at most %d profiles: delete one, or use another HERMA_HOME", Max)
		case err == nil && source == "" && isBare(h):
			return h.MarkProfile(name)
		case err == nil:
			return task.Invalid("there is a profile %s already, in %s", name, h)
		}
		draft := scratch(root)
		if err := os.MkdirAll(string(draft), 0o700); err != nil {
			return err
		}
		if source != "" {
			if leftOut, err = clone(source, draft); err != nil {
				return err
			}
		}
		if err := draft.MarkProfile(name); err != nil {
			return err
		}
		return os.Rename(string(draft), string(h))
	})
	return leftOut, err
}

// isBare reports whether a home is only files, as git leaves one, and so has no database that would be lost from sight.
func isBare(h home.Home) bool {
	info, err := os.Stat(string(h))
	_, used := os.Stat(h.State())
	return err == nil && info.IsDir() && errors.Is(used, fs.ErrNotExist)
}

func clone(source, to home.Home) (leftOut []string, err error) {
	if soul, err := os.ReadFile(source.Soul()); err == nil {
		if err := atomicfile.Write(to.Soul(), soul, 0o600); err != nil {
			return nil, err
		}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if err := copySkills(source, to); err != nil {
		return nil, err
	}
	return config.Clone(source, to)
}

// copySkills leaves out the bundled skills that are as they came, since every home is given those, and hidden folders such as the archive.
func copySkills(source, to home.Home) error {
	untouched := skill.Untouched(source)
	return fs.WalkDir(os.DirFS(source.Path(skill.Folder)), ".", func(name string, entry fs.DirEntry, err error) error {
		from, target := source.Path(skill.Folder, name), to.Path(skill.Folder, name)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (name[0] == '.' || slices.Contains(untouched, from)):
			return fs.SkipDir
		case entry.Type() == fs.ModeSymlink:
			return copyLink(from, target, source.Path(skill.Folder))
		case entry.Type().IsRegular():
			return copyFile(from, target)
		}
		return nil
	})
}

// copyLink makes a link into the folder of skills lead to the copy, and keeps any other working from another depth.
func copyLink(from, to, skills string) error {
	target, err := os.Readlink(from)
	if err != nil {
		return err
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(from), target)
	}
	if inside, err := filepath.Rel(skills, target); err == nil && filepath.IsLocal(inside) {
		target, _ = filepath.Rel(filepath.Dir(from), target) // Both are absolute.
	}
	return errors.Join(os.MkdirAll(filepath.Dir(to), 0o700), os.Symlink(target, to))
}

func copyFile(from, to string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return atomicfile.Write(to, content, info.Mode().Perm())
}
