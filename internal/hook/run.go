package hook

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/shell"
	"github.com/herma-agent/herma/internal/text"
)

const (
	defaultTimeout = time.Minute
	// blockStatus is the exit status by which a hook refuses.
	blockStatus = 2
	// maxReplyBytes bounds a hook's output, and maxTextBytes the reason or context that is passed on.
	maxReplyBytes = 4 << 20
	maxTextBytes  = 10_000
)

// Runner runs hooks on this machine, outside the sandbox.
type Runner struct {
	// Spool names one occasion. Each hook's spool is this path with a suffix.
	Spool string
	Dir   string
	Env   func() []string
}

// Run runs an event's hooks in order, until one blocks. An error is the runtime's, and never a hook's.
func (r Runner) Run(ctx context.Context, hooks Set, input Input) (Verdict, error) {
	verdict := Verdict{ToolInput: input.ToolInput}
	for i, hook := range hooks.On(input.Event) {
		if names, err := matcher(hook); input.ToolName != nil && err == nil && !names.MatchString(*input.ToolName) {
			continue
		}
		input.ToolInput = verdict.ToolInput
		said, err := r.run(ctx, hook, r.spool(input.Event, i), input)
		failure, failed := errors.AsType[*failure](err)
		switch {
		// One that a restart cut short may have been about to refuse.
		case failed && (hook.FailClosed || failure.interrupted && input.Event != TurnEnd):
			verdict.Block = fmt.Sprintf("the hook %q %s", hook.Command, failure.what)
		case failed:
			verdict.Problems = append(verdict.Problems, fmt.Sprintf("the %s hook %q was passed over: it %s", input.Event, hook.Command, failure.what))
		case err != nil:
			return Verdict{}, err
		default:
			said.addTo(&verdict)
		}
		if verdict.Block != "" {
			break
		}
	}
	return verdict, nil
}

// Forget removes what the hooks of these events left, once nothing can ask for it again.
func (r Runner) Forget(hooks Set, events ...Event) {
	for _, event := range events {
		for i := range hooks.On(event) {
			_ = os.RemoveAll(r.spool(event, i)) // What is left goes with the task's other spools.
		}
	}
}

func (r Runner) spool(event Event, index int) string {
	return fmt.Sprintf("%s.%s.%d", r.Spool, event, index)
}

// failure is a hook that gave no answer.
type failure struct {
	what        string
	interrupted bool
}

func (f *failure) Error() string { return f.what }

func (r Runner) run(ctx context.Context, hook config.Hook, dir string, input Input) (reply, error) {
	argv, err := words(hook)
	if err != nil {
		return reply{}, &failure{what: "could not start: " + err.Error()}
	}
	stdin, stdout := filepath.Join(dir, "stdin"), filepath.Join(dir, "stdout")
	if err := prepareOnce(dir, stdin, input); err != nil {
		return reply{}, err
	}
	timeout := cmp.Or(hook.Timeout, defaultTimeout)
	script := fmt.Sprintf("exec %s <%s >%s", text.ShellWords(argv...), text.ShellWords(stdin), text.ShellWords(stdout))
	outcome, err := shell.Spool(dir).Run(ctx, shell.Command{Script: script, Dir: r.Dir, Env: r.Env(), Timeout: timeout})
	if unstarted, ok := errors.AsType[*shell.StartError](err); ok {
		return reply{}, &failure{what: "could not start: " + unstarted.Err.Error()}
	}
	complaint := strings.TrimSpace(text.Clean(string(outcome.Output)))
	switch {
	case err != nil:
		return reply{}, err
	case outcome.End == shell.TimedOut:
		return reply{}, &failure{what: fmt.Sprintf("timed out after %s", timeout)}
	case outcome.End != shell.Exited:
		return reply{}, &failure{what: "was interrupted", interrupted: true}
	}

	said, err := readReply(stdout)
	switch {
	case outcome.ExitCode == blockStatus:
		return reply{Action: "block", Message: cmp.Or(said.Message, said.Reason, complaint)}, nil
	case outcome.ExitCode != 0 && !said.blocks():
		return reply{}, &failure{what: strings.TrimSuffix(fmt.Sprintf("exited with status %d: %s", outcome.ExitCode, text.Preview(complaint, 200)), ": ")}
	case err != nil:
		return reply{}, &failure{what: err.Error()}
	}
	return said, nil
}

// prepareOnce takes the input file, which appears last and whole, as the sign that the spool is ready.
func prepareOnce(dir, stdin string, input Input) error {
	if _, err := os.Stat(stdin); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := shell.Spool(dir).Prepare(); err != nil {
		return err
	}
	if err := os.WriteFile(stdin+".new", []byte(text.JSON(input)+"\n"), 0o600); err != nil {
		return err
	}
	return os.Rename(stdin+".new", stdin)
}

// reply is what a hook printed. A refusal has two spellings, Hermes Agent's and Claude Code's.
type reply struct {
	Action   string                     `json:"action"`
	Message  string                     `json:"message"`
	Decision string                     `json:"decision"`
	Reason   string                     `json:"reason"`
	Args     map[string]json.RawMessage `json:"args"`
	Context  string                     `json:"context"`
}

func readReply(path string) (said reply, err error) {
	file, err := os.Open(path)
	if err != nil {
		return said, fmt.Errorf("left no output: %w", err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxReplyBytes+1))
	if err != nil || len(data) > maxReplyBytes {
		return said, fmt.Errorf("printed more than %d MiB", maxReplyBytes>>20)
	}
	if data = bytes.TrimSpace([]byte(text.Decode(data))); len(data) > 0 && json.Unmarshal(data, &said) != nil {
		return reply{}, fmt.Errorf("printed %q, which is not the JSON object of a hook", text.Preview(string(data), 80))
	}
	return said, nil
}

func (r reply) blocks() bool {
	return strings.EqualFold(r.Action, "block") || strings.EqualFold(r.Decision, "block")
}

func (r reply) addTo(verdict *Verdict) {
	if context := strings.TrimSpace(r.Context); context != "" {
		verdict.Context = append(verdict.Context, text.Ends(text.Clean(context), maxTextBytes))
	}
	if r.blocks() {
		verdict.Block = text.Ends(text.Clean(cmp.Or(r.Message, r.Reason, "no reason was given")), maxTextBytes)
		return
	}
	var arguments map[string]json.RawMessage
	if strings.EqualFold(r.Action, "modify") && json.Unmarshal(verdict.ToolInput, &arguments) == nil && arguments != nil {
		for name, value := range r.Args {
			arguments[name] = value
		}
		verdict.ToolInput = json.RawMessage(text.JSON(arguments))
	}
}
