package workflows

import (
	"fmt"

	"go.temporal.io/sdk/workflow"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/agent"
)

// maxParallelCalls bounds the read-only calls of one task that run at once.
const maxParallelCalls = 8

// Progress is what the loop carries through continue-as-new. Clients never set it.
type Progress struct {
	TaskID string `json:"task_id"`
	Host   string `json:"host,omitempty"`
	// Step is the next model call, and Signals the steer signals so far.
	Step    int `json:"step"`
	Signals int `json:"signals,omitempty"`
	// Inline says that the prompt came through Temporal, and so the answer goes back that way.
	Inline bool `json:"inline,omitempty"`
	// Checkpoints says that a call which may write takes a snapshot, and Concludes that the end has work on the task's host.
	Checkpoints bool `json:"checkpoints,omitempty"`
	Concludes   bool `json:"concludes,omitempty"`
	// SentBack counts the answers that hooks have not accepted.
	SentBack int `json:"sent_back,omitempty"`
}

// loop is the one agent loop. What a task may do in it depends on its kind, which only the activities know.
type loop struct {
	Progress
	// refused is the ending of a task that may not take its first step.
	refused *agent.Ending
	// answered holds the approvals and questions whose answers are stored.
	answered map[string]bool
	pace     pace
}

// newLoop comes before the first step, since an answer may arrive while that is being gone through again.
func newLoop(ctx workflow.Context, resumed *Progress) (*loop, error) {
	l := &loop{answered: map[string]bool{}, pace: newPace(ctx)}
	if resumed != nil {
		l.Progress = *resumed
	}
	return l, l.takeAnswers(ctx)
}

// begin marks the task as running.
func (l *loop) begin(ctx workflow.Context, input api.TurnInput) (agent.Begun, error) {
	info := workflow.GetInfo(ctx)
	start := agent.Start{Input: input, WorkflowID: info.WorkflowExecution.ID, FirstRunID: info.FirstRunID, RunID: info.WorkflowExecution.RunID}
	begun, err := quick(acts.TryBegin, acts.Begin).run(ctx, l, input.Host, "", start)
	if err != nil {
		return begun, err
	}
	l.Progress = Progress{TaskID: begun.TaskID, Host: begun.Host, Step: 1, Inline: input.TaskID == "", Checkpoints: begun.Checkpoints, Concludes: begun.Concludes}
	l.refused = begun.End
	return begun, nil
}

// run takes steps until the task is closed, or returns nil when the workflow should continue as new.
func (l *loop) run(ctx workflow.Context) (*agent.Finished, error) {
	if l.refused != nil {
		return l.end(ctx, l.refused)
	}
	for {
		settleAnswers(ctx)
		if err := l.takeSignals(ctx); err != nil {
			return l.end(ctx, endingFor(l.TaskID, err))
		}
		if historyIsLong(ctx) && ctx.Err() == nil && workflow.AllHandlersFinished(ctx) {
			return nil, nil
		}
		ending, err := l.step(ctx)
		if err != nil {
			ending = endingFor(l.TaskID, err)
		}
		if ending == nil {
			continue
		}
		if finished, err := l.end(ctx, ending); err != nil || finished != nil {
			return finished, err
		}
		l.Step++
		l.pace.rest(ctx)
	}
}

// step calls the model and does what follows. It returns an ending if the task is over.
func (l *loop) step(ctx workflow.Context) (*agent.Ending, error) {
	step := agent.Step{TaskID: l.TaskID, Number: l.Step}
	decision, err := l.callModel(ctx, step)
	switch {
	case err != nil:
		return nil, err
	case decision.Compress != nil:
		var ending *agent.Ending
		err := workflow.ExecuteActivity(activityContext(ctx, l.Host, "shorten the conversation"), acts.Compress, decision.Compress).Get(ctx, &ending)
		return ending, err
	case decision.End == nil:
		l.Step++
		return nil, l.runTools(ctx, decision.Calls)
	case decision.End.Report:
		return decision.End, workflow.ExecuteActivity(activityContext(ctx, "", decision.End.Reason), acts.Report, decision.End).Get(ctx, nil)
	case decision.End.Check:
		return l.checkGoal(ctx, step)
	default:
		// A signal that came during the last call still gets an answer.
		return decision.End, l.takeSignals(ctx)
	}
}

func (l *loop) callModel(ctx workflow.Context, step agent.Step) (agent.Decision, error) {
	call, summary := quick(acts.TryCallModel, acts.CallModel), fmt.Sprintf("step %d", step.Number)
	history := workflow.GetInfo(ctx).GetCurrentHistoryLength()
	decision, err := call.run(ctx, l, "", summary, step)
	// A bare client steers by signal, which a sprint holds back. Reading the answer again, as an activity, lets it in.
	if err == nil && l.Inline && decision.End != nil && decision.End.Status == api.Completed && history == workflow.GetInfo(ctx).GetCurrentHistoryLength() {
		l.pace.rest(ctx)
		return call.run(ctx, l, "", summary, step)
	}
	return decision, err
}

// runTools runs calls in their order, except that neighbours which only read, or which all delegate, run side by side.
func (l *loop) runTools(ctx workflow.Context, calls []agent.Call) error {
	for len(calls) > 0 {
		size := 1
		for size < min(len(calls), maxParallelCalls) && (calls[0].ReadOnly && calls[size].ReadOnly || calls[0].Delegates && calls[size].Delegates) {
			size++
		}
		futures := make([]workflow.Future, size)
		for i, call := range calls[:size] {
			l.Concludes = l.Concludes || l.Checkpoints && !call.ReadOnly
			started := l.startCall(ctx, call)
			var settle workflow.Settable
			futures[i], settle = workflow.NewFuture(ctx)
			workflow.Go(ctx, func(ctx workflow.Context) { settle.SetError(l.awaitCall(ctx, call, started)) })
		}
		for _, future := range futures {
			if err := future.Get(ctx, nil); err != nil {
				return err
			}
		}
		calls = calls[size:]
	}
	return nil
}

func (l *loop) startCall(ctx workflow.Context, call agent.Call) pending[agent.CallOutcome] {
	return quick(acts.TryRunTool, acts.RunTool).start(ctx, l, l.Host, call.Summary, call)
}

// awaitCall returns when a call has its result. One that needs a person, or subagents, is made again once they are done.
func (l *loop) awaitCall(ctx workflow.Context, call agent.Call, started pending[agent.CallOutcome]) error {
	for {
		outcome, err := started(ctx)
		switch {
		case err == nil && outcome.Awaits != nil:
			err = l.awaitAnswer(ctx, *outcome.Awaits)
		case err == nil && len(outcome.Subagents) > 0:
			err = runSubagents(ctx, outcome.Subagents)
		default:
			return err
		}
		if err != nil {
			return err
		}
		started = l.startCall(ctx, call)
	}
}

// takeSignals stores each steer signal that has come. None is unread when it returns,
// which is what makes it safe to continue as new.
func (l *loop) takeSignals(ctx workflow.Context) error {
	for {
		var steer api.Steer
		if !workflow.GetSignalChannel(ctx, api.SteerSignal).ReceiveAsync(&steer) {
			return nil
		}
		l.Signals++
		// One byte past the limit is enough to be refused, and cannot burst a payload.
		steering := agent.Steering{TaskID: l.TaskID, Number: l.Signals, Text: steer.Text[:min(len(steer.Text), api.MaxInlineBytes+1)]}
		if err := workflow.ExecuteActivity(activityContext(ctx, "", "steer"), acts.Steer, steering).Get(ctx, nil); err != nil {
			return err
		}
	}
}
