package ledger

import (
	"context"
	"errors"

	"github.com/herma-agent/herma/internal/store"
)

// NoteRead records that a task has been shown this content of a file.
func (d Desk) NoteRead(ctx context.Context, taskID, path string, content []byte) error {
	if taskID == "" {
		return nil
	}
	return d.RecordRead(ctx, store.RecordReadParams{TaskID: taskID, Path: path, Hash: hashOf(content)})
}

// HasSeen reports whether this content is what the task was last shown of a file.
func (d Desk) HasSeen(ctx context.Context, taskID, path string, content []byte) (bool, error) {
	return d.HasRead(ctx, store.HasReadParams{TaskID: taskID, Path: path, Hash: hashOf(content)})
}

// NoteShown is [Desk.NoteRead] for a file that stays in view from one turn of a conversation to the next.
func (d Desk) NoteShown(ctx context.Context, taskID, path string, content []byte) error {
	if taskID == "" {
		return nil
	}
	return d.RecordShown(ctx, store.RecordShownParams{TaskID: taskID, Path: path, Hash: hashOf(content)})
}

// Shown returns the hash of what a task's model last saw of a file. What was noted during the step
// at hand does not count, since the model made all of that step's calls before it saw any result.
func (d Desk) Shown(ctx context.Context, taskID, path string) (hash string, found bool, err error) {
	hash, err = d.LastShown(ctx, path, taskID)
	if errors.Is(err, store.ErrNotFound) {
		return "", false, nil
	}
	return hash, err == nil, err
}
