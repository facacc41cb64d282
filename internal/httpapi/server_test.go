package httpapi

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/herma-agent/herma/internal/access"
	"github.com/herma-agent/herma/internal/home"
	"github.com/herma-agent/herma/starter"
)

const token access.Token = "secret"

// bare is a server without services, for what is settled before any is needed.
func bare(t *testing.T) *server {
	return newServer(t.Context(), Options{Home: home.Home(t.TempDir()), Token: token, Client: new(starter.Client)})
}

// send takes a route such as "GET /v1/models", and headers as pairs of name and value.
func send(s *server, route string, body io.Reader, headers ...string) *httptest.ResponseRecorder {
	method, path, _ := strings.Cut(route, " ")
	request, response := httptest.NewRequest(method, path, body), httptest.NewRecorder()
	request.Header.Set("Authorization", token.Bearer())
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	s.handler().ServeHTTP(response, request)
	return response
}

func refusal(t *testing.T, response *httptest.ResponseRecorder) *problem {
	t.Helper()
	var body errorBody
	require.NoError(t, json.Unmarshal(response.Body.Bytes(), &body), response.Body.String())
	require.NotNil(t, body.Error, response.Body.String())
	return body.Error
}

func TestTheSpecificationHasExactlyTheRoutesAndEachNeedsTheToken(t *testing.T) {
	s := bare(t)
	var file struct{ Paths map[string]map[string]any }
	require.NoError(t, yaml.Unmarshal(send(s, "GET /v1/openapi.yaml", nil).Body.Bytes(), &file))
	var described, served []string
	for path, operations := range file.Paths {
		for method := range operations {
			described = append(described, strings.ToUpper(method)+" "+path)
		}
	}
	for _, route := range s.routes() {
		served = append(served, route.method+" "+route.path)
		for _, header := range []string{"", "Bearer wrong"} {
			response := send(s, route.method+" "+route.path, nil, "Authorization", header)
			assert.Equal(t, http.StatusUnauthorized, response.Code, route.path)
			assert.Equal(t, "invalid_api_key", refusal(t, response).Code)
		}
	}
	assert.ElementsMatch(t, served, described)
}

