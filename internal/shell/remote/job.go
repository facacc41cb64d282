package remote

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/herma-agent/herma/internal/shell"
	"github.com/herma-agent/herma/internal/text"
)

// patienceSeconds ends each request that waits for a command, so that one whose caller has gone does not linger.
const patienceSeconds = 20

var (
	//go:embed sh/job.sh
	jobScript string
	//go:embed sh/leader.sh
	leaderScript string
	//go:embed sh/wrapper.sh
	wrapperScript string

	variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
)

// Prepare implements [shell.Backend].
func (b *backend) Prepare(ctx context.Context, job shell.Job) error {
	_, err := b.callJob(ctx, job, request{code: "prepare"})
	return err
}

// Run implements [shell.Backend].
func (b *backend) Run(ctx context.Context, job shell.Job, command shell.Command) (shell.Outcome, error) {
	start, err := startCode(command, wrapperScript)
	if err != nil {
		return shell.Outcome{}, &shell.StartError{Err: err}
	}
	await := fmt.Sprintf("await %.0f %d %d", math.Ceil(command.Timeout.Seconds()), shell.MaxOutputBytes, patienceSeconds)
	for code := start + await; ; code = await {
		output, err := b.callJob(ctx, job, request{code: code})
		if err != nil {
			return shell.Outcome{}, err
		}
		switch state, rest, _ := bytes.Cut(output, []byte{0}); string(state) {
		case "running":
		case "refused":
			return shell.Outcome{}, &shell.StartError{Err: errors.New(lastWords(rest))}
		default:
			return parseOutcome(rest)
		}
	}
}

// Stop implements [shell.Backend].
func (b *backend) Stop(ctx context.Context, job shell.Job) error {
	return b.tidy(ctx, job, shell.FamilyScript+"stop")
}

// Retire implements [shell.Backend].
func (b *backend) Retire(ctx context.Context, job shell.Job) error { return b.tidy(ctx, job, "retire") }

// tidy does not start a container just to find nothing running in it.
func (b *backend) tidy(ctx context.Context, job shell.Job, code string) error {
	if _, err := b.callJob(ctx, job, request{code: code, ifRunning: true}); !errors.Is(err, errNotRunning) {
		return err
	}
	return nil
}

func (b *backend) callJob(ctx context.Context, job shell.Job, r request) ([]byte, error) {
	for _, name := range []string{job.Task, job.Name} {
		if name == "" || name == "." || name == ".." || strings.Contains(name, "/") {
			return nil, fmt.Errorf("%q cannot name a job: it is not a plain file name", name)
		}
	}
	// A digest is safe in a pattern, and leaves no folder for each task to clean up.
	r.code = fmt.Sprintf("%sjob=%s\nspool=$spools/$job\n%s", jobScript, digest(job.Task + "/" + job.Name)[:32], r.code)
	return b.call(ctx, r)
}

// startCode passes the variables on by inheritance alone, so that they reach no disk.
func startCode(command shell.Command, wrapper string) (string, error) {
	grant := "grant() {\n:\n"
	for _, variable := range command.Env {
		name, value, _ := strings.Cut(variable, "=")
		if !variableName.MatchString(name) {
			return "", fmt.Errorf("%q cannot name a variable", name)
		}
		grant += "export " + name + "=" + text.ShellWords(value) + " || return\n"
	}
	code := grant + "}\n" + printer("print_script", []byte(command.Script)) + printer("print_wrapper", []byte(leaderScript+wrapper)) +
		"start " + text.ShellWords(command.Dir) + "\n"
	if strings.ContainsRune(code, 0) {
		return "", errNUL
	}
	return code, nil
}

func parseOutcome(report []byte) (shell.Outcome, error) {
	fields := bytes.SplitN(report, []byte{0}, 4)
	if len(fields) != 4 {
		return shell.Outcome{}, fmt.Errorf("the command's outcome cannot be read: %q", lastWords(report))
	}
	outcome := shell.Outcome{End: shell.Lost, Output: fields[3]}
	if code, err := strconv.Atoi(string(bytes.TrimSpace(fields[0]))); err == nil {
		outcome.End, outcome.ExitCode, outcome.Dir = shell.Exited, code, strings.TrimSuffix(string(fields[2]), "\n")
		return outcome, nil
	}
	switch why := shell.End(bytes.TrimSpace(fields[1])); why {
	case shell.TimedOut, shell.Flooded, shell.Stopped:
		outcome.End = why
	}
	return outcome, nil
}
