package meili

import (
	"context"
	"errors"
	"time"

	"github.com/herma-agent/herma/internal/recall"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/wait"
)

const (
	// batchBytes is large, since each task has a cost that grows with the index.
	batchBytes = 4 << 20

	rebuildAttempts = 20
	rebuildPause    = 250 * time.Millisecond
)

var errBusy = errors.New("another worker is feeding Meilisearch")

// Feed brings the index up to what [recall.Index] has indexed, unless another worker is doing so.
// With nothing to do it costs one small query.
func (c *Client) Feed(ctx context.Context, db *store.Store) error {
	if feed, ok := c.trust.current(); ok {
		if idle, err := db.FeedIsIdle(ctx, feed); err != nil || idle {
			return err
		}
	}
	if err := c.drain(ctx, db, c.identify); !errors.Is(err, errBusy) {
		return explain(err)
	}
	return nil
}

// Rebuild empties the index, and returns once it is full again.
func (c *Client) Rebuild(ctx context.Context, db *store.Store) error {
	for failures := 0; ; {
		err := c.drain(ctx, db, c.startOver)
		if !errors.Is(err, errBusy) {
			failures++
		}
		if err == nil || failures == rebuildAttempts {
			return explain(err)
		}
		// A private server is restarted just after PostgreSQL's index is rebuilt.
		if err := wait.For(ctx, rebuildPause); err != nil {
			return err
		}
	}
}

// drain sends all that is queued for the feed that open returns. One worker at a time does,
// so that no batch that was read before an erasure arrives after it.
func (c *Client) drain(ctx context.Context, db *store.Store, open func(context.Context, *store.Queries) (string, error)) error {
	conn, err := db.Pool().Acquire(ctx)
	if err != nil {
		return err
	}
	defer conn.Release()
	// All goes through the connection that has the lock, so that losing the lock ends the work.
	q := store.New(conn)
	if locked, err := q.FeedTryLock(ctx, c.name); err != nil {
		return err
	} else if !locked {
		return errBusy
	}
	defer func() {
		if q.FeedUnlock(ctx, c.name) != nil {
			_ = conn.Conn().Close(ctx)
		}
	}()

	for {
		feed, err := open(ctx, q)
		if err != nil {
			c.trust.end()
			return err
		}
		queue, err := q.FeedQueue(ctx, feed)
		if err != nil {
			return err
		}
		if len(queue) == 0 {
			c.trust.extend(feed)
			return nil
		}
		c.trust.end()
		if err := c.send(ctx, q, feed, queue); err != nil {
			return err
		}
		// The index may be lost at any moment, so each batch is followed by a look at it.
		open = c.identify
	}
}

// send takes a batch off the queue, once Meilisearch has carried it out.
func (c *Client) send(ctx context.Context, q *store.Queries, feed string, queue []store.FeedQueueRow) error {
	b, err := readBatch(ctx, q, queue)
	if err != nil {
		return err
	}
	number, err := q.FeedBegin(ctx, feed)
	if err != nil {
		return err
	}
	if err := c.remove(ctx, b.erased); err != nil {
		return err
	}
	if err := c.addSplitting(ctx, b.documents, mark{ID: batchMark, Batch: number}); err != nil {
		return err
	}
	return q.FeedFinish(ctx, feed, b.queueIDs)
}

type batch struct {
	queueIDs  []int64
	erased    []string
	documents []document
}

// readBatch reads as many of the queue's conversations as make a batch.
func readBatch(ctx context.Context, q *store.Queries, queue []store.FeedQueueRow) (batch, error) {
	bySession := map[string][]store.FeedQueueRow{}
	for _, row := range queue {
		bySession[row.SessionID] = append(bySession[row.SessionID], row)
	}
	var b batch
	size := 0
	for _, first := range queue {
		rows := bySession[first.SessionID]
		if rows[0].ID != first.ID {
			continue
		}
		// Erasures lead the queue.
		if first.Erase {
			b.erased = append(b.erased, first.SessionID)
		}
		afterID := first.AfterID
		for _, row := range rows {
			b.queueIDs, afterID = append(b.queueIDs, row.ID), min(afterID, row.AfterID)
		}
		documents, err := recall.Documents(ctx, q, first.SessionID, afterID)
		if err != nil {
			return batch{}, err
		}
		for _, d := range documents {
			// Nothing would say if a message that recall has not read were withdrawn.
			if d.MessageID <= first.ThroughID {
				b.documents = append(b.documents, newDocument(d, first.Source, first.Audience))
				size += len(d.Text)
			}
		}
		if size >= batchBytes {
			break
		}
	}
	return b, nil
}
