package disk

import (
	"io/fs"
	"os"
	"path/filepath"
)

// RemoveAll is [os.RemoveAll], also for folders that their owner may not enter or write, as overlays and Go's module cache have.
func RemoveAll(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	// A command may still be at work there, and must not lead the change of modes out by a link.
	parent, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer parent.Close()
	if info, err := parent.Lstat(filepath.Base(path)); err == nil && info.IsDir() {
		_ = parent.Chmod(info.Name(), 0o700) // The removal reports what is still in the way.
		unlockInside(parent, info.Name())
	}
	return os.RemoveAll(path)
}

func unlockInside(parent *os.Root, name string) {
	root, err := parent.OpenRoot(name)
	if err != nil {
		return
	}
	defer root.Close()
	_ = fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = root.Chmod(name, 0o700)
		}
		return nil
	})
}
