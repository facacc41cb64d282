package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/crashpoint"
)

// victim is what a kill ends.
type victim string

const (
	worker   victim = "worker"
	postgres victim = "postgres"
	// stack is the daemon and every process of PostgreSQL, and everything adds the commands that are running.
	stack      victim = "stack"
	everything victim = "stack+commands"
)

var victims = []victim{worker, postgres, stack, everything}

// moment is a crash point, as one kind of task reaches it. The zero value is a random moment.
type moment struct {
	point crashpoint.Point
	kind  api.Kind
}

func (m moment) isRandom() bool { return m == moment{} }

func (m moment) String() string {
	if m.isRandom() {
		return "random"
	}
	return fmt.Sprintf("%s in a %s", m.point, m.kind)
}

// A review never compresses, and has no tool that records an intent or runs a command.
var turnsOnly = []crashpoint.Point{
	crashpoint.SummaryReceived, crashpoint.ContextStored, crashpoint.IntentStored, crashpoint.CommandLaunched,
	crashpoint.ApprovalAsked, crashpoint.ApprovalAnswered, crashpoint.SnapshotTaken, crashpoint.SubagentsStored, crashpoint.ScriptCallStored,
}

// moments is one cycle of the campaign: every point once, and half as many random moments.
func moments() []moment {
	all := slices.Concat(jobMoments, searchMoments, goalMoments, routineMoments)
	for _, point := range crashpoint.All() {
		if slices.Contains(curatorPoints, point) {
			all = append(all, moment{point, api.KindCurator})
		}
		if point == crashpoint.SkillsAged || point == crashpoint.GoalChecked || slices.Contains(jobsOnly, point) || slices.Contains(routinesOnly, point) {
			continue
		}
		all = append(all, moment{point, api.KindTurn})
		if !slices.Contains(turnsOnly, point) {
			all = append(all, moment{point, api.KindReview})
		}
	}
	return append(all, make([]moment, len(all)/2)...)
}

// fault is one kill to make.
type fault struct {
	victim victim
	moment
	// passes is how often the point is passed unharmed, so that a task's later steps are hit too.
	passes int
	// delay is how long work goes on before a random moment.
	delay time.Duration
}

// schedule deals faults in shuffled cycles. As many cycles as there are victims pair each with every moment.
func schedule(random *rand.Rand, kills int) []fault {
	cycle, offset := moments(), random.IntN(len(victims))
	var faults []fault
	for round := offset; len(faults) < kills; round++ {
		for _, i := range random.Perm(len(cycle)) {
			faults = append(faults, fault{
				victim: victims[(i+round)%len(victims)], moment: cycle[i],
				passes: random.IntN(occurrences(cycle[i].point)),
				delay:  time.Duration(random.Int64N(int64(time.Second))),
			})
		}
	}
	return faults[:kills]
}

// occurrences is how often a batch of work can be expected to reach a point.
func occurrences(point crashpoint.Point) int {
	switch point {
	case crashpoint.SummaryReceived, crashpoint.ContextStored, crashpoint.TaskBegun,
		crashpoint.ApprovalAsked, crashpoint.ApprovalAnswered, crashpoint.SubagentsStored, crashpoint.SkillsAged, crashpoint.VerdictActedOn,
		crashpoint.RoutinePrepared, crashpoint.RoutineFinished:
		return 1
	case crashpoint.TaskFinished, crashpoint.CommandLaunched, crashpoint.ScriptCallStored, crashpoint.GoalChecked, crashpoint.TrialChecked:
		return 2
	case crashpoint.IntentStored, crashpoint.LedgerCommitted, crashpoint.FileReplaced:
		return 4
	default:
		return 6
	}
}
