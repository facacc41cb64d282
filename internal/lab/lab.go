// Package lab does the steps of the jobs that measure skills: it lays out and scores trials, writes
// cases, and acts on verdicts. Like the agent's steps, each may be attempted any number of times.
package lab

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/herma-agent/herma/internal/agent"
	"github.com/herma-agent/herma/internal/disk"
)

// Lab runs on an agent's models, sandbox and records.
type Lab struct{ *agent.Agent }

// lay writes files into a folder, which it makes.
func lay(dir string, files map[string][]byte) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for name, content := range files {
		mode := fs.FileMode(0o644)
		if bytes.HasPrefix(content, []byte("#!")) {
			mode = 0o755
		}
		if err := errors.Join(root.MkdirAll(filepath.Dir(name), 0o755), root.WriteFile(name, content, mode)); err != nil {
			return err
		}
	}
	return nil
}

// Sweep removes the folders of jobs that have ended.
func (l Lab) Sweep(ctx context.Context) error {
	entries, _ := os.ReadDir(l.Home.Trials())
	if len(entries) == 0 {
		return nil
	}
	var ids []string
	for _, entry := range entries {
		ids = append(ids, entry.Name())
	}
	open, err := l.DB.OpenTasksAmong(ctx, ids)
	if err != nil {
		return err
	}
	for _, id := range ids {
		if !slices.Contains(open, id) {
			err = errors.Join(err, disk.RemoveAll(l.Home.Trials(id)))
		}
	}
	return err
}
