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
	h := r.root.Home.ProfileFolder(name)
	// A client that gives up waiting does not cut it short.
	if err := r.remove(context.WithoutCancel(request.Context()), h); err != nil {
		r.refuse(w, err)
		return
	}
	r.removing.Lock()
	defer r.removing.Unlock()
	writeJSON(w, http.StatusOK, r.removed[h])
}

// remove does nothing to a profile that is not marked as deleted. Each step can be repeated, and the folder goes last.
func (r *roster) remove(ctx context.Context, h home.Home) error {
	r.removing.Lock()
	defer r.removing.Unlock()
	id, err := h.ProfileID()
	if !errors.Is(err, home.ErrDeleted) {
		return nil
	}
	r.letGo(h)
	if err := profile.Halt(ctx, h); err != nil {
		slog.Warn("stop a deleted profile's commands", "profile", h.Profile(), "error", err)
	}
	left, err := r.stack.Discard(ctx, id)
	if err != nil {
		return fmt.Errorf("the profile %s is deleted, but not yet removed; the daemon keeps trying: %w", h.Profile(), err)
	}
	slog.Info("removed a profile", "profile", h.Profile(), "left", left)
	r.removed[h] = daemon.Removal{Left: left}
	return profile.RemoveFolder(ctx, h)
}
