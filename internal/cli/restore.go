package cli

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/herma-agent/herma/internal/backup"
	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/daemon"
	"github.com/herma-agent/herma/internal/stack"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/text"
)

// restored is the JSON of `herma restore`.
type restored struct {
	// InterruptedTasks were open in the backup, and have been closed as failed.
	InterruptedTasks int `json:"interrupted_tasks"`
	// Previous is the backup of what was replaced, if anything was.
	Previous string `json:"previous,omitempty"`
}

func (a *app) restoreCommand() *cobra.Command {
	var force bool
	command := &cobra.Command{
		Use: "restore FILE", Short: "Fill this home from a backup", Args: cobra.ExactArgs(1),
		Example: "  HERMA_HOME=~/herma-new herma restore ~/herma-backup.tar.gz",
		RunE: func(cmd *cobra.Command, args []string) error {
			archive, err := backup.Unpack(args[0], a.home)
			if err != nil {
				return err
			}
			defer archive.Discard()
			running, _ := daemon.PID(a.home)
			result, err := a.restore(cmd.Context(), archive, force)
			// The other profiles' routines and bots are no part of this.
			if running != 0 && len(a.home.Profiles()) > 0 {
				if _, err := daemon.Ensure(cmd.Context(), a.home.Root(), a.binary, daemon.Quick); err != nil {
					a.warn("herma: the daemon is stopped for every profile: %v", err)
				}
			}
			if err != nil {
				return err
			}
			return a.show(result, func() {
				a.say("Restored the backup of %s.", when(archive.CreatedAt))
				if result.InterruptedTasks > 0 {
					a.say("Closed %s that had been open; `herma tasks list` shows which.", text.Count(result.InterruptedTasks, "task"))
				}
				if result.Previous != "" {
					a.say("What was here before is in %s.", result.Previous)
				}
			})
		},
	}
	command.Flags().BoolVar(&force, "force", false, "replace what the home holds, after backing that up")
	return command
}

func (a *app) restore(ctx context.Context, archive *backup.Archive, force bool) (result restored, err error) {
	cfg, err := a.configAfter(archive)
	if err != nil {
		return result, err
	}
	inUse := archive.Overwrites(a.home)
	checkRoom := func(db *store.Store) error {
		holdsWork, err := backup.HoldsWork(ctx, db)
		if holdsWork {
			inUse = append(inUse, "the database")
		}
		if err == nil && len(inUse) > 0 && !force {
			return usageError("this would replace %s in %s: restore into a new home, or add --force, which backs them up first", strings.Join(inUse, ", "), a.home)
		}
		return err
	}
	// A refusal should not cost a running daemon.
	if info, err := daemon.Attach(ctx, a.home, daemon.Quick); err == nil && !force {
		if err := withStore(ctx, info.Services.PostgresDSN, checkRoom); err != nil {
			return result, err
		}
	}

	if err := a.stop(ctx, a.home.Root(), a.home); err != nil {
		return result, err
	}
	seat, err := daemon.TakeSeat(ctx, a.home)
	if err != nil {
		return result, err
	}
	defer seat.Leave(true)
	dsn, stop, err := a.startDatabase(ctx, cfg)
	if err != nil {
		return result, err
	}
	defer stop()
	err = withStore(ctx, dsn, func(db *store.Store) error {
		if err := checkRoom(db); err != nil || len(inUse) == 0 {
			return err
		}
		result.Previous = a.home.Path("backups", "before-restore-"+time.Now().Format("20060102-150405")+".tar.gz")
		if err := errors.Join(os.MkdirAll(filepath.Dir(result.Previous), 0o700), db.Migrate(ctx, store.LatestVersion())); err != nil {
			return err
		}
		return backup.Create(ctx, db, a.home, result.Previous)
	})
	if err != nil {
		return result, err
	}
	if result.InterruptedTasks, err = archive.InstallDatabase(ctx, dsn); err != nil {
		return result, err
	}
	return result, archive.InstallFiles(a.home)
}

// startDatabase brings up the database that the home has with these settings. The caller holds the daemon's seat.
func (a *app) startDatabase(ctx context.Context, cfg *config.Config) (dsn string, stop func(), err error) {
	shared := cfg
	if a.home.IsProfile() {
		if shared, err = config.Load(a.home.Root()); err != nil {
			return "", nil, err
		}
	}
	embedded, err := stack.Start(ctx, a.home.Root(), shared)
	if err != nil {
		return "", nil, err
	}
	services, err := stack.Provide(ctx, embedded.Services, a.home, cfg)
	if err != nil {
		embedded.Stop()
		return "", nil, err
	}
	return services.PostgresDSN, embedded.Stop, nil
}

// configAfter returns the configuration that the home will have, which names the database to fill.
// That must be the one that it uses now, or the backup of what is replaced would be of another.
func (a *app) configAfter(archive *backup.Archive) (*config.Config, error) {
	current, err := config.Load(a.home)
	if _, missing := os.Stat(archive.Home().Config()); missing != nil {
		return current, err
	}
	after, afterErr := config.Load(archive.Home())
	// A home whose own configuration is broken may be just what is being mended.
	if err != nil || afterErr != nil {
		return after, afterErr
	}
	_, unused := os.Stat(a.home.PostgresData())
	if after.Postgres.DSN != current.Postgres.DSN && (current.Postgres.DSN != "" || unused == nil) {
		return nil, usageError("the backup's postgres.dsn differs from this home's: restore into a new home, or name the database to fill in HERMA_POSTGRES_DSN")
	}
	return after, nil
}
