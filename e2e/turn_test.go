package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	workflowpb "go.temporal.io/api/workflow/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/workflow"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/e2e/rig"
	"github.com/herma-agent/herma/internal/scripted"
	"github.com/herma-agent/herma/internal/store"
)

// results returns the content of each tool result.
func results(messages []api.Message) []string {
	var contents []string
	for _, message := range messages {
		if message.Role == "tool" {
			contents = append(contents, message.Content)
		}
	}
	return contents
}

func TestStdoutHoldsOnlyTheAnswer(t *testing.T) {
	working := rig.Shell("echo noise")
	working.Text = "Let me look."
	u := onShared(t).withModel(rig.Sequence(working, scripted.Say("All done.")))

	assert.Equal(t, rig.Result{Stdout: "All done.\n"}, u.try("run", "look"))

	fromStdin := u.Command(u.ctx, "run", "--json", "-")
	fromStdin.Stdin = strings.NewReader("\uFEFFline one\r\nline two\r\n")
	var task map[string]any
	require.NoError(t, json.Unmarshal([]byte(rig.Collect(fromStdin).Stdout), &task))
	assert.True(t, strings.HasPrefix(rig.Prompt(u.lastRequest()), "line one\nline two\n\n<runtime>It is "))
	assert.Subset(t, task, map[string]any{"status": "completed", "answer": "All done.", "steps": 2.0})
	assert.Subset(t, task["usage"], map[string]any{"cost_usd": nil})
}

func TestWrongUsageExitsTwoAndStartsNothing(t *testing.T) {
	u := onShared(t).withModel(rig.Sequence(scripted.Say("unused")))
	writeFile(t, filepath.Join(u.dir, "notes.png"), "not a picture")
	for said, args := range map[string][]string{
		"unknown command":    {"frobnicate"},
		"unknown flag":       {"run", "--fast", "hi"},
		"at least 1 arg":     {"run"},
		"prompt is empty":    {"run", "  "},
		"--max-steps":        {"run", "--max-steps", "0", "hi"},
		"folder that exists": {"run", "-C", filepath.Join(u.dir, "missing"), "hi"},
		"no conversation":    {"run", "--session", "s_missing", "hi"},
		"not a PNG":          {"run", "--image", filepath.Join(u.dir, "notes.png"), "hi"},
		"no task":            {"tasks", "wait", "t_missing"},
		"no skill":           {"skills", "show", "missing"},
	} {
		result := u.try(args...)
		assert.Equal(t, 2, result.Code, "%q: %s", args, result.Stderr)
		assert.Contains(t, result.Stderr, said)
		assert.Empty(t, result.Stdout)
	}
	tooLong := u.Command(u.ctx, "run", "-")
	tooLong.Stdin = strings.NewReader(strings.Repeat("a\r\n", api.MaxPromptBytes/3+1))
	assert.Contains(t, rig.Collect(tooLong).Stderr, "longer than 16 MiB")
	assert.Empty(t, u.model.Requests())
}

func TestEachCallOfAReplyGetsItsOwnResultInOrder(t *testing.T) {
	u := onShared(t).withModel(rig.Sequence(
		scripted.Use(
			scripted.Tool("terminal", map[string]any{"command": "mkdir sub && cd sub"}),
			scripted.Tool("write_file", map[string]any{"path": "a.txt", "content": "alpha"}),
			scripted.Tool("read_file", map[string]any{"path": "a.txt"}),
			scripted.Tool("search_files", map[string]any{"pattern": "alp"}),
			scripted.Tool("teleport", nil),
			scripted.Tool("read_file", map[string]any{"offset": 1}),
			scripted.Tool("terminal", map[string]any{"command": "pwd; exit 7"}),
		),
		scripted.Say("done"),
	))
	got := results(u.transcript(u.complete("go")))

	require.Len(t, got, 7)
	for i, want := range []string{`"exit_code":0`, "sub/a.txt", `"content":"alpha"`, "a.txt:1:alpha", "no tool named", "bad arguments", `/sub\n","exit_code":7`} {
		assert.Contains(t, got[i], want)
	}
	assert.Equal(t, "alpha", u.read("sub/a.txt"))
}

func TestCommandsGetTheCallersPathAndNoKeys(t *testing.T) {
	u := onOwnHome(t).withModel(rig.Sequence(rig.Shell("only-on-my-path; env"), scripted.Say("done")))
	u.must("up")
	writeFile(t, filepath.Join(u.dir, "bin", "only-on-my-path"), "#!/bin/sh\necho found it\n")
	require.NoError(t, os.Chmod(filepath.Join(u.dir, "bin", "only-on-my-path"), 0o700))
	u.withEnv("PATH=" + filepath.Join(u.dir, "bin") + ":" + os.Getenv("PATH"))

	output := results(u.transcript(u.complete("go")))[0]
	assert.Contains(t, output, "found it")
	assert.NotContains(t, output, scripted.Key)
}

