package cli

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/text"
	"github.com/herma-agent/herma/starter"
)

// routineFamily makes the commands that `herma cron` and `herma webhook` have in common.
type routineFamily struct {
	*app
	// command is the family's name, and sample that of a routine in its examples.
	command, sample string
	routines        func() starter.Routines
}

// onOne is a command that takes one routine.
func (f routineFamily) onOne(verb, short string, run func(*cobra.Command, string) error) *cobra.Command {
	return &cobra.Command{
		Use: verb + " NAME", Short: short, Args: cobra.ExactArgs(1), Example: fmt.Sprintf("  herma %s %s %s", f.command, verb, f.sample),
		RunE: func(cmd *cobra.Command, args []string) error { return run(cmd, args[0]) },
	}
}

func (f routineFamily) shared() []*cobra.Command {
	remove := f.onOne("remove", "Delete one, and stop its runs", func(cmd *cobra.Command, name string) error {
		removed, err := f.routines().Remove(cmd.Context(), name)
		if err != nil {
			return err
		}
		removed.Warnings = nil
		return f.show(removed, func() {
			f.aside("Removed %s. The conversations of its runs stay.", removed.Name)
			if removed.SecretEnv != "" {
				f.aside("So does its secret, %s in %s.", removed.SecretEnv, f.home.Env())
			}
		})
	})
	remove.Aliases = []string{"rm", "delete"}
	return []*cobra.Command{
		f.onOne("show", "Show one, with its last run", func(cmd *cobra.Command, name string) error {
			return f.showRoutine(f.routines().Get(cmd.Context(), name))
		}),
		f.runsCommand(),
		f.onOne("pause", "Keep one from starting by itself", func(cmd *cobra.Command, name string) error {
			return f.showRoutine(f.routines().SetPaused(cmd.Context(), name, true))
		}),
		f.onOne("resume", "Let it start again", func(cmd *cobra.Command, name string) error {
			return f.showRoutine(f.routines().SetPaused(cmd.Context(), name, false))
		}),
		remove,
	}
}

func (f routineFamily) runsCommand() *cobra.Command {
	var limit int
	command := f.onOne("runs", "List its runs, newest first", func(cmd *cobra.Command, name string) error {
		if limit < 1 {
			return usageError("--limit must be at least 1")
		}
		runs, err := f.routines().Runs(cmd.Context(), name, limit)
		if err != nil {
			return err
		}
		return showTable(&f.console, runs, "It has not run yet.", "DUE\tSTATUS\tTASK\tRESULT", func(run api.RoutineRun) []any {
			return []any{when(run.DueAt), runStatus(run), cmp.Or(run.TaskID, "-"), cmp.Or(run.Error, run.DeliveryError, run.Waiting, run.Output, strings.Join(run.Notes, " "))}
		})
	})
	command.Flags().IntVar(&limit, "limit", 20, "list at most `N`")
	return command
}

func runStatus(run api.RoutineRun) string {
	if run.Late {
		return string(run.Status) + " (late)"
	}
	return string(run.Status)
}

func lastRun(r api.Routine) string {
	if r.LastRun == nil {
		return "-"
	}
	return runStatus(*r.LastRun)
}

// inZone writes a time in its own zone, which is the routine's.
func inZone(t time.Time) string {
	if t.Second() != 0 {
		return t.Format("Mon 2006-01-02 15:04:05 MST")
	}
	return t.Format("Mon 2006-01-02 15:04 MST")
}

// optionsOf writes the switches and limits that a routine has, as their flags.
func optionsOf(o api.RoutineOptions) string {
	var flags []string
	for _, flag := range []struct {
		name  string
		value any
	}{
		{"no-agent", o.NoAgent}, {"learn", o.Learn}, {"yes", o.Yes}, {"wait-approval", time.Duration(o.WaitApprovalSeconds) * time.Second},
		{"repeat", o.Repeat}, {"max-steps", o.MaxSteps}, {"max-usd", o.MaxUSD}, {"max-time", time.Duration(o.MaxSeconds) * time.Second},
		{"rate", o.RatePerMinute}, {"max-body", o.MaxBodyBytes}, {"parallel", o.Parallel},
	} {
		switch value := fmt.Sprint(flag.value); value {
		case "false", "0", "0s":
		case "true":
			flags = append(flags, "--"+flag.name)
		default:
			flags = append(flags, "--"+flag.name+" "+value)
		}
	}
	return strings.Join(flags, " ")
}

func (a *app) showRoutine(r api.Routine, err error) error {
	if err != nil {
		return err
	}
	for _, warning := range r.Warnings {
		defer a.warn("Warning: %s.", strings.TrimSuffix(warning, "."))
	}
	return a.show(r, func() {
		var schedule string
		if r.Schedule != "" {
			schedule = fmt.Sprintf("%s (%s)", r.Schedule, r.Timezone)
		}
		a.fields("ID", r.ID, "Name", r.Name, "State", string(r.State), "URL", r.URL, "Secret", r.SecretEnv, "Schedule", schedule)
		for i, at := range r.NextRuns {
			a.fields([]string{"Next runs", " "}[min(i, 1)], inZone(at))
		}
		a.fields("Events", strings.Join(r.Events, ", "), "Filters", strings.Join(r.Filters, ", "), "Prompt", text.Preview(r.Prompt, 300), "Script", r.Script,
			"Context", strings.Join(r.ContextNames, ", "), "Skills", strings.Join(r.Skills, ", "), "Toolsets", strings.Join(r.Toolsets, ", "),
			"Model", r.Model, "Folder", r.Workdir, "Options", optionsOf(r.RoutineOptions), "Policy", r.Source, "Deliver", r.Deliver)
		if run := r.LastRun; run != nil {
			a.fields("Last run", when(run.DueAt)+", "+runStatus(*run), "Task", run.TaskID, "Waiting", run.Waiting, "Error", run.Error,
				"Delivery", run.DeliveryError, "Notes", strings.Join(run.Notes, " "))
			if run.Output != "" {
				a.say("\n%s", run.Output)
			}
		}
	})
}
