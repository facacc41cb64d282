package serve

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/herma-agent/herma/internal/home"
	"github.com/herma-agent/herma/internal/profile"
)

// watchInterval is how soon the daemon notices what no client has told it, and tries again what has failed.
const watchInterval = 10 * time.Second

// open serves every profile, and from then on keeps to what the profiles folder holds.
func (r *roster) open(ctx context.Context) {
	stints := r.takeUpAll(ctx)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return
	}
	ctx, r.stopWatching = context.WithCancel(ctx)
	r.running.Go(func() {
		for _, s := range stints {
			_, _ = s.await(ctx) // It logs its own failure.
		}
		r.markOpened()
	})
	r.running.Go(func() { r.watch(ctx) })
}

// watch makes up for a command that was killed before it told the daemon, and follows changes that are made by hand.
func (r *roster) watch(ctx context.Context) {
	if err := profile.Sweep(ctx, r.root.Home); err != nil && ctx.Err() == nil {
		slog.Warn("remove what is left of deleted profiles", "error", err)
	}
	for {
		for _, h := range r.root.Home.Profiles() {
			if err := r.remove(ctx, h); err != nil && ctx.Err() == nil {
				r.logFault(h, err)
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(watchInterval):
		}
		for _, h := range r.served() {
			if !h.IsProfile() {
				r.letGo(h)
			}
		}
		r.takeUpAll(ctx)
	}
}

func (r *roster) takeUpAll(ctx context.Context) (stints []*stint) {
	for _, h := range r.root.Home.Profiles() {
		if s, err := r.takeUp(ctx, h); err == nil {
			stints = append(stints, s)
		} else if !errors.Is(err, home.ErrDeleted) && !errors.Is(err, errStopping) {
			r.logFault(h, fmt.Errorf("the profile %s cannot be served: %w", h.Profile(), err))
		}
	}
	return stints
}

func (r *roster) served() []home.Home {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Collect(maps.Keys(r.stints))
}

// logFault logs a fault that lasts only once.
func (r *roster) logFault(h home.Home, err error) {
	if last, _ := r.faults.Swap(h, err.Error()); last != err.Error() {
		slog.Error("a profile has a fault", "profile", h.Profile(), "error", err)
	}
}
