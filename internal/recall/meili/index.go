package meili

import (
	"context"
	"crypto/rand"
	"errors"
	"math"
	"slices"

	"github.com/meilisearch/meilisearch-go"

	"github.com/herma-agent/herma/internal/store"
)

// The ids of two documents that are no messages. They are apart because a batch
// that arrives just after the index was deleted makes a new one, which must not pass for whole.
const (
	// ownerMark is written once, when the index has its settings.
	ownerMark = "owner"
	// batchMark is written with each batch.
	batchMark = "batch"
)

// mark ties an index to its row in the database.
type mark struct {
	ID    string `json:"id"`
	Feed  string `json:"feed,omitempty"`
	Batch int64  `json:"batch,omitempty"`
}

// readMark returns a zero mark if there is none.
func (c *Client) readMark(ctx context.Context, id string) (mark, error) {
	var m mark
	err := c.index.GetDocument(ctx, id, nil, &m)
	if hasCode(err, meilisearch.APIErrCodeIndexNotFound) || hasCode(err, meilisearch.APIErrCodeDocumentNotFound) {
		return mark{}, nil
	}
	return m, err
}

// identify returns the index's feed, or a new one if the index is not as this database left it.
func (c *Client) identify(ctx context.Context, q *store.Queries) (string, error) {
	owner, err := c.readMark(ctx, ownerMark)
	if err != nil {
		return "", err
	}
	last, err := c.readMark(ctx, batchMark)
	if err != nil {
		return "", err
	}
	if known, err := q.FeedConfirm(ctx, owner.Feed, last.Batch); err != nil || known > 0 {
		return owner.Feed, err
	}
	return c.startOver(ctx, q)
}

// startOver empties the index, and queues every conversation under a new feed.
func (c *Client) startOver(ctx context.Context, q *store.Queries) (string, error) {
	if err := c.drop(ctx); err != nil {
		return "", err
	}
	// This makes the index too.
	accepted, err := c.index.UpdateSettings(ctx, &meilisearch.Settings{
		SearchableAttributes: []string{"text"},
		DisplayedAttributes:  []string{"id", "session"},
		FilterableAttributes: []string{"tags", "at"},
		RankingRules:         []string{"words", "typo", "exactness"},
		// This also caps the count of matches, by which words are weighed.
		Pagination: &meilisearch.Pagination{MaxTotalHits: math.MaxInt32},
	})
	if err != nil {
		return "", err
	}
	if err := c.await(ctx, accepted); err != nil {
		return "", err
	}
	feed := rand.Text()
	if err := c.add(ctx, nil, mark{ID: ownerMark, Feed: feed}); err != nil {
		return "", err
	}
	// Were the index deleted between those two tasks, the second would have made one without settings.
	switch settings, err := c.index.GetSearchableAttributes(ctx); {
	case err != nil:
		return "", err
	case settings == nil || !slices.Contains(*settings, "text"):
		return "", errors.New("the index was deleted while it was being made")
	}
	return feed, q.InTx(ctx, func(q *store.Queries) error {
		if err := q.FeedHoldConversations(ctx); err != nil {
			return err
		}
		if err := q.FeedDrop(ctx, c.place); err != nil {
			return err
		}
		return q.FeedAdd(ctx, feed, c.place)
	})
}

// Drop deletes the index, if there is one.
func (c *Client) Drop(ctx context.Context) error { return explain(c.drop(ctx)) }

func (c *Client) drop(ctx context.Context) error {
	accepted, err := c.server.DeleteIndex(ctx, c.name)
	if err != nil {
		return err
	}
	err = c.await(ctx, accepted)
	if failure, ok := errors.AsType[*taskError](err); ok && failure.task.Error.Code == meilisearch.APIErrCodeIndexNotFound {
		return nil
	}
	return err
}