func TestBadInputIsRefusedWithItsCause(t *testing.T) {
	const chat, tasks = "POST /v1/chat/completions", "POST /v1/tasks"
	const hi = `{"role":"user","content":"Hi"}`
	with := func(field string) string { return `{"messages":[` + hi + `],` + field + `}` }
	part := func(part string) string { return `{"messages":[{"role":"user","content":[` + part + `]}]}` }
	for _, c := range []struct {
		route, body string
		status      int
		says        string
	}{
		{chat, ``, 400, "not the JSON object"},
		{chat, `{"messages":[`, 400, "not the JSON object"},
		{chat, `[]`, 400, "body cannot be a JSON array"},
		{chat, "\uFEFF{}", 400, "messages must have from 1"},
		{chat, `{"messages":[` + strings.Repeat(hi+",", maxMessages) + hi + `]}`, 400, "to 10000 entries"},
		{chat, `{"messages":[{"role":"user","content":" "}]}`, 400, "must end with a message from the user"},
		{chat, `{"messages":[` + hi + `,{"role":"assistant","content":"Well,"}]}`, 400, "must end with a message from the user"},
		{chat, `{"messages":[{"role":"robot","content":"Hi"}]}`, 400, `messages[0].role is "robot"`},
		{chat, `{"messages":[{"role":"user","content":7}]}`, 400, "messages.content cannot be a JSON number"},
		{chat, `{"messages":[{"role":"system","content":"` + strings.Repeat("x", maxInstructionsBytes+1) + `"},` + hi + `]}`, 400, "1 MiB of system messages"},
		{chat, part(`{"type":"input_audio"}`), 400, `messages[0].content[0] has the type "input_audio"`},
		{chat, part(`{"type":"image_url","image_url":{"url":"data:image/png;base64,aGVsbG8="}}`), 400, "neither a PNG"},
		{chat, part(`{"type":"image_url","image_url":{"url":"picture.png"}}`), 400, "neither a PNG"},
		{chat, with(`"n":2`), 400, "n must be 1"},
		{chat, with(`"logprobs":true`), 400, "logprobs are not"},
		{chat, with(`"modalities":["text","audio"]`), 400, "modalities may only"},
		{chat, with(`"response_format":{"type":"json_schema"}`), 400, "response_format may only"},
		{chat, with(`"tool_choice":{"type":"function"}`), 400, "tool_choice cannot force"},
		{chat, with(`"herma":{"work_dir":"/"}`), 400, "work_dir is not a field"},
		{chat, with(`"temperature":0.2,"n":null,"tool_choice":"auto","herma":{"workdir":"here"}`), 400, "workdir must be an absolute path"},
		{chat, `{"messages":[` + strings.Repeat("{},", maxEntries+1) + `{}]}`, 413, "more than 500000 entries"},
		{tasks, `{"prompt":"\"` + strings.Repeat(",", maxEntries+1) + `","max_steps":-1}`, 400, "max_steps must be"},
		{tasks, `{"promt":"Hi"}`, 400, "promt is not a field"},
		{tasks, `{"prompt":"Hi"} {}`, 400, "more follows its end"},
		{tasks, `{"prompt":"Hi","max_steps":"3"}`, 400, "max_steps cannot be a JSON string"},
		{tasks, `{"prompt":"Hi","max_steps":-1}`, 400, "max_steps must be from 0"},
		{tasks, `{"prompt":"Hi","wait_approval_seconds":9223372036854775807}`, 400, "from 0 to 2592000"},
		{"GET /v1/tasks?limit=101", ``, 400, "limit must be a whole number from 1 to 100"},
		{"GET /v1/tasks?cursor=x", ``, 400, "cursor must be"},
		{"GET /v1/tasks?status=done", ``, 400, "status must be one of"},
		{"GET /v1/tasks/t_1?wait=1.5", ``, 400, "wait must be"},
		{"POST /v1/tasks/t_1/steer", `{"text":" "}`, 400, "text must have"},
		{"POST /v1/tasks/t_1/steer", strings.Repeat(" ", maxActionBytes+1), 413, "larger than 2 MiB"},
		{"POST /v1/approvals/a_1", `{"scope":"once"}`, 400, "approve must be true or false"},
		{"GET /v1/models/other", ``, 404, `no model "other"`},
		{"POST /v1/embeddings", ``, 404, "no route"},
		{"DELETE /v1/tasks", ``, 405, "takes POST or GET"},
	} {
		// Without a stated length, as a chunked body is.
		response := send(bare(t), c.route, io.MultiReader(strings.NewReader(c.body)))
		assert.Equal(t, c.status, response.Code, c.says)
		assert.Contains(t, refusal(t, response).Message, c.says)
	}
	long := send(bare(t), tasks, strings.NewReader(`{"prompt":"Hi"}`), "Idempotency-Key", strings.Repeat("k", maxKeyBytes+1))
	assert.Equal(t, new("Idempotency-Key"), refusal(t, long).Param)
}

func TestOnlyListedSitesMayCallFromABrowser(t *testing.T) {
	const site, allow = "https://chat.example.com", "Access-Control-Allow-Origin"
	s := bare(t)
	preflight := func(origin string) *httptest.ResponseRecorder {
		return send(s, "OPTIONS /v1/chat/completions", nil, "Authorization", "", "Origin", origin, "Access-Control-Request-Headers", "authorization")
	}
	assert.Empty(t, preflight(site).Header().Get(allow))

	require.NoError(t, os.WriteFile(filepath.Join(string(s.Home), "config.yaml"), []byte("api:\n  cors_origins: [https://Chat.example.com/]\n"), 0o600))
	assert.Empty(t, preflight("https://other.example.com").Header().Get(allow))
	allowed := preflight(site)
	assert.Equal(t, http.StatusNoContent, allowed.Code)
	assert.Equal(t, site, allowed.Header().Get(allow))
	assert.Equal(t, "authorization", allowed.Header().Get("Access-Control-Allow-Headers"))
	assert.Equal(t, http.StatusUnauthorized, send(s, "GET /v1/models", nil, "Authorization", "", "Origin", site).Code)
}

func TestASilentStreamIsKeptAlive(t *testing.T) {
	silent := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer openStream(w, time.Millisecond).close()
		<-r.Context().Done()
	}))
	defer silent.Close()
	response, err := silent.Client().Get(silent.URL)
	require.NoError(t, err)
	defer response.Body.Close()
	line, err := bufio.NewReader(response.Body).ReadString('\n')
	require.NoError(t, err)
	assert.Equal(t, ": keep-alive\n", line)
}
