// Package tool holds what the model can do. A tool is one file, with typed parameters,
// a description and a handler, and one line in [Builtin].
//
// A tool's failure is a [Result] for the model. A Go error means that the runtime could
// not do its part, and the call is attempted again.
package tool

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"syscall"
	"time"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/browser"
	"github.com/herma-agent/herma/internal/ledger"
	"github.com/herma-agent/herma/internal/memory"
	"github.com/herma-agent/herma/internal/model"
	"github.com/herma-agent/herma/internal/recall"
	"github.com/herma-agent/herma/internal/shell"
	"github.com/herma-agent/herma/internal/site"
	"github.com/herma-agent/herma/internal/skill"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/text"
	"github.com/herma-agent/herma/internal/todo"
)

// Tool is something that the model can call.
type Tool struct {
	model.ToolDef
	Set Set
	// ReadOnly calls run side by side, and simply run again after a crash. Any other
	// tool sees to it that its effect happens once: by [Call.Intend], or by the ledger's key.
	ReadOnly bool
	// Core tools are declared in every request. The rest cost nothing until tool_search is asked for them.
	Core bool

	// Delegates says that calls hand their work to subagents, and so may run side by side with each other.
	Delegates bool

	hint    string
	order   []string
	aliases []string
	needs   func(*Reach) error
	run     func(ctx context.Context, call *Call, arguments string) (Result, error)
	subject func(arguments string) string
}

// Call is one call's surroundings.
type Call struct {
	Reach
	// Conversation is the id under which state lasts from call to call. A subagent has its own.
	Conversation string
	// ID is the same in every attempt at this call, and in no other.
	ID string

	// Site opens the place where commands run and files lie.
	Site func(context.Context) (*site.Site, error)
	// Env returns the environment for commands there, and Job names the call's command.
	Env func(context.Context, *site.Site) ([]string, error)
	Job shell.Job
	// Admit decides on a command that the guard does not simply allow. Its error may be a wait for a person.
	Admit func(context.Context, Proposal) (Permit, error)
	// BeforeChange comes before anything that may change the workspace, with the files that are known to.
	BeforeChange func(ctx context.Context, s *site.Site, paths ...string) error
	// Seen remembers which version of each file the conversation was last shown.
	Seen     Versions
	Browsers *browser.Pool
	// Look asks the vision model about a picture, once however often the call is attempted. It uses the call's intent.
	// A [*Refusal] is for the model to hear.
	Look func(ctx context.Context, image []byte, question string) (string, error)
	// Digest has a model answer a question from some text, on the same terms.
	Digest func(ctx context.Context, question, material string) (string, error)
	// Meter makes a paid request within the task's budget, and books it. A [*Refusal] says that the budget is spent.
	Meter func(ctx context.Context, role, modelName string, request func(context.Context) (model.Usage, error)) error

	// Ask returns the user's answer to the call's question with this index, or nothing if none came in time.
	// Delegate returns the call's subagents once they have ended. The error of either may be a wait.
	Ask      func(ctx context.Context, index int, question Question) (string, error)
	Delegate func(context.Context, []Assignment) ([]api.Task, error)
	// Invoke runs a call that this call's script makes, once for each number.
	Invoke   func(ctx context.Context, number int, request model.Call) (Result, error)
	Todos    todo.List
	SetTodos func(context.Context, todo.List) error
	Jobs     func() Jobs

	// CommandTimeout is the default for commands, and Deadline, if set, the end of the task's time.
	CommandTimeout time.Duration
	Deadline       time.Time
	// OutputBytes is how much text a result may show. The rest goes to SpillPath.
	OutputBytes int
	// Scripted says that a script reads the result, and would not notice that it is only a first page.
	Scripted  bool
	SpillPath string

	// Change attributes what the call does to memory and skills.
	Change ledger.Change
	Memory memory.Files
	Skills skill.Library
	Recall recall.Index
	Post   Post

	// Intent is what an earlier attempt at this call was about to do, or nil if none got that far.
	Intent json.RawMessage
	// Intend commits what this attempt is about to do. It must succeed before any side effect.
	Intend func(ctx context.Context, intent any) error

	registry Registry
}

// Versions maps a file, on the task's back end, to a hash of its content.
type Versions interface {
	// Last returns nothing for a file that was never noted.
	Last(ctx context.Context, path string) (hash string, err error)
	Note(ctx context.Context, path, hash string) error
}

// Refusal is an error from the runtime that is the call's result, and no reason for another attempt.
type Refusal struct{ Reason string }

func (r *Refusal) Error() string { return r.Reason }

// atMostOnce does something whose outcome no later attempt could find out.
func (c *Call) atMostOnce(ctx context.Context, act func() (Result, error)) (Result, error) {
	if c.Intent != nil {
		return Failure(UnknownOutcome + ": Herma was interrupted during this call"), nil
	}
	if err := c.intend(ctx, struct{}{}); err != nil {
		return Result{}, err
	}
	return act()
}

// intend is [Call.Intend], and notes that from here on the call may have had its effect.
func (c *Call) intend(ctx context.Context, intent any) error {
	if err := c.Intend(ctx, intent); err != nil {
		return err
	}
	c.Intent = json.RawMessage(text.JSON(intent))
	return nil
}

// failure sorts an error from the site into a result for the model, or an error for another attempt.
// A back end that is lost in the middle of an effect is worth waiting for, since it knows the outcome.
func (c *Call) failure(ctx context.Context, err error) (Result, error) {
	if ctx.Err() != nil || c.Intent != nil && site.IsUnreachable(err) {
		return Result{}, err
	}
	return Failure(err.Error()), nil
}

// Result is what the model is told.
type Result struct {
	// Content is a JSON object.
	Content string
	Failed  bool
	// Dir, if set, is the conversation's working folder from now on.
	Dir string
	// Diff is what the call did to files, for the user to see.
	Diff string
}

// With adds a list to the result, unless the list is empty.
func (r Result) With(name string, list []string) Result {
	if len(list) > 0 {
		fields := strings.TrimSuffix(r.Content, "}")
		if fields != "{" {
			fields += ","
		}
		r.Content = fields + text.JSON(name) + ":" + text.JSON(list) + "}"
	}
	return r
}

// UnknownOutcome opens the result of a call that may or may not have had its effect.
const UnknownOutcome = "outcome unknown, check before repeating"

func success(content any) Result { return Result{Content: text.JSON(content)} }

// Failure tells the model why a call did not work.
func Failure(why string) Result {
	return Result{Content: text.JSON(map[string]string{"error": why}), Failed: true}
}

// isPassing reports whether an error from the ledger is the runtime's, and not the model's to hear.
func isPassing(ctx context.Context, err error) bool {
	return err != nil && (ctx.Err() != nil || store.IsUnavailable(err) || errors.Is(err, syscall.ENOSPC))
}

// refusal sorts an error from the ledger into a result for the model, or an error for another attempt.
func refusal(ctx context.Context, err error) (Result, error) {
	if isPassing(ctx, err) {
		return Result{}, err
	}
	return Failure(err.Error()), nil
}
