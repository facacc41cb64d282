// Package crashpoint lets the fault campaign hold a worker at a commit boundary, and
// kill something there. Without the variable [Env] it does nothing.
package crashpoint

import (
	"os"
	"path/filepath"
	"time"
)

// Env names a folder. A file there with a point's name arms it; the worker that reaches
// the point renames the file with [HitSuffix], and waits until that is removed.
const (
	Env       = "HERMA_CRASH_POINTS"
	HitSuffix = ".hit"
)

// Point is a moment just after, or just before, something became durable.
type Point string

// The commit boundaries, in the order of a task.
const (
	TaskBegun        Point = "task-begun"
	CallReserved     Point = "call-reserved"
	ReplyReceived    Point = "reply-received"
	ReplyStored      Point = "reply-stored"
	SummaryReceived  Point = "summary-received"
	ContextStored    Point = "context-stored"
	HookRan          Point = "hook-ran"
	ApprovalAsked    Point = "approval-asked"
	ApprovalAnswered Point = "approval-answered"
	SnapshotTaken    Point = "snapshot-taken"
	IntentStored     Point = "intent-stored"
	CommandLaunched  Point = "command-launched"
	LedgerCommitted  Point = "ledger-committed"
	FileReplaced     Point = "file-replaced"
	ScriptCallStored Point = "script-call-stored"
	SubagentsStored  Point = "subagents-stored"
	ToolRan          Point = "tool-ran"
	ResultStored     Point = "result-stored"
	GoalChecked      Point = "goal-checked"
	TaskFinished     Point = "task-finished"
	TrialChecked     Point = "trial-checked"
	VerdictActedOn   Point = "verdict-acted-on"
	SkillsAged       Point = "skills-aged"
	RoutinePrepared  Point = "routine-prepared"
	RoutineFinished  Point = "routine-finished"
)

// All lists every point.
func All() []Point {
	return []Point{
		TaskBegun, CallReserved, ReplyReceived, ReplyStored, SummaryReceived, ContextStored,
		HookRan, ApprovalAsked, ApprovalAnswered, SnapshotTaken, IntentStored,
		CommandLaunched, LedgerCommitted, FileReplaced, ScriptCallStored, SubagentsStored, ToolRan, ResultStored, GoalChecked, TaskFinished,
		SkillsAged, TrialChecked, VerdictActedOn, RoutinePrepared, RoutineFinished,
	}
}

var dir = os.Getenv(Env)

// Reach marks that the caller is at point.
func Reach(point Point) {
	if dir == "" {
		return
	}
	armed := filepath.Join(dir, string(point))
	for err := os.Rename(armed, armed+HitSuffix); err == nil; _, err = os.Stat(armed + HitSuffix) {
		time.Sleep(5 * time.Millisecond)
	}
}
