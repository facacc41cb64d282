package agent

import (
	"fmt"
	"time"

	"github.com/herma-agent/herma/api"
)

// These types are stored in workflow histories, so fields are only ever added.

// Start is what a workflow knows when it begins.
type Start struct {
	Input      api.TurnInput `json:"input"`
	WorkflowID string        `json:"workflow_id"`
	// FirstRunID stays the same through continue-as-new, and also from one firing of a cron workflow to the next.
	FirstRunID string `json:"first_run_id"`
	RunID      string `json:"run_id"`
}

// Begun identifies a task that is under way.
type Begun struct {
	TaskID    string `json:"task_id"`
	SessionID string `json:"session_id"`
	Source    string `json:"source"`
	Host      string `json:"host,omitempty"`
	Title     string `json:"title"`
	Profile   string `json:"profile,omitempty"`
	// Concludes says that the task has something to do in [Agent.Conclude], and Checkpoints that it will once it writes.
	Concludes   bool `json:"concludes,omitempty"`
	Checkpoints bool `json:"checkpoints,omitempty"`
	// End is set for a task that may not take its first step.
	End *Ending `json:"end,omitempty"`
}

// Step is one model call of a task, counted from 1.
type Step struct {
	TaskID string `json:"task_id"`
	Number int    `json:"step"`
}

func (s Step) key() string { return fmt.Sprintf("%s/%d", s.TaskID, s.Number) }

// Decision is what follows a step. Exactly one of Calls, Compress and End is set.
type Decision struct {
	// Said previews the reply's text.
	Said     string       `json:"said,omitempty"`
	Calls    []Call       `json:"calls,omitempty"`
	Compress *Compression `json:"compress,omitempty"`
	End      *Ending      `json:"end,omitempty"`
}

// Call is one tool call of a step.
type Call struct {
	Step
	Position int `json:"position"`
	// Summary is one line for the Temporal UI.
	Summary  string `json:"summary"`
	ReadOnly bool   `json:"read_only,omitempty"`
	// Delegates lets it run side by side with others that do.
	Delegates bool `json:"delegates,omitempty"`
}

// CallOutcome previews a tool's result.
type CallOutcome struct {
	Failed  bool   `json:"failed,omitempty"`
	Preview string `json:"preview"`
	// Either of these says that the call has no result yet, and is to be made
	// again once a person has answered or their time is up, or once the subagents have ended.
	Awaits    *Awaited         `json:"awaits,omitempty"`
	Subagents []api.Submission `json:"subagents,omitempty"`
}

// Awaited is an approval or a question that is open for Wait more.
type Awaited struct {
	ID   string        `json:"id"`
	Wait time.Duration `json:"wait"`
}

// Answering is an answer that came to a task's workflow.
type Answering struct {
	api.Answer
	TaskID string `json:"task_id"`
}

// Replying is a reply that came to a task's workflow.
type Replying struct {
	api.Reply
	TaskID string `json:"task_id"`
}

// Conclusion is an ending that hooks may have their say on.
type Conclusion struct {
	Ending
	// SentBack counts the answers of this turn that they have sent back.
	SentBack int `json:"sent_back,omitempty"`
}

// Concluded is the result of a [Conclusion].
type Concluded struct {
	// Again sends the turn back to work. Refusal, if set, is why it ends blocked instead.
	Again   bool   `json:"again,omitempty"`
	Refusal string `json:"refusal,omitempty"`
}

// Compression asks for a conversation to be shortened before a step is attempted again.
type Compression struct {
	Step
	// From is the context to shorten. Once there is a later one, the work is done.
	From int64 `json:"from"`
	// Overflow is the provider's complaint, if it refused the request as too large,
	// Window the limit that it stated, if any, and Origin which model of the chain it was.
	Overflow string `json:"overflow,omitempty"`
	Window   int    `json:"window,omitempty"`
	Origin   string `json:"origin,omitempty"`
}

// Ending is how a task ends.
type Ending struct {
	// Step holds the answer, if there is one.
	Step
	Status api.Status `json:"status"`
	Reason string     `json:"reason,omitempty"`
	// Report asks for one more model call, at Step, to say what is done and what is left.
	Report bool `json:"report,omitempty"`
	// Withdraw takes the newest input out of later requests, since the provider refuses it.
	Withdraw bool `json:"withdraw,omitempty"`
	// Forget takes the task's own messages out of them, since a hook refuses those.
	Forget bool `json:"forget,omitempty"`
	// Check says that the reply at Step is an answer that a goal has its say on, in [Agent.CheckGoal].
	Check bool `json:"check,omitempty"`
	// Answer is the runtime's own, for a task that gets no reply.
	Answer string `json:"answer,omitempty"`
}

// Checked is what follows the check of a goal. With neither field set, the turn goes on.
type Checked struct {
	// Awaits says that the check needs an approval, and is to be made again.
	Awaits *Awaited `json:"awaits,omitempty"`
	End    *Ending  `json:"end,omitempty"`
}

// Finish asks for a task to be closed.
type Finish struct {
	Ending
	// Inline asks for the answer in full, as far as Temporal can carry it.
	Inline bool `json:"inline,omitempty"`
}

// Finished is the result of a [Finish].
type Finished struct {
	// Steered says that the task is still open, because the user has added something.
	Steered bool     `json:"steered,omitempty"`
	Task    api.Task `json:"task,omitzero"`
	// Review is the review to start, if one is due.
	Review *api.Submission `json:"review,omitempty"`
}

// Steering is text that came as a signal.
type Steering struct {
	TaskID string `json:"task_id"`
	// Number counts the task's signals.
	Number int    `json:"number"`
	Text   string `json:"text"`
}
