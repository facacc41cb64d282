package checkpoint

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
)

// maxPackFiles is where packs begin to slow git down. Each snapshot adds a pack and its index.
const maxPackFiles = 64

func (s shadow) fragmented() bool {
	names, _ := namesIn(s.path("objects/pack"))
	return len(names) > maxPackFiles
}

// repack writes one pack with the snapshots and their files, and then removes every other object.
func (s shadow) repack(ctx context.Context, snapshots []blobID) error {
	var objects []byte
	// With no snapshot to read there may be no git either.
	if len(snapshots) > 0 {
		err := s.read(ctx, func(r blobReader) (err error) {
			objects, err = objectsOf(r, snapshots)
			return err
		})
		if err != nil {
			return err
		}
	}
	if latest, _ := os.ReadFile(s.path(latestFile)); len(latest) == 0 || !slices.Contains(snapshots, blobID(latest)) {
		if err := s.forgetLatest(); err != nil {
			return err
		}
	}
	if len(objects) == 0 {
		return os.RemoveAll(s.path("objects"))
	}
	id, err := s.git(ctx, "pack-objects", "--quiet", "--delta-base-offset", "objects/pack/pack").run(objects)
	if err != nil {
		return err
	}
	return errors.Join(s.removeAllBut("objects/pack", "pack-"+strings.TrimSpace(string(id))), s.removeAllBut("objects", "pack"))
}

// objectsOf lists blobs for git to pack. Each has a name, by which git finds versions of one file to make deltas of.
func objectsOf(r blobReader, snapshots []blobID) ([]byte, error) {
	var list bytes.Buffer
	listed := map[blobID]bool{"": true}
	for _, id := range snapshots {
		if listed[id] {
			continue
		}
		loaded, err := r.snapshot(id)
		if err != nil {
			return nil, err
		}
		for _, e := range append(loaded.Entries, entry{Blob: id}) {
			if !listed[e.Blob] {
				listed[e.Blob] = true
				fmt.Fprintln(&list, e.Blob, digest(e.Path))
			}
		}
	}
	return list.Bytes(), nil
}

// forgetLatest comes before blobs go, or the next snapshot would take them for stored.
func (s shadow) forgetLatest() error {
	if err := os.Remove(s.path(latestFile)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (s shadow) removeAllBut(dir, prefix string) error {
	names, err := namesIn(s.path(dir))
	for _, name := range names {
		if !strings.HasPrefix(name, prefix) {
			err = errors.Join(err, os.RemoveAll(s.path(dir, name)))
		}
	}
	return err
}
