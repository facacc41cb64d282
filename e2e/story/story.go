// Package story is Herma's main job in small: repair a test, learn from it, and use the lesson.
// It holds the repository, the prompts, and the script that stands in for a model.
package story

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"golang.org/x/tools/txtar"

	"github.com/herma-agent/herma/e2e/rig"
	"github.com/herma-agent/herma/internal/scripted"
)

// The two tasks, and what the script's review saves after the first.
const (
	RepairPrompt = "A test in this repository fails. Find out why and fix the code."
	SecondPrompt = "Do the tests of the slug repository pass? Check the way you have learned."
	Fact         = "The slug repository keeps its tests behind the build tag `examples`; ./check.sh runs them."
	SkillName    = "go-tagged-tests"
)

const skill = `---
name: ` + SkillName + `
description: "Run and repair Go tests that a plain go test does not find. Use when a Go repository reports no test files."
---

## When it applies
` + "`go test ./...`" + ` prints "no test files", though there are _test.go files.

## Procedure
1. Search the test files for ` + "`go:build`" + `.
2. Run the repository's own script (./check.sh), or ` + "`go test -tags TAG ./...`" + `.

## Pitfalls
Without the tag, go test exits 0 and has tested nothing.

## Verification
The output has a line that starts with "ok".
`

//go:embed repo.txtar
var repository []byte

// MakeRepository writes the repository, with its failing test, to a new folder.
func MakeRepository(ctx context.Context, dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for _, file := range txtar.Parse(repository).Files {
		mode := os.FileMode(0o644)
		if strings.HasSuffix(file.Name, ".sh") {
			mode = 0o755
		}
		if err := os.WriteFile(filepath.Join(dir, file.Name), file.Data, mode); err != nil {
			return err
		}
	}
	if out, err := exec.CommandContext(ctx, "git", "init", "--quiet", dir).CombinedOutput(); err != nil {
		return fmt.Errorf("git init: %w: %s", err, out)
	}
	return nil
}

// CheckRuns counts how often the repository's test script has started.
func CheckRuns(dir string) int {
	runs, _ := os.ReadFile(filepath.Join(dir, ".git", "check-runs"))
	return strings.Count(string(runs), "\n")
}

// Passes runs the repository's tests, and returns their output as an error if they fail.
func Passes(ctx context.Context, dir string) error {
	test := exec.CommandContext(ctx, "go", "test", "-tags", "examples", "./...")
	test.Dir = dir
	if out, err := test.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	return nil
}

// Script stands in for a model. Its answers depend on what the real tools returned.
func Script(request scripted.Request) scripted.Response {
	passed := strings.Contains(request.Last().Content, `"exit_code":0`)
	switch {
	case rig.IsReview(request):
		return rig.Sequence(
			scripted.Use(scripted.Tool("skills_list", nil)),
			scripted.Use(
				scripted.Tool("memory", map[string]any{"action": "add", "target": "memory", "content": Fact}),
				scripted.Tool("skill_manage", map[string]any{"action": "create", "name": SkillName, "content": skill}),
			),
			scripted.Say("Saved one fact and the skill "+SkillName+"."),
		)(request)
	case strings.HasPrefix(rig.Prompt(request), RepairPrompt):
		return rig.Sequence(
			saying("I'll run the tests first.", rig.Shell("go test ./...")),
			saying("No tests ran, so they are hidden somehow.", scripted.Use(
				scripted.Tool("read_file", map[string]any{"path": "README.md"}),
				scripted.Tool("search_files", map[string]any{"pattern": "go:build"}),
			)),
			rig.Shell("./check.sh"),
			scripted.Use(scripted.Tool("read_file", map[string]any{"path": "slug.go"})),
			saying("Split keeps the empty strings between spaces.", scripted.Use(scripted.Tool("patch", map[string]any{
				"path": "slug.go", "old_string": `strings.Split(strings.ToLower(title), " ")`, "new_string": "strings.Fields(strings.ToLower(title))",
			}))),
			rig.Shell("./check.sh"),
			either(passed, "Fixed: Make split on single spaces, and now uses strings.Fields. ./check.sh passes.", "The test still fails."),
		)(request)
	case strings.Contains(request.System, SkillName) && strings.Contains(request.System, Fact):
		return rig.Sequence(
			scripted.Use(scripted.Tool("skill_view", map[string]any{"name": SkillName})),
			rig.Shell("./check.sh"),
			either(passed, "They pass. I ran ./check.sh, since a plain go test finds none of them.", "They fail."),
		)(request)
	default:
		return scripted.Say("I have learned nothing about this repository.")
	}
}

func saying(text string, response scripted.Response) scripted.Response {
	response.Text = text
	return response
}

func either(condition bool, yes, no string) scripted.Response {
	if condition {
		return scripted.Say(yes)
	}
	return scripted.Say(no)
}
