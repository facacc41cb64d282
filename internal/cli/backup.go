package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/herma-agent/herma/internal/backup"
	"github.com/herma-agent/herma/internal/daemon"
	"github.com/herma-agent/herma/internal/home"
	"github.com/herma-agent/herma/internal/store"
)

func (a *app) backupCommand() *cobra.Command {
	var all bool
	command := &cobra.Command{
		Use: "backup FILE", Short: "Write the database and the home to one file, while work goes on", Args: cobra.ExactArgs(1),
		Example: `  herma backup ~/herma-backup.tar.gz
  herma backup --all ~/herma-backups`,
		RunE: func(cmd *cobra.Command, args []string) error {
			path, err := filepath.Abs(args[0])
			if err != nil {
				return err
			}
			if all {
				return a.backUpAll(cmd.Context(), path)
			}
			if err := a.backUp(cmd.Context(), a.home, path); err != nil {
				return err
			}
			return a.show(map[string]string{"file": path}, func() {
				a.say("Wrote %s. It includes .env, so keep it private.", path)
				if len(a.found.Members()) > 0 {
					a.aside("It holds one profile of several. `herma backup --all FOLDER` backs up each.")
				}
			})
		},
	}
	command.Flags().BoolVar(&all, "all", false, "take FILE for a folder, and write NAME.tar.gz there for each profile")
	return command
}

func (a *app) backUp(ctx context.Context, h home.Home, file string) error {
	if folder, err := os.Stat(filepath.Dir(file)); err != nil || !folder.IsDir() {
		return usageError("there is no folder %s", filepath.Dir(file))
	}
	if existing, err := os.Stat(file); err == nil && !existing.Mode().IsRegular() {
		return usageError("%s is not a plain file: name the file to write", file)
	}
	info, err := daemon.Ensure(ctx, h, a.binary, daemon.Quick)
	if err != nil {
		return err
	}
	return withStore(ctx, info.Services.PostgresDSN, func(db *store.Store) error { return backup.Create(ctx, db, h, file) })
}

// backUpAll goes on past a profile that cannot be backed up, and then fails.
func (a *app) backUpAll(ctx context.Context, folder string) (failures error) {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return usageError("%v", err)
	}
	root, files := a.home.Root(), []string{}
	for _, h := range append([]home.Home{root}, root.Members()...) {
		if h.IsDeleted() {
			continue
		}
		if h.Root() != root {
			a.warn("herma: %s has a daemon of its own, and is left out: back it up with -p", h)
			continue
		}
		file := filepath.Join(folder, h.Profile()+".tar.gz")
		if err := a.backUp(ctx, h, file); err != nil {
			failures = errors.Join(failures, fmt.Errorf("the profile %s is not backed up: %w", h.Profile(), err))
		} else {
			files = append(files, file)
		}
	}
	err := a.show(map[string][]string{"files": files}, func() {
		for _, file := range files {
			a.say("Wrote %s. It includes .env, so keep it private.", file)
		}
	})
	if failures != nil {
		return &exitError{exitFailed, failures.Error()}
	}
	return err
}

func withStore(ctx context.Context, dsn string, do func(*store.Store) error) error {
	db, err := store.Open(ctx, dsn, 3)
	if err != nil {
		return err
	}
	defer db.Close()
	return do(db)
}
