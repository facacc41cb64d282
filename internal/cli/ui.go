package cli

import (
	"context"
	"os/exec"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/herma-agent/herma/api"
)

func (a *app) uiCommand() *cobra.Command {
	return a.linkCommand("ui", "Open the Temporal UI, signed in", a.uiLink)
}

// linkCommand prints a link that signs a browser in, and on a terminal opens it.
func (a *app) linkCommand(name, short string, makeLink func(ctx context.Context, taskID []string) (string, error)) *cobra.Command {
	var printOnly bool
	command := &cobra.Command{
		Use: name + " [TASK]", Short: short, Args: cobra.MaximumNArgs(1),
		Example: "  herma " + name + " t_0123456789abcd",
		Long:    short + ", at a task if one is given. The link that is printed works once, for five minutes.",
		RunE: func(cmd *cobra.Command, args []string) error {
			link, err := makeLink(cmd.Context(), args)
			if err != nil {
				return err
			}
			if a.outTerm && !a.json && !printOnly {
				openBrowser(cmd.Context(), link)
			}
			return a.show(map[string]string{"url": link}, func() { a.say("%s", link) })
		},
	}
	command.Flags().BoolVar(&printOnly, "print", false, "only print the link")
	return command
}

func (a *app) uiLink(ctx context.Context, taskID []string) (string, error) {
	info, err := a.up(ctx)
	if err != nil {
		return "", err
	}
	if info.Services.Temporal.UIURL == "" {
		return "", usageError("Temporal runs elsewhere: set temporal.ui_url to the address of its UI")
	}
	var task api.Task
	if len(taskID) == 1 {
		if task, err = a.client.Task(ctx, taskID[0]); err != nil {
			return "", err
		}
	}
	return info.Services.UILink(a.home.Root(), task)
}

// openBrowser does its best; the link is printed either way.
func openBrowser(ctx context.Context, link string) {
	opener := "xdg-open"
	if runtime.GOOS == "darwin" {
		opener = "open"
	}
	_ = exec.CommandContext(context.WithoutCancel(ctx), opener, link).Start()
}
