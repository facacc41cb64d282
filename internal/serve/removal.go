package serve

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"

	"github.com/herma-agent/herma/internal/daemon"
	"github.com/herma-agent/herma/internal/home"
	"github.com/herma-agent/herma/internal/profile"
)

// detach removes the profile that the request names, if that is marked as deleted.
func (r *roster) detach(w http.ResponseWriter, request *http.Request) {
	name := request.PathValue("name")
	if err := home.CheckProfileName(name); err != nil {
		r.refuse(w, err)
		return
	}
	// A client that gives up waiting does not cut it short.
	removal, err := r.remove(context.WithoutCancel(request.Context()), r.root.Home.ProfileFolder(name))
	if err != nil {
		r.refuse(w, err)
		return
	}
	writeJSON(w, http.StatusOK, removal)
}

// finishRemovals takes up the deletions that a crash cut short.
func (r *roster) finishRemovals(ctx context.Context) {
	for _, h := range r.root.Home.Profiles() {
		if _, err := r.remove(ctx, h); err != nil && ctx.Err() == nil {
			slog.Error("remove a deleted profile", "profile", h.Profile(), "error", err)
		}
	}
	if err := profile.Sweep(ctx, r.root.Home); err != nil && ctx.Err() == nil {
		slog.Warn("remove what is left of deleted profiles", "error", err)
	}
}

// remove does nothing to a profile that is not marked as deleted. Each step can be repeated, and the folder goes last.
func (r *roster) remove(ctx context.Context, h home.Home) (removal daemon.Removal, err error) {
	r.removing.Lock()
	defer r.removing.Unlock()
	id, err := h.ProfileID()
	if !errors.Is(err, home.ErrDeleted) {
		return removal, nil
	}
	r.letGo(h)
	if err := profile.Halt(ctx, h); err != nil {
		slog.Warn("stop a deleted profile's commands", "profile", h.Profile(), "error", err)
	}
	if removal.Left, err = r.stack.Discard(ctx, id); err != nil {
		return removal, fmt.Errorf("the profile %s is deleted, but not yet removed; repeat this, or the daemon's next start will: %w", h.Profile(), err)
	}
	slog.Info("removed a profile", "profile", h.Profile(), "left", removal.Left)
	return removal, profile.RemoveFolder(ctx, h)
}
