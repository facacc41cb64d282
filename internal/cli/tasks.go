package cli

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/starter"
)

func (a *app) tasksCommand() *cobra.Command {
	return family("tasks", "List, follow, steer, cancel and undo tasks",
		a.tasksListCommand(), a.tasksShowCommand(), a.tasksWaitCommand(), a.tasksSteerCommand(), a.tasksCancelCommand(),
		a.tasksDiffCommand(), a.tasksRollbackCommand())
}

func (a *app) tasksListCommand() *cobra.Command {
	var filter starter.TaskFilter
	command := &cobra.Command{
		Use: "list", Short: "List tasks, newest first", Args: cobra.NoArgs,
		Example: "  herma tasks list --all",
		RunE: func(cmd *cobra.Command, _ []string) error {
			filter.Limit = a.listLimit(filter.Limit)
			tasks, err := a.client.Tasks(cmd.Context(), filter)
			if err != nil {
				return err
			}
			return showTable(&a.console, tasks, "No tasks yet. Start one with `herma run PROMPT`.", "ID\tSTATUS\tSTEPS\tSTARTED\tTITLE",
				func(t api.Task) []any {
					if t.Waiting != "" {
						return []any{t.ID, "waiting", t.Steps, when(t.CreatedAt), t.Title}
					}
					return []any{t.ID, t.Status, t.Steps, when(t.CreatedAt), t.Title}
				})
		},
	}
	limitFlag(command, &filter.Limit)
	command.Flags().BoolVar(&filter.Background, "all", false, "include reviews and subagents")
	return command
}

func limitFlag(command *cobra.Command, limit *int) {
	command.Flags().IntVar(limit, "limit", 0, "show at most `N` (default 30 on a terminal, else all)")
}

// listLimit keeps a list short for a person, and whole for a program.
func (a *app) listLimit(asked int) int {
	switch {
	case asked > 0:
		return asked
	case a.outTerm && !a.json:
		return 30
	default:
		return math.MaxInt32
	}
}

func (a *app) tasksShowCommand() *cobra.Command {
	return &cobra.Command{
		Use: "show ID", Short: "Show a task, with its whole answer", Args: cobra.ExactArgs(1),
		Example: "  herma tasks show t_0123456789abcd",
		RunE: func(cmd *cobra.Command, args []string) error {
			t, err := a.client.Task(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			return a.show(t, func() {
				usage := fmt.Sprintf("%d tokens in (%d cached), %d out, cost %s", t.Usage.InputTokens, t.Usage.CachedTokens, t.Usage.OutputTokens, costOrUnknown(t.Usage.CostUSD))
				a.fields("Task", t.ID, "Title", t.Title, "Status", string(t.Status), "Waiting", t.Waiting, "Error", t.Error,
					"Session", t.SessionID, "Started", when(t.CreatedAt), "Steps", strconv.Itoa(t.Steps), "Usage", usage,
					"Review", t.ReviewID, map[bool]string{true: "Reviews", false: "Works for"}[t.Kind == api.KindReview], t.ParentID)
				for _, notice := range t.Notices {
					a.fields("Notice", notice)
				}
				if t.Answer != "" {
					a.say("\n%s", t.Answer)
				}
			})
		},
	}
}

func (a *app) tasksWaitCommand() *cobra.Command {
	var all bool
	command := &cobra.Command{
		Use: "wait ID | --all", Short: "Wait for a task, and exit as `herma run` would have", Args: cobra.MaximumNArgs(1),
		Example: "  herma tasks wait t_0123456789abcd",
		RunE: func(cmd *cobra.Command, args []string) error {
			if all == (len(args) == 1) {
				return usageError("give either a task's id or --all")
			}
			if all {
				return a.client.WaitAll(cmd.Context(), func(notice string) { a.aside("herma: %s", notice) })
			}
			ended, err := a.follow(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			return exitFor(ended)
		},
	}
	command.Flags().BoolVar(&all, "all", false, "wait until no turn or review is running or queued")
	return command
}

func (a *app) tasksSteerCommand() *cobra.Command {
	return &cobra.Command{
		Use: "steer ID TEXT", Short: "Redirect a task at its next step", Args: cobra.MinimumNArgs(2),
		Example: `  herma tasks steer t_0123456789abcd "leave the migrations alone"`,
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.client.Steer(cmd.Context(), args[0], strings.Join(args[1:], " "))
		},
	}
}

func (a *app) tasksCancelCommand() *cobra.Command {
	return &cobra.Command{
		Use: "cancel ID", Short: "Stop a task, with its model call and its commands", Args: cobra.ExactArgs(1),
		Example: "  herma tasks cancel t_0123456789abcd",
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := a.client.Cancel(cmd.Context(), args[0]); err != nil {
				return err
			}
			ended, err := a.client.Wait(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			return a.show(ended, func() { a.say("%s %s", ended.ID, ended.Status) })
		},
	}
}
