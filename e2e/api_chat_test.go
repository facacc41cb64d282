package e2e

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"image"
	"image/png"
	"net/http"
	"path/filepath"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/e2e/rig"
	"github.com/herma-agent/herma/internal/scripted"
)

const chatRoute = "POST /v1/chat/completions"

// chatBody takes pairs of role and content.
func (c *apiCaller) chatBody(pairs ...any) object {
	var messages []object
	for i := 0; i < len(pairs); i += 2 {
		messages = append(messages, object{"role": pairs[i], "content": pairs[i+1]})
	}
	return object{"model": "any", "temperature": 0.7, "messages": messages, "herma": object{"workdir": c.dir}}
}

func streamed(body object) object {
	body["stream"] = true
	return body
}

// completion returns the answer and its conversation.
func (c *apiCaller) completion(pairs ...any) (answer, sessionID string) {
	c.t.Helper()
	whole, header := apiCall[openai.ChatCompletion](c, http.StatusOK, chatRoute, c.chatBody(pairs...))
	return whole.Choices[0].Message.Content, header.Get("Herma-Session-Id")
}

// readContent reads chunks until their text holds wanted, or with no such text to the end.
func (s *apiStream) readContent(wanted string) (content string) {
	for (wanted == "" || !strings.Contains(content, wanted)) && s.next() {
		var chunk openai.ChatCompletionChunk
		if json.Unmarshal([]byte(s.data), &chunk) == nil && len(chunk.Choices) > 0 {
			content += chunk.Choices[0].Delta.Content
		}
	}
	return content
}

func (c *apiCaller) lastModelRequest() scripted.Request {
	requests := c.model.Requests()
	return requests[len(requests)-1]
}

func (c *apiCaller) testNPMClient() {
	t := c.t
	example := compiledExample(c.user)
	program := rig.Herma{Binary: clientProgram(t, "node"), Home: c.Home}.With("HERMA_URL="+c.url, "HERMA_TOKEN_FILE="+c.status().TokenFile)
	result := program.Run(c.ctx, filepath.Join(example, "chat.js"), "Hello", "$ echo from-the-tool")
	require.NoError(t, result.Err())
	assert.Equal(t, "Done: Hello\nRunning it.\n\nDone: $ echo from-the-tool\n", result.Stdout)
	assert.Regexp(t, `(?m)^[1-9]\d* tokens, 0 of them cached\n[1-9]\d* tokens, [1-9]\d* of them cached$`, result.Stderr)

	requests := c.model.Requests()
	require.Len(t, requests, 3)
	assert.True(t, requests[1].Extends(requests[0]), "the second turn keeps the cached prefix")
	assert.Equal(t, 1, strings.Count(string(requests[2].Body), "Answer briefly."), "the system message is passed on once")
	assert.Contains(t, requests[2].Last().Content, "from-the-tool")
}

func (c *apiCaller) testHistories() {
	t := c.t
	var picture bytes.Buffer
	require.NoError(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 2, 2))))
	first := []object{
		{"type": "text", "text": "$ echo seen"},
		{"type": "image_url", "image_url": object{"url": "data:image/png;base64," + base64.StdEncoding.EncodeToString(picture.Bytes())}},
	}
	stream := c.stream(chatRoute, streamed(c.chatBody("system", "It is 9:00.", "user", first)))
	answer, session := stream.readContent(""), stream.Header.Get("Herma-Session-Id")
	assert.Equal(t, "[DONE]", stream.data)
	before := c.lastModelRequest()

	second, continued := c.completion("system", "It is 9:05.", "user", first, "assistant", answer+"\n", "user", "More")
	assert.Equal(t, session, continued)
	assert.True(t, c.lastModelRequest().Extends(before), "a new system message keeps the cached prefix")
	assert.Contains(t, string(c.lastModelRequest().Body), "It is 9:05.")
	_, continued = c.completion("user", first, "assistant", answer, "user", "More", "assistant", second, "user", "Still more")
	assert.Equal(t, session, continued)
	assert.Contains(t, string(c.lastModelRequest().Body), "has withdrawn its instructions")

	for name, said := range map[string]string{"a second try": answer, "an edit": "Something else."} {
		again, branch := c.completion("user", first, "assistant", said, "user", "More")
		assert.NotEqual(t, session, branch, name)
		sent := c.lastModelRequest()
		require.Len(t, sent.Messages, 3, name)
		assert.Equal(t, 1, sent.Messages[0].Images, name)
		assert.Equal(t, said, sent.Messages[1].Content, name)
		_, continued = c.completion("user", first, "assistant", said, "user", "More", "assistant", again, "user", "On")
		assert.Equal(t, branch, continued, name)
	}

	third, session := c.completion("assistant", "Welcome!", "user", "Shared")
	assert.Equal(t, "Shared", get[api.Session](c.user, "sessions", "show", session).Title)
	c.complete("--session", session, "Meanwhile")
	_, continued = c.completion("assistant", "Welcome!", "user", "Shared", "assistant", third, "user", "More")
	assert.NotEqual(t, session, continued, "the conversation has gone on without the front end")

	// Another model's history may hold a call that was never answered.
	foreign := c.chatBody()
	foreign["messages"] = []object{
		{"role": "user", "content": "Weather?"},
		{"role": "assistant", "content": nil, "tool_calls": []object{{"id": "c1", "type": "function", "function": object{"name": "weather", "arguments": "{}"}}}},
		{"role": "user", "content": "Never mind"},
	}
	_, header := apiCall[object](c, http.StatusOK, chatRoute, foreign, "Idempotency-Key", "weather")
	assert.Len(t, c.lastModelRequest().Messages, 4)
	c.must("sessions", "delete", "--yes", header.Get("Herma-Session-Id"))
	assert.Contains(t, c.refused(http.StatusConflict, chatRoute, foreign, "Idempotency-Key", "weather"), "has been deleted")
}

