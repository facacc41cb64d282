package e2e

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/e2e/rig"
	"github.com/herma-agent/herma/internal/scripted"
)

var stepMarker = regexp.MustCompile(`step-(\d+)`)

// lastStep reads from the newest reply how far a task has come, so that it holds after a compression too.
func lastStep(request scripted.Request) int {
	for _, message := range slices.Backward(request.Messages) {
		if len(message.Calls) > 0 {
			step, _ := strconv.Atoi(stepMarker.FindStringSubmatch(message.Calls[0].Arguments)[1])
			return step
		}
	}
	return 0
}

// labour runs steps commands that each print size bytes. Talk pads its replies, which pruning cannot shrink.
func labour(steps, size, talk int) scripted.Script {
	return func(request scripted.Request) scripted.Response {
		step := lastStep(request) + 1
		switch {
		case rig.IsSummary(request):
			return scripted.Say("## Done\nTHE SUMMARY")
		case strings.HasPrefix(request.Last().Content, "Task A"):
			return scripted.Say("A is done.")
		case step > steps:
			return scripted.Say("finished")
		}
		reply := rig.Shell(fmt.Sprintf("echo step-%d >>steps; printf '%%0%dd' 0", step, size))
		reply.Text = strings.TrimSpace(strings.Repeat("talk ", talk/5))
		return reply
	}
}

func summaries(server *scripted.Server) []scripted.Request {
	return slices.DeleteFunc(server.Requests(), func(r scripted.Request) bool { return !rig.IsSummary(r) })
}

func TestOldToolOutputGoesBeforeAnythingIsSummarized(t *testing.T) {
	u := onShared(t).withEnv("HERMA_MODEL_CONTEXT_LENGTH=40000").withModel(labour(45, 4000, 0), scripted.WithWindow(40000))
	task := u.complete("go")

	assert.Empty(t, summaries(u.model))
	last := u.lastRequest()
	assert.Contains(t, last.Messages[2].Content, "removed to save space")
	for _, message := range last.Messages[len(last.Messages)-20:] {
		assert.NotContains(t, message.Content, "removed to save space")
	}
	requests, breaks := u.model.Requests(), 0
	for i := 1; i < len(requests); i++ {
		if !requests[i].Extends(requests[i-1]) {
			breaks++
		}
	}
	assert.LessOrEqual(t, breaks, 2, "the cache is lost only at a compression, and those are rare")
	assert.Greater(t, len(results(u.transcript(task))[0]), 4000, "the stored transcript is whole")
}

func TestASummaryKeepsTheLiveTaskAndTheUsersRules(t *testing.T) {
	u := onOwnHome(t).withEnv("HERMA_MODEL_CONTEXT_LENGTH=20000", "HERMA_AUXILIARY_COMPRESSION_MODEL=cheap", "HERMA_REVIEW_ENABLED=false")
	u.withModel(labour(40, 100, 2000), scripted.WithWindow(20000))
	session := u.complete("Task A. Never touch the billing table.").SessionID
	u.must("memory", "add", "A fact from after the conversation began.")
	task := u.complete("--session", session, "Task B, word for word.")

	require.NotEmpty(t, summaries(u.model))
	assert.Equal(t, "cheap", summaries(u.model)[0].Model)
	last := u.lastRequest()
	assert.Contains(t, last.Messages[0].Content, "THE SUMMARY")
	assert.Contains(t, last.Messages[0].Content, "Never touch the billing table.")
	assert.True(t, strings.HasPrefix(last.Messages[1].Content, "Task B, word for word."))
	assert.GreaterOrEqual(t, len(last.Messages), 2+20)
	assert.Contains(t, last.System, "A fact from after")
	assert.Equal(t, u.model.Requests()[0].Tools, last.Tools)
	assert.Len(t, u.transcript(task), 2+1+2*40+1)
	assert.True(t, slices.ContainsFunc(get[[]api.UsageRow](u, "usage"), func(r api.UsageRow) bool { return r.Role == "compression" && r.Model == "cheap" }))
}

func TestAnOverflowErrorTeachesTheWindow(t *testing.T) {
	u := onShared(t).withModel(labour(30, 100, 2000), scripted.WithWindow(9000))
	assert.Equal(t, "finished", u.complete("go").Answer)
	assert.Equal(t, 30, strings.Count(u.read("steps"), "\n"))
}

