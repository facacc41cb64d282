package checkpoint

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// abandonedAfter is how long a task that is not sealed counts as running, and is not dropped for its size.
const abandonedAfter = 24 * time.Hour

// Prune drops the checkpoints that have not changed for olderThan, and then the oldest
// until the store is within its size. Those of running tasks may keep it above that.
func (s Store) Prune(ctx context.Context, olderThan time.Duration) error {
	cutoff := time.Now().Add(-olderThan)
	failure := s.sweep(ctx, false, func(r recordFile) bool { return r.changed.Before(cutoff) })
	if !s.overfull() {
		return failure
	}
	// Unused blobs go before any checkpoint does.
	failure = errors.Join(failure, s.sweep(ctx, true, func(recordFile) bool { return false }))
	for s.overfull() && ctx.Err() == nil {
		times := s.droppableTimes()
		if len(times) == 0 {
			break
		}
		// Snapshots share blobs, so only repacking tells what dropping one frees. An eighth at a time bounds the repacks.
		cutoff = times[len(times)/8]
		err := s.sweep(ctx, false, func(r recordFile) bool { return !r.running() && !r.changed.After(cutoff) })
		if err != nil {
			return errors.Join(failure, err)
		}
	}
	return errors.Join(failure, ctx.Err())
}

// recordFile is a record as Prune sees it. A damaged one has the zero time, and so goes first.
type recordFile struct {
	record
	name    string
	changed time.Time
}

func (r recordFile) running() bool { return r.After == "" && time.Since(r.changed) < abandonedAfter }

func (s shadow) records() ([]recordFile, error) {
	names, err := namesIn(s.path(recordsDir))
	var records []recordFile
	for _, name := range names {
		info, err := os.Stat(s.path(recordsDir, name))
		if err != nil {
			return nil, err
		}
		r := recordFile{name: name}
		r.record, err = s.load(name)
		if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
			return nil, err
		} else if err == nil {
			r.changed = info.ModTime()
		}
		records = append(records, r)
	}
	return records, err
}

// droppableTimes returns when each checkpoint that is not in use last changed, the oldest first.
func (s Store) droppableTimes() []time.Time {
	var times []time.Time
	shadows, _ := s.shadows() // The sweep reports what cannot be read.
	for _, shadow := range shadows {
		records, _ := shadow.records()
		for _, r := range records {
			if !r.running() {
				times = append(times, r.changed)
			}
		}
	}
	slices.SortFunc(times, time.Time.Compare)
	return times
}

// sweep drops the records that drop picks, and frees their blobs. If thorough, it repacks every shadow.
func (s Store) sweep(ctx context.Context, thorough bool, drop func(recordFile) bool) error {
	shadows, err := s.shadows()
	for _, shadow := range shadows {
		err = errors.Join(err, shadow.locked(ctx, func() error { return shadow.sweep(ctx, thorough, drop) }))
	}
	return err
}

func (s shadow) sweep(ctx context.Context, thorough bool, drop func(recordFile) bool) error {
	records, err := s.records()
	if err != nil {
		return err
	}
	var kept []blobID
	left := len(records)
	for _, r := range records {
		if !drop(r) {
			kept = append(kept, r.Before, r.After)
			continue
		}
		if err := os.Remove(s.path(recordsDir, r.name)); err != nil {
			return err
		}
		left--
	}
	switch {
	case left == 0:
		if err := s.forgetLatest(); err != nil {
			return err
		}
		return os.RemoveAll(s.dir)
	case thorough || left < len(records) || s.fragmented():
		return s.repack(ctx, slices.DeleteFunc(kept, func(id blobID) bool { return id == "" }))
	default:
		return nil
	}
}

func (s Store) overfull() bool { return s.Limits.StoreBytes > 0 && s.size() > s.Limits.StoreBytes }

func (s Store) size() (total int64) {
	_ = filepath.WalkDir(filepath.Join(s.Dir, "workspaces"), func(_ string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			if info, err := d.Info(); err == nil {
				total += info.Size()
			}
		}
		return nil // Files come and go while others work.
	})
	return total
}
