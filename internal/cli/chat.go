package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/herma-agent/herma/internal/chat"
	"github.com/herma-agent/herma/internal/slash"
	"github.com/herma-agent/herma/starter"
)

// withChat makes the root command open the chat.
func (a *app) withChat(root *cobra.Command) {
	var latest bool
	var resume string
	root.Flags().BoolVarP(&latest, "continue", "c", false, "go back to the latest conversation, even in the middle of a turn")
	root.Flags().StringVarP(&resume, "resume", "r", "", "go back to the conversation with this `ID`")
	root.MarkFlagsMutuallyExclusive("continue", "resume")
	root.RunE = func(cmd *cobra.Command, _ []string) error {
		if cmd.Flags().Changed("resume") && resume == "" {
			return usageError("--resume needs an id: `herma sessions list` shows them")
		}
		return a.chat(cmd.Context(), latest, resume)
	}
}

func (a *app) chat(ctx context.Context, latest bool, sessionID string) error {
	models, err := a.readyModels(ctx)
	if err != nil {
		return err
	}
	if _, err := a.up(ctx); err != nil {
		return err
	}
	if latest {
		if sessionID, err = a.client.LatestSession(ctx); err != nil {
			return err
		}
	}
	workdir, err := os.Getwd()
	if err != nil {
		return err
	}
	state := slash.State{Client: a.client, Request: starter.Request{SessionID: sessionID, Workdir: workdir, Attended: true, CanAnswer: a.interactive()}}
	if a.interactive() && a.outTerm && !a.json && os.Getenv("TERM") != "dumb" {
		return chat.Run(ctx, state)
	}
	if a.interactive() {
		a.aside("Herma is ready, with %s. Type a task. Ctrl-C stops one, and Ctrl-D leaves.", models.Main.Model)
	}
	return (&lineChat{app: a, state: state}).run(ctx)
}
