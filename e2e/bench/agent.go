package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os/exec"

	"github.com/herma-agent/herma/e2e/rig"
)

// agent is a program under measurement, in a scratch home of its own.
type agent interface {
	fmt.Stringer
	// shellTool names its tool that runs a command.
	shellTool() string

	// up starts the stack unless it runs, and returns when it takes work.
	up(context.Context) error
	// down stops all of it, if it runs.
	down(context.Context) error
	// kill sends the main process SIGKILL, and returns when it is gone.
	kill(context.Context) error
	// stack finds the running processes.
	stack() (stack, error)
	// drain waits for what the agent does after its answers, so that this is not charged to the next sample.
	drain(context.Context) error

	// command is the [door] of the command line. It starts a stack that is stopped.
	command(context.Context, *job) (string, error)
	// post is the [door] of /v1/chat/completions. It needs a stack that is up.
	post(context.Context, *job) (string, error)
	// detach hands a job over, and does not wait for its answer.
	detach(context.Context, *job) error
}

// output runs a command, and returns its standard output.
func output(cmd *exec.Cmd) (string, error) {
	result := rig.Collect(cmd)
	return result.Stdout, result.Err()
}

// endpoint is an agent's OpenAI-compatible API.
type endpoint struct{ url, token, model string }

// complete sends one prompt without streaming, and returns the body of the reply.
func (e endpoint) complete(ctx context.Context, prompt string) (string, error) {
	body, err := json.Marshal(map[string]any{"model": e.model, "messages": []map[string]string{{"role": "user", "content": prompt}}})
	if err != nil {
		return "", err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.url+"/v1/chat/completions", bytes.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header.Set("Authorization", "Bearer "+e.token)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("POST %s: %s: %s", request.URL.Path, response.Status, bytes.TrimSpace(reply))
	}
	return string(reply), err
}
