package tool

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"

	"github.com/herma-agent/herma/internal/shell"
	"github.com/herma-agent/herma/internal/site"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/text"
)

const defaultScriptSeconds = 300

var (
	//go:embed script/hermes_tools.py
	pythonTools []byte
	//go:embed script/tools.sh
	shellTools []byte
)

type executeCodeParams struct {
	Code     string `json:"code"`
	Language string `json:"language,omitempty" jsonschema:"python by default."`
	Timeout  int    `json:"timeout,omitempty" jsonschema:"Seconds until the script is killed; 300 by default."`
	// Skills written for Hermes Agent may pass it.
	Reset bool `json:"reset,omitempty" jsonschema:"Has no effect: every script starts afresh."`
}

func executeCodeTool() Tool {
	return define(spec[executeCodeParams]{
		name: "execute_code",
		hint: "a script that calls your tools, for many mechanical steps",
		description: "Run a script that calls your tools, and get back only what it prints. Use it for loops, or to filter large results.\n" +
			"Python: `from hermes_tools import read_file, terminal`, or any other tool's name. Each takes the tool's parameters and returns " +
			"its result as a dict, with the key \"error\" if it failed: `terminal(command=\"ls\")[\"output\"]`, `read_file(path=\"a\")[\"content\"]`.\n" +
			"Shell: `herma_tool read_file '{\"path\":\"a\"}'` prints the result as JSON.\n" +
			fmt.Sprintf("Their relative paths start from the terminal's folder, not the script's. At most %d calls. One that needs approval is refused, and a script cannot delegate or ask the user.", maxScriptCalls),
		set:     CodeSet,
		choices: map[string][]any{"language": {"python", "shell", "bash", "sh"}},
		subject: func(p executeCodeParams) string { return p.Code },
		run:     executeCode,
	})
}

// executeCode runs the script as a command, with all that holds for one, and meanwhile serves its calls.
func executeCode(ctx context.Context, call *Call, p executeCodeParams) (Result, error) {
	if strings.TrimSpace(p.Code) == "" {
		return Failure("code is empty"), nil
	}
	s, err := call.Site(ctx)
	if err != nil {
		return call.failure(ctx, err)
	}
	box := mailbox{files: s, dir: s.Scratch(call.Job)}
	if call.Intent == nil {
		if err := box.stock(ctx); err != nil {
			return call.failure(ctx, err)
		}
	}
	scripted := s.AlsoWriting(box.dir)
	scripted.Backend = withTools{Backend: s.Backend, dir: box.dir}
	command := *call
	command.Site = func(context.Context) (*site.Site, error) { return scripted, nil }

	running, stop := context.WithCancel(ctx)
	defer stop()
	var unfinished int
	served := make(chan error, 1)
	go func() {
		var err error
		unfinished, err = box.serve(running, call)
		served <- err
		stop()
	}()
	result, err := runTerminal(running, &command, terminalParams{Command: p.command(), Timeout: cmp.Or(p.Timeout, defaultScriptSeconds)})
	stop()
	if failure := <-served; err != nil && !errors.Is(failure, context.Canceled) {
		return Result{}, failure
	}
	if err == nil && unfinished > 0 {
		// The script was killed, or gave up, while it waited for this call.
		err = s.Stop(ctx, ScriptJob(call.Job, unfinished))
	}
	return result, err
}

// command is the script as the guard judges it, and as a person is shown it.
func (p executeCodeParams) command() string {
	if p.Language != "" && p.Language != "python" {
		return p.Code
	}
	// No text holds its own hash.
	end := "END_" + store.Hash([]byte(p.Code))[:16]
	return fmt.Sprintf("python3 - <<'%s'\n%s\n%[1]s", end, p.Code)
}

func (b mailbox) stock(ctx context.Context) error {
	return errors.Join(b.files.Write(ctx, b.dir+"/hermes_tools.py", pythonTools), b.files.Write(ctx, b.dir+"/tools.sh", shellTools))
}

// withTools is a back end whose commands can call tools through a mailbox, which goes when they end.
type withTools struct {
	shell.Backend
	dir string
}

func (w withTools) Run(ctx context.Context, job shell.Job, command shell.Command) (shell.Outcome, error) {
	// The script starts on the first line, so that errors give its own line numbers.
	const around = `export HERMA_CALLS=%s PYTHONUNBUFFERED=1; export PYTHONPATH="$HERMA_CALLS${PYTHONPATH:+:$PYTHONPATH}"; . "$HERMA_CALLS/tools.sh"; ( :; %s
); set -- $?; rm -rf "$HERMA_CALLS" 2>/dev/null; exit "$1"`
	command.Script = fmt.Sprintf(around, text.ShellWords(w.dir), command.Script)
	return w.Backend.Run(ctx, job, command)
}
