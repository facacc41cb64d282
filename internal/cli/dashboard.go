package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/herma-agent/herma/internal/access"
)

func (a *app) dashboardCommand() *cobra.Command {
	return a.linkCommand("dashboard", "Open the dashboard, signed in", a.dashboardLink)
}

func (a *app) dashboardLink(ctx context.Context, taskID []string) (string, error) {
	info, err := a.up(ctx)
	if err != nil {
		return "", err
	}
	page := "/"
	if len(taskID) == 1 {
		task, err := a.client.Task(ctx, taskID[0])
		if err != nil {
			return "", err
		}
		page = "/tasks/" + task.ID
	}
	token, err := a.home.Token()
	return access.Token(token).SignInLink(info.HTTPURL, page), err
}
