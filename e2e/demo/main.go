// Demo tells Herma's story in a throwaway home: it repairs a failing test, is killed half-way,
// finishes, learns, and uses the lesson. `make demo` runs it on a scripted model, and `make live` on a real one,
// with which it then proves two bundled skills. It ends in the dashboard.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/e2e/rig"
	"github.com/herma-agent/herma/e2e/story"
	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/home"
	"github.com/herma-agent/herma/internal/scripted"
)

func main() {
	var o options
	flag.StringVar(&o.binary, "herma", "bin/herma", "the program to run")
	flag.BoolVar(&o.live, "live", false, "use the model that the environment names")
	flag.StringVar(&o.picture, "picture", "", "save the dashboard as this PNG `file`, and do not open it")
	flag.BoolVar(&o.keep, "keep", false, "leave the home in place afterwards")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, o)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

type options struct {
	binary, picture string
	live, keep      bool
}

type demo struct {
	rig.Herma
	repository string
}

// act is one part of the story.
type act func(demo, context.Context) error

func run(ctx context.Context, o options) error {
	dir, err := os.MkdirTemp("", "herma-demo-")
	if err != nil {
		return err
	}
	d := demo{Herma: rig.Herma{Home: filepath.Join(dir, "home")}, repository: filepath.Join(dir, "slug")}
	if o.keep {
		defer fmt.Printf("\nThe home is kept: HERMA_HOME=%s herma dashboard\n", d.Home)
	} else {
		defer os.RemoveAll(dir)
	}
	if d.Binary, err = filepath.Abs(o.binary); err != nil {
		return err
	}
	label := "The model is SCRIPTED: its replies are fixed and its prices made up, and they show nothing about any real model.\nThe daemon, PostgreSQL, Temporal, the commands and the files are real."
	acts := []act{demo.setPrices, demo.repair, demo.learn, demo.reuse, demo.fill}
	if o.live {
		if label, err = liveLabel(d.Home); err != nil {
			return err
		}
		d.Env, acts = os.Environ(), []act{demo.repair, demo.learn, demo.reuse}
	} else {
		server := scripted.Start(script)
		defer server.Close()
		d.Herma = d.Using(server)
	}
	defer d.Run(context.WithoutCancel(ctx), "down")

	fmt.Println(label)
	if err := story.MakeRepository(ctx, d.repository); err != nil {
		return err
	}
	for _, play := range acts {
		if err = play(d, ctx); err != nil {
			break
		}
	}
	// The proofs stand on their own, however the story went.
	if o.live && ctx.Err() == nil {
		err = errors.Join(err, d.prove(ctx))
	}
	if err != nil {
		return err
	}
	fmt.Printf("\nThe story is complete. %s\n", label)
	if o.picture != "" {
		return d.photograph(ctx, o.picture)
	}
	return d.linger(ctx)
}

func liveLabel(dir string) (string, error) {
	cfg, err := config.Load(home.Home(dir))
	if err != nil {
		return "", err
	}
	models, err := cfg.Models()
	if err != nil {
		return "", fmt.Errorf("name a model in the environment, with HERMA_MODEL and its provider's key: %w", err)
	}
	return fmt.Sprintf("The model is %s at %s. It runs commands on this machine, and its calls are billed.", models.Main.Model, models.Main.BaseURL), nil
}

// show runs a command in front of the user.
func (d demo) show(ctx context.Context, args ...string) error {
	fmt.Printf("\n$ herma %s\n", strings.Join(args, " "))
	cmd := d.Command(ctx, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = d.repository, os.Stdout, os.Stderr
	return cmd.Run()
}

func (d demo) repair(ctx context.Context) error {
	fmt.Printf("\n== 1. It finishes, whatever is killed\n\n$ herma run --detach --learn %q\n", story.RepairPrompt)
	task, err := rig.JSON[api.Task](ctx, d.Herma, "run", "--detach", "--learn", "-C", d.repository, story.RepairPrompt)
	if err != nil {
		return err
	}
	fmt.Println(task.ID)
	// A real model may never run the script, so a few steps will do as half-way too.
	if err := rig.Until(ctx, func() bool {
		now, err := rig.JSON[api.Task](ctx, d.Herma, "tasks", "show", task.ID)
		return story.CheckRuns(d.repository) > 0 || err != nil || now.Steps > 3 || now.Status.Final() || now.Waiting != ""
	}); err != nil {
		return err
	}
	pid, err := d.KillDaemon(ctx)
	if err != nil {
		return err
	}
	fmt.Printf("\n$ kill -9 %d    # the daemon, in the middle of the task\n", pid)
	if err := d.show(ctx, "tasks", "wait", task.ID); err != nil {
		return err
	}
	if err := story.Passes(ctx, d.repository); err != nil {
		return fmt.Errorf("the task ended, but the test still fails: %w", err)
	}
	fmt.Printf("\nThe test passes. The test script started %d times in all.\n", story.CheckRuns(d.repository))
	return nil
}

func (d demo) learn(ctx context.Context) error {
	fmt.Println("\n== 2. After the answer, a review keeps what is worth keeping")
	return errors.Join(d.show(ctx, "tasks", "wait", "--all"), d.show(ctx, "learned"))
}

func (d demo) reuse(ctx context.Context) error {
	fmt.Println("\n== 3. A new conversation uses the lesson")
	if err := errors.Join(d.show(ctx, "run", story.SecondPrompt), d.show(ctx, "usage")); err != nil {
		return err
	}
	skills, err := rig.JSON[[]api.Skill](ctx, d.Herma, "skills", "list")
	skills = slices.DeleteFunc(skills, func(s api.Skill) bool { return s.Origin != "agent" })
	switch {
	case err != nil:
		return err
	case len(skills) == 0:
		return errors.New("the review saved no skill; a model may fairly decide so, but the story is then incomplete")
	case !slices.ContainsFunc(skills, func(s api.Skill) bool { return s.Uses > 0 }):
		return errors.New("the new conversation did not open the skill")
	}
	return nil
}
