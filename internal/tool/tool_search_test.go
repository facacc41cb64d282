package tool_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/internal/model"
	"github.com/herma-agent/herma/internal/todo"
)

func (b *bench) found(query string) (names []string) {
	b.t.Helper()
	var result struct{ Tools []model.ToolDef }
	require.NoError(b.t, json.Unmarshal([]byte(b.call("tool_search", args{"query": query}).Content), &result))
	for _, t := range result.Tools {
		names = append(names, t.Name)
	}
	return names
}

func TestToolsAreFoundByNameByGroupAndByWords(t *testing.T) {
	b := newBench(t)
	assert.Equal(t, []string{"todo", "clarify"}, b.found("todo_list, Clarify"))
	assert.Equal(t, []string{"delegate_task"}, b.found("delegation"))
	assert.Equal(t, "delegate_task", b.found("start some subagents")[0])
	assert.Equal(t, "process", b.found("kill a background process")[0])
	assert.Equal(t, "delegate_task", b.found("delegator")[0])
	assert.Empty(t, b.found("zebra"))

	b.Policy = b.Policy.Without("delegation")
	assert.NotContains(t, b.found("delegate_task"), "delegate_task")
}

func TestToolCallTakesArgumentsAsModelsGiveThem(t *testing.T) {
	b := newBench(t)
	b.put("a", "text")
	for _, arguments := range []any{args{"path": "a"}, `{"path":"a"}`} {
		assert.Equal(t, "text", b.call("tool_call", args{"name": "read_file", "arguments": arguments}).Text)
	}
	assert.False(t, b.call("tool_call", args{"name": "todo"}).Failed)
	for _, arguments := range []args{{}, {"name": "tool_call"}, {"name": "todo", "merge": true}, {"name": "read_file", "arguments": "a"}, {"name": "read_file", "arguments": []int{1}}} {
		assert.True(t, b.call("tool_call", arguments).Failed, arguments)
	}
}

func TestASearchForAToolThatItCannotReturnSaysWhy(t *testing.T) {
	b := newBench(t)
	assert.Contains(t, b.call("tool_search", args{"query": "read_file"}).Content, `{"tools":[],"notes":["read_file is declared already`)
	assert.Contains(t, b.call("tool_search", args{"query": "image_generate"}).Content, "cannot be used")
}

func TestNestedArgumentsAreForgivenToo(t *testing.T) {
	b := newBench(t)
	b.SetTodos = func(context.Context, todo.List) error { return nil }
	assert.JSONEq(t, `{"todos":[{"id":"1","content":"a","status":"pending"}]}`, b.call("todo", args{"todos": []args{{"id": 1, "content": "a", "status": nil}}}).Content)
}

func TestAScriptNeverTakesAPageForTheWhole(t *testing.T) {
	b := newBench(t)
	b.Scripted = true
	b.put("long", strings.Repeat("x\n", 3000))
	assert.Len(t, b.call("read_file", args{"path": "long"}).Text, 6000)
	assert.Len(t, b.call("search_files", args{"pattern": "x"}).Matches, 3000)
	b.put("longer", strings.Repeat("x\n", outputBytes))
	assert.Contains(t, b.call("read_file", args{"path": "longer"}).Error, "give a limit")
	assert.Equal(t, 11, b.call("read_file", args{"path": "longer", "limit": 10}).NextOffset)
}

func TestDisablingTheTerminalDisablesScripts(t *testing.T) {
	b := newBench(t)
	b.Policy = b.Policy.Without("terminal")
	assert.Contains(t, b.call("execute_code", args{"code": "print(1)"}).Error, "not allowed")
}

func TestEveryToolIsDescribedAndNamedOnce(t *testing.T) {
	seen := map[string]bool{}
	for _, tool := range registry {
		assert.Regexp(t, `^[a-z_]{1,64}$`, tool.Name)
		assert.NotEmpty(t, tool.Description, tool.Name)
		assert.False(t, seen[tool.Name], tool.Name)
		seen[tool.Name] = true
	}
}
