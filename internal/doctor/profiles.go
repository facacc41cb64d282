package doctor

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/daemon"
)

// profiles says whether the other profiles can be served. None of that keeps this one from working.
func (e *exam) profiles(ctx context.Context, _ *config.Config) {
	for _, h := range e.home.Members() {
		name := filepath.Base(string(h))
		switch {
		case h == e.home:
		case h.IsDeleted():
			e.note("profiles", Warn, "%s is still being deleted: `herma profile delete %[1]s` finishes that", name)
		case !h.IsProfile():
			e.note("profiles", Warn, "%s has a daemon of its own, so its routines and bots run only after `herma -p %[1]s up`", name)
		default:
			_, err := config.Load(h)
			if err == nil {
				_, err = h.ProfileID()
			}
			if err == nil {
				_, err = daemon.Attach(ctx, h, daemon.Quick)
			}
			if err != nil && !errors.Is(err, daemon.ErrNotRunning) {
				e.note("profiles", Warn, "%s: %v", name, err)
			} else {
				e.note("profiles", OK, "%s; `herma -p %[1]s doctor` checks it", name)
			}
		}
	}
}
