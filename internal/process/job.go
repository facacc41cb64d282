package process

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/herma-agent/herma/internal/keyring"
	"github.com/herma-agent/herma/internal/shell"
	"github.com/herma-agent/herma/internal/wait"
)

// Job is a process on its back end, with or without a record.
type Job struct {
	Backend shell.Backend
	shell.Job
	PTY bool
}

// Start starts the command, unless that has been done.
func (j Job) Start(ctx context.Context, command shell.Command) error {
	if command.PTY = j.PTY; j.PTY {
		command.Env = append(slices.Clip(command.Env), "TERM=xterm-256color", "LINES="+strconv.Itoa(shell.Rows), "COLUMNS="+strconv.Itoa(shell.Columns))
	}
	return j.Backend.Start(ctx, j.Job, command)
}

// Await returns when the command has ended, or at a time limit. The result has no output.
func (j Job) Await(ctx context.Context, until time.Time) (shell.Progress, error) {
	for interval := 5 * time.Millisecond; ; interval = min(interval*3/2, time.Second) {
		progress, err := j.Backend.Peek(ctx, j.Job, 0, 0)
		if err != nil || progress.End != "" || !time.Now().Before(until) {
			return progress, err
		}
		if wait.For(ctx, min(interval, time.Until(until))) != nil {
			return shell.Progress{}, ctx.Err()
		}
	}
}

// Stop ends the process, and returns when that shows.
func (j Job) Stop(ctx context.Context) (shell.Progress, error) {
	if err := j.Backend.Stop(ctx, j.Job); err != nil {
		return shell.Progress{}, err
	}
	// SIGKILL takes a moment.
	for until := time.Now().Add(2 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		if progress, err := j.Backend.Peek(ctx, j.Job, 0, 0); err != nil || progress.Over || time.Now().After(until) {
			return progress, err
		}
	}
}

// Output is what a process wrote, fit to be shown.
type Output struct {
	shell.Status
	Text string
	// Skipped counts the bytes before Text that were asked for and are no longer kept. Next is the offset after it.
	Skipped, Next int64
}

// Read returns the output from an offset on, or its last [shell.KeptOutputBytes].
func (j Job) Read(ctx context.Context, offset int64, secrets *keyring.Ring) (Output, error) {
	now, err := j.Backend.Peek(ctx, j.Job, 0, 0)
	if err != nil || now.Size < offset {
		return Output{Status: now.Status, Next: offset}, err
	}
	var raw []byte
	start := max(offset-leadBytes, now.Size-shell.KeptOutputBytes, 0)
	for at := start; at < now.Size; at = start + int64(len(raw)) {
		part, err := j.Backend.Peek(ctx, j.Job, at, int(now.Size-at))
		if err != nil {
			return Output{}, err
		}
		if len(part.Output) == 0 {
			break
		}
		if part.Offset != at {
			start, raw = part.Offset, nil
		}
		raw = append(raw, part.Output...)
	}
	if !now.Over {
		raw = wholeRunes(raw)
	}
	from := max(offset, start)
	if start > 0 {
		from = max(from, start+cutBytes)
	}
	next := max(start+int64(len(raw)), offset)
	from = min(from, next)
	shown := excerpt{string(raw), int(min(from-start, int64(len(raw))))}.show(secrets, j.PTY, now.Over)
	return Output{Status: now.Status, Text: shown, Skipped: from - offset, Next: next}, nil
}
