package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/crashpoint"
	"github.com/herma-agent/herma/internal/model"
	"github.com/herma-agent/herma/internal/prompt"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/task"
	"github.com/herma-agent/herma/internal/text"
	"github.com/herma-agent/herma/internal/transcript"
)

const (
	// maxCalls bounds the tool calls of one reply, and so the history that one step adds.
	maxCalls = 200
	// previewChars is how much of any text a workflow's history holds.
	previewChars = 160
	rutReason    = "the agent was stopped after making the same tool calls"
)

// Think gets the model's reply for a step, from the database if it is already there, and says what follows.
func (a *Agent) Think(ctx context.Context, step Step) (Decision, error) {
	release, err := a.alone(ctx, step.key())
	if err != nil {
		return Decision{}, err
	}
	defer release()
	r, err := a.load(ctx, step.TaskID)
	if err != nil {
		return Decision{}, err
	}
	if r.Status == api.Running && r.Kind == api.KindCompression {
		return a.planCompression(ctx, r, step)
	}
	if r.Status == api.Running && r.settings.Handover != nil {
		return a.awaitHandover(ctx, r, step)
	}
	if r.Status == api.Running && r.Steps < step.Number {
		if decision, err := a.ask(ctx, r, step); decision != nil || err != nil {
			return *cmp.Or(decision, &Decision{}), err
		}
	}
	return a.decide(ctx, r, step)
}

// ask calls the model and stores its reply, unless something else must come first, which it returns.
func (a *Agent) ask(ctx context.Context, r *run, step Step) (*Decision, error) {
	stop := func(status api.Status, reason string, report bool) (*Decision, error) {
		if status == api.Budget && r.goal != nil {
			reason += ", and the goal has not passed its check"
		}
		return &Decision{End: &Ending{Step: step, Status: status, Reason: reason, Report: report && r.facesUser && r.Steps > 0}}, nil
	}
	rut, err := a.findRut(ctx, step)
	if err != nil {
		return nil, err
	}
	if r.goal, err = a.goalOf(ctx, r); err != nil {
		return nil, err
	}
	if rut.stop {
		if lacking, err := blockedBy(ctx, a.DB.Queries, r.ID, ""); err != nil {
			return nil, err
		} else if lacking != "" {
			return stop(api.Blocked, lacking, true)
		}
		return stop(api.Failed, fmt.Sprintf("%s %d times in a row to the same effect", rutReason, rut.times), true)
	}
	if err := a.admit(ctx, r, step, rut); err != nil {
		if limit, ok := errors.AsType[*limitError](err); ok {
			return stop(api.Budget, limit.reason, true)
		}
		return nil, err
	}

	view, err := a.view(ctx, r)
	if err != nil {
		return nil, err
	}
	compresses := r.converses && r.settings.Compression.Enabled
	if compresses && view.Crowded(r.limits(view.Context)) {
		return &Decision{Compress: &Compression{Step: step, From: view.Context.ID}}, nil
	}

	err = a.consult(ctx, r, consultation{
		key: step.key(), role: cmp.Or(r.settings.UsageRole, string(r.Kind)), models: r.settings.Models, policy: r.stepPolicy(),
		request: view.Request(), previewStep: step.Number, keep: a.keepReply(r, step, view),
	})
	if limit, ok := errors.AsType[*limitError](err); ok {
		return stop(api.Budget, limit.reason, true)
	}
	failure, ok := errors.AsType[*model.Error](err)
	switch {
	case !ok:
		return nil, err
	case failure.Fault == model.Overflow && compresses:
		return &Decision{Compress: &Compression{Step: step, From: view.Context.ID, Overflow: failure.Message, Window: failure.Window, Origin: failure.Origin}}, nil
	}
	return &Decision{End: &Ending{Step: step, Status: api.Failed, Reason: failure.Message, Withdraw: failure.Fault == model.Rejected}}, nil
}

// admit reserves the step, and gives the model what has come for it since the last one.
func (a *Agent) admit(ctx context.Context, r *run, step Step, rut rut) error {
	return a.DB.InTx(ctx, func(q *store.Queries) error {
		// The root pays for the step, and a parent is always locked first.
		row, err := task.Lock(ctx, q, r.RootID)
		if err == nil && r.ID != r.RootID {
			row, err = task.Lock(ctx, q, r.ID)
		}
		if err != nil {
			return err
		}
		if row.Status != api.Running {
			return errOvertaken
		}
		if err := reserveStep(ctx, q, r, row, step); err != nil {
			return err
		}
		if rut.warn {
			if err := addNotice(ctx, q, r, step, repeatingNotice, prompt.Repeating(rut.times)); err != nil {
				return err
			}
		}
		if err := q.DeliverInbox(ctx, store.DeliverInboxParams{TaskID: r.ID, LogID: r.LogID, Step: step.Number}); err != nil || r.Kind != api.KindTurn {
			return err
		}
		if err := tellBackground(ctx, q, r, step); err != nil {
			return err
		}
		return remind(ctx, q, r, step)
	})
}

// errOvertaken stops an attempt whose task was closed, or whose step was taken, under it. The next attempt finds out which.
var errOvertaken = errors.New("the task has moved on")

// The positions of the runtime's notices within a step.
const (
	repeatingNotice = iota
	closingNotice
	hookNotice
	recalledNotice
	missedNotice
	goalNotice
	goalOverNotice
)

