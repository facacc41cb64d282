package archive

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/text"
	"github.com/herma-agent/herma/internal/transcript"
)

// FuzzRead checks that whatever is imported can be stored, and has one result for each call.
func FuzzRead(f *testing.F) {
	for _, seed := range []string{
		`{"id": 7, "title": "a\u0000", "started_at": 1.7e9, "messages": [{"role": "user", "content": [{"type": "text", "text": "\ud800"}]}]}`,
		"[\n" + `{"messages": [{"role": "assistant", "tool_calls": [{"id": "a", "function": {"name": "f", "arguments": "{\"x\":"}}, {"id": "a", "function": {"name": "g"}}]},` +
			"\r\n" + `{"role": "tool", "tool_call_id": "a", "content": "1"}, {"role": "tool", "content": null}]}]`,
		"\uFEFF{\n" + `"messages": [{"role": "system", "content": "s", "timestamp": "2030-01-02 03:04:05"}]}` + "\n{",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for entry, err := range Read(bytes.NewReader(data)) {
			require.NoError(t, err)
			stored := entry.session.ID + entry.session.Title + entry.session.Source
			asked, answered := []string{}, []string{}
			for _, row := range entry.rows {
				stored += row.Content + row.CallID + row.ToolName + string(row.Calls)
				calls, err := transcript.Calls(row.Calls)
				require.NoError(t, err)
				for _, call := range calls {
					require.True(t, json.Valid([]byte(call.Arguments)), call.Arguments)
					require.NotContains(t, asked, call.ID)
					asked = append(asked, call.ID)
				}
				if row.Kind == store.Result {
					answered = append(answered, row.CallID)
				}
			}
			require.Equal(t, asked, answered)
			require.Equal(t, text.Clean(stored), stored)
		}
	})
}
