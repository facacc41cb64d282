package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/e2e/rig"
	"github.com/herma-agent/herma/internal/daemon"
	"github.com/herma-agent/herma/internal/home"
)

// herma is Herma with its default settings, but for the model and no Meilisearch.
type herma struct {
	rig.Herma
	workspace string
	api       endpoint
	// sessions holds the id of each named conversation.
	sessions map[string]string
}

// newHerma makes a home under dir that has settings, and has never been started.
func newHerma(binary, dir string, m *model) (*herma, error) {
	root, err := os.MkdirTemp(dir, "herma-")
	if err != nil {
		return nil, err
	}
	h := &herma{
		Herma:     rig.Herma{Binary: binary, Home: filepath.Join(root, "home")},
		workspace: filepath.Join(root, "workspace"),
		sessions:  map[string]string{},
	}
	// In a file they reach the daemon too, which needs them for HTTP and after a kill.
	settings := append(rig.Herma{}.Using(m.server).Env, "HERMA_SEARCH_MEILISEARCH_ENABLED=false", "")
	return h, errors.Join(os.Mkdir(h.Home, 0o700), os.Mkdir(h.workspace, 0o700),
		os.WriteFile(h.Path(".env"), []byte(strings.Join(settings, "\n")), 0o600))
}

func (*herma) String() string { return "Herma" }

func (*herma) shellTool() string { return "terminal" }

// sandbox says which one is in force. Without one, the figures would flatter.
func (h *herma) sandbox(ctx context.Context) (string, error) {
	findings, err := rig.JSON[[]struct{ Name, Status, Detail string }](ctx, h.Herma, "doctor")
	for _, finding := range findings {
		if finding.Name != "sandbox" {
			continue
		}
		if finding.Status != "ok" {
			return "", fmt.Errorf("the sandbox must be on: %s", finding.Detail)
		}
		return finding.Detail, nil
	}
	return "", errors.Join(errors.New("herma doctor says nothing of the sandbox"), err)
}

func (h *herma) up(ctx context.Context) error {
	if err := h.Run(ctx, "up").Err(); err != nil {
		return err
	}
	status, err := rig.JSON[rig.Status](ctx, h.Herma, "status")
	if err != nil {
		return err
	}
	token, err := os.ReadFile(status.TokenFile)
	h.api = endpoint{url: status.HTTPURL, token: strings.TrimSpace(string(token)), model: "herma"}
	return err
}

func (h *herma) down(ctx context.Context) error { return h.Run(ctx, "down").Err() }

func (h *herma) kill(ctx context.Context) error {
	_, err := h.KillDaemon(ctx)
	return err
}

func (h *herma) stack() (stack, error) {
	pid, err := daemon.PID(home.Home(h.Home))
	return stack{name: "daemon", main: pid, postgres: h.PostgresPID()}, err
}

func (h *herma) drain(ctx context.Context) error { return h.Run(ctx, "tasks", "wait", "--all").Err() }

func (h *herma) command(ctx context.Context, j *job) (string, error) {
	args := runArguments(j, h.workspace)
	if j.conversation == "" {
		return output(h.Command(ctx, args...))
	}
	if id := h.sessions[j.conversation]; id != "" {
		args = append(args, "--session", id)
	}
	task, err := rig.JSON[api.Task](ctx, h.Herma, args...)
	h.sessions[j.conversation] = task.SessionID
	return task.Answer, err
}

func (h *herma) post(ctx context.Context, j *job) (string, error) {
	return h.api.complete(ctx, j.prompt())
}

// detach gives each job a folder of its own, as unrelated tasks would have.
func (h *herma) detach(ctx context.Context, j *job) error {
	folder, err := os.MkdirTemp(filepath.Dir(h.workspace), "job-")
	if err != nil {
		return err
	}
	return h.Run(ctx, append(runArguments(j, folder), "--detach")...).Err()
}

func runArguments(j *job, folder string) []string {
	// A turn is told when its steps run low, which would change its requests.
	const defaultSteps = 90
	return []string{"run", "-C", folder, "--max-steps", strconv.Itoa(max(defaultSteps, 2*j.steps)), j.prompt()}
}