func addNotice(ctx context.Context, q *store.Queries, r *run, step Step, position int64, content string) error {
	return q.AddText(ctx, store.AddTextParams{LogID: r.LogID, TaskID: r.ID, Step: step.Number, Kind: store.Notice, Position: position, Content: content})
}

// keepReply returns the function that stores a step's reply whole, with a pending result for each call.
func (a *Agent) keepReply(r *run, step Step, view *transcript.View) func(context.Context, *store.Queries, model.Reply) error {
	return func(ctx context.Context, q *store.Queries, reply model.Reply) error {
		// The conversation of a task that has ended may have moved on.
		if row, err := task.Lock(ctx, q, r.ID); err != nil || row.Status != api.Running {
			return err
		}
		calls := view.WithUniqueIDs(reply.Message.Calls, step.key())
		if len(calls) > maxCalls {
			calls[maxCalls-1].Broken = fmt.Sprintf("too many calls in one reply: this one and the %d after it were not run", len(calls)-maxCalls)
			calls = calls[:maxCalls]
		}
		row := store.AddReplyParams{
			LogID: r.LogID, TaskID: r.ID, Step: step.Number, Content: a.Keys.Redact(reply.Message.Content),
			PromptTokens: min(reply.Usage.InputTokens, math.MaxInt32), ContextID: view.Context.ID,
		}
		results := store.AddPendingResultsParams{LogID: r.LogID, TaskID: r.ID, Step: step.Number}
		for _, call := range calls {
			results.CallIds, results.ToolNames = append(results.CallIds, call.ID), append(results.ToolNames, call.Name)
		}
		if len(calls) > 0 {
			row.Calls = []byte(text.JSON(calls))
		}
		if reply.Message.Reasoning != nil {
			row.Reasoning = []byte(text.JSON(reply.Message.Reasoning))
		}
		if added, err := q.AddReply(ctx, row); err != nil || added == 0 {
			return err
		}
		if reply.Capped {
			if err := q.AddNotice(ctx, r.ID, "the answer stops at the model's output limit: raise model.max_tokens, or ask it to go on"); err != nil {
				return err
			}
		}
		if r.goal != nil {
			if err := flagDrift(ctx, q, r, driftIn(row.Content)); err != nil {
				return err
			}
		}
		if err := q.AddPendingResults(ctx, results); err != nil {
			return err
		}
		if err := q.CountStep(ctx, r.ID); err != nil {
			return err
		}
		return q.Send(ctx, store.Signal{TaskID: r.ID})
	}
}

// decide reads what follows from the stored reply, which is the only one that counts.
func (a *Agent) decide(ctx context.Context, r *run, step Step) (Decision, error) {
	crashpoint.Reach(crashpoint.ReplyStored)
	reply, err := a.reply(ctx, step)
	if errors.Is(err, store.ErrNotFound) {
		// Only a task that has ended gets here without one, and it keeps the status that it has.
		return Decision{End: &Ending{Step: step, Status: api.Canceled}}, nil
	}
	if err != nil {
		return Decision{}, err
	}
	calls, err := transcript.Calls(reply.Calls)
	if err != nil {
		return Decision{}, err
	}
	decision := Decision{Said: a.preview(reply.Content)}
	for position, call := range calls {
		tool, _ := a.Tools.Find(a.Tools.Unwrap(call).Name)
		decision.Calls = append(decision.Calls, Call{
			Step: step, Position: position, Summary: a.Tools.Summary(call, a.Keys.Redact), ReadOnly: tool.ReadOnly, Delegates: tool.Delegates,
		})
	}
	if len(calls) > 0 {
		return decision, nil
	}
	// Read anew, since it may have been set or cleared during the call.
	goal, err := a.goalOf(ctx, r)
	decision.End = &Ending{Step: step, Status: api.Completed, Check: goal != nil}
	return decision, err
}

func (a *Agent) reply(ctx context.Context, step Step) (store.Message, error) {
	return a.DB.GetMessage(ctx, store.GetMessageParams{TaskID: step.TaskID, Step: step.Number, Kind: store.Reply})
}

func (a *Agent) preview(content string) string {
	return text.Preview(a.Keys.Redact(text.Head(content, 16<<10)), previewChars)
}

// Report has the model say what is done and what is left, with the same tools declared and
// none run. If it cannot, the task ends all the same, with the runtime's own words.
func (a *Agent) Report(ctx context.Context, ending Ending) error {
	release, err := a.alone(ctx, ending.key())
	if err != nil {
		return err
	}
	defer release()
	r, err := a.load(ctx, ending.TaskID)
	if err != nil || r.Status != api.Running || r.Steps >= ending.Number {
		return err
	}
	if err := addNotice(ctx, a.DB.Queries, r, ending.Step, closingNotice, prompt.Closing(ending.Reason)); err != nil {
		return err
	}
	view, err := a.view(ctx, r)
	if err != nil {
		return err
	}
	request := view.Request()
	request.TextOnly = true
	policy := r.briefPolicy()
	policy.paysOnce = true
	err = a.consult(ctx, r, consultation{
		key: ending.key() + "/report", role: cmp.Or(r.settings.UsageRole, string(r.Kind)), models: r.settings.Models, policy: policy,
		request: request, previewStep: ending.Number, beyondBudget: true, keep: a.keepReply(r, ending.Step, view),
	})
	if failure, ok := errors.AsType[*model.Error](err); ok {
		return a.DB.AddNotice(ctx, r.ID, "the closing report could not be written: "+failure.Message)
	}
	return err
}
