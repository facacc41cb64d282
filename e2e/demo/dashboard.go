package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"

	"golang.org/x/term"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/e2e/drill"
	"github.com/herma-agent/herma/e2e/rig"
	"github.com/herma-agent/herma/e2e/story"
	"github.com/herma-agent/herma/internal/atomicfile"
	"github.com/herma-agent/herma/internal/dashboard/dashboardtest"
	"github.com/herma-agent/herma/internal/scripted"
)

const (
	tidyPrompt  = "Throw away the files in the slug repository that git does not track."
	amendPrompt = "Note in your skill for tagged tests that go vet needs the tag too."
	drillSkill  = "stamping"
)

// script adds to the story's what fills the rest of the dashboard.
func script(request scripted.Request) scripted.Response {
	switch {
	case drill.Plays(request):
		return drill.Script(request)
	case strings.HasPrefix(rig.Prompt(request), tidyPrompt):
		return rig.Sequence(rig.Shell("git status --short"), rig.Shell("git clean -fd"), scripted.Say("That is settled."))(request)
	case strings.HasPrefix(rig.Prompt(request), amendPrompt):
		return rig.Sequence(
			scripted.Use(scripted.Tool("skill_view", map[string]any{"name": story.SkillName})),
			scripted.Use(scripted.Tool("skill_manage", map[string]any{
				"action": "patch", "name": story.SkillName, "old_string": "## Pitfalls\n", "new_string": "## Pitfalls\ngo vet needs the tag too.\n",
			})),
			scripted.Say("I have proposed the change, and it waits for your approval."),
		)(request)
	}
	return story.Script(request)
}

// quietly runs commands whose output is of no interest.
func (d demo) quietly(ctx context.Context, commands ...[]string) error {
	for _, args := range commands {
		if err := d.Run(ctx, args...).Err(); err != nil {
			return fmt.Errorf("herma %s: %w", strings.Join(args, " "), err)
		}
	}
	return nil
}

// setPrices makes up some for the scripted model, so that there are costs to show.
func (d demo) setPrices(ctx context.Context) error {
	price := func(of, usd string) []string {
		return []string{"config", "set", "prices." + scripted.Model + "." + of, usd}
	}
	return d.quietly(ctx, price("input", "3"), price("cached_input", "0.3"), price("output", "15"))
}

// fill gives each page something that the story has not: evidence, routines, and a change and a command that wait.
func (d demo) fill(ctx context.Context) error {
	fmt.Println("\n== 4. It measures a skill, keeps a schedule, and asks before a dangerous command")
	// Trials need the strict sandbox.
	if runtime.GOOS == "linux" {
		if err := errors.Join(
			atomicfile.Write(d.Path("skills", drillSkill, "SKILL.md"), []byte(drill.Skill(drillSkill, drill.Good)), 0o644),
			atomicfile.Write(d.Path("skills", drillSkill, "evals", "evals.json"), []byte(drill.Evals(8, false)), 0o644),
			d.show(ctx, "skills", "prove", "--yes", "--trials", "1", drillSkill),
		); err != nil {
			return err
		}
	}
	if err := d.quietly(ctx,
		[]string{"memory", "add", "--target", "user", "Prefers short answers, with the command that shows the result."},
		[]string{"cron", "add", "6:30am weekdays", "Run the tests of the slug repository, and say whether they pass.", "--name", "morning-tests", "--workdir", d.repository},
		[]string{"cron", "run", "--wait", "morning-tests"},
		[]string{"config", "set", "skills.write_approval", "true"},
		[]string{"run", "-C", d.repository, amendPrompt},
		[]string{"run", "--detach", "--wait-approval", "24h", "-C", d.repository, tidyPrompt},
	); err != nil {
		return err
	}
	if err := rig.Until(ctx, func() bool {
		waiting, err := rig.JSON[[]api.Approval](ctx, d.Herma, "approvals", "list")
		return len(waiting) > 0 || err != nil
	}); err != nil {
		return err
	}
	return errors.Join(d.show(ctx, "cron", "list"), d.show(ctx, "skills", "pending"), d.show(ctx, "approvals", "list"))
}

// linger opens the dashboard, and on a terminal keeps it up for as long as the user likes.
func (d demo) linger(ctx context.Context) error {
	if !term.IsTerminal(int(os.Stdin.Fd())) {
		fmt.Println("\nOn a terminal, the demo now opens its dashboard.")
		return nil
	}
	if err := d.show(ctx, "dashboard"); err != nil {
		return err
	}
	fmt.Println("\nThe dashboard shows all of this. Press Enter to end the demo.")
	entered := make(chan struct{})
	go func() {
		bufio.NewScanner(os.Stdin).Scan()
		close(entered)
	}()
	select {
	case <-entered:
	case <-ctx.Done():
	}
	return nil
}

// photograph saves the dashboard's first page as Chromium shows it.
func (d demo) photograph(ctx context.Context, file string) error {
	tab, err := dashboardtest.Open(ctx)
	if err != nil {
		return err
	}
	defer tab.Close()
	link := d.Run(ctx, "dashboard", "--print")
	if err := errors.Join(link.Err(), tab.Screen(1180, 690, "light"), tab.Go(strings.TrimSpace(link.Stdout))); err != nil {
		return err
	}
	picture, err := tab.Picture()
	if err != nil {
		return err
	}
	return os.WriteFile(file, picture, 0o644)
}
