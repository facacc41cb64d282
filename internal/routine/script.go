package routine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/shell"
	"github.com/herma-agent/herma/internal/site"
	"github.com/herma-agent/herma/internal/task"
	"github.com/herma-agent/herma/internal/text"
)

const (
	scriptTimeout = time.Hour
	// maxScriptBytes is the output past which a script has failed.
	maxScriptBytes = 16 << 20
	// lookInterval is how soon a script is stopped once its routine is removed, or it has printed too much.
	lookInterval = time.Second
)

// spool lies among those of hooks, which are stopped with the daemon, and swept.
func (x Runner) spool(runID string) string {
	return filepath.Join(x.Ledger.Home().EndHooks(), runID, "script")
}

// script runs the routine's script at most once, as a hook runs: on this machine, outside the sandbox. It returns what that printed.
func (x Runner) script(ctx context.Context, f *firing, cfg *config.Config, settings task.Settings) (string, error) {
	if f.run.Stage == scriptEnded {
		return f.run.Output, nil
	}
	h, dir := x.Ledger.Home(), x.spool(f.run.ID)
	stdin, stdout := filepath.Join(dir, "stdin"), filepath.Join(dir, "stdout")
	if f.run.Stage != scriptStarted {
		if err := cmp.Or(shell.Spool(dir).Prepare(), os.WriteFile(stdin, []byte(f.run.Payload), 0o600), os.MkdirAll(h.Workspace(), 0o700)); err != nil {
			return "", err
		}
		if _, err := x.DB.StartRoutineScript(ctx, f.run.ID); err != nil {
			return "", err
		}
	}
	program, err := runnable(h.Path(ScriptsFolder, f.Script))
	if err != nil {
		return "", failure("the script %s could not start: %v", f.Script, err)
	}
	variables := site.Variables{Config: cfg, Keys: x.Keys.All(), Path: settings.Path, Granted: settings.Policy.Grants.For(f.Skills...)}
	command := shell.Command{
		Script: fmt.Sprintf("exec %s <%s >%s", text.ShellWords(invocation(program)...), text.ShellWords(stdin), text.ShellWords(stdout)),
		Dir:    cmp.Or(f.Workdir, h.Workspace()), Env: site.HookEnv(variables), Timeout: cmp.Or(seconds(f.MaxSeconds), scriptTimeout),
	}
	outcome, err := x.await(ctx, f, command, stdout)
	if unstarted, ok := errors.AsType[*shell.StartError](err); ok {
		return "", failure("the script %s could not start: %v", f.Script, unstarted.Err)
	}
	complaint := text.Tail(strings.TrimSpace(x.Keys.Redact(text.Decode(outcome.Output))), 1000)
	switch {
	case err != nil:
		return "", err
	case outcome.End == shell.TimedOut:
		return "", failure("the script %s timed out after %s", f.Script, command.Timeout)
	case outcome.End != shell.Exited:
		return "", failure("the script %s was interrupted, and is not run again: check what it had done", f.Script)
	case outcome.ExitCode != 0:
		return "", failure("%s", strings.TrimSuffix(fmt.Sprintf("the script %s exited with status %d: %s", f.Script, outcome.ExitCode, complaint), ": "))
	}
	printed, err := readHead(stdout, maxScriptBytes+1)
	if err != nil {
		return "", failure("the output of the script %s is lost: %v", f.Script, err)
	} else if len(printed) > maxScriptBytes {
		return "", f.flooded()
	}
	output := strings.TrimSpace(x.Keys.Redact(text.Decode(printed)))
	if !wakes(output) {
		return "", &Ending{Status: api.RunSilent, Reason: "The script had nothing to report."}
	}
	output = text.Ends(output, maxInputBytes)
	return output, x.DB.KeepRoutineScriptOutput(ctx, f.run.ID, output)
}

func (f *firing) flooded() error {
	return failure("the script %s printed more than %d MiB", f.Script, maxScriptBytes>>20)
}

// await returns the script's outcome, unless its run is over first, or the file stdout has grown too long.
func (x Runner) await(ctx context.Context, f *firing, command shell.Command, stdout string) (shell.Outcome, error) {
	for {
		spell, cancel := context.WithTimeout(ctx, lookInterval)
		outcome, err := shell.Spool(x.spool(f.run.ID)).Run(spell, command)
		cancel()
		if !errors.Is(err, context.DeadlineExceeded) || ctx.Err() != nil {
			return outcome, err
		}
		if printed, err := os.Stat(stdout); err == nil && printed.Size() > maxScriptBytes {
			return outcome, f.flooded()
		}
		if now, err := load(ctx, x.DB.Queries, x.DB.GetRoutineRun, f.run.ID); err == nil && now == nil {
			return outcome, &Ending{Status: api.RunCanceled}
		}
	}
}

// clearScript stops a run's script if it is still going, and removes its spool.
func (x Runner) clearScript(runID string) {
	shell.StopAll(x.Ledger.Home().EndHooks(), runID+"/*")
	_ = os.RemoveAll(filepath.Dir(x.spool(runID))) // What is left is swept for its age.
}

// wakes reports whether a script's output is worth a run. It is not if it is empty, or ends with {"wakeAgent": false}.
func wakes(output string) bool {
	var gate struct {
		Wake *bool `json:"wakeAgent"`
	}
	_ = json.Unmarshal([]byte(output[strings.LastIndexByte(output, '\n')+1:]), &gate) // Any other line is plain output.
	return output != "" && (gate.Wake == nil || *gate.Wake)
}
