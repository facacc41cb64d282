// Package ledger records every revision of memory and skills in PostgreSQL, and keeps
// the home folder as a working copy that people may edit.
package ledger

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/herma-agent/herma/internal/crashpoint"
	"github.com/herma-agent/herma/internal/home"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/text"
)

// Author says who made a change.
type Author string

// The authors.
const (
	User Author = "user"
	// Agent is the model during a turn, acting for the user.
	Agent  Author = "agent"
	Review Author = "review"
	// Curator and Proof tend the agent's own skills.
	Curator Author = "curator"
	Proof   Author = "proof"
	// Bundled, Hub and Import bring text from elsewhere.
	Bundled Author = "bundled"
	Hub     Author = "hub"
	Import  Author = "import"
)

// Background reports whether the author works unasked, and so must leave the user's text alone.
func (a Author) Background() bool { return a != User && a != Agent }

// Change says who changes something and why.
type Change struct {
	// Key, if set, names the step that makes the change, so that it is made once.
	Key       string
	Author    Author
	Cause     string
	TaskID    string
	SessionID string
	// Seen says that the task knows the files as the change leaves them. That is recorded
	// with the change, since an attempt that finds the change made does nothing more.
	Seen bool
	// Origins say, by a skill's folder, whose it is afterwards, where the author does not tell.
	Origins map[string]string
}

// Ledger ties one home folder to the database.
type Ledger struct {
	db     *store.Store
	home   home.Home
	copyID string
	// turn keeps this process's writers from each holding a connection while they wait.
	turn chan struct{}
	// caughtUp has, for a prefix, the last change at which no file under it lagged. The turn guards it.
	caughtUp map[string]int64
}

// New returns the ledger of a home.
func New(db *store.Store, h home.Home) (*Ledger, error) {
	copyID, err := h.Secret("copy-id")
	return &Ledger{db: db, home: h, copyID: copyID, turn: make(chan struct{}, 1), caughtUp: map[string]int64{}}, err
}

// Home is the working copy.
func (l *Ledger) Home() home.Home { return l.home }

// Desk is the ledger, held by one caller alone. Paths are relative to the home, with
// forward slashes, and a prefix is a file's path or a folder's with a slash at the end.
type Desk struct {
	*store.Queries
	ledger *Ledger
	// byHand, if set, is the one change that edits by hand join. It is 0 until there is one.
	byHand *int64
}

// Home is the working copy.
func (d Desk) Home() home.Home { return d.ledger.home }

// With calls do while no other process or goroutine uses the ledger. The lock spans
// transactions, since a file's next hash must be committed before the file is replaced.
func (l *Ledger) With(ctx context.Context, do func(Desk) error) error {
	select {
	case l.turn <- struct{}{}:
		defer func() { <-l.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	conn, err := l.db.Pool().Acquire(ctx)
	if err != nil {
		return err
	}
	desk := Desk{Queries: store.New(conn), ledger: l}
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
		defer cancel()
		if desk.UnlockLedger(ctx) != nil {
			_ = conn.Conn().Close(ctx) // Which also unlocks.
		}
		conn.Release()
	}()
	if err := desk.LockLedger(ctx); err != nil {
		return err
	}
	return do(desk)
}

// Made reports whether an earlier attempt has committed this change.
func (d Desk) Made(ctx context.Context, change Change) (bool, error) {
	if change.Key == "" {
		return false, nil
	}
	return d.HasChange(ctx, change.Key)
}

// Commit records new content for files, nil for a deletion, and then writes them.
// The caller has synced them, so that no edit by hand is mistaken for the old content.
func (d Desk) Commit(ctx context.Context, change Change, files map[string][]byte) error {
	paths := slices.Sorted(maps.Keys(files))
	// New files come first, so that a move which is cut short leaves two copies on disk rather than none.
	paths = append(slices.DeleteFunc(slices.Clone(paths), func(p string) bool { return files[p] == nil }),
		slices.DeleteFunc(paths, func(p string) bool { return files[p] != nil })...)
	for _, path := range paths {
		// What cannot be read into the ledger must not be overwritten.
		if _, err := d.Read(path); err != nil {
			return err
		}
		if err := d.checkWritable(path); err != nil {
			return err
		}
	}
	if err := d.InTx(ctx, func(q *store.Queries) error { return record(ctx, q, change, files) }); err != nil {
		return err
	}
	crashpoint.Reach(crashpoint.LedgerCommitted)
	for _, path := range paths {
		if err := d.Sync(ctx, path); err != nil {
			return err
		}
	}
	return nil
}

func record(ctx context.Context, q *store.Queries, change Change, files map[string][]byte) error {
	changeID, err := addChange(ctx, q, change)
	if err != nil {
		return err
	}
	return addRevisions(ctx, q, changeID, change, files)
}

func addChange(ctx context.Context, q *store.Queries, change Change) (int64, error) {
	row := store.AddChangeParams{Author: string(change.Author), Cause: text.Clean(change.Cause), TaskID: change.TaskID, SessionID: change.SessionID}
	if change.Key != "" {
		row.Key = &change.Key
	}
	return q.AddChange(ctx, row)
}

func addRevisions(ctx context.Context, q *store.Queries, changeID int64, change Change, files map[string][]byte) (err error) {
	for _, path := range slices.Sorted(maps.Keys(files)) {
		revision := store.AddRevisionParams{ChangeID: changeID, Path: path}
		for folder, origin := range change.Origins {
			if strings.HasPrefix(path, folder) {
				revision.Origin = origin
			}
		}
		if files[path] != nil {
			if revision.Hash, err = q.AddBlob(ctx, files[path]); err != nil {
				return err
			}
		}
		if err := q.AddRevision(ctx, revision); err != nil {
			return err
		}
		if change.Seen && change.TaskID != "" {
			if err := q.RecordRead(ctx, store.RecordReadParams{TaskID: change.TaskID, Path: path, Hash: revision.Hash}); err != nil {
				return err
			}
		}
	}
	return nil
}

// hashOf is empty for a file that does not exist.
func hashOf(content []byte) string {
	if content == nil {
		return ""
	}
	return store.Hash(content)
}
