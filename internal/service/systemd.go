package service

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
)

const unitFormat = `# Written by "herma service install". Keys belong in the home's .env, and changes in "systemctl --user edit".
[Unit]
Description=Herma agent
# An outside database may be away for long, and a typo in the settings may be mended late.
StartLimitIntervalSec=0

[Service]
%s%s
Restart=on-failure
RestartSec=5
TimeoutStopSec=%d
# Commands outlive a crash of the daemon, and the next one collects them. "herma down" ends them.
KillMode=process
# A command that runs out of memory fails alone.
OOMPolicy=continue

[Install]
WantedBy=default.target
`

// unitEscaper follows systemd.syntax(7), and keeps a % from starting a specifier.
var unitEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, `%`, `%%`)

func unitWord(s string) string { return `"` + unitEscaper.Replace(s) + `"` }

// systemd runs a user unit.
type systemd struct{}

func (m systemd) render(_ Service, binary string, variables []variable) string {
	var environment strings.Builder
	for _, v := range variables {
		environment.WriteString("Environment=" + unitWord(v.name+"="+v.value) + "\n")
	}
	return fmt.Sprintf(unitFormat, environment.String(), m.command(binary), stopSeconds)
}

func (systemd) command(binary string) string {
	program := unitWord(binary)
	// systemd refuses these in a program's path, or reads them in two ways. An argument can hold them.
	if strings.ContainsAny(binary, `"'\$`) {
		program = `/bin/sh -c 'exec "$$@"' sh ` + strings.ReplaceAll(program, "$", "$$")
	}
	return "ExecStart=" + program + " " + strings.Join(arguments, " ")
}

func systemctl(ctx context.Context, args ...string) error {
	_, err := run(ctx, "systemctl", append([]string{"--user"}, args...)...)
	return err
}

func (m systemd) enable(ctx context.Context, s Service) error {
	if err := m.forget(ctx); err != nil {
		return err
	}
	// By its path, since the manager may not share this shell's XDG_CONFIG_HOME.
	if err := systemctl(ctx, "enable", s.File); err != nil {
		return err
	}
	// Else the user's units run only during a login. A refusal shows in the status.
	if !lingers(ctx) {
		_, _ = run(ctx, "loginctl", "--no-ask-password", "enable-linger", strconv.Itoa(os.Getuid()))
	}
	return nil
}

func lingers(ctx context.Context) bool {
	answer, _ := run(ctx, "loginctl", "show-user", strconv.Itoa(os.Getuid()), "--property=Linger")
	return answer == "Linger=yes"
}

// disable leaves lingering on, since other units may rely on it.
func (systemd) disable(ctx context.Context, s Service) error {
	return systemctl(ctx, "disable", "--now", s.Name)
}

func (systemd) forget(ctx context.Context) error { return systemctl(ctx, "daemon-reload") }

func (systemd) start(ctx context.Context, s Service) error { return systemctl(ctx, "start", s.Name) }

func (systemd) stop(ctx context.Context, s Service) error { return systemctl(ctx, "stop", s.Name) }

func (systemd) status(ctx context.Context, s Service) (Status, error) {
	properties, err := run(ctx, "systemctl", "--user", "show", "--property=UnitFileState,MainPID", s.Name)
	if err != nil {
		return Status{}, err
	}
	var status Status
	for line := range strings.Lines(properties) {
		switch name, value, _ := strings.Cut(strings.TrimSpace(line), "="); name {
		case "UnitFileState":
			status.Enabled = value == "enabled"
		case "MainPID":
			status.PID, _ = strconv.Atoi(value)
		}
	}
	status.AtBoot = status.Enabled && lingers(ctx)
	return status, nil
}
