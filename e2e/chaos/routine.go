package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/crashpoint"
	"github.com/herma-agent/herma/internal/scripted"
)

// routineRun stands for the run of a cron job, where a moment names a kind of task.
const routineRun api.Kind = "routine"

// routinesOnly are the points that nothing else reaches, and routineMoments all at which a run is hit.
var (
	routinesOnly   = []crashpoint.Point{crashpoint.RoutinePrepared, crashpoint.RoutineFinished}
	routineMoments = []moment{{crashpoint.CommandLaunched, routineRun}, {crashpoint.RoutinePrepared, routineRun}, {crashpoint.RoutineFinished, routineRun}}
)

const (
	routinePrefix = "routine-"
	routineAnswer = "Reported."
)

// lineUpRoutine has a job fire once, by its Schedule, and returns when the run is held at the point. Its script leaves a mark.
// A run is no task before its turn or after, so a turn is kept open beside it, to show when work has resumed.
func (l *lane) lineUpRoutine(ctx context.Context, point crashpoint.Point) error {
	defer l.model.hold(api.KindTurn)()
	if err := l.submit(ctx, []conversation{{turns: [][]act{{appendSlow, appendSlow, answer}}}}); err != nil {
		return err
	}
	name, work := fmt.Sprint(routinePrefix, len(l.accepted)), filepath.Join(l.dir, workFolder)
	script := filepath.Join(l.dir, name+".sh")
	if err := os.WriteFile(script, fmt.Appendf(nil, "echo mark-%s | tee -a %[1]s.log; sleep 0.3", name), 0o600); err != nil {
		return err
	}
	if err := l.arm(point); err != nil {
		return err
	}
	if err := l.Run(ctx, "cron", "add", "in 1s", name, "--name", name, "--script", script, "-C", work).Err(); err != nil {
		return err
	}
	return await(ctx, "the run reaches "+string(point), 10*time.Millisecond, func(context.Context) (bool, error) {
		_, err := os.Stat(l.pointFile(point) + crashpoint.HitSuffix)
		return err == nil, nil
	})
}

// playRoutine answers only if it has been given the script's output.
func playRoutine(r scripted.Request) (response scripted.Response, played bool) {
	name, rest, _ := strings.Cut(r.Messages[0].Content, "\n")
	if strings.Contains(rest, "mark-"+name) {
		response = scripted.Say(routineAnswer)
	}
	return response, strings.HasPrefix(name, routinePrefix)
}

// checkRoutines requires of each job one run of its script, one turn and a result. It leaves the other checks the other tasks.
func (c *checker) checkRoutines() {
	for _, job := range c.routines {
		c.findings.jobs++
		all := len(c.tasks)
		c.tasks = slices.DeleteFunc(slices.Clone(c.tasks), func(t api.Task) bool { return t.Title == job.Name })
		turns, marks := all-len(c.tasks), markPattern.FindAllString(c.files[workFolder+"/"+job.Name+".log"], -1)
		c.effects += len(marks)
		if turns > 1 || len(marks) > 1 {
			c.violate(effectRepeated, "%s had %d turns, and its script left %q", job.Name, turns, marks)
		}
		if run := job.LastRun; run == nil || run.Status != api.RunOK || run.Output != routineAnswer {
			c.violate(taskLost, "the run of %s is %+v", job.Name, run)
		}
	}
}
