package skill

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/herma-agent/herma/internal/home"
	"github.com/herma-agent/herma/internal/ledger"
	"github.com/herma-agent/herma/internal/skill/bundled"
	"github.com/herma-agent/herma/internal/store"
)

// Bundle is a set of skills, by their folders in the home.
type Bundle map[string]Files

// Bundled returns the skills that come with Herma.
var Bundled = sync.OnceValue(func() Bundle {
	bundle := Bundle{}
	// The files are in the binary, so reading them cannot fail.
	_ = fs.WalkDir(bundled.Files(), ".", func(name string, entry fs.DirEntry, _ error) error {
		if parts := strings.SplitN(name, "/", 3); len(parts) == 3 && !entry.IsDir() {
			dir := Folder + parts[0] + "/" + parts[1] + "/"
			if bundle[dir] == nil {
				bundle[dir] = Files{}
			}
			bundle[dir][parts[2]], _ = fs.ReadFile(bundled.Files(), name)
		}
		return nil
	})
	return bundle
})

// inBundle reports whether the skill's SKILL.md is a bundled one, where it came and as it came.
func (s Skill) inBundle() bool { return s.shipped && s.External == "" }

// OnlyBundled reports whether the skills folder holds nothing but bundled files as they came, as in a new home.
func OnlyBundled(h home.Home) bool {
	shipped := Files{}
	for dir, files := range Bundled() {
		maps.Copy(shipped, files.under(dir))
	}
	return fs.WalkDir(os.DirFS(h.Path(Folder)), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if content, _ := ledger.ReadFile(h, Folder+name); content == nil || !same(content, shipped[Folder+name]) {
			return fs.ErrExist
		}
		return nil
	}) == nil
}

// Untouched returns the paths of the bundled skills' folders that hold what came with Herma, and nothing else.
func Untouched(h home.Home) (folders []string) {
	for dir, shipped := range Bundled() {
		found := Files{}
		folder := os.DirFS(h.Path(dir))
		err := fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				found[name], err = fs.ReadFile(folder, name)
			}
			return err
		})
		if err == nil && found.Hash() == shipped.Hash() {
			folders = append(folders, h.Path(dir))
		}
	}
	return folders
}

// Seed puts a bundle's skills in the home, once for each version of each. It leaves alone those that the user has edited, moved or deleted.
func (l Library) Seed(ctx context.Context, bundle Bundle) error {
	return l.with(ctx, func(desk ledger.Desk, shelf Shelf) error {
		for _, dir := range slices.Sorted(maps.Keys(bundle)) {
			change := ledger.Change{Key: "bundled/" + dir + bundle[dir].Hash(), Author: ledger.Bundled, Cause: "it comes with Herma"}
			made, err := desk.Made(ctx, change)
			if err == nil && !made {
				err = l.seed(ctx, desk, shelf, change, Placement{Dir: dir, Origin: OfBundle, Files: bundle[dir]})
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func (l Library) seed(ctx context.Context, desk ledger.Desk, shelf Shelf, change ledger.Change, p Placement) error {
	if err := desk.SyncFolder(ctx, p.Dir); err != nil {
		return err
	}
	past, err := desk.RevisionAuthors(ctx, p.Dir)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(past, func(r revision) bool { return ledger.Author(r.Author) != ledger.Bundled }) {
		if err := l.put(ctx, desk, shelf, change, p); err != nil && !IsRefusal(err) {
			return err
		}
	}
	return desk.AddMarker(ctx, store.AddMarkerParams{Key: change.Key, Author: string(change.Author), Cause: change.Cause})
}
