// Package rig drives the built herma program on a throwaway home, as a user's script would.
// The end-to-end tests, the fault campaign and the demo share it.
package rig

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/herma-agent/herma/internal/scripted"
	"github.com/herma-agent/herma/internal/wait"
)

// Herma is one program, one home and the environment to run it in.
type Herma struct {
	Binary string
	Home   string
	// Env is added to this process's environment, less its Herma settings and keys.
	Env []string
}

// With returns the same home with more variables.
func (h Herma) With(variables ...string) Herma {
	h.Env = slices.Concat(h.Env, variables)
	return h
}

// Using returns the same home, pointed at a scripted model.
func (h Herma) Using(server *scripted.Server) Herma {
	return h.With("HERMA_MODEL="+scripted.Model, "OPENAI_BASE_URL="+server.URL, "OPENAI_API_KEY="+scripted.Key)
}

// Path joins names onto the home.
func (h Herma) Path(names ...string) string {
	return filepath.Join(append([]string{h.Home}, names...)...)
}

// Command prepares the program, outside the source tree.
func (h Herma) Command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, h.Binary, args...)
	cmd.Dir = filepath.Dir(h.Home)
	inherited := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return strings.HasPrefix(name, "HERMA_") || strings.HasPrefix(name, "OPENAI_") || strings.HasSuffix(name, "_API_KEY") || strings.HasSuffix(name, "_BOT_TOKEN")
	})
	cmd.Env = slices.Concat(inherited, h.Env, []string{"HERMA_HOME=" + h.Home})
	return cmd
}

// Result is how a command ended. Code is -1 if it could not run, or was killed.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// Err is nil for a command that succeeded.
func (r Result) Err() error {
	if r.Code == 0 {
		return nil
	}
	return fmt.Errorf("exit %d: %s", r.Code, strings.TrimSpace(r.Stderr))
}

// Run runs the program to its end.
func (h Herma) Run(ctx context.Context, args ...string) Result {
	return Collect(h.Command(ctx, args...))
}

// Collect runs a prepared command to its end.
func Collect(cmd *exec.Cmd) Result {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil && cmd.ProcessState.ExitCode() < 0 {
		fmt.Fprintln(&stderr, err)
	}
	return Result{Stdout: stdout.String(), Stderr: stderr.String(), Code: cmd.ProcessState.ExitCode()}
}

// JSON runs a command with --json, and decodes what it printed. The exit code counts only if that is not JSON.
func JSON[T any](ctx context.Context, h Herma, args ...string) (decoded T, err error) {
	result := h.Run(ctx, append([]string{"--json"}, args...)...)
	if err := json.Unmarshal([]byte(result.Stdout), &decoded); err != nil {
		return decoded, fmt.Errorf("herma %s: %w", strings.Join(args, " "), errors.Join(result.Err(), err))
	}
	return decoded, nil
}

// Status is the JSON of `herma status`.
type Status struct {
	Running   bool   `json:"running"`
	Paused    string `json:"paused"`
	PID       int    `json:"pid"`
	HTTPURL   string `json:"http_url"`
	TokenFile string `json:"token_file"`
	Search    string `json:"search"`
	Temporal  struct {
		Address   string `json:"address"`
		Namespace string `json:"namespace"`
		TaskQueue string `json:"task_queue"`
		UIURL     string `json:"ui_url"`
	} `json:"temporal"`
}

// Until polls until done reports true, or returns ctx's error.
func Until(ctx context.Context, done func() bool) error {
	for !done() {
		if wait.For(ctx, 20*time.Millisecond) != nil {
			return ctx.Err()
		}
	}
	return nil
}
