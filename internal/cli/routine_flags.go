package cli

import (
	"bytes"
	"math"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/atomicfile"
	"github.com/herma-agent/herma/internal/routine"
)

// routineFlags are a command's flags for the parts of a routine. Only those that are given change it.
type routineFlags struct {
	set     *pflag.FlagSet
	changes map[string]func(*api.RoutineSpec)
	// script and prompt are read before they are applied.
	script, prompt *string
}

// bind adds a flag with define, which is a method of the flag set, for the part of a routine that field points to.
func bind[T any](f *routineFlags, define func(*T, string, T, string), name, usage string, field func(*api.RoutineSpec) *T) *T {
	value := new(T)
	define(value, name, *value, usage)
	f.changes[name] = func(spec *api.RoutineSpec) { *field(spec) = *value }
	return value
}

func (f *routineFlags) seconds(name, usage string, field func(*api.RoutineSpec) *int) {
	value := f.set.Duration(name, 0, usage)
	f.changes[name] = func(spec *api.RoutineSpec) {
		// Away from zero, which would mean no limit.
		*field(spec) = int(math.Copysign(math.Ceil(value.Abs().Seconds()), value.Seconds()))
	}
}

// newRoutineFlags gives a command the flags that every kind of routine has.
func newRoutineFlags(command *cobra.Command) *routineFlags {
	type spec = api.RoutineSpec
	set := command.Flags()
	set.SortFlags = false
	f := &routineFlags{set: set, changes: map[string]func(*spec){}, prompt: new(string)}
	bind(f, set.StringVar, "deliver", "send the result `TO` a chat: telegram, slack or discord, with :CHAT[:THREAD] unless it is the home chat; or local", func(s *spec) *string { return &s.Deliver })
	bind(f, set.StringSliceVar, "skill", "give each run the skill `NAME` (repeatable)", func(s *spec) *[]string { return &s.Skills })
	bind(f, set.StringArrayVar, "context-from", "give each run the latest output of `JOB`, or of self (repeatable)", func(s *spec) *[]string { return &s.ContextFrom })
	f.script = bind(f, set.StringVar, "script", "first run `FILE`, from the home's scripts folder or copied there, and give the run its output", func(s *spec) *string { return &s.Script })
	bind(f, set.BoolVar, "no-agent", "call no model: the result is the script's output, or else the prompt", func(s *spec) *bool { return &s.NoAgent })
	bind(f, set.StringVar, "model", "use the model `NAME`, at the configured provider", func(s *spec) *string { return &s.Model })
	bind(f, func(p *string, name, value, usage string) { set.StringVarP(p, name, "C", value, usage) },
		"workdir", "work in `DIR` rather than the home's workspace", func(s *spec) *string { return &s.Workdir })
	bind(f, set.StringSliceVar, "toolsets", "allow only these `SETS` of tools", func(s *spec) *[]string { return &s.Toolsets })
	bind(f, set.IntVar, "max-steps", "stop a run after `N` model calls (default agent.max_turns)", func(s *spec) *int { return &s.MaxSteps })
	bind(f, set.Float64Var, "max-usd", "stop a run at so many `DOLLARS` (default budget.task_usd)", func(s *spec) *float64 { return &s.MaxUSD })
	f.seconds("max-time", "stop a run after this `DURATION` (default budget.task_time)", func(s *spec) *int { return &s.MaxSeconds })
	bind(f, set.BoolVar, "learn", "review each run, and keep what it taught", func(s *spec) *bool { return &s.Learn })
	bind(f, set.BoolVar, "yes", "approve dangerous commands, except those that are never allowed", func(s *spec) *bool { return &s.Yes })
	f.seconds("wait-approval", "let a dangerous command wait this `DURATION` for `herma approvals approve`", func(s *spec) *int { return &s.WaitApprovalSeconds })
	return f
}

func (f *routineFlags) withPrompt(usage string) *routineFlags {
	f.prompt = bind(f, f.set.StringVar, "prompt", usage+"; - reads standard input", func(s *api.RoutineSpec) *string { return &s.Prompt })
	return f
}

// apply makes the changes that were asked for.
func (f *routineFlags) apply(spec *api.RoutineSpec) {
	for name, change := range f.changes {
		if f.set.Changed(name) {
			change(spec)
		}
	}
}

// resolve reads the prompt and brings the script home.
func (f *routineFlags) resolve(a *app) (err error) {
	if *f.prompt, err = a.readPrompt([]string{*f.prompt}); err != nil || *f.script == "" {
		return err
	}
	*f.script, err = a.keepScript(*f.script)
	return err
}

// keepScript returns a script's name in the scripts folder, and copies it there from anywhere that the agent might change it.
func (a *app) keepScript(path string) (string, error) {
	folder := a.home.Path(routine.ScriptsFolder)
	absolute, _ := filepath.Abs(path) // Without a working folder it cannot be read either.
	if inside, err := filepath.Rel(folder, absolute); err == nil && filepath.IsLocal(inside) {
		return inside, nil
	}
	// A file here comes first, so that an older copy does not run in its place unnoticed.
	info, err := os.Stat(path)
	if _, absent := os.Stat(filepath.Join(folder, path)); err != nil && absent == nil && filepath.IsLocal(path) {
		return filepath.Clean(path), nil
	}
	if err != nil || !info.Mode().IsRegular() {
		return "", usageError("--script: there is no file %s, here or in %s", path, folder)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return "", usageError("--script: %v", err)
	}
	name := filepath.Base(path)
	if there, err := os.ReadFile(filepath.Join(folder, name)); err == nil && !bytes.Equal(there, content) {
		return "", usageError("--script: %s holds another %s: replace that, or rename this one", folder, name)
	}
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return "", err
	}
	a.aside("The copy at %s is the one that runs.", filepath.Join(folder, name))
	return name, atomicfile.Write(filepath.Join(folder, name), content, info.Mode().Perm()&0o700)
}
