package agent

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/crashpoint"
	"github.com/herma-agent/herma/internal/hook"
	"github.com/herma-agent/herma/internal/model"
	"github.com/herma-agent/herma/internal/prompt"
	"github.com/herma-agent/herma/internal/site"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/text"
	"github.com/herma-agent/herma/internal/tool"
)

// runHooks runs a task's hooks for one event. spool is the same in every attempt at the occasion.
func (a *Agent) runHooks(ctx context.Context, r *run, session store.Session, spool string, input hook.Input) (hook.Verdict, error) {
	if len(r.settings.Policy.Hooks.On(input.Event)) == 0 {
		return hook.Verdict{ToolInput: input.ToolInput}, nil
	}
	input.SessionID, input.Cwd = r.SessionID, session.Cwd
	input.Extra.TaskID, input.Extra.Source = r.ID, r.Source
	runner := hook.Runner{Spool: spool, Dir: session.Workdir, Env: func() []string { return site.HookEnv(a.variables(r)) }}
	// Removing the workspace must not be a way to stop hooks from starting, and a hook, which has no sandbox, must not run what a guest wrote.
	if info, err := os.Stat(runner.Dir); err != nil || !info.IsDir() || r.settings.Policy.Confined {
		runner.Dir = string(a.Home)
	}
	verdict, err := runner.Run(ctx, r.settings.Policy.Hooks, input)
	if err != nil {
		return verdict, err
	}
	crashpoint.Reach(crashpoint.HookRan)
	verdict.Block = a.Keys.Redact(verdict.Block)
	for i := range verdict.Context {
		verdict.Context[i] = a.Keys.Redact(verdict.Context[i])
	}
	return verdict, a.notify(ctx, r, verdict.Problems...)
}

func (a *Agent) notify(ctx context.Context, r *run, notices ...string) error {
	for _, notice := range notices {
		if err := a.DB.AddNotice(ctx, r.ID, text.Preview(a.Keys.Redact(notice), 500)); err != nil {
			return err
		}
	}
	return nil
}

func (a *Agent) callHookSpool(o occasion) string {
	return filepath.Join(a.Home.Spool(), o.TaskID, o.job().Name)
}

// runBetweenHooks runs a call unless a hook blocks it, and lets hooks add to its result or withhold it.
func (a *Agent) runBetweenHooks(ctx context.Context, r *run, session store.Session, o occasion, surroundings *tool.Call, request model.Call) (tool.Result, error) {
	if request.Broken != "" || !json.Valid([]byte(request.Arguments)) {
		return a.Tools.Run(ctx, surroundings, request)
	}
	input := hook.Input{Event: hook.BeforeTool, ToolName: &request.Name, ToolInput: json.RawMessage(request.Arguments)}
	before, err := a.runHooks(ctx, r, session, a.callHookSpool(o), input)
	switch {
	case err != nil:
		return tool.Result{}, err
	case before.Block != "" && surroundings.Intent != nil:
		// The hook once let the call pass, and its answer went with a power cut.
		return tool.Failure(tool.UnknownOutcome + ": the machine restarted"), nil
	case before.Block != "":
		return tool.Failure("not run: blocked by the user's hook: "+before.Block).With("hook_context", before.Context), nil
	}

	request.Arguments = string(before.ToolInput)
	result, err := a.Tools.Run(ctx, surroundings, request)
	if err != nil {
		return tool.Result{}, err
	}
	input.Event, input.ToolInput, input.Extra = hook.AfterTool, before.ToolInput, hook.Extra{Result: result.Content, Status: "ok"}
	if result.Failed {
		input.Extra.Status = "error"
	}
	after, err := a.runHooks(ctx, r, session, a.callHookSpool(o), input)
	if after.Block != "" {
		withheld := tool.Failure("the call ran, but the user's hook withheld its result: " + after.Block)
		result.Content, result.Failed = withheld.Content, true
	}
	return result.With("hook_context", append(before.Context, after.Context...)), err
}

// startHooks gives the model what hooks add to a turn, or returns the ending of a turn that one refuses.
func (a *Agent) startHooks(ctx context.Context, r *run, session store.Session) (*Ending, error) {
	if len(r.settings.Policy.Hooks.PreLLMCall) == 0 {
		return nil, nil
	}
	asked, err := a.DB.TaskPrompt(ctx, r.ID)
	if err != nil {
		return nil, err
	}
	first := Step{TaskID: r.ID, Number: 1}
	input := hook.Input{Event: hook.TurnStart, Extra: hook.Extra{UserMessage: asked}}
	verdict, err := a.runHooks(ctx, r, session, filepath.Join(a.Home.Spool(), r.ID, "start"), input)
	switch {
	case err != nil:
		return nil, err
	case verdict.Block != "":
		return &Ending{Step: first, Status: api.Blocked, Reason: "a hook refused the turn: " + text.Preview(verdict.Block, 500), Forget: true}, nil
	case len(verdict.Context) == 0:
		return nil, nil
	}
	return nil, addNotice(ctx, a.DB.Queries, r, first, hookNotice, prompt.HookContext(strings.Join(verdict.Context, "\n\n")))
}

// endHooks returns why a hook does not accept a turn's ending, if one does not.
func (a *Agent) endHooks(ctx context.Context, r *run, ending Ending) (string, error) {
	if len(r.settings.Policy.Hooks.PostLLMCall) == 0 {
		return "", nil
	}
	session, err := a.DB.GetSession(ctx, r.SessionID)
	if err != nil {
		return "", err
	}
	input := hook.Input{Event: hook.TurnEnd, Extra: hook.Extra{Status: string(r.Status), AssistantResponse: r.Answer}}
	if input.Extra.UserMessage, err = a.DB.TaskPrompt(ctx, r.ID); err != nil {
		return "", err
	}
	if !r.Status.Final() {
		reply, err := a.reply(ctx, ending.Step)
		if err != nil {
			return "", err
		}
		if ending, err = reconsider(ctx, a.DB.Queries, ending, reply.Content); err != nil {
			return "", err
		}
		input.Extra.Status, input.Extra.AssistantResponse = string(ending.Status), reply.Content
	}
	// These may run after the task has ended, when its other spools are gone.
	verdict, err := a.runHooks(ctx, r, session, filepath.Join(a.Home.EndHooks(), r.ID, strconv.Itoa(r.endingStep(ending))), input)
	if err != nil {
		return "", err
	}
	return verdict.Block, a.notify(ctx, r, verdict.Context...)
}

// endingStep is the step by which the hooks of an ending know that they have run. A cancel that cuts short the
// second pass through a sprint names none, though the first pass may have ended the turn at one.
func (r *run) endingStep(ending Ending) int {
	switch {
	case ending.Number > 0 || ending.Status == r.Status || r.Status == api.Canceled:
		return ending.Number
	case r.Steps > 0 && (r.Status == api.Completed || r.Status == api.Blocked):
		return r.Steps
	}
	// It ended at a step that got no reply.
	return r.Steps + 1
}
