package cli

import (
	"context"
	"net/url"
	"os/exec"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/herma-agent/herma/internal/access"
)

func (a *app) uiCommand() *cobra.Command {
	var printOnly bool
	command := &cobra.Command{
		Use: "ui [TASK]", Short: "Open the Temporal UI, signed in", Args: cobra.MaximumNArgs(1),
		Example: "  herma ui t_0123456789abcd",
		Long:    "Open the Temporal UI, signed in, at a task if one is given. The link that is printed works once, for five minutes.",
		RunE: func(cmd *cobra.Command, args []string) error {
			link, err := a.uiLink(cmd.Context(), args)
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
	temporal := info.Services.Temporal
	if temporal.UIURL == "" {
		return "", usageError("Temporal runs elsewhere: set temporal.ui_url to the address of its UI")
	}
	page := "/namespaces/" + temporal.Namespace + "/workflows"
	if len(taskID) == 1 {
		task, err := a.client.Task(ctx, taskID[0])
		if err != nil {
			return "", err
		}
		page += "/" + task.WorkflowID
	}
	// An outside UI has a sign-in of its own.
	if embedded := info.Services.Host == ""; !embedded {
		return url.JoinPath(temporal.UIURL, page)
	}
	token, err := a.home.Root().Token()
	return access.Token(token).SignInLink(temporal.UIURL, page), err
}

// openBrowser does its best; the link is printed either way.
func openBrowser(ctx context.Context, link string) {
	opener := "xdg-open"
	if runtime.GOOS == "darwin" {
		opener = "open"
	}
	_ = exec.CommandContext(context.WithoutCancel(ctx), opener, link).Start()
}
