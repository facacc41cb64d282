package cli

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/herma-agent/herma/internal/daemon"
	"github.com/herma-agent/herma/internal/home"
	"github.com/herma-agent/herma/internal/profile"
	"github.com/herma-agent/herma/internal/stack"
)

// status is the JSON of `herma status`.
type status struct {
	Running bool `json:"running"`
	// Paused says why no work can be done just now.
	Paused    string         `json:"paused,omitempty"`
	PID       int            `json:"pid"`
	Profile   string         `json:"profile"`
	Home      string         `json:"home"`
	HTTPURL   string         `json:"http_url"`
	TokenFile string         `json:"token_file"`
	Search    string         `json:"search"`
	Temporal  temporalStatus `json:"temporal"`
}

type temporalStatus struct {
	Address   string `json:"address"`
	Namespace string `json:"namespace"`
	TaskQueue string `json:"task_queue"`
	UIURL     string `json:"ui_url"`
}

// up starts the daemon if it is not running.
func (a *app) up(ctx context.Context) (daemon.Info, error) {
	return daemon.Ensure(ctx, a.home, a.binary, daemon.Probe)
}

func (a *app) upCommand() *cobra.Command {
	return &cobra.Command{
		Use: "up", Short: "Start the daemon; any command that needs it does so too", Args: cobra.NoArgs,
		Example: "  herma up",
		RunE: func(cmd *cobra.Command, _ []string) error {
			info, err := a.up(cmd.Context())
			if err != nil {
				return err
			}
			return a.showStatus(info)
		},
	}
}

func (a *app) statusCommand() *cobra.Command {
	return &cobra.Command{
		Use: "status", Short: "Show whether the daemon runs, and how to reach it", Args: cobra.NoArgs,
		Example: "  herma status --json",
		RunE: func(cmd *cobra.Command, _ []string) error {
			info, err := daemon.Attach(cmd.Context(), a.home, daemon.Probe)
			if err != nil && !errors.Is(err, daemon.ErrNotRunning) {
				return err
			}
			return a.showStatus(info)
		},
	}
}

func (a *app) showStatus(info daemon.Info) error {
	temporal := info.Services.Temporal
	s := status{
		Running: info.PID != 0, Paused: info.Paused, PID: info.PID, Profile: a.home.Profile(), Home: string(a.home), HTTPURL: info.HTTPURL,
		TokenFile: a.home.TokenFile(), Search: info.Search(),
		Temporal: temporalStatus{Address: temporal.Address, Namespace: temporal.Namespace, TaskQueue: temporal.TaskQueue, UIURL: temporal.UIURL},
	}
	return a.show(s, func() {
		var name string
		if len(a.home.Profiles()) > 0 {
			name = s.Profile
		}
		if !s.Running {
			state := "not running; `herma up` starts it, and resumes any open tasks"
			if pid, _ := daemon.PID(a.home); pid != 0 {
				state = fmt.Sprintf("starting or stopping (process %d)", pid)
			}
			a.fields("Daemon", state, "Profile", name, "Home", s.Home)
			return
		}
		search := s.Search
		if info.NoMeilisearch != "" {
			search += " (" + info.NoMeilisearch + ")"
		}
		a.fields("Daemon", "running (process "+strconv.Itoa(s.PID)+")", "Paused", s.Paused, "Profile", name, "Home", s.Home, "HTTP", s.HTTPURL, "Token", s.TokenFile,
			"Temporal", fmt.Sprintf("%s, namespace %s, task queue %s", temporal.Address, temporal.Namespace, temporal.TaskQueue), "UI", temporal.UIURL,
			"Search", search)
	})
}

func (a *app) downCommand() *cobra.Command {
	return &cobra.Command{
		Use: "down", Short: "Stop the daemon and any commands that it runs, in every profile; open tasks resume at the next start", Args: cobra.NoArgs,
		Example:           "  herma down",
		PersistentPreRunE: a.openOrRoot,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := a.down(cmd.Context()); err != nil {
				return err
			}
			return a.show(status{Profile: a.home.Profile(), Home: string(a.home), TokenFile: a.home.TokenFile(), Search: "postgres"}, func() { a.say("Herma is stopped.") })
		},
	}
}

// down stops a home's daemon, and so all its profiles.
func (a *app) down(ctx context.Context) error {
	root := a.home.Root()
	return a.stop(ctx, root, append(root.Profiles(), root)...)
}

// stop ends a root's daemon, with what a killed one has left behind, and the commands of some of its homes.
func (a *app) stop(ctx context.Context, root home.Home, halted ...home.Home) error {
	if err := daemon.Stop(ctx, root); err != nil {
		return err
	}
	a.stopService(ctx, root)
	// Holding the seat keeps a new daemon, and so its children, from starting meanwhile.
	seat, err := daemon.TakeSeat(ctx, root)
	if err != nil {
		return fmt.Errorf("another command has started the daemon again: %w", err)
	}
	defer seat.Leave(true)
	for _, h := range halted {
		if err := profile.Halt(ctx, h); err != nil {
			a.warn("herma: %v", err)
		}
	}
	if err := stack.StopOrphans(ctx, root); err != nil {
		return err
	}
	if err := stack.Compact(ctx, root, func() { a.aside("Clearing erased text from the database's files…") }); err != nil {
		a.warn("herma: erased text may remain in the database's files, until the next `herma down`: %v", err)
	}
	return nil
}
