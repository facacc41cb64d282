package serve

import (
	"context"
	"maps"
	"slices"

	"github.com/herma-agent/herma/internal/store"
)

// searchEdition returns what changes whenever text is erased in any profile, since one private Meilisearch holds them all.
func (r *roster) searchEdition(root *store.Store) func(context.Context) (string, error) {
	// What was last seen stands in while a profile's database is away.
	seen := map[string]string{}
	return func(ctx context.Context) (string, error) {
		select {
		case <-r.opened:
		case <-ctx.Done():
			return "", ctx.Err()
		}
		edition, err := root.SearchEdition(ctx)
		for id, db := range r.databases() {
			if own, err := db.SearchEdition(ctx); err == nil && own != neverErased {
				seen[id] = own
			}
		}
		for _, id := range slices.Sorted(maps.Keys(seen)) {
			edition += ", " + id + " " + seen[id]
		}
		return edition, err
	}
}

// neverErased is the search edition of a new database. It is passed over, so that a new profile empties no index.
const neverErased = "0 "

// databases returns those that are open, by their profile's id.
func (r *roster) databases() map[string]*store.Store {
	r.mu.Lock()
	defer r.mu.Unlock()
	open := map[string]*store.Store{}
	for _, s := range r.stints {
		if db := s.db.Load(); db != nil {
			open[s.id] = db
		}
	}
	return open
}
