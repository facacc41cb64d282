package cli

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/daemon"
	"github.com/herma-agent/herma/internal/home"
	"github.com/herma-agent/herma/internal/service"
)

// serviceStatus is the JSON of `herma service`.
type serviceStatus struct {
	Manager   string `json:"manager"`
	Name      string `json:"name"`
	File      string `json:"file"`
	Installed bool   `json:"installed"`
	Enabled   bool   `json:"enabled"`
	// AtBoot says that it starts with the machine, and not only at a login.
	AtBoot  bool `json:"at_boot"`
	Running bool `json:"running"`
	PID     int  `json:"pid"`
	// Problem says why the manager could not be asked.
	Problem string `json:"problem,omitempty"`
}

func (a *app) serviceCommand() *cobra.Command {
	withService := func(do func(context.Context, service.Service) error) func(*cobra.Command, []string) error {
		return func(cmd *cobra.Command, _ []string) error {
			s, err := service.For(a.home, runtime.GOOS)
			if err != nil {
				return usageError("%v", err)
			}
			return do(cmd.Context(), s)
		}
	}
	var printOnly bool
	install := &cobra.Command{
		Use: "install", Short: "Have systemd or launchd run the daemon, now and after each reboot or crash", Args: cobra.NoArgs,
		Example: "  herma service install",
		RunE: withService(func(ctx context.Context, s service.Service) error {
			if !printOnly {
				return a.installService(ctx, s)
			}
			content, err := s.Render(a.binary)
			if err != nil {
				return err
			}
			return a.show(map[string]string{"file": s.File, "content": content}, func() { a.write(content) })
		}),
	}
	install.Flags().BoolVar(&printOnly, "print", false, "only print the service's file")
	command := family("service", "Keep the daemon running, for every profile", &cobra.Command{
		Use: "status", Short: "Show whether the service is installed and runs", Args: cobra.NoArgs,
		Example: "  herma service status", RunE: withService(a.showService),
	}, install, &cobra.Command{
		Use: "uninstall", Short: "Stop the daemon and remove the service; the home stays as it is", Args: cobra.NoArgs,
		Example: "  herma service uninstall", RunE: withService(a.uninstallService),
	})
	command.PersistentPreRunE = a.openDaemon
	return command
}

func (a *app) installService(ctx context.Context, s service.Service) error {
	root := a.home.Root()
	cfg, err := config.Load(root)
	if err != nil {
		return err
	}
	if strings.Contains(a.binary, "/go-build") {
		return usageError("%s is a temporary build, which will be gone after a reboot: install herma, and run that", a.binary)
	}
	for _, name := range []string{"HERMA_POSTGRES_DSN", "HERMA_TEMPORAL_ADDRESS", "HERMA_TEMPORAL_NAMESPACE"} {
		if slices.Contains(cfg.FromShell(), name) {
			return usageError("%s is set only in this shell, so the service would use other storage: put it in %s", name, root.Env())
		}
	}
	if err := s.Install(ctx, a.binary); err != nil {
		return err
	}
	// A running daemon makes way. Its commands go on, and the service's takes up its tasks.
	if err := errors.Join(daemon.Stop(ctx, root), s.Stop(ctx), s.Start(ctx)); err != nil {
		return err
	}
	if _, err := daemon.Ensure(ctx, root, a.binary, daemon.Quick); err != nil {
		return err
	}
	for _, h := range append([]home.Home{root}, root.Profiles()...) {
		if cfg, err := config.Load(h); err == nil && len(cfg.FromShell()) > 0 {
			a.warn("herma: after a reboot the daemon will lack what only this shell sets: %s. Put what routines and bots need in %s.", strings.Join(cfg.FromShell(), ", "), h.Env())
		}
	}
	if withheld := service.Withheld(); len(withheld) > 0 {
		a.warn("herma: the service lacks %s, since a password is in there. Give it to %s yourself.", strings.Join(withheld, ", "), s.Manager)
	}
	return a.showService(ctx, s)
}

func (a *app) uninstallService(ctx context.Context, s service.Service) error {
	if s.Installed() {
		if err := errors.Join(s.Uninstall(ctx), a.down(ctx)); err != nil {
			return err
		}
	}
	return a.showService(ctx, s)
}

// stopService keeps a service from undoing a stop of its daemon.
func (a *app) stopService(ctx context.Context, root home.Home) {
	if s, err := service.For(root, runtime.GOOS); err == nil && s.Installed() {
		if err := s.Stop(ctx); err != nil {
			a.warn("herma: the service may start the daemon again: %v", err)
		}
	}
}

func (a *app) showService(ctx context.Context, s service.Service) error {
	shown := serviceStatus{Manager: s.Manager, Name: s.Name, File: s.File, Installed: s.Installed()}
	if !shown.Installed {
		return a.show(shown, func() { a.say("The service is not installed. `herma service install` keeps the daemon running.") })
	}
	status, err := s.Status(ctx)
	if err != nil {
		shown.Problem = err.Error()
	}
	shown.Enabled, shown.AtBoot, shown.Running, shown.PID = status.Enabled, status.AtBoot, status.PID != 0, status.PID
	return a.show(shown, func() {
		var other string
		if !s.Runs(a.binary) {
			other = "not this herma; `herma service install` changes that"
		}
		a.fields("Service", s.Name+" ("+s.Manager+")", "File", s.File, "Program", other, "Problem", shown.Problem,
			"State", a.serviceState(status), "Starts", serviceStart(s, status))
	})
}

func (a *app) serviceState(status service.Status) string {
	switch pid, _ := daemon.PID(a.home); {
	case status.PID == 0 && pid == 0:
		return "stopped; `herma up` starts it"
	case status.PID == 0:
		return fmt.Sprintf("stopped, while a daemon runs outside it (process %d); `herma service install` hands that over", pid)
	case pid != 0 && pid != status.PID:
		return fmt.Sprintf("standing by for a daemon that runs outside it (process %d)", pid)
	}
	return fmt.Sprintf("running (process %d)", status.PID)
}

func serviceStart(s service.Service, status service.Status) string {
	switch {
	case !status.Enabled:
		return "not by itself; `herma service install` enables it"
	case status.AtBoot:
		return "at boot"
	case s.Manager == "systemd":
		return "at login, and stops at logout; `sudo loginctl enable-linger $USER` makes it start at boot"
	}
	return "at login"
}
