package httpapi

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/internal/archive"
)

// gifPart holds the bytes "GIF89a".
const gifPart = `{"type":"image_url","image_url":{"url":"data:image/gif;base64,R0lGODlh","detail":"low"}}`

func dialogueOf(t *testing.T, body string) dialogue {
	t.Helper()
	var request chatRequest
	require.NoError(t, json.Unmarshal([]byte(body), &request))
	d, err := request.dialogue()
	require.NoError(t, err)
	return d
}

func TestAHistoryIsKnownHoweverAFrontEndSpellsIt(t *testing.T) {
	answered := dialogueOf(t, `{"messages":[{"role":"system","content":"It is 9:00."},{"role":"user","content":"Hi"}]}`).
		asked.then(archive.Said{Role: roleAssistant, Text: "One.\nTwo."})
	for history, known := range map[string]bool{
		`{"role":"user","content":"Hi"},{"role":"assistant","content":"One.\nTwo."}`:                                                 true,
		`{"role":"developer","content":"It is 9:05."},{"role":"user","content":"Hi"},{"role":"assistant","content":"One.\r\nTwo. "}`: true,
		`{"role":"user","content":[{"type":"text","text":"Hi"}]},{"role":"assistant","content":"One.\nTwo.","tool_calls":[]}`:        true,
		`{"role":"user","content":"Hi"},{"role":"assistant","content":null},{"role":"assistant","content":"One.\nTwo."}`:             true,
		`{"role":"user","content":"Ho"},{"role":"assistant","content":"One.\nTwo."}`:                                                 false,
		`{"role":"user","content":"Hi"},{"role":"assistant","content":"One."}`:                                                       false,
		`{"role":"user","content":[{"type":"text","text":"Hi"},` + gifPart + `]},{"role":"assistant","content":"One.\nTwo."}`:        false,
	} {
		messages := `"messages":[` + history + `,{"role":"user","content":"Go on."}]`
		assert.Equal(t, known, dialogueOf(t, "{"+messages+"}").before == answered, history)
		assert.NotEqual(t, answered, dialogueOf(t, `{"user":"other",`+messages+"}").before, "another user's")
	}
}

func TestTheUsersLastMessagesAreOnePrompt(t *testing.T) {
	d := dialogueOf(t, `{"messages":[
		{"role":"system","content":"Be brief."},
		{"role":"user","content":[`+gifPart+`]},
		{"role":"assistant","content":""},
		{"role":"user","content":[{"type":"text","text":"And\u0000 this?"},{"type":"image_url","image_url":"https://example.com/a.png"}]},
		{"role":"system","content":[{"type":"text","text":"Use French."}]}]}`)
	assert.Equal(t, "Be brief.\n\nUse French.", d.instructions)
	assert.Empty(t, d.history)
	assert.Equal(t, "[image]\n\nAnd\uFFFD this?\n[image: https://example.com/a.png]", d.prompt)
	assert.Equal(t, [][]byte{[]byte("GIF89a")}, d.images)
}
