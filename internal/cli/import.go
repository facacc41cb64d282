package cli

import (
	"cmp"
	"context"
	"fmt"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/text"
)

// importKinds are in the order of the report.
var importKinds = []struct {
	kind      api.ImportKind
	one, many string
}{
	{api.ImportSetting, "setting", "settings"},
	{api.ImportVariable, "variable", "variables"},
	{api.ImportSoul, "SOUL.md", "SOUL.md"},
	{api.ImportMemory, "memory entry", "memory entries"},
	{api.ImportSkill, "skill", "skills"},
	{api.ImportArchivedSkill, "archived skill", "archived skills"},
	{api.ImportTap, "tap", "taps"},
	{api.ImportConversation, "conversation", "conversations"},
	{api.ImportJob, "paused job", "paused jobs"},
	{api.ImportWebhook, "webhook", "webhooks"},
	{api.ImportScript, "script", "scripts"},
	{api.ImportProfile, "profile", "profiles"},
}

func (a *app) importCommand() *cobra.Command {
	var dryRun bool
	hermes := &cobra.Command{
		Use: "hermes DIR", Short: "Bring over a Hermes Agent home; it is only read, and nothing here is overwritten", Args: cobra.ExactArgs(1),
		Example: "  herma import hermes ~/.hermes --dry-run",
		RunE:    func(cmd *cobra.Command, args []string) error { return a.importHermes(cmd.Context(), args[0], dryRun) },
	}
	hermes.Flags().BoolVar(&dryRun, "dry-run", false, "say what would happen, and write nothing")
	command := &cobra.Command{
		Use: "import", Short: "Move in from another agent", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return usageError("say what to import: herma import hermes DIR") },
	}
	command.AddCommand(hermes)
	return command
}

func (a *app) importHermes(ctx context.Context, dir string, dryRun bool) error {
	// So that Ctrl-C still stops a standalone profile's daemon, and removes the copy of the database.
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	report, err := a.client.ImportHermes(ctx, dir, dryRun)
	switch {
	case ctx.Err() != nil:
		return &exitError{exitCanceled, "the import was interrupted; run it again to bring the rest"}
	case err != nil && len(report.Imported) > 0:
		return fmt.Errorf("the import stopped partway, and can be repeated: %w", err)
	case err != nil:
		return err
	}
	if err := a.show(report, func() { a.sayImport(report) }); err != nil || report.Failures() == 0 {
		return err
	}
	return fmt.Errorf("%s not be imported; mend that and run the import again", text.Counted(report.Failures(), "thing could", "things could"))
}

func (a *app) sayImport(report api.HermesImport) {
	verb := "Imported"
	if report.DryRun {
		verb = "Would import"
	}
	a.say("%s into %s: %s.", verb, report.Home, cmp.Or(importCounts(report.Imported), "nothing new"))
	if present := importCounts(report.Present); present != "" {
		a.say("Here already, or imported before: %s.", present)
	}
	a.sayNotes("Worth knowing", api.ImportRemark, report.Notes)
	a.sayNotes("Yours stays", api.ImportKept, report.Notes)
	a.sayNotes("Left out", api.ImportLeftOut, report.Notes)
	a.sayNotes("Failed", api.ImportFailed, report.Notes)
	for _, profile := range report.Profiles {
		a.say("\nProfile %s, to use with `herma -p %[1]s`", profile.Profile)
		a.sayImport(profile)
	}
}

func importCounts(counts map[api.ImportKind]int) string {
	var parts []string
	for _, k := range importKinds {
		if counts[k.kind] > 0 {
			parts = append(parts, text.Counted(counts[k.kind], k.one, k.many))
		}
	}
	return strings.Join(parts, ", ")
}

// sayNotes gives the things of one kind that share a reason one line.
func (a *app) sayNotes(title string, outcome api.ImportOutcome, notes []api.ImportNote) {
	var groups []api.ImportNote
	names := map[api.ImportNote][]string{}
	for _, note := range notes {
		if note.Outcome != outcome {
			continue
		}
		group := api.ImportNote{Kind: note.Kind, Reason: note.Reason}
		if names[group] = append(names[group], note.Name); len(names[group]) == 1 {
			groups = append(groups, group)
		}
	}
	if len(groups) > 0 {
		a.say("\n%s:", title)
	}
	for _, group := range groups {
		listed := names[group]
		if more := len(listed) - maxReportedLines; more > 0 {
			listed = append(listed[:maxReportedLines], fmt.Sprintf("and %d more (see --json)", more))
		}
		a.say("  %s %s: %s", strings.ReplaceAll(string(group.Kind), "_", " "), strings.Join(listed, ", "), group.Reason)
	}
}
