// Package api holds the names and payloads that Herma's clients and workflows share.
// Programs in any language may rely on them: they are added to, and never changed.
package api

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

// Workflow types.
const (
	// TurnWorkflow takes a [TurnInput] and returns a [Task].
	TurnWorkflow = "Turn"
	// SessionWorkflow runs the turns of one conversation in order.
	SessionWorkflow = "Session"
	// ReviewWorkflow learns from a finished turn.
	ReviewWorkflow = "Review"
	// SubagentWorkflow does a part of another task's work.
	SubagentWorkflow = "Subagent"
	// CuratorWorkflow tends the agent's own skills.
	CuratorWorkflow = "Curator"
)

// Workflows lists the workflow types.
func Workflows() []string {
	return []string{SessionWorkflow, TurnWorkflow, ReviewWorkflow, SubagentWorkflow, CuratorWorkflow, TrialWorkflow, ProveWorkflow, CasesWorkflow, BatchWorkflow, EvolveWorkflow, RoutineWorkflow}
}

const (
	// SubmitUpdate hands [Submission] values to a Session.
	SubmitUpdate = "submit"
	// SteerSignal sends a [Steer] to a Turn.
	SteerSignal = "steer"
	// ApproveUpdate hands an [Answer] to the workflow of the task that asked, and returns the [Approval], its command cut short.
	ApproveUpdate = "approve"
	// ReplyUpdate hands a [Reply] to the workflow of the task that asked.
	ReplyUpdate = "reply"
)

// Keyword search attributes, set on every workflow.
const (
	ProfileAttribute = "HermaProfile"
	SessionAttribute = "HermaSession"
	SourceAttribute  = "HermaSource"
)

// InvalidInputError is the type of the application error with which a Turn refuses its input.
const InvalidInputError = "InvalidInput"

// Limits on input.
const (
	// MaxInlineBytes bounds text that travels through Temporal, in each direction.
	MaxInlineBytes = 256 << 10
	// MaxPromptBytes bounds a prompt that is stored first, as package starter does.
	MaxPromptBytes = 16 << 20
	// MaxImages and MaxImageBytes bound the pictures of one prompt.
	MaxImages     = 16
	MaxImageBytes = 20 << 20
	// MaxQueuedTurns bounds the turns that wait in one conversation.
	MaxQueuedTurns = 200
)

// SessionLabel stands for a conversation in Temporal, as in [SessionAttribute]. It is the conversation's id, unless
// that is an imported one which a gRPC header or a query could not carry; then it is the id's SHA-256, in hex.
func SessionLabel(sessionID string) string {
	if strings.ContainsFunc(sessionID, func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`'"\`, r) }) {
		return fmt.Sprintf("%x", sha256.Sum256([]byte(sessionID)))
	}
	return sessionID
}

// SessionWorkflowID is the workflow id of a conversation's Session.
func SessionWorkflowID(sessionID string) string { return "session-" + SessionLabel(sessionID) }

// TurnWorkflowID is the workflow id of a Turn that a Session starts.
func TurnWorkflowID(taskID string) string { return "turn-" + taskID }

// ReviewWorkflowID is the workflow id of a Review.
func ReviewWorkflowID(taskID string) string { return "review-" + taskID }

// SubagentWorkflowID is the workflow id of a Subagent.
func SubagentWorkflowID(taskID string) string { return "subagent-" + taskID }

// CuratorWorkflowID is the workflow id of a Curator that a client starts.
func CuratorWorkflowID(taskID string) string { return "curator-" + taskID }

// HostQueue is the task queue of the workers that see one host's folders.
// With no host, as in the embedded stack, it is the shared queue.
func HostQueue(taskQueue, host string) string {
	if host == "" {
		return taskQueue
	}
	return taskQueue + "@" + host
}
