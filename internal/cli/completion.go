package cli

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/daemon"
	"github.com/herma-agent/herma/internal/skill"
	"github.com/herma-agent/herma/internal/text"
	"github.com/herma-agent/herma/starter"
)

const (
	completionTimeout = 2 * time.Second
	completedIDs      = 30
)

// lister gives the values that an argument can take. It starts nothing, and on a failure gives none.
type lister func(context.Context) []cobra.Completion

// addCompletion adds the completion command, and completes the first argument of the commands that name something.
func (a *app) addCompletion(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"})
	completion.Short = "Print the script that completes commands in a shell"
	for _, shell := range completion.Commands() {
		shell.Example = map[string]string{
			"bash":       "  source <(herma completion bash)",
			"zsh":        "  source <(herma completion zsh)",
			"fish":       "  herma completion fish | source",
			"powershell": "  herma completion powershell | Invoke-Expression",
		}[shell.Name()]
	}
	_ = root.RegisterFlagCompletionFunc("profile", func(cmd *cobra.Command, _ []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
		return a.profileNames(cmd.Context()), cobra.ShellCompDirectiveNoFileComp
	})
	for _, rule := range []struct {
		family string
		verbs  []string
		values lister
	}{
		{"skills", []string{"show", "lint", "prove", "evidence", "cases", "evolve", "log", "diff", "undo", "update", "uninstall"}, a.skillNames},
		{"curator", []string{"pin", "unpin", "archive"}, a.skillNames},
		{"config", []string{"get", "set", "unset"}, a.settingKeys},
		{"tasks", []string{"show", "wait", "steer", "cancel", "diff", "rollback"}, a.taskIDs},
		{"sessions", []string{"show", "rename", "export", "delete"}, a.sessionIDs},
		{"profile", []string{"use", "delete"}, a.profileNames},
		{"", []string{"ui"}, a.taskIDs},
		{"", []string{"logs"}, func(context.Context) []cobra.Completion { return slices.Sorted(maps.Keys(a.logFiles())) }},
	} {
		parent, _, _ := root.Find([]string{rule.family})
		for _, command := range parent.Commands() {
			if slices.Contains(rule.verbs, command.Name()) {
				command.ValidArgsFunction = a.inProfile(rule.values).complete
			}
		}
	}
}

// inProfile opens the home again, since the line that is being completed, with its -p, is read only after the first time.
func (a *app) inProfile(values lister) lister {
	return func(ctx context.Context) []cobra.Completion {
		if a.profile != "" && a.openHome(a.chooseProfile) != nil {
			return nil
		}
		return values(ctx)
	}
}

func (l lister) complete(cmd *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
	defer cancel()
	return l(ctx), cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}

// described keeps a description, which a model may have written, to one harmless line.
func described(value, description string) cobra.Completion {
	return cobra.CompletionWithDesc(text.Printable(value), text.Printable(text.Preview(description, 60)))
}

func (a *app) skillNames(context.Context) (names []cobra.Completion) {
	cfg, err := config.Load(a.home)
	if err != nil {
		return nil
	}
	for _, found := range skill.Scan(a.home, cfg.Skills.ExternalDirs...).Skills {
		names = append(names, described(found.Name, found.Description))
	}
	return names
}

func (a *app) settingKeys(context.Context) (keys []cobra.Completion) {
	cfg, err := config.Load(a.home)
	if err != nil {
		return nil
	}
	for _, setting := range cfg.List() {
		keys = append(keys, setting.Key)
	}
	return keys
}

func (a *app) running(ctx context.Context) bool {
	_, err := daemon.Attach(ctx, a.home, daemon.Probe)
	return err == nil
}

func (a *app) taskIDs(ctx context.Context) (ids []cobra.Completion) {
	if !a.running(ctx) {
		return nil
	}
	tasks, _ := a.client.Tasks(ctx, starter.TaskFilter{Limit: completedIDs})
	for _, task := range tasks {
		ids = append(ids, described(task.ID, task.Title))
	}
	return ids
}

func (a *app) sessionIDs(ctx context.Context) (ids []cobra.Completion) {
	if !a.running(ctx) {
		return nil
	}
	sessions, _ := a.client.Sessions(ctx, completedIDs)
	for _, session := range sessions {
		ids = append(ids, described(session.ID, session.Title))
	}
	return ids
}
