package cli

import (
	"context"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/text"
)

const sourceHelp = `
A source is owner/repo[/path] on GitHub, a git URL with an optional //path, or a local folder.
End it with #REF for a branch, a tag or a commit.`

// hubCommands are the members of the skills family that bring skills from elsewhere.
func (a *app) hubCommands() []*cobra.Command {
	return []*cobra.Command{a.hubSearchCommand(), a.hubInspectCommand(), a.hubInstallCommand(), a.hubUpdateCommand(), a.hubUninstallCommand(), a.tapCommand()}
}

// fetching turns an interrupt into the end of ctx. Git runs apart from the terminal, and would otherwise go on.
func fetching(run func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		ctx, release := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
		defer release()
		err := run(ctx, args)
		if err != nil && ctx.Err() != nil {
			return &exitError{exitCanceled, "interrupted"}
		}
		return err
	}
}

func (a *app) hubSearchCommand() *cobra.Command {
	var query api.SkillQuery
	command := &cobra.Command{
		Use: "search QUERY", Short: "Find a skill by its purpose, here and in the taps", Args: cobra.MinimumNArgs(1),
		Example: "  herma skills search fill in a PDF form",
		RunE: fetching(func(ctx context.Context, args []string) error {
			query.Text, query.Limit = strings.Join(args, " "), a.listLimit(query.Limit)
			matches, problems, err := a.client.SearchSkills(ctx, query)
			if err != nil {
				return err
			}
			a.warnOfTaps(problems)
			return showTable(&a.console, matches, "No skill matches.", "NAME\tINSTALLED\tFROM\tDESCRIPTION", func(m api.SkillMatch) []any {
				installed, from := "no", m.Source
				if m.Installed {
					installed = "yes"
				}
				if from == "" {
					from = m.Origin
				}
				return []any{m.Name, installed, from, m.Description}
			})
		}),
	}
	command.Flags().BoolVar(&query.Installed, "installed", false, "search only the skills that are here, with no network")
	command.Flags().BoolVar(&query.Refresh, "refresh", false, "fetch even the taps that were read in the last hour")
	limitFlag(command, &query.Limit)
	return command
}

func (a *app) warnOfTaps(problems []string) {
	for _, problem := range problems {
		a.warn("herma: %s", problem)
	}
}

func (a *app) hubInspectCommand() *cobra.Command {
	const short = "Fetch, scan and show a skill, without installing it"
	return &cobra.Command{
		Use: "inspect SOURCE|NAME", Short: short, Long: short + "." + sourceHelp, Args: cobra.ExactArgs(1),
		Example: "  herma skills inspect pdf",
		RunE: fetching(func(ctx context.Context, args []string) error {
			offer, err := a.client.InspectSkill(ctx, args[0])
			if err != nil {
				return err
			}
			a.warnOfTaps(offer.Problems)
			return a.show(offer, func() {
				a.fields("Name", offer.Name, "Source", offer.Source, "Commit", offer.Commit, "Files", strings.Join(offer.Files, ", "))
				a.showCaveats(offer, "Finding")
				if len(offer.Findings) == 0 {
					a.fields("Scan", "no findings")
				}
				// What would not show is what a reader most needs to see.
				a.say("")
				for line := range strings.Lines(offer.Content) {
					a.say("%s", text.Literal(strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "\t", "    ")))
				}
			})
		}),
	}
}

func (a *app) showCaveats(offer api.SkillOffer, findingLabel string) {
	a.fields("Left out", strings.Join(offer.LeftOut, ", "))
	for _, finding := range offer.Findings {
		a.fields(findingLabel, finding.Path+": "+finding.Message)
	}
}

func (a *app) hubInstallCommand() *cobra.Command {
	const short = "Scan and install a skill, from a source or by its name in the taps"
	var force bool
	command := &cobra.Command{
		Use: "install SOURCE|NAME", Short: short, Long: short + "." + sourceHelp, Args: cobra.ExactArgs(1),
		Example: `  herma skills install pdf
  herma skills install anthropics/skills/skills/pdf
  herma skills install 'git@example.com:team/tools.git//skills/deploy#v2'
  herma skills install ./my-skill`,
		RunE: fetching(func(ctx context.Context, args []string) error {
			report, err := a.client.InstallSkill(ctx, args[0], force)
			a.warnOfTaps(report.Problems)
			if err != nil {
				return err
			}
			return a.show(report, func() { a.showInstall(report) })
		}),
	}
	command.Flags().BoolVar(&force, "force", false, "accept what the scanner finds")
	return command
}

func (a *app) showInstall(r api.SkillInstall) {
	const shortCommit = 10
	commit := text.Head(r.Commit, shortCommit)
	switch r.Outcome {
	case api.InstallAdded:
		a.say("Installed %s: %s in %s", r.Name, text.Count(len(r.Files), "file"), r.Path)
	case api.InstallUpdated:
		a.say("Updated %s. `herma skills diff %s` shows how.", r.Name, filepath.Base(r.Path))
		if r.PreviousCommit != "" {
			commit = text.Head(r.PreviousCommit, shortCommit) + " to " + commit
		}
	case api.InstallCurrent:
		a.say("%s is up to date.", r.Name)
		return
	default:
		a.warn("herma: %s was not updated: %s", r.Name, r.Reason)
		return
	}
	a.fields("Source", r.Source, "Commit", commit,
		"Added", strings.Join(r.Added, ", "), "Changed", strings.Join(r.Changed, ", "), "Removed", strings.Join(r.Removed, ", "))
	a.showCaveats(r.SkillOffer, "Accepted")
}

func (a *app) hubUpdateCommand() *cobra.Command {
	var force bool
	command := &cobra.Command{
		Use: "update [NAME...]", Short: "Fetch installed skills again, and leave alone those you have edited",
		Example: "  herma skills update pdf",
		RunE: fetching(func(ctx context.Context, args []string) error {
			reports, err := a.client.UpdateSkills(ctx, args, force)
			if err != nil {
				return err
			}
			err = a.show(reports, func() {
				for _, report := range reports {
					a.showInstall(report)
				}
				if len(reports) == 0 {
					a.aside("No skill was installed with `herma skills install`.")
				}
			})
			for _, report := range reports {
				if report.Outcome == api.InstallFailed {
					return &exitError{code: exitFailed}
				}
				if report.Outcome == api.InstallRefused {
					err = &exitError{code: exitUsage}
				}
			}
			return err
		}),
	}
	command.Flags().BoolVar(&force, "force", false, "accept what the scanner finds; edits are kept all the same")
	return command
}

func (a *app) hubUninstallCommand() *cobra.Command {
	var force bool
	command := &cobra.Command{
		Use: "uninstall NAME", Short: "Remove a skill that was installed", Args: cobra.ExactArgs(1),
		Example: "  herma skills uninstall pdf",
		RunE: func(cmd *cobra.Command, args []string) error {
			report, err := a.client.UninstallSkill(cmd.Context(), args[0], force)
			if err != nil {
				return err
			}
			return a.show(report, func() {
				if len(report.Removed) == 0 {
					a.say("%s was gone already, and is now out of the lock file.", report.Name)
					return
				}
				a.say("Uninstalled %s. `herma skills undo %s` brings it back.", report.Name, filepath.Base(report.Path))
			})
		},
	}
	command.Flags().BoolVar(&force, "force", false, "remove it even if it has been edited")
	return command
}
