package hermes

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/home"
	"github.com/herma-agent/herma/internal/profile"
)

const profilesFolder = "profiles"

// profiles imports each profile as one of Herma's. One that is a standalone home here stays so.
func (m *mover) profiles(ctx context.Context) error {
	entries, err := os.ReadDir(m.source.path(profilesFolder))
	if errors.Is(err, fs.ErrNotExist) || m.failed(api.ImportProfile, profilesFolder, err) {
		return nil
	}
	for _, entry := range entries {
		if name := entry.Name(); home.CheckProfileName(name) != nil {
			m.note(api.ImportProfile, name, api.ImportLeftOut, "that cannot be the name of a profile")
		} else if err := m.profile(ctx, name); err != nil {
			return err
		}
	}
	return nil
}

func (m *mover) profile(ctx context.Context, name string) error {
	t, to := thing{kind: api.ImportProfile, name: name}, m.To.ProfileFolder(name)
	_, absent := os.Stat(string(to))
	if (absent != nil || to.IsDeleted()) && m.broughtBefore(t) {
		return nil
	}
	if to == m.To {
		m.note(t.kind, name, api.ImportLeftOut, "it has the name of the profile that is imported into")
		return nil
	}
	from, err := openSource(m.source.path(profilesFolder, name), to)
	if err != nil {
		m.note(t.kind, name, api.ImportLeftOut, "%v", err)
		return nil
	}
	from.places = append(from.places, m.source.places...)
	if m.failed(t.kind, name, m.checkApart(to, absent == nil && !to.IsProfile())) {
		return nil
	}
	if absent != nil && !m.DryRun {
		if _, err := profile.Create(ctx, m.To.Root(), name, ""); m.failed(t.kind, name, err) {
			return ctx.Err()
		}
	}
	move := Move{To: to, DryRun: m.DryRun, bots: m.bots}
	var release func(context.Context) error
	move.Database, release = m.ProfileDatabase(to)
	report, err := run(ctx, move, from, name)
	m.report.Profiles = append(m.report.Profiles, report)
	if m.failed(t.kind, name, errors.Join(err, release(context.WithoutCancel(ctx)))) {
		return ctx.Err()
	}
	return m.settle(t, !m.receipts.has(t))
}

// checkApart refuses a profile's home that would mix its memory and tasks with this one's, or lie in the source.
func (m *mover) checkApart(h home.Home, standsAlone bool) error {
	if m.source.holds(string(h)) {
		return errors.New("its folder here is linked to the source, which is never written")
	}
	own, err := config.Load(h)
	if err != nil || !standsAlone {
		return err
	}
	if own.Postgres.DSN != "" && own.Postgres.DSN == m.config.Postgres.DSN || own.Temporal.Address != "" && own.Temporal.Address == m.config.Temporal.Address &&
		own.Temporal.Namespace == m.config.Temporal.Namespace && own.Temporal.TaskQueue == m.config.Temporal.TaskQueue {
		return errors.New("it would share this home's PostgreSQL or Temporal: set those in each home's config.yaml, not in the environment")
	}
	return nil
}
