package starter

import (
	"context"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/daemon"
	"github.com/herma-agent/herma/internal/hermes"
	"github.com/herma-agent/herma/internal/home"
	"github.com/herma-agent/herma/internal/store"
)

// ImportHermes brings the Hermes Agent home at dir into this one, and its profiles into profiles of this one.
// It only reads dir, overwrites nothing, and can be repeated. A dry run writes nothing and starts no daemon.
// After an error the report has what was done until then.
func (c *Client) ImportHermes(ctx context.Context, dir string, dryRun bool) (api.HermesImport, error) {
	return hermes.Import(ctx, hermes.Move{From: dir, To: c.home, DryRun: dryRun, Database: c.database, ProfileDatabase: c.profileDatabase})
}

func (c *Client) database(ctx context.Context, do func(*store.Store) error) error {
	return act(ctx, c, func(l *link) error { return do(l.DB) })
}

// profileDatabase stops the daemon of a home that stands alone, if the import was what started it.
func (c *Client) profileDatabase(h home.Home) (hermes.Database, func(context.Context) error) {
	profile := &Client{options: c.options, connection: &connection{home: h}}
	running, _ := daemon.PID(h)
	return profile.database, func(ctx context.Context) error {
		if profile.Close(); running != 0 || h.IsProfile() {
			return nil
		}
		return daemon.Stop(ctx, h)
	}
}
