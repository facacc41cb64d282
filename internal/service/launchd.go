package service

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// With AbandonProcessGroup, commands outlive a crash of the daemon, and the next one collects them.
// Any ProcessType but Interactive would throttle their CPU and disk.
const plistFormat = xml.Header + `<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
	<key>Label</key>%s
	<key>ProgramArguments</key>
	%s
	<key>EnvironmentVariables</key>
	<dict>
%s	</dict>
	<key>RunAtLoad</key><true/>
	<key>KeepAlive</key>
	<dict><key>SuccessfulExit</key><false/></dict>
	<key>ExitTimeOut</key><integer>%d</integer>
	<key>AbandonProcessGroup</key><true/>
	<key>ProcessType</key><string>Interactive</string>
	<key>StandardErrorPath</key>%s
</dict>
</plist>
`

// The exit codes of launchctl.
const (
	// exitBusy is what bootstrap gives while a service of that name is still going away.
	exitBusy = 5
	// exitUnknown is what print gives for a service that is not loaded.
	exitUnknown = 113
)

func plistString(s string) string {
	var escaped strings.Builder
	_ = xml.EscapeText(&escaped, []byte(s)) // A builder takes every write.
	return "<string>" + escaped.String() + "</string>"
}

// launchd runs an agent in the user's login. Its file alone makes it start at the next one.
type launchd struct{}

func (m launchd) render(s Service, binary string, variables []variable) string {
	var environment strings.Builder
	for _, v := range variables {
		environment.WriteString("\t\t<key>" + v.name + "</key>" + plistString(v.value) + "\n")
	}
	return fmt.Sprintf(plistFormat, plistString(s.Name), m.command(binary), environment.String(), stopSeconds, plistString(s.home.Log("daemon.out")))
}

func (launchd) command(binary string) string {
	var words strings.Builder
	for _, word := range append([]string{binary}, arguments...) {
		words.WriteString(plistString(word))
	}
	return "<array>" + words.String() + "</array>"
}

func loginDomain() string { return "gui/" + strconv.Itoa(os.Getuid()) }

func target(s Service) string { return loginDomain() + "/" + s.Name }

func exited(err error, code int) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && exit.ExitCode() == code
}

// describe returns what launchd prints of a service, if it has that loaded.
func describe(ctx context.Context, s Service) (description string, loaded bool, err error) {
	description, err = run(ctx, "launchctl", "print", target(s))
	if exited(err, exitUnknown) {
		return "", false, nil
	}
	return description, err == nil, err
}

// enable unloads the service, since launchd reads a file only as it loads it.
func (m launchd) enable(ctx context.Context, s Service) error {
	if err := m.stop(ctx, s); err != nil {
		return err
	}
	_, err := run(ctx, "launchctl", "enable", target(s))
	return err
}

func (m launchd) disable(ctx context.Context, s Service) error { return m.stop(ctx, s) }

func (launchd) forget(context.Context) error { return nil }

func (launchd) start(ctx context.Context, s Service) error {
	const attempts = 10
	for attempt := 1; ; attempt++ {
		_, loaded, err := describe(ctx, s)
		if loaded {
			_, err = run(ctx, "launchctl", "kickstart", target(s))
		} else if err == nil {
			_, err = run(ctx, "launchctl", "bootstrap", loginDomain(), s.File)
		}
		if !exited(err, exitBusy) || attempt == attempts {
			return err
		}
		time.Sleep(300 * time.Millisecond)
	}
}

func (launchd) stop(ctx context.Context, s Service) error {
	_, loaded, err := describe(ctx, s)
	if loaded {
		_, err = run(ctx, "launchctl", "bootout", target(s))
	}
	return err
}

var pidLine = regexp.MustCompile(`(?m)^\s*pid = (\d+)$`)

func (launchd) status(ctx context.Context, s Service) (Status, error) {
	description, _, err := describe(ctx, s)
	status := Status{Enabled: s.Installed()}
	if match := pidLine.FindStringSubmatch(description); match != nil {
		status.PID, _ = strconv.Atoi(match[1])
	}
	return status, err
}