func TestQueuedTurnsRunOnceInOrder(t *testing.T) {
	release := make(chan struct{})
	u := onShared(t).withModel(func(request scripted.Request) scripted.Response {
		awaitOr(request, release)
		word, _, _ := strings.Cut(rig.Prompt(request), "\n")
		return rig.Sequence(rig.Shell("echo "+word+" >>order"), scripted.Say(word))(request)
	})
	first := u.start("one")
	u.start("--session", first.SessionID, "two")
	dropped := u.start("--session", first.SessionID, "dropped")
	last := u.start("--session", first.SessionID, "three")
	assert.Equal(t, api.Canceled, get[api.Task](u, "tasks", "cancel", dropped.ID).Status)
	close(release)

	assert.Equal(t, "three", u.wait(last).Answer)
	assert.Equal(t, "one\ntwo\nthree\n", u.read("order"))
	assert.NotContains(t, string(u.lastRequest().Body), "dropped")
	u.record("Session-queued", api.SessionWorkflowID(first.SessionID))
}

func TestTurnsThatArriveAsASessionContinuesAsNewRunOnceInOrder(t *testing.T) {
	release := make(chan struct{})
	u := onShared(t).withModel(func(request scripted.Request) scripted.Response {
		awaitOr(request, release)
		word, _, _ := strings.Cut(rig.Prompt(request), "\n")
		return rig.Sequence(rig.Shell("echo "+word+" >>order"), scripted.Say(word))(request)
	})
	first := u.start("one")
	u.start("--session", first.SessionID, "two")
	temporal, session := u.temporal(), api.SessionWorkflowID(first.SessionID)
	describe := func() *workflowpb.WorkflowExecutionInfo {
		described, err := temporal.DescribeWorkflowExecution(u.ctx, session, "")
		require.NoError(t, err)
		return described.GetWorkflowExecutionInfo()
	}
	// Empty submissions lengthen the history, so that the Session continues as new when the first turn ends.
	const longestHistory = 1500
	before := describe()
	for describe().GetHistoryLength() <= longestHistory {
		for range 20 {
			_, err := temporal.UpdateWorkflow(u.ctx, client.UpdateWorkflowOptions{
				WorkflowID: session, UpdateName: api.SubmitUpdate, Args: []any{[]api.Submission{}}, WaitForStage: client.WorkflowUpdateStageCompleted,
			})
			require.NoError(t, err)
		}
	}
	close(release)
	var last api.Task
	for _, word := range []string{"three", "four", "five"} {
		last = u.start("--session", first.SessionID, word)
	}

	assert.Equal(t, "five", u.wait(last).Answer)
	assert.Equal(t, "one\ntwo\nthree\nfour\nfive\n", u.read("order"))
	run := temporal.GetWorkflow(u.ctx, session, before.GetExecution().GetRunId())
	assert.True(t, workflow.IsContinueAsNewError(run.GetWithOptions(u.ctx, nil, client.WorkflowRunGetOptions{DisableFollowingRuns: true})))
}

func TestBytesThatPostgresRefusesAreCleaned(t *testing.T) {
	u := onShared(t).withModel(rig.Sequence(
		rig.Shell(`printf 'a\0b\377c'`),
		rawReply(`{"content":"nul \u0000 lone \ud800 end"}`, "stop"),
	))
	task := u.complete("bad \xff byte")
	assert.Equal(t, "nul \uFFFD lone \uFFFD end", task.Answer)
	assert.Contains(t, results(u.transcript(task))[0], "a\uFFFDb\uFFFDc")
}

func TestHugeTextNeverTravelsThroughTemporal(t *testing.T) {
	answer := strings.Repeat("long answer ", 250_000)
	u := onShared(t).withEnv("HERMA_MODEL_CONTEXT_LENGTH=4000000")
	u.withModel(func(request scripted.Request) scripted.Response {
		switch rig.Replies(request) {
		case 0:
			return rig.Shell("seq 1 800000")
		case 1:
			_, rest, _ := strings.Cut(request.Last().Content, "The whole text is in ")
			path, _, _ := strings.Cut(rest, ":")
			return scripted.Use(scripted.Tool("read_file", map[string]any{"path": path, "offset": 400000, "limit": 2}))
		}
		return scripted.Say(answer)
	})
	run := u.Command(u.ctx, "run", "--json", "-")
	run.Stdin = strings.NewReader(strings.Repeat("long prompt ", 250_000))
	var task api.Task
	require.NoError(t, json.Unmarshal([]byte(rig.Collect(run).Stdout), &task))

	assert.Equal(t, store.Hash([]byte(answer)), store.Hash([]byte(task.Answer)), task.Error)
	got := results(u.transcript(task))
	assert.Less(t, len(got[0]), 64<<10)
	assert.Contains(t, got[1], `400000\n400001\n`)
	for _, size := range u.historySizes(task.WorkflowID) {
		assert.Less(t, size, int64(32<<10))
	}
}

func TestImagesReachTheModelAndStayInTheConversation(t *testing.T) {
	u := onShared(t).withModel(func(request scripted.Request) scripted.Response {
		return scripted.Say(fmt.Sprintf("%d image", request.Messages[0].Images))
	})
	var picture bytes.Buffer
	require.NoError(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 4, 4))))
	writeFile(t, filepath.Join(u.dir, "shot.png"), picture.String())

	first := u.complete("--image", filepath.Join(u.dir, "shot.png"), "what is this?")
	assert.Equal(t, "1 image", first.Answer)
	assert.Equal(t, "1 image", u.complete("--session", first.SessionID, "and now?").Answer)
}
