// Package profile creates, lists, chooses and deletes the profiles of a home.
//
// A profile's folder takes its name only once it is whole, and loses it before it is emptied.
// So a crash leaves at most a scratch folder, which no command takes for a profile.
package profile

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/herma-agent/herma/internal/disk"
	"github.com/herma-agent/herma/internal/home"
	"github.com/herma-agent/herma/internal/lockfile"
)

// scratchPrefix starts no valid name.
const scratchPrefix = ".scratch-"

func scratch(root home.Home) home.Home { return root.ProfileFolder(scratchPrefix + rand.Text()) }

// exclusively runs one change to a root's profiles at a time, and clears the scratch folders afterwards.
func exclusively(ctx context.Context, root home.Home, change func() error) error {
	if err := root.Create(); err != nil {
		return err
	}
	lock, err := lockfile.Wait(ctx, root.State("profiles.lock"))
	if err != nil {
		return err
	}
	defer lock.Close()
	err = change()
	entries, _ := os.ReadDir(root.ProfilesFolder())
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), scratchPrefix) {
			err = errors.Join(err, disk.RemoveAll(filepath.Join(root.ProfilesFolder(), entry.Name())))
		}
	}
	return err
}

// Sweep removes the scratch folders that a crash has left.
func Sweep(ctx context.Context, root home.Home) error {
	return exclusively(ctx, root, func() error { return nil })
}

// RemoveFolder removes a home in the profiles folder. Of one that is linked there it removes only the link.
func RemoveFolder(ctx context.Context, h home.Home) error {
	root := home.Home(h.Path("..", ".."))
	return exclusively(ctx, root, func() error { return os.Rename(string(h), string(scratch(root))) })
}
