// Package service has the user's service manager, systemd or launchd, run a home's daemon: from the
// machine's start, and again after a crash. The service's file is the only record that it is installed.
package service

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/herma-agent/herma/internal/atomicfile"
	"github.com/herma-agent/herma/internal/home"
)

const (
	// stopSeconds is how long the daemon gets to stop its workers and its database.
	stopSeconds = 60
	// commandTimeout outlasts a command that waits for such a stop.
	commandTimeout = 2 * stopSeconds * time.Second
)

// arguments follow the program in the service's command.
var arguments = []string{"serve", "--quiet", "--service"}

// Service is the service of one root home, installed or not.
type Service struct {
	// Manager is "systemd" or "launchd", which knows the service by Name and reads it from File.
	Manager, Name, File string

	home home.Home
	manager
}

// manager is what differs between systemd and launchd.
type manager interface {
	render(s Service, binary string, variables []variable) string
	// command is the part of the file that names the program.
	command(binary string) string
	// enable makes the manager read the file anew, and run the service at each start. It may start it.
	enable(ctx context.Context, s Service) error
	disable(ctx context.Context, s Service) error
	// forget follows the removal of the file.
	forget(ctx context.Context) error
	start(ctx context.Context, s Service) error
	// stop also calls off a restart that is due.
	stop(ctx context.Context, s Service) error
	status(ctx context.Context, s Service) (Status, error)
}

// Status is what the manager says of a service.
type Status struct {
	Enabled bool
	// PID is zero unless it runs.
	PID int
	// AtBoot says that it runs while the user is not logged in.
	AtBoot bool
}

// For returns the service of a home's daemon on an operating system, as runtime.GOOS names it.
func For(h home.Home, system string) (Service, error) {
	user, err := os.UserHomeDir()
	if err != nil {
		return Service{}, err
	}
	s := Service{home: h.Root(), Name: "herma"}
	if string(s.home) != filepath.Join(user, ".herma") {
		sum := sha256.Sum256([]byte(s.home))
		s.Name += fmt.Sprintf("-%x", sum[:4])
	}
	switch system {
	case "linux":
		settings := os.Getenv("XDG_CONFIG_HOME")
		if !filepath.IsAbs(settings) {
			settings = filepath.Join(user, ".config")
		}
		s.Manager, s.manager, s.Name = "systemd", systemd{}, s.Name+".service"
		s.File = filepath.Join(settings, "systemd", "user", s.Name)
	case "darwin":
		s.Manager, s.manager, s.Name = "launchd", launchd{}, "com.github.herma-agent."+s.Name
		s.File = filepath.Join(user, "Library", "LaunchAgents", s.Name+".plist")
	default:
		return Service{}, fmt.Errorf("a service needs systemd or launchd, and %s has neither: have it run `herma serve` instead", system)
	}
	return s, nil
}

// Installed reports whether the service's file is there.
func (s Service) Installed() bool {
	_, err := os.Stat(s.File)
	return err == nil
}

// Runs reports whether the service is installed with this program.
func (s Service) Runs(binary string) bool {
	content, err := os.ReadFile(s.File)
	if err != nil {
		return false
	}
	found, err := exec.LookPath(binary)
	return err == nil && (strings.Contains(string(content), s.command(found)) || strings.Contains(string(content), s.command(lasting(found))))
}

// lasting prefers the PATH's name for a program, which is often a link that an upgrade moves on.
func lasting(binary string) string {
	onPath, _ := exec.LookPath("herma")
	a, errA := os.Stat(onPath)
	b, errB := os.Stat(binary)
	if errA == nil && errB == nil && filepath.IsAbs(onPath) && os.SameFile(a, b) {
		return onPath
	}
	return binary
}

// Render returns the content of the service's file, which holds no secret.
func (s Service) Render(binary string) (string, error) {
	binary = lasting(binary)
	passed, _ := shellVariables()
	variables := append([]variable{{"HERMA_HOME", string(s.home)}}, passed...)
	for _, v := range append([]variable{{"the path of herma", binary}}, variables...) {
		if !utf8.ValidString(v.value) || strings.ContainsFunc(v.value, unicode.IsControl) {
			return "", fmt.Errorf("%s has a control character or is not UTF-8, so a service's file cannot hold it: %q", v.name, v.value)
		}
	}
	return s.render(s, binary, variables), nil
}

// Install writes the service's file and enables it, in place of an earlier one. The caller then starts it.
// If the manager refuses, the file is left as it was.
func (s Service) Install(ctx context.Context, binary string) error {
	content, err := s.Render(binary)
	if err != nil {
		return err
	}
	earlier, absent := os.ReadFile(s.File)
	// The service makes no home, nor launchd the folder of a log.
	if err := errors.Join(s.home.Create(), s.write([]byte(content))); err != nil {
		return err
	}
	if err = s.enable(ctx, s); err == nil {
		return nil
	}
	err = fmt.Errorf("%s did not take the service; where there is none, have another supervisor run `herma serve`: %w", s.Manager, err)
	if absent != nil {
		return errors.Join(err, os.Remove(s.File))
	}
	return errors.Join(err, s.write(earlier))
}

func (s Service) write(content []byte) error { return atomicfile.Write(s.File, content, 0o644) }

// Uninstall stops the service and removes its file, also if the manager is out of reach, which is then the error.
func (s Service) Uninstall(ctx context.Context) error {
	unreached := s.disable(ctx, s)
	if err := os.Remove(s.File); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if unreached != nil {
		return fmt.Errorf("%s is removed, but %s was not told: %w", s.File, s.Manager, unreached)
	}
	return s.forget(ctx)
}

// Start has the manager start the service, unless it runs. It does not wait for the daemon.
func (s Service) Start(ctx context.Context) error { return s.start(ctx, s) }

// Stop has the manager stop the service until it is started, or the machine is.
func (s Service) Stop(ctx context.Context) error { return s.stop(ctx, s) }

// Status asks the manager.
func (s Service) Status(ctx context.Context) (Status, error) { return s.status(ctx, s) }

// run returns a command's output. The error has what it complained of.
func run(ctx context.Context, program string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	output, err := exec.CommandContext(ctx, program, args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		err = fmt.Errorf("%s (%w)", strings.TrimSpace(string(exit.Stderr)), err)
	}
	if err != nil {
		return "", fmt.Errorf("`%s %s`: %w", program, strings.Join(args, " "), err)
	}
	return strings.TrimSpace(string(output)), nil
}
