// Package cli is the herma command. Results go to stdout, and progress and errors to stderr.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/herma-agent/herma/internal/home"
	"github.com/herma-agent/herma/internal/profile"
	"github.com/herma-agent/herma/internal/task"
	"github.com/herma-agent/herma/starter"
)

// Exit codes. Scripts rely on them.
const (
	exitFailed   = 1
	exitUsage    = 2
	exitBudget   = 3
	exitBlocked  = 4
	exitCanceled = 130
)

// exitError ends the program with a code. Its message may be empty, if all has been said.
type exitError struct {
	code    int
	message string
}

func (e *exitError) Error() string { return e.message }

// app is what commands share.
type app struct {
	console
	// found is the home that the environment names, and home the profile there that the command works on.
	found, home home.Home
	// profile is what -p names.
	profile string
	binary  string
	client  *starter.Client
}

// Main runs the command line, and returns the exit code.
func Main(args []string) int {
	cobra.EnableCommandSorting = false // The usual commands are listed first.
	a := &app{console: newConsole()}
	root := a.rootCommand()
	root.SetArgs(args)
	command, err := root.ExecuteContextC(context.Background())
	started := a.client != nil
	if started {
		a.client.Close()
	}
	if err == nil {
		return 0
	}
	if err.Error() != "" {
		a.warn("herma: %v", err)
	}
	if exit, ok := errors.AsType[*exitError](err); ok {
		return exit.code
	}
	if !started {
		if example, _, _ := strings.Cut(command.Example, "\n"); !command.HasSubCommands() && example != "" {
			a.warn("For example: %s", strings.TrimSpace(example))
		}
		a.warn("See `%s --help`.", command.CommandPath())
	}
	if !started || starter.IsInvalid(err) {
		return exitUsage
	}
	return exitFailed
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "herma",
		Short: "A personal agent that keeps what it learns, and finishes its work whatever crashes",
		Long:  "A personal agent that keeps what it learns, and finishes its work whatever crashes.\nWith no command, herma opens a chat in the current folder.",
		Example: `  herma
  herma run "make the failing test pass"`,
		Version:           thisBuild().String(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: a.open,
	}
	a.withChat(root)
	root.PersistentFlags().StringVarP(&a.profile, "profile", "p", "", "work on the profile `NAME`, and not the active one")
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print the result as JSON")
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Work:", []*cobra.Command{a.runCommand(), a.batchCommand(), a.cronCommand(), a.webhookCommand(), a.tasksCommand(), a.approvalsCommand(), a.questionsCommand(), a.sessionsCommand(), a.usageCommand(), a.dashboardCommand()}},
		{"Learning:", []*cobra.Command{a.learnedCommand(), a.memoryCommand(), a.skillsCommand(), a.curatorCommand()}},
		{"Settings:", []*cobra.Command{a.setupCommand(), a.modelCommand(), a.configCommand(), a.toolsCommand(), a.mcpCommand(), a.gatewayCommand(), a.pairingCommand(), a.profileCommand(), a.doctorCommand(), a.importCommand(), a.versionCommand()}},
		{"The daemon:", []*cobra.Command{
			a.upCommand(), a.downCommand(), a.statusCommand(), a.logsCommand(), a.uiCommand(), a.serviceCommand(), a.serveCommand(), a.workerCommand(), a.backupCommand(), a.restoreCommand(),
		}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, command := range group.commands {
			command.GroupID = group.title
			root.AddCommand(command)
		}
	}
	a.addCompletion(root)
	borrowExamples(root)
	return root
}

// borrowExamples gives each command that only holds others the first example of its first few members.
func borrowExamples(command *cobra.Command) {
	const most = 4
	var borrowed []string
	for _, member := range command.Commands() {
		borrowExamples(member)
		if first, _, _ := strings.Cut(member.Example, "\n"); len(borrowed) < most {
			borrowed = append(borrowed, first)
		}
	}
	if command.Example == "" {
		command.Example = strings.Join(borrowed, "\n")
	}
}

// open runs once the command line has been accepted.
func (a *app) open(*cobra.Command, []string) error { return a.openHome(a.chooseProfile) }

// openRoot is [app.open] for the commands that are about all profiles, which work even if the active one is gone.
func (a *app) openRoot(*cobra.Command, []string) error {
	return a.openHome(func() (home.Home, error) { return a.found.Root(), nil })
}

// openDaemon is [app.open] for the commands that run a whole daemon, in which the active profile has no say.
func (a *app) openDaemon(cmd *cobra.Command, args []string) error {
	if a.profile == "" {
		return a.openRoot(cmd, args)
	}
	return a.open(cmd, args)
}

// openOrRoot is [app.open] for a command that must work even if the active profile is gone.
func (a *app) openOrRoot(*cobra.Command, []string) error {
	return a.openHome(func() (home.Home, error) {
		h, err := a.chooseProfile()
		if err != nil && a.profile == "" {
			return a.found.Root(), nil
		}
		return h, err
	})
}

func (a *app) chooseProfile() (home.Home, error) {
	h, err := profile.Choose(a.found, a.profile)
	if err != nil {
		return "", &exitError{exitUsage, err.Error()}
	}
	return h, nil
}

func (a *app) openHome(choose func() (home.Home, error)) (err error) {
	if a.found, err = home.Find(""); err != nil {
		return err
	}
	if a.home, err = choose(); err != nil {
		return err
	}
	if a.binary, err = os.Executable(); err != nil {
		return err
	}
	a.client, err = starter.New(starter.Options{Home: string(a.home), Binary: a.binary, Source: "cli"})
	return err
}

// family is a command that only holds others. Without one of them it runs the first, which lists or shows.
func family(use, short string, members ...*cobra.Command) *cobra.Command {
	command := &cobra.Command{Use: use, Short: short, Args: onlyMembers, RunE: members[0].RunE, SuggestionsMinimumDistance: 2}
	command.AddCommand(members...)
	return command
}

// onlyMembers refuses an argument that names no member of a family, and suggests one.
func onlyMembers(command *cobra.Command, args []string) error {
	err := cobra.NoArgs(command, args)
	if err != nil {
		if near := command.SuggestionsFor(args[0]); len(near) > 0 {
			return fmt.Errorf("%w; did you mean %s?", err, strings.Join(near, " or "))
		}
	}
	return err
}

// usageError refuses a command line.
func usageError(format string, args ...any) error { return task.Invalid(format, args...) }
