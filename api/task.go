package api

import "time"

// Status is where a task stands.
type Status string

// A task is queued, then running, then in one of the other statuses for good.
const (
	Queued    Status = "queued"
	Running   Status = "running"
	Completed Status = "completed"
	Failed    Status = "failed"
	// Budget means out of steps, tokens, money or time. The answer says what is done and what is left.
	Budget Status = "budget"
	// Blocked means that an approval was needed and nobody could give it, or that a hook refused the turn.
	Blocked  Status = "blocked"
	Canceled Status = "canceled"
)

// Final reports whether a task with this status has ended.
func (s Status) Final() bool { return s != Queued && s != Running }

// Kind is the role in which a task runs the agent loop.
type Kind string

// The kinds of task.
const (
	KindTurn     Kind = "turn"
	KindReview   Kind = "review"
	KindSubagent Kind = "subagent"
	KindCurator  Kind = "curator"
	// KindCompression shortens a conversation at the user's request. It waits in line as a turn does, and says nothing in it.
	KindCompression Kind = "compression"
)

// TakesTurn reports whether a conversation runs tasks of this kind one at a time, in order of arrival.
func (k Kind) TakesTurn() bool { return k == KindTurn || k == KindCompression }

// Task is one run of the agent loop, and the result of a Turn.
type Task struct {
	ID        string `json:"id"`
	SessionID string `json:"session_id"`
	Kind      Kind   `json:"kind"`
	// Title is the start of the prompt.
	Title  string `json:"title"`
	Status Status `json:"status"`
	Answer string `json:"answer"`
	// AnswerTruncated says that Answer is cut. `herma tasks show` has all of it.
	AnswerTruncated bool `json:"answer_truncated,omitempty"`
	// Error says why a task ended in any other status than completed.
	Error string `json:"error,omitempty"`
	// Waiting says why a running task is paused. It goes on by itself, at the latest when an approval expires.
	Waiting string `json:"waiting,omitempty"`
	// Notices are things that the user should know, such as a fallback to another model.
	Notices []string `json:"notices,omitempty"`
	// Steps counts the model's replies, the closing report included. A turn's Steps and Usage include its subagents'.
	Steps int   `json:"steps"`
	Usage Usage `json:"usage"`
	// ParentID is the task that a review learns from or a subagent works for, and ReviewID the review that a turn started.
	ParentID   string `json:"parent_id,omitempty"`
	ReviewID   string `json:"review_id,omitempty"`
	WorkflowID string `json:"workflow_id"`
	// RunID is the workflow's first run, once the task has begun.
	RunID      string     `json:"run_id,omitempty"`
	CreatedAt  time.Time  `json:"created_at"`
	FinishedAt *time.Time `json:"finished_at,omitempty"`
}

// Usage is what model calls consumed.
type Usage struct {
	// InputTokens includes CachedTokens.
	InputTokens  int64 `json:"input_tokens"`
	CachedTokens int64 `json:"cached_tokens"`
	OutputTokens int64 `json:"output_tokens"`
	// CostUSD is null where a price is unknown.
	CostUSD *float64 `json:"cost_usd"`
}

// UsageRow is the usage of one day, model and role.
type UsageRow struct {
	// Day is a date in the configured time zone.
	Day   string `json:"day"`
	Model string `json:"model"`
	// Role is a task's [Kind], or "compression".
	Role  string `json:"role"`
	Calls int64  `json:"calls"`
	// UnmeasuredCalls may have been billed without a report from the provider: it sent
	// none, so the tokens are an estimate, or the call was cut short, so they are missing.
	UnmeasuredCalls int64 `json:"unmeasured_calls"`
	Usage
}

// Add counts another row in. The cost is unknown if either's is.
func (r *UsageRow) Add(other UsageRow) {
	r.Calls += other.Calls
	r.UnmeasuredCalls += other.UnmeasuredCalls
	r.InputTokens += other.InputTokens
	r.CachedTokens += other.CachedTokens
	r.OutputTokens += other.OutputTokens
	if r.CostUSD == nil || other.CostUSD == nil {
		r.CostUSD = nil
	} else {
		r.CostUSD = new(*r.CostUSD + *other.CostUSD)
	}
}

// PromptPart is what one part of a conversation's first request costs, in o200k tokens.
type PromptPart struct {
	Name   string `json:"name"`
	Tokens int    `json:"tokens"`
}
