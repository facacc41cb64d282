package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/daemon"
	"github.com/herma-agent/herma/internal/home"
	"github.com/herma-agent/herma/internal/profile"
)

// profileRow is the JSON of one profile.
type profileRow struct {
	Name string `json:"name"`
	Home string `json:"home"`
	// Active says that commands use it when they name none.
	Active bool   `json:"active"`
	Model  string `json:"model"`
	// Standalone is a home with a daemon of its own.
	Standalone bool `json:"standalone,omitempty"`
	// Deleting is a profile whose deletion was cut short.
	Deleting bool `json:"deleting,omitempty"`
	// LeftOut names the settings and variables that a clone did not get.
	LeftOut []string `json:"left_out,omitempty"`
}

// profileCommand's members work on the root home.
func (a *app) profileCommand() *cobra.Command {
	command := family("profile", "Keep several agents that share nothing but the daemon",
		a.profileListCommand(), a.profileCreateCommand(), a.profileUseCommand(), a.profileDeleteCommand())
	command.PersistentPreRunE = a.openRoot
	return command
}

func (a *app) describeProfile(h home.Home) profileRow {
	row := profileRow{Name: home.DefaultProfile, Home: string(h), Deleting: h.IsDeleted()}
	if h != a.home {
		row.Name, row.Standalone = filepath.Base(string(h)), !h.IsProfile()
	}
	row.Active = row.Name == profile.Active(a.home)
	if cfg, err := config.Load(h); err == nil {
		row.Model = cfg.Model.Default
	}
	return row
}

func (a *app) profileRows() []profileRow {
	rows := []profileRow{a.describeProfile(a.home)}
	for _, h := range a.home.Members() {
		rows = append(rows, a.describeProfile(h))
	}
	return rows
}

func (a *app) profileNames(context.Context) (names []cobra.Completion) {
	names = []cobra.Completion{home.DefaultProfile}
	for _, h := range a.found.Members() {
		names = append(names, filepath.Base(string(h)))
	}
	return names
}

func (a *app) profileListCommand() *cobra.Command {
	return &cobra.Command{
		Use: "list", Short: "List the profiles, with a * at the active one", Args: cobra.NoArgs,
		Example: "  herma profile list",
		RunE: func(*cobra.Command, []string) error {
			return showTable(&a.console, a.profileRows(), "", "NAME\tMODEL\tHOME\tNOTE", func(row profileRow) []any {
				var note string
				if row.Deleting {
					note = "being deleted"
				} else if row.Standalone {
					note = "has a daemon of its own"
				}
				if row.Active {
					row.Name += " *"
				}
				return []any{row.Name, row.Model, row.Home, note}
			})
		},
	}
}

func (a *app) profileCreateCommand() *cobra.Command {
	var clone bool
	command := &cobra.Command{
		Use: "create NAME", Short: "Make a profile, with its own settings, memory, skills, conversations, routines and bots", Args: cobra.ExactArgs(1),
		Example: `  herma profile create researcher --clone
  herma -p researcher run "What is new in Go?"`,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			var source home.Home
			if clone {
				if source, err = a.chooseProfile(); err != nil {
					return err
				}
			}
			return a.createProfile(cmd.Context(), strings.ToLower(args[0]), source)
		},
	}
	command.Flags().BoolVar(&clone, "clone", false, "copy the current profile's settings, keys, soul and skills, but not its bots")
	return command
}

func (a *app) createProfile(ctx context.Context, name string, source home.Home) error {
	leftOut, err := profile.Create(ctx, a.home, name, source)
	if err != nil {
		return err
	}
	h := a.home.ProfileFolder(name)
	// A running daemon takes it up now, and any other at its start.
	if _, err := daemon.Attach(ctx, h, daemon.Quick); err != nil && !errors.Is(err, daemon.ErrNotRunning) {
		a.warn("herma: %v", err)
	}
	row := a.describeProfile(h)
	row.LeftOut = leftOut
	return a.show(row, func() {
		a.say("Created the profile %s in %s.", name, h)
		if len(leftOut) > 0 {
			a.say("Not copied, since each profile has its own bots and storage: %s.", strings.Join(leftOut, ", "))
		}
		if row.Model == "" {
			a.aside("`herma -p %s setup` gives it a model.", name)
		}
		a.aside("`herma -p %s` talks to it, and `herma profile use %[1]s` makes it the active one.", name)
	})
}

func (a *app) profileUseCommand() *cobra.Command {
	return &cobra.Command{
		Use: "use NAME", Short: "Choose the profile of the commands that have no -p", Args: cobra.ExactArgs(1),
		Example: "  herma profile use researcher",
		RunE: func(_ *cobra.Command, args []string) error {
			h, err := a.home.OfProfile(args[0])
			if err != nil {
				return usageError("%v", err)
			}
			row := a.describeProfile(h)
			if err := profile.Use(a.home, row.Name); err != nil {
				return err
			}
			row.Active = true
			return a.show(row, func() { a.say("Commands now use the profile %s.", row.Name) })
		},
	}
}

// deletedProfile is the JSON of `herma profile delete`.
type deletedProfile struct {
	Name string `json:"name"`
	// Left names what is still on an outside service.
	Left []string `json:"left,omitempty"`
}

func (a *app) profileDeleteCommand() *cobra.Command {
	var yes bool
	command := &cobra.Command{
		Use: "delete NAME", Short: "Erase a profile for good: its folder, conversations, routines and running tasks", Args: cobra.ExactArgs(1),
		Example: "  herma profile delete researcher",
		RunE: func(cmd *cobra.Command, args []string) error {
			name := strings.ToLower(args[0])
			if name == home.DefaultProfile {
				return usageError("the default profile is the home itself, and cannot be deleted")
			}
			if _, err := a.home.OfProfile(name); err != nil && !errors.Is(err, home.ErrDeleted) {
				return usageError("%v", err)
			}
			h := a.home.ProfileFolder(name)
			if err := a.confirmErasure(yes || h.IsDeleted(), fmt.Sprintf("Erase the profile %s, with its memory, skills, conversations, routines and all of %s", name, h)); err != nil {
				return err
			}
			left, err := a.deleteProfile(cmd.Context(), name)
			if err != nil {
				return err
			}
			return a.show(deletedProfile{Name: name, Left: left}, func() {
				a.say("Deleted the profile %s.", name)
				if len(left) > 0 {
					a.say("Left for you to delete: %s.", strings.Join(left, ", "))
				}
			})
		},
	}
	yesFlag(command, &yes)
	return command
}

func (a *app) deleteProfile(ctx context.Context, name string) (left []string, err error) {
	h := a.home.ProfileFolder(name)
	if profile.Active(a.home) == name {
		if err := profile.Use(a.home, home.DefaultProfile); err != nil {
			return nil, err
		}
	}
	// Storage that the user has named is theirs, as is the target of a link.
	if cfg, err := config.Load(h); err == nil {
		left = daemon.NamedBy(h, cfg)
	}
	if target, err := os.Readlink(string(h)); err == nil {
		left = append(left, "the linked folder "+target)
	}
	if !h.IsProfile() {
		if err := a.stop(ctx, h, h); err != nil {
			return nil, err
		}
		return left, profile.RemoveFolder(ctx, h)
	}
	if err := h.MarkDeleted(); err != nil {
		return nil, err
	}
	removal, err := daemon.RemoveProfile(ctx, a.home, name, a.binary)
	return append(left, removal.Left...), err
}