// testTwins sends equal requests at once, as a program does that wants several samples.
func (c *apiCaller) testTwins() {
	t := c.t
	answer, session := c.completion("user", "Twins")
	const twins = 4
	sessions := make(chan string, twins)
	for range twins {
		request := c.request(c.ctx, chatRoute, c.chatBody("user", "Twins", "assistant", answer, "user", "Sample"))
		go func() {
			response, err := http.DefaultClient.Do(request)
			if err != nil {
				sessions <- ""
				return
			}
			defer response.Body.Close()
			sessions <- response.Header.Get("Herma-Session-Id")
		}()
	}
	distinct := map[string]bool{}
	for range twins {
		distinct[<-sessions] = true
	}
	assert.Len(t, distinct, twins, "each has a conversation of its own")
	assert.NotContains(t, distinct, "")
	assert.Contains(t, distinct, session, "one continues the first")
}

func (c *apiCaller) testEndings() {
	t := c.t
	assert.Regexp(t, "^task_failed: .*no such thing", c.refused(http.StatusBadGateway, chatRoute, c.chatBody("user", "fail")))
	assert.Contains(t, c.refused(http.StatusFailedDependency, chatRoute, c.chatBody("user", "fail $ true")), "task_failed")
	stream := c.stream(chatRoute, streamed(c.chatBody("user", "fail")))
	stream.readContent("")
	assert.Contains(t, stream.data, `"code":"task_failed"`)

	blocked, _ := c.completion("user", "$ "+dangerous("never"))
	assert.Contains(t, blocked, "[Blocked: ")
	assert.Empty(t, c.read("effects"))

	short := c.chatBody("user", "$ true")
	short["herma"] = object{"max_steps": 1}
	whole, _ := apiCall[openai.ChatCompletion](c, http.StatusOK, chatRoute, short)
	assert.Equal(t, "length", whole.Choices[0].FinishReason)
}

func (c *apiCaller) testHangingUp() {
	t := c.t
	stream := c.stream(chatRoute, streamed(c.chatBody("user", "hold on")))
	part := stream.readContent("The")
	require.NoError(t, stream.Body.Close())
	stopped := c.ended(stream.Header.Get("Herma-Task-Id"))
	assert.Equal(t, api.Canceled, stopped.Status, "the stop button")
	_, continued := c.completion("user", "hold on", "assistant", part, "user", "Enough")
	assert.Equal(t, stopped.SessionID, continued)

	// A client that times out, and does not mark its retry.
	body := c.chatBody("user", "$ echo ran >>runs; until [ -e go ]; do sleep 0.05; done")
	impatient, giveUp := context.WithCancel(c.ctx)
	request, failed := c.request(impatient, chatRoute, body), make(chan error)
	go func() {
		_, err := http.DefaultClient.Do(request)
		failed <- err
	}()
	c.until("the command runs", func() bool { return c.read("runs") != "" })
	giveUp()
	require.ErrorIs(t, <-failed, context.Canceled)
	writeFile(t, filepath.Join(c.dir, "go"), "")
	orphan := c.ended(c.tasks("limit=1").Data[0].ID)
	assert.Equal(t, api.Completed, orphan.Status)
	for _, retries := range []string{"", "1"} {
		_, header := apiCall[object](c, http.StatusOK, chatRoute, body, "X-Stainless-Retry-Count", retries)
		assert.Equal(t, orphan.ID, header.Get("Herma-Task-Id"))
	}
	assert.Equal(t, "ran\n", c.read("runs"))

	apiCall[object](c, http.StatusOK, chatRoute, body, "X-Stainless-Retry-Count", "0")
	assert.Equal(t, "ran\nran\n", c.read("runs"), "asked anew once it has its answer, it runs anew")
	for range 2 {
		apiCall[object](c, http.StatusOK, chatRoute, body, "Idempotency-Key", "third")
	}
	assert.Equal(t, "ran\nran\nran\n", c.read("runs"))
	assert.Contains(t, c.refused(http.StatusConflict, chatRoute, c.chatBody("user", "Hello"), "Idempotency-Key", "third"), "idempotency_conflict")
}
