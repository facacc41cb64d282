package tool

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"github.com/herma-agent/herma/internal/model"
	"github.com/herma-agent/herma/internal/text"
)

// Registry is a list of tools, in the order in which the model is shown them.
type Registry []Tool

// Builtin returns Herma's own tools.
func Builtin() Registry { return builtin() }

var builtin = sync.OnceValue(func() Registry {
	return Registry{
		terminalTool(),
		readFileTool(),
		writeFileTool(),
		patchTool(),
		searchFilesTool(),
		memoryTool(),
		skillsListTool(),
		skillViewTool(),
		skillManageTool(),
		toolSearchTool(),
		toolCallTool(),
		processTool(),
		sessionSearchTool(),
		todoTool(),
		clarifyTool(),
		delegateTaskTool(),
		executeCodeTool(),
		cronjobTool(),
		webSearchTool(),
		webExtractTool(),
		browserNavigateTool(),
		browserSnapshotTool(),
		browserClickTool(),
		browserTypeTool(),
		browserScrollTool(),
		browserPressTool(),
		browserBackTool(),
		browserScreenshotTool(),
		browserVisionTool(),
		browserConsoleTool(),
		visionAnalyzeTool(),
		imageGenerateTool(),
		textToSpeechTool(),
		transcribeAudioTool(),
		sendMessageTool(),
	}
})

// Definitions declares the core tools that a task may use.
func (r Registry) Definitions(reach *Reach) []model.ToolDef {
	hasMore := len(r.Catalogue(reach)) > 0
	definitions := []model.ToolDef{}
	for _, t := range r.where(func(t Tool) bool { return t.Core && reach.allows(t) && (t.Set != "" || hasMore) }) {
		definitions = append(definitions, t.ToolDef)
	}
	return definitions
}

// Deferred returns the other tools that a task may use, and that have what they need.
func (r Registry) Deferred(reach *Reach) Registry {
	return r.where(func(t Tool) bool { return !t.Core && reach.allows(t) && reach.Lacks(t) == nil })
}

func (r Registry) where(keep func(Tool) bool) Registry {
	return slices.DeleteFunc(slices.Clone(r), func(t Tool) bool { return !keep(t) })
}

// Find returns the tool with this name or alias.
func (r Registry) Find(name string) (Tool, bool) {
	index := slices.IndexFunc(r, func(t Tool) bool { return t.Name == name || slices.Contains(t.aliases, name) })
	if index < 0 {
		return Tool{}, false
	}
	return r[index], true
}

// Summary says in one line what a call does, such as "terminal: go test ./...".
// Secrets are masked by redact before the line is cut, so that none is left half hidden.
func (r Registry) Summary(request model.Call, redact func(string) string) string {
	request = r.Unwrap(request)
	summary := request.Name
	if tool, ok := r.Find(request.Name); ok {
		if subject := tool.subject(request.Arguments); subject != "" {
			summary += ": " + subject
		}
	}
	return text.Preview(redact(summary), 100)
}

// Pick returns the tool for a request, or else what to tell the model.
func (r Registry) Pick(ctx context.Context, reach *Reach, request model.Call) (Tool, error) {
	tool, exists := r.Find(request.Name)
	usable := func() string {
		return r.where(func(t Tool) bool { return t.Core && t.Set != "" && reach.allows(t) }).names()
	}
	switch {
	case request.Broken != "":
		return Tool{}, errors.New(request.Broken)
	case !exists && strings.HasPrefix(request.Name, mcpPrefix):
		return findMCPTool(ctx, reach, request.Name)
	case !exists:
		return Tool{}, fmt.Errorf("there is no tool named %q; use one of: %s, or find another with tool_search", request.Name, usable())
	case !reach.allows(tool):
		return Tool{}, fmt.Errorf("refused: %s is not allowed here; use only: %s", request.Name, usable())
	}
	if err := reach.Lacks(tool); err != nil {
		return Tool{}, fmt.Errorf("%s cannot be used: %w", tool.Name, err)
	}
	return tool, nil
}

// Run carries out a request.
func (r Registry) Run(ctx context.Context, call *Call, request model.Call) (result Result, err error) {
	request, call.registry = r.Unwrap(request), r
	tool, err := r.Pick(ctx, &call.Reach, request)
	if err != nil && call.Intent != nil {
		return Failure(fmt.Sprintf("%s: %s", UnknownOutcome, call.Secrets.Redact(err.Error()))), ctx.Err()
	} else if err != nil {
		return Failure(call.Secrets.Redact(err.Error())), ctx.Err()
	}

	// A bug in a tool would otherwise be attempted again for ever.
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("tool panicked", "tool", tool.Name, "panic", cause, "stack", string(debug.Stack()))
			result, err = Failure(fmt.Sprintf("%s: the tool crashed: %v", UnknownOutcome, cause)), nil
		}
	}()
	result, err = tool.run(ctx, call, request.Arguments)
	if refused, ok := errors.AsType[*Refusal](err); ok {
		result = Failure(refused.Reason)
	} else if err != nil {
		return Result{}, err
	}
	result.Content = call.Secrets.Redact(result.Content)
	return call.bound(result), nil
}

func (r Registry) names() string {
	names := make([]string, len(r))
	for i, tool := range r {
		names[i] = tool.Name
	}
	return strings.Join(names, ", ")
}
