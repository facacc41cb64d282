package e2e

import (
	"encoding/json"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/api"
)

type apiPage[T any] struct {
	Data       []T    `json:"data"`
	NextCursor string `json:"next_cursor"`
}

func (c *apiCaller) create(prompt string) api.Task {
	c.t.Helper()
	created, _ := apiCall[api.Task](c, http.StatusAccepted, "POST /v1/tasks", object{"prompt": prompt, "workdir": c.dir, "wait_approval_seconds": 600})
	return created
}

func (c *apiCaller) ended(id string) api.Task {
	c.t.Helper()
	found, _ := apiCall[api.Task](c, http.StatusOK, "GET /v1/tasks/"+id+"?wait=600", nil)
	return found
}

func (c *apiCaller) tasks(query string) apiPage[api.Task] {
	c.t.Helper()
	page, _ := apiCall[apiPage[api.Task]](c, http.StatusOK, "GET /v1/tasks?"+query, nil)
	return page
}

// apiFollower keeps what it has had of a task's events, over any number of connections.
type apiFollower struct {
	caller         *apiCaller
	taskID, lastID string
	// names leaves out text, which texts has by step, and notices.
	names []string
	texts map[int]string
}

func (c *apiCaller) follow(task api.Task) *apiFollower {
	return &apiFollower{caller: c, taskID: task.ID, texts: map[int]string{}}
}

// upTo connects, and hangs up after the first event with this name and at least this step.
func (f *apiFollower) upTo(name string, step int) api.Event {
	t := f.caller.t
	t.Helper()
	stream := f.caller.stream("GET /v1/tasks/"+f.taskID+"/events", nil, "Last-Event-ID", f.lastID)
	defer stream.Body.Close()
	for {
		require.True(t, stream.next(), "the stream ended before an event %q, after %q", name, f.names)
		var event api.Event
		require.NoError(t, json.Unmarshal([]byte(stream.data), &event))
		switch f.lastID = stream.id; event.Kind {
		case api.EventText:
			f.texts[event.Step] += event.Text
		case api.EventNotice:
		default:
			f.names = append(f.names, stream.name)
		}
		if stream.name == name && event.Step >= step {
			return event
		}
	}
}

func (c *apiCaller) testTasks() {
	t := c.t
	body := object{"prompt": "$ echo ran >>runs; until [ -e go ]; do sleep 0.05; done", "workdir": c.dir}
	var twins sync.WaitGroup
	for range 8 {
		request := c.request(c.ctx, "POST /v1/tasks", body, "Idempotency-Key", "once")
		twins.Go(func() {
			if response, err := http.DefaultClient.Do(request); assert.NoError(t, err) {
				defer response.Body.Close()
				assert.Equal(t, http.StatusAccepted, response.StatusCode)
			}
		})
	}
	twins.Wait()
	first, header := apiCall[api.Task](c, http.StatusAccepted, "POST /v1/tasks", body, "Idempotency-Key", "once")
	assert.Equal(t, "true", header.Get("Idempotent-Replayed"))
	assert.Contains(t, c.refused(http.StatusConflict, "POST /v1/tasks", object{"prompt": "Other"}, "Idempotency-Key", "once"), first.ID)

	path := header.Get("Location")
	c.until("the command runs", func() bool { return c.read("runs") != "" })
	running, _ := apiCall[api.Task](c, http.StatusOK, "GET "+path+"?wait=1", nil)
	assert.Equal(t, api.Running, running.Status)
	for range 2 {
		apiCall[api.Task](c, http.StatusAccepted, "POST "+path+"/steer", object{"text": "Left"}, "Idempotency-Key", "left")
	}
	queued, _ := apiCall[api.Task](c, http.StatusAccepted, "POST /v1/tasks", object{"prompt": "Next", "session_id": first.SessionID})
	canceled, _ := apiCall[api.Task](c, http.StatusAccepted, "POST /v1/tasks/"+queued.ID+"/cancel", nil)
	assert.Equal(t, api.Canceled, canceled.Status)

	writeFile(t, filepath.Join(c.dir, "go"), "")
	events := c.follow(first)
	events.upTo("done", 0)
	assert.Equal(t, []string{"tool_call", "tool_result", "steer", "done"}, events.names)
	assert.Equal(t, "Done: Left", c.ended(first.ID).Answer)
	assert.Equal(t, "ran\n", c.read("runs"))
	c.open(http.StatusNoContent, "GET "+path+"/events", nil, "Last-Event-ID", events.lastID)
	assert.Contains(t, c.refused(http.StatusConflict, "POST "+path+"/steer", object{"text": "Late"}), "has ended")

	page := c.tasks("limit=1&session_id=" + first.SessionID)
	assert.Equal(t, []api.Task{canceled}, page.Data)
	page = c.tasks("limit=1&session_id=" + first.SessionID + "&cursor=" + page.NextCursor)
	assert.Equal(t, apiPage[api.Task]{Data: []api.Task{c.ended(first.ID)}}, page)
	assert.Empty(t, c.tasks("status=running").Data)

	for _, route := range []string{"GET /v1/tasks/t_%00?wait=9", "GET /v1/tasks/t_0/events", "POST /v1/tasks/t_0/cancel"} {
		assert.Contains(t, c.refused(http.StatusNotFound, route, nil), "there is no task")
	}
	assert.Contains(t, c.refused(http.StatusBadRequest, "POST /v1/tasks", object{"prompt": " "}), "the prompt is empty")
	assert.Contains(t, c.refused(http.StatusBadRequest, "POST /v1/tasks", object{"prompt": "Hi", "session_id": "s_0"}), "no conversation")
}

