package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/routine"
	"github.com/herma-agent/herma/internal/schedule"
	"github.com/herma-agent/herma/starter"
)

func (a *app) cronCommand() *cobra.Command {
	f := routineFamily{app: a, command: "cron", sample: "digest", routines: func() starter.Routines { return a.client.Cron() }}
	members := []*cobra.Command{a.cronListCommand(), a.cronAddCommand(), cronRunCommand(f), cronEditCommand(f)}
	return family("cron", "Run tasks on a schedule", slices.Concat(members, f.shared(), []*cobra.Command{a.heartbeatCommand()})...)
}

func (a *app) cronListCommand() *cobra.Command {
	return &cobra.Command{
		Use: "list", Aliases: []string{"status"}, Short: "List the jobs, with their next run and their last", Args: cobra.NoArgs, Example: "  herma cron list",
		RunE: func(cmd *cobra.Command, _ []string) error {
			jobs, err := a.client.Cron().List(cmd.Context())
			if err != nil {
				return err
			}
			return showTable(&a.console, jobs, "There are no jobs: `herma cron add` makes one.", "ID\tNAME\tSCHEDULE\tZONE\tNEXT RUN\tLAST RUN\tDELIVER", func(job api.Routine) []any {
				next := string(job.State)
				if job.NextRunAt != nil {
					next = inZone(*job.NextRunAt)
				}
				return []any{job.ID, job.Name, job.Schedule, job.Timezone, next, lastRun(job), job.Deliver}
			})
		},
	}
}

func (f *routineFlags) withZone() *routineFlags {
	bind(f, f.set.StringVar, "timezone", "read the schedule in `ZONE` (default the setting timezone, else this machine's)", func(s *api.RoutineSpec) *string { return &s.Timezone })
	return f
}

func newJobFlags(command *cobra.Command) *routineFlags {
	f := newRoutineFlags(command).withZone()
	bind(f, f.set.StringVar, "name", "call it `NAME`", func(s *api.RoutineSpec) *string { return &s.Name })
	bind(f, f.set.IntVar, "repeat", "end it after `N` scheduled runs", func(s *api.RoutineSpec) *int { return &s.Repeat })
	return f
}

func (a *app) cronAddCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "add SCHEDULE [PROMPT]", Aliases: []string{"create"}, Short: "Add a job, and show its next three runs",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) < 1 || len(args) > 2 {
				return usageError("give the schedule and the prompt, each in quotes")
			}
			return nil
		},
		Long: "Add a job, and show its next three runs. A PROMPT of - reads standard input.\nWrite a schedule like " + schedule.Examples + ".",
		Example: `  herma cron add "6:30am weekdays" "Sum up yesterday's commits" --name digest -C ~/site --deliver telegram
  herma cron add "in 30m" "Take the bread out" --no-agent --deliver telegram`,
	}
	flags := newJobFlags(command)
	command.RunE = func(cmd *cobra.Command, args []string) error {
		*flags.prompt = strings.Join(args[1:], "")
		if err := flags.resolve(a); err != nil {
			return err
		}
		spec := api.RoutineSpec{Schedule: args[0], Prompt: *flags.prompt}
		flags.apply(&spec)
		return a.showRoutine(a.client.Cron().Add(cmd.Context(), spec))
	}
	return command
}

func cronEditCommand(f routineFamily) *cobra.Command {
	var flags *routineFlags
	command := f.onOne("edit", "Change what the flags name; an empty value clears it", func(cmd *cobra.Command, name string) error {
		if err := flags.resolve(f.app); err != nil {
			return err
		}
		return f.showRoutine(f.routines().Edit(cmd.Context(), name, flags.apply))
	})
	command.Example += ` --schedule "7am weekdays"`
	flags = newJobFlags(command).withPrompt("replace the prompt with `TEXT`")
	bind(flags, flags.set.StringVar, "schedule", "run at `SCHEDULE` from now on", func(s *api.RoutineSpec) *string { return &s.Schedule })
	return command
}

func cronRunCommand(f routineFamily) *cobra.Command {
	var wait bool
	command := f.onOne("run", "Run a job now, outside its schedule", func(cmd *cobra.Command, name string) error {
		run, err := f.routines().Trigger(cmd.Context(), name)
		if err != nil {
			return err
		}
		if !wait {
			return f.show(run, func() { f.aside("The run is accepted. `herma cron show` will have its result.") })
		}
		return f.awaitRun(cmd, run.ID)
	})
	command.Example += " --wait"
	command.Flags().BoolVar(&wait, "wait", false, "print the result, and exit as `herma run` would")
	return command
}

// awaitRun prints a run's result once it has one.
func (a *app) awaitRun(cmd *cobra.Command, id string) error {
	run, err := a.client.WaitRun(cmd.Context(), id)
	if err != nil {
		return err
	}
	err = a.show(run, func() {
		for _, note := range run.Notes {
			a.aside("%s", note)
		}
		if run.Output != "" {
			a.say("%s", run.Output)
		}
	})
	if run.DeliveryError != "" {
		a.warn("It has not been delivered: %s", run.DeliveryError)
	}
	if err != nil || run.Error == "" {
		return err
	}
	return exitFor(api.Task{ID: run.TaskID, SessionID: run.SessionID, Status: api.Status(run.Status), Error: run.Error})
}

func (a *app) heartbeatCommand() *cobra.Command {
	const usual = "every 30m from 8am to 10pm"
	command := &cobra.Command{
		Use: "heartbeat [SCHEDULE]", Short: "Work through " + routine.ChecklistFile + " from time to time", Args: cobra.MaximumNArgs(1),
		Long: "Switch the heartbeat on, or change it. It is the job named heartbeat, which works through " + routine.ChecklistFile + " in the home,\n" +
			"and calls no model while that has nothing to do. The default schedule is \"" + usual + "\".",
		Example: `  herma cron heartbeat "every 1h from 9am to 6pm" --deliver telegram`,
	}
	flags := newRoutineFlags(command).withZone()
	command.RunE = func(cmd *cobra.Command, args []string) error {
		if err := flags.resolve(a); err != nil {
			return err
		}
		change := func(spec *api.RoutineSpec) {
			spec.Kind, spec.Schedule = api.Heartbeat, cmp.Or(strings.Join(args, ""), spec.Schedule, usual)
			flags.apply(spec)
		}
		jobs, err := a.client.Cron().List(cmd.Context())
		if err != nil {
			return err
		}
		var beat api.Routine
		if i := slices.IndexFunc(jobs, func(job api.Routine) bool { return job.Kind == api.Heartbeat }); i < 0 {
			change(&beat.RoutineSpec)
			beat, err = a.client.Cron().Add(cmd.Context(), beat.RoutineSpec)
		} else if beat, err = a.client.Cron().Edit(cmd.Context(), jobs[i].ID, change); err == nil && beat.State == api.RoutinePaused {
			beat, err = a.client.Cron().SetPaused(cmd.Context(), beat.ID, false)
		}
		if err == nil {
			defer a.aside("Its checklist is %s.", a.home.Path(routine.ChecklistFile))
		}
		return a.showRoutine(beat, err)
	}
	return command
}
