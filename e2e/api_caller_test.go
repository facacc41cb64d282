package e2e

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/herma-agent/herma/internal/text"
)

// apiCaller calls a daemon's API, and holds each response to the OpenAPI file that the daemon serves.
type apiCaller struct {
	*user
	url, token string
	spec       object
	// routes matches a request to its path in the file.
	routes *http.ServeMux
	// succeeded holds the operations that have answered with a success.
	succeeded map[string]bool
}

func newAPICaller(u *user) *apiCaller {
	u.t.Helper()
	status := u.status()
	token, err := os.ReadFile(status.TokenFile)
	require.NoError(u.t, err)
	c := &apiCaller{user: u, url: status.HTTPURL, token: string(token), routes: http.NewServeMux(), succeeded: map[string]bool{}}
	served := c.send(u.ctx, "GET /v1/openapi.yaml", nil)
	defer served.Body.Close()
	require.NoError(u.t, yaml.NewDecoder(served.Body).Decode(&c.spec))
	// A schema that stands alone keeps its definitions under another name.
	require.NoError(u.t, json.Unmarshal([]byte(strings.ReplaceAll(text.JSON(c.spec), "#/components/schemas/", "#/$defs/")), &c.spec))
	forbidUnlisted(c.spec)
	for path := range specPart(c.spec, "paths") {
		c.routes.Handle(path, http.NotFoundHandler())
	}
	return c
}

// forbidUnlisted makes a field that the file leaves out an error.
func forbidUnlisted(node object) {
	if _, stated := node["additionalProperties"]; node["properties"] != nil && !stated {
		node["additionalProperties"] = false
	}
	for _, child := range node {
		if child, ok := child.(object); ok {
			forbidUnlisted(child)
		}
	}
}

// specPart is nil where the file has no such part.
func specPart(node object, names ...string) object {
	for _, name := range names {
		node, _ = node[name].(object)
	}
	return node
}

// in returns the same caller for a subtest.
func (c apiCaller) in(t *testing.T) *apiCaller {
	model := c.model
	c.user = newUser(t, c.Herma)
	c.model = model
	return &c
}

// send takes a route such as "GET /v1/models", and headers as pairs of name and value.
func (c *apiCaller) send(ctx context.Context, route string, body object, headers ...string) *http.Response {
	c.t.Helper()
	response, err := http.DefaultClient.Do(c.request(ctx, route, body, headers...))
	require.NoError(c.t, err)
	return response
}

func (c *apiCaller) request(ctx context.Context, route string, body object, headers ...string) *http.Request {
	c.t.Helper()
	method, path, _ := strings.Cut(route, " ")
	var content io.Reader
	if body != nil {
		content = strings.NewReader(text.JSON(body))
	}
	request, err := http.NewRequestWithContext(ctx, method, c.url+path, content)
	require.NoError(c.t, err)
	request.Header.Set("Authorization", "Bearer "+c.token)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	return request
}

// open sends a request that must get this status, and returns the schema of the response.
func (c *apiCaller) open(status int, route string, body object, headers ...string) (*http.Response, object) {
	c.t.Helper()
	response := c.send(c.ctx, route, body, headers...)
	c.t.Cleanup(func() { response.Body.Close() })
	if response.StatusCode != status {
		said, _ := io.ReadAll(response.Body)
		require.Equal(c.t, status, response.StatusCode, "%s: %s", route, said)
	}
	_, path := c.routes.Handler(response.Request)
	operation := specPart(c.spec, "paths", path, strings.ToLower(response.Request.Method))
	described := specPart(operation, "responses", strconv.Itoa(status))
	require.NotNil(c.t, described, "the file has no status %d for %s", status, route)
	if reference, ok := described["$ref"].(string); ok {
		described = specPart(c.spec, strings.Split(reference, "/")[1:]...)
	}
	if status < http.StatusBadRequest {
		c.succeeded[response.Request.Method+" "+path] = true
		if body != nil {
			c.conform(specPart(operation, "requestBody", "content", "application/json", "schema"), text.JSON(body))
		}
	}
	return response, specPart(described, "content", response.Header.Get("Content-Type"), "schema")
}

func (c *apiCaller) conform(described object, data string) {
	c.t.Helper()
	require.NotNil(c.t, described, "the file has no schema for %s", data)
	var schema jsonschema.Schema
	require.NoError(c.t, json.Unmarshal([]byte(text.JSON(object{"allOf": []object{described}, "$defs": specPart(c.spec, "components", "schemas")})), &schema))
	resolved, err := schema.Resolve(nil)
	require.NoError(c.t, err)
	var value any
	require.NoError(c.t, json.Unmarshal([]byte(data), &value), data)
	require.NoError(c.t, resolved.Validate(value), data)
}

func apiCall[T any](c *apiCaller, status int, route string, body object, headers ...string) (decoded T, header http.Header) {
	c.t.Helper()
	response, schema := c.open(status, route, body, headers...)
	data, err := io.ReadAll(response.Body)
	require.NoError(c.t, err)
	c.conform(schema, string(data))
	require.NoError(c.t, json.Unmarshal(data, &decoded))
	return decoded, response.Header
}

// refused returns the code and the message of an error.
func (c *apiCaller) refused(status int, route string, body object, headers ...string) string {
	c.t.Helper()
	refusal, header := apiCall[struct {
		Error struct{ Code, Message string }
	}](c, status, route, body, headers...)
	require.Equal(c.t, "false", header.Get("X-Should-Retry"))
	return refusal.Error.Code + ": " + refusal.Error.Message
}

// apiStream is a response of server-sent events.
type apiStream struct {
	*http.Response
	caller *apiCaller
	schema object
	lines  *bufio.Scanner
	// id, name and data are those of the last event.
	id, name, data string
}

func (c *apiCaller) stream(route string, body object, headers ...string) *apiStream {
	c.t.Helper()
	response, schema := c.open(http.StatusOK, route, body, headers...)
	return &apiStream{Response: response, caller: c, schema: schema, lines: bufio.NewScanner(response.Body)}
}

// next reports false at the stream's end.
func (s *apiStream) next() bool {
	s.caller.t.Helper()
	for s.lines.Scan() {
		switch field, value, _ := strings.Cut(s.lines.Text(), ": "); field {
		case "id":
			s.id = value
		case "event":
			s.name = value
		case "data":
			if s.data = value; value != "[DONE]" {
				s.caller.conform(s.schema, value)
			}
			return true
		}
	}
	return false
}