func TestAFailedSummaryDropsNothingAndSaysSo(t *testing.T) {
	work := labour(32, 100, 2000)
	var timeOut sync.Once
	u := onShared(t).withEnv("HERMA_MODEL_CONTEXT_LENGTH=20000", "HERMA_AGENT_API_MAX_RETRIES=0", "HERMA_MODEL_FIRST_TOKEN_TIMEOUT=6s")
	u = u.withModel(func(request scripted.Request) scripted.Response {
		if rig.IsSummary(request) {
			timeOut.Do(func() { <-request.Context.Done() })
			return refuse(500, "", "summarizer down")
		}
		return work(request)
	})
	result := u.try("run", "-C", u.dir, "go")

	require.NoError(t, result.Err())
	assert.Contains(t, result.Stderr, "could not be summarized, so every message was kept")
	assert.Len(t, u.lastRequest().Messages, 1+2*32)
	assert.LessOrEqual(t, len(summaries(u.model)), 3, "it is not tried again at every step")
}

func TestAPromptLargerThanTheWindowFailsAloneAndClearly(t *testing.T) {
	u := onShared(t).withModel(rig.Sequence(scripted.Say("fine")), scripted.WithWindow(5000))
	task := u.run(strings.Repeat("word ", 10_000))
	assert.Equal(t, api.Failed, task.Status)
	assert.Contains(t, task.Error, "shorten the prompt")
	assert.Equal(t, "fine", u.complete("--session", task.SessionID, "short").Answer)
}

// TestLongTask is the soak test with E2E_FULL=1, and otherwise just long enough to continue as new.
func TestLongTask(t *testing.T) {
	// A signal during each of these steps fills the first run's history, and so meets its hand-over to the second.
	const signals = 170
	steps := 190
	if os.Getenv("E2E_FULL") != "" {
		steps = 2000
	}
	var reached atomic.Int64
	work := labour(steps, 20_000, 0)
	var steered atomic.Int64
	var signal func()
	maySignal := make(chan struct{})
	u := onOwnHome(t).withEnv("HERMA_REVIEW_ENABLED=false").withModel(func(request scripted.Request) scripted.Response {
		if !rig.IsSummary(request) {
			reached.Store(int64(lastStep(request)))
			steered.Store(int64(len(slices.DeleteFunc(slices.Clone(request.Messages), func(m scripted.Message) bool { return m.Content != "keep going" }))))
			if awaitOr(request, maySignal); lastStep(request) < signals {
				signal()
			}
		}
		return work(request)
	}, scripted.WithWindow(128_000))
	u.model.Forget()
	var cancel context.CancelFunc
	u.ctx, cancel = context.WithTimeout(t.Context(), 30*time.Minute)
	defer cancel()

	task := u.start("--max-steps", strconv.Itoa(steps+1), "go")
	temporal, metrics, token := u.temporal(), u.status().HTTPURL+"/metrics", u.token()
	workflowID := task.WorkflowID
	signal = func() {
		assert.NoError(t, temporal.SignalWorkflow(u.ctx, workflowID, "", api.SteerSignal, api.Steer{Text: "keep going"}))
	}
	close(maySignal)
	for tenth := 1; tenth <= 10; tenth++ {
		if step := int64(steps * tenth / 10); reached.Load() <= step {
			u.until("the task goes on", func() bool { return reached.Load() >= step })
			_, scraped := u.fetch(http.MethodGet, metrics, token)
			t.Logf("step %4d: resident %3.0f MiB, heap %3.0f MiB", step,
				gauge(scraped, "process_resident_memory_bytes")/(1<<20), gauge(scraped, "go_memstats_heap_inuse_bytes")/(1<<20))
		}
	}

	task = u.wait(task)
	require.Equal(t, api.Completed, task.Status, task.Error)
	assert.Equal(t, steps, strings.Count(u.read("steps"), "\n"))
	assert.EqualValues(t, signals, steered.Load(), "each signal is handled once")
	sizes := u.historySizes(task.WorkflowID)
	t.Logf("%d steps in %s; %d runs, the largest history %d KB", task.Steps, task.FinishedAt.Sub(task.CreatedAt).Round(time.Second), len(sizes), slices.Max(sizes)>>10)
	assert.Greater(t, len(sizes), 1)
	assert.Less(t, slices.Max(sizes), int64(10<<20))
	u.record("Turn-long", task.WorkflowID)
}

func gauge(scraped, name string) float64 {
	_, rest, _ := strings.Cut(scraped, "\n"+name+" ")
	line, _, _ := strings.Cut(rest, "\n")
	value, _ := strconv.ParseFloat(line, 64)
	return value
}