func (c *apiCaller) testAsking() {
	t := c.t
	events := c.follow(c.create("$ " + dangerous("once")))
	asked := events.upTo("approval", 0).Approval
	pending, _ := apiCall[apiPage[api.Approval]](c, http.StatusOK, "GET /v1/approvals", nil)
	assert.Equal(t, []api.Approval{*asked}, pending.Data)
	route := "POST /v1/approvals/" + asked.ID
	c.refused(http.StatusBadRequest, route, object{"approve": true, "scope": "forever"})
	for range 2 {
		apiCall[api.Approval](c, http.StatusOK, route, object{"approve": true})
	}
	assert.Contains(t, c.refused(http.StatusConflict, route, object{"approve": false}), "already approved")
	c.refused(http.StatusNotFound, "POST /v1/approvals/a_0", object{"approve": true})
	assert.Equal(t, api.Approved, events.upTo("approval", 0).Approval.Status)
	events.upTo("done", 0)
	assert.Equal(t, []string{"tool_call", "approval", "approval", "tool_result", "done"}, events.names)
	assert.Equal(t, "once\n", c.read("effects"))

	body := streamed(c.chatBody("user", "ask"))
	body["herma"] = object{"wait_approval_seconds": 600}
	stream := c.stream(chatRoute, body)
	told := stream.readContent("- blue")
	open, _ := apiCall[apiPage[api.Question]](c, http.StatusOK, "GET /v1/questions", nil)
	require.Len(t, open.Data, 1)
	assert.Contains(t, told, open.Data[0].ID)
	answered, _ := apiCall[api.Question](c, http.StatusOK, "POST /v1/questions/"+open.Data[0].ID, object{"text": "2"})
	assert.Equal(t, "blue", answered.Answer)
	assert.Equal(t, "\n\nDone: ask", stream.readContent(""))
	c.refused(http.StatusConflict, "POST /v1/questions/"+answered.ID, object{"text": "1"})
}

// testKill stops the daemon under a streamed completion. Then it kills it under an event stream, and under a
// completion that OpenAI's Go client retries by itself.
func (c *apiCaller) testKill(gate chan struct{}) {
	t := c.t
	body := streamed(c.chatBody("user", "hold through a stop"))
	cut := c.stream(chatRoute, body)
	cut.readContent("The")
	c.must("down")
	c.must("up")

	events := c.follow(c.create("hold $ echo task >>runs"))
	events.upTo("text", 2)
	require.NotEqual(t, heldAnswer, events.texts[2])

	client := openai.NewClient(option.WithBaseURL(c.url+"/v1"), option.WithAPIKey(c.token), option.WithJSONSet("herma.workdir", c.dir),
		option.WithMaxRetries(1000), option.WithMaxRetryDelay(200*time.Millisecond))
	answers := make(chan string, 1)
	go func() {
		defer close(answers)
		whole, err := client.Chat.Completions.New(c.ctx, openai.ChatCompletionNewParams{
			Model: "herma", Messages: []openai.ChatCompletionMessageParamUnion{openai.UserMessage("hold $ echo chat >>runs")},
		})
		if err != nil {
			answers <- err.Error()
			return
		}
		answers <- whole.Choices[0].Message.Content
	}()
	c.until("both commands have run", func() bool { return strings.Contains(c.read("runs"), "chat") })
	c.kill()
	close(gate)
	c.must("up")

	events.upTo("done", 0)
	assert.Equal(t, map[int]string{1: "Running it.", 2: heldAnswer}, events.texts)
	assert.Equal(t, []string{"tool_call", "tool_result", "done"}, events.names)
	assert.Equal(t, heldAnswer, <-answers)
	assert.Equal(t, "task\nchat\n", c.read("runs"))

	again := c.stream(chatRoute, body)
	assert.Equal(t, heldAnswer, again.readContent(""), "the daemon's stop is no client's")
	assert.Equal(t, cut.Header.Get("Herma-Task-Id"), again.Header.Get("Herma-Task-Id"))
}
