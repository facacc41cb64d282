package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/herma-agent/herma/e2e/rig"
	"github.com/herma-agent/herma/internal/scripted"
)

// heldAnswer is long enough to come in several chunks.
const heldAnswer = "The first half of this answer comes at once, and the second half comes only later."

// apiModel goes by the prompt's first line. "$ COMMAND" runs that, and "hold" stops the answer midway until a gate is open.
type apiModel struct{ gate chan struct{} }

func (m apiModel) answer(request scripted.Request) scripted.Response {
	line, _, _ := strings.Cut(rig.Prompt(request), "\n")
	words, command, runs := strings.Cut(line, "$ ")
	switch first := rig.Replies(request) == 0; {
	case runs && first:
		call := rig.Shell(command)
		call.Text = "Running it."
		return call
	case words == "ask" && first:
		return scripted.Use(scripted.Tool("clarify", object{"question": "Which?", "choices": []string{"red", "blue"}}))
	case strings.HasPrefix(words, "fail"):
		return scripted.Fail(http.StatusBadRequest, `{"error":{"message":"no such thing"}}`)
	case strings.HasPrefix(words, "hold"):
		return scripted.Response{Text: heldAnswer, Midway: func() {
			select {
			case <-m.gate:
			case <-request.Context.Done():
			}
		}}
	}
	return scripted.Say("Done: " + line)
}

func TestTheAPI(t *testing.T) {
	model := apiModel{gate: make(chan struct{})}
	u := onOwnHome(t).withModel(model.answer).withEnv("HERMA_REVIEW_ENABLED=false")
	u.must("up")
	c := newAPICaller(u)

	t.Run("the npm client holds a conversation", func(t *testing.T) { c.in(t).testNPMClient() })
	t.Run("a history continues or starts a conversation", func(t *testing.T) { c.in(t).testHistories() })
	t.Run("equal requests are separate tasks", func(t *testing.T) { c.in(t).testTwins() })
	t.Run("each ending has its shape", func(t *testing.T) { c.in(t).testEndings() })
	t.Run("hanging up", func(t *testing.T) { c.in(t).testHangingUp() })
	t.Run("tasks", func(t *testing.T) { c.in(t).testTasks() })
	t.Run("approvals and questions", func(t *testing.T) { c.in(t).testAsking() })
	t.Run("a kill repeats and loses nothing", func(t *testing.T) { c.in(t).testKill(model.gate) })

	c.open(http.StatusOK, "GET /v1/openapi.yaml", nil)
	apiCall[object](c, http.StatusOK, "GET /v1/models", nil)
	apiCall[object](c, http.StatusOK, "GET /v1/models/herma", nil)
	c.refused(http.StatusUnauthorized, "GET /v1/models", nil, "Authorization", "Bearer wrong")
	for path := range specPart(c.spec, "paths") {
		for method := range specPart(c.spec, "paths", path) {
			assert.True(t, c.succeeded[strings.ToUpper(method)+" "+path], "no response of %s %s was checked", method, path)
		}
	}
}
