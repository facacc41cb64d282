package tool

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/herma-agent/herma/internal/model"
	"github.com/herma-agent/herma/internal/shell"
	"github.com/herma-agent/herma/internal/site"
	"github.com/herma-agent/herma/internal/text"
	"github.com/herma-agent/herma/internal/wait"
)

const (
	maxScriptCalls   = 500
	maxRequestBytes  = 16 << 20
	longestMailPause = 50 * time.Millisecond
)

// mailbox carries a script's tool calls as files, N/request and N/reply. Files need no
// connection, so they work on every back end, and a script simply waits while the worker is dead.
type mailbox struct {
	files shell.Files
	dir   string
}

// ScriptJob names the command of a script's call.
func ScriptJob(script shell.Job, number int) shell.Job {
	return shell.Job{Task: script.Task, Name: fmt.Sprintf("%s.%d", script.Name, number)}
}

// serve answers calls in order until ctx ends or the runtime fails. It returns the number of a call that it left unfinished.
func (b mailbox) serve(ctx context.Context, call *Call) (unfinished int, err error) {
	for number := 1; ; number++ {
		folder := fmt.Sprintf("%s/%d/", b.dir, number)
		written, err := b.await(ctx, folder+"request")
		if ctx.Err() != nil || site.IsUnreachable(err) {
			return 0, cmp.Or(ctx.Err(), err)
		}
		if _, err := b.files.Read(ctx, folder+"reply", 0); errors.Is(err, shell.ErrTooLarge) {
			continue // An earlier attempt has answered it.
		}
		var request model.Call
		if err == nil {
			request, err = call.registry.scriptRequest(string(written), number)
		}
		var result Result
		if err != nil {
			result = Failure(err.Error())
		} else if result, err = call.Invoke(ctx, number, request); err != nil {
			return number, cmp.Or(ctx.Err(), err)
		}
		status := "ok\n"
		if result.Failed {
			status = "failed\n"
		}
		// A script that has broken its own mailbox waits until its time is up.
		if err := b.files.Write(ctx, folder+"reply", []byte(status+result.Content)); site.IsUnreachable(err) {
			return 0, err
		} else if err != nil {
			<-ctx.Done()
		}
	}
}

func (b mailbox) await(ctx context.Context, path string) ([]byte, error) {
	for pause := time.Millisecond; ; pause = min(2*pause, longestMailPause) {
		started := time.Now()
		if data, err := b.files.Read(ctx, path, maxRequestBytes); !errors.Is(err, fs.ErrNotExist) {
			return data, err
		}
		// A far back end, where a look is slow, is looked at less often.
		if wait.For(ctx, pause+time.Since(started)) != nil {
			return nil, ctx.Err()
		}
	}
}

// scriptRequest reads a tool's name, and on the next line an object or Python's [positional, named].
func (r Registry) scriptRequest(written string, number int) (model.Call, error) {
	name, arguments, _ := strings.Cut(text.Clean(written), "\n")
	request := model.Call{Name: text.Preview(name, 200), Arguments: cmp.Or(strings.TrimSpace(arguments), "{}")}
	var positional []json.RawMessage
	named := map[string]json.RawMessage{}
	if json.Unmarshal([]byte(arguments), &[]any{&positional, &named}) == nil {
		t, _ := r.Find(name)
		if len(positional) > len(t.order) {
			return request, fmt.Errorf("give the arguments of %s by name", request.Name)
		}
		for i, value := range positional {
			named[t.order[i]] = value
		}
		request.Arguments = text.JSON(named)
	}
	request = r.Unwrap(request)
	switch t, _ := r.Find(request.Name); {
	case number > maxScriptCalls:
		return request, fmt.Errorf("a script may make at most %d calls", maxScriptCalls)
	case t.Set == CodeSet, t.Set == DelegationSet, t.Set == ClarifySet:
		return request, fmt.Errorf("a script cannot call %s", request.Name)
	}
	return request, nil
}
