package cli

import (
	"github.com/spf13/cobra"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/policy"
	"github.com/herma-agent/herma/internal/text"
)

func (a *app) pairingCommand() *cobra.Command {
	return family("pairing", "Let people in who have written to a bot", &cobra.Command{
		Use: "list", Short: "Show who is paired, and who has a code", Args: cobra.NoArgs,
		Example: "  herma pairing list",
		RunE: func(cmd *cobra.Command, _ []string) error {
			pairings, err := a.client.Pairings(cmd.Context())
			if err != nil {
				return err
			}
			return showTable(&a.console, pairings, "Nobody is paired, and nobody has asked.", "APP\tUSER\tNAME\tSTATE\tASKED", func(p api.Pairing) []any {
				return []any{p.App, p.UserID, p.UserName, map[bool]string{true: "paired", false: "has a code"}[p.Approved], when(p.AskedAt)}
			})
		},
	}, a.pairingApproveCommand(), &cobra.Command{
		Use: "revoke APP USER", Short: "Shut a paired user out", Args: cobra.ExactArgs(2),
		Example: "  herma pairing revoke telegram 123456789",
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := a.client.RevokePairing(cmd.Context(), args[0], args[1]); err != nil {
				return err
			}
			return a.show(map[string]string{"revoked": args[1]}, func() { a.say("%s is no longer paired. An allow-list that names them still lets them in.", args[1]) })
		},
	}, &cobra.Command{
		Use: "clear-pending", Short: "Void the open codes, so that others can get one", Args: cobra.NoArgs,
		Example: "  herma pairing clear-pending",
		RunE: func(cmd *cobra.Command, _ []string) error {
			cleared, err := a.client.ClearPendingPairings(cmd.Context())
			if err != nil {
				return err
			}
			return a.show(map[string]int64{"cleared": cleared}, func() { a.say("Voided %s.", text.Count(int(cleared), "code")) })
		},
	})
}

func (a *app) pairingApproveCommand() *cobra.Command {
	var isOwner bool
	command := &cobra.Command{
		Use: "approve APP CODE", Short: "Let in the user whom a bot gave this code", Args: cobra.ExactArgs(2),
		Example: `  herma pairing approve telegram K7WQ2MZP
  herma pairing approve telegram K7WQ2MZP --owner`,
		RunE: func(cmd *cobra.Command, args []string) error {
			paired, err := a.client.ApprovePairing(cmd.Context(), args[0], args[1])
			if err != nil {
				return err
			}
			if isOwner {
				if err := a.makeOwner(paired); err != nil {
					return err
				}
			}
			// A policy outlasts a pairing that was revoked.
			cfg, err := config.Load(a.home)
			if err != nil {
				return err
			}
			standing := "a guest, with a memory of their own"
			if policy.IsOwner(cfg, policy.Origin{Source: paired.App + ":" + paired.UserID}) {
				standing = "the owner, with your memory, conversations and tools"
			}
			return a.show(paired, func() { a.say("%s (%s:%s) is in, as %s.", paired.UserName, paired.App, paired.UserID, standing) })
		},
	}
	command.Flags().BoolVar(&isOwner, "owner", false, "this is you: share your memory, and make the chat the home chat if there is none")
	return command
}

func (a *app) makeOwner(paired api.Pairing) error {
	setting := ownerSetting(paired.App, paired.UserID)
	if err := config.Set(a.home, setting[0], setting[1]); err != nil {
		return err
	}
	cfg, err := config.Load(a.home)
	if err != nil || cfg.Bot(paired.App).HomeChannel != "" {
		return err
	}
	return config.Set(a.home, "platforms."+paired.App+".home_channel", paired.Chat)
}
