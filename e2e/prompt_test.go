package e2e

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tiktoken-go/tokenizer/codec"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/e2e/rig"
	"github.com/herma-agent/herma/internal/scripted"
	"github.com/herma-agent/herma/internal/skill"
)

// firstRequest returns the o200k tokens of a new conversation's whole request body, and its system prompt.
func (u *user) firstRequest() (tokens int, system string) {
	u.t.Helper()
	u.complete("hi")
	request := u.model.Requests()[len(u.model.Requests())-1]
	tokens, err := codec.NewO200kBase().Count(string(request.Body))
	require.NoError(u.t, err)
	return tokens, request.System
}

func (u *user) addSkills(count int) {
	for i := range count {
		writeFile(u.t, u.Path("skills", fmt.Sprint("release-notes-", i), "SKILL.md"), fmt.Sprintf("---\nname: release-notes-%d\ndescription: "+
			"Write the release notes for a tagged version from its commit log. Use when the user asks for a changelog or is about to publish.\n---\nDo it.\n", i))
	}
}

func serveManyTools(t *testing.T, count int) string {
	t.Helper()
	type input struct {
		ID string `json:"id" jsonschema:"The id of the record, as the list call returns it."`
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "crm"}, &mcp.ServerOptions{PageSize: 30})
	for i := range count {
		described := &mcp.Tool{Name: fmt.Sprint("get_customer_record_", i), Description: "Fetch one customer record with its orders, notes and open tickets."}
		mcp.AddTool(server, described, func(context.Context, *mcp.CallToolRequest, input) (*mcp.CallToolResult, any, error) {
			return &mcp.CallToolResult{}, nil, nil
		})
	}
	listening := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	t.Cleanup(func() { listening.CloseClientConnections(); listening.Close() })
	return listening.URL
}

func TestTheFirstRequestIsSmallWithEveryToolAndManyMore(t *testing.T) {
	u := onOwnHome(t).withEnv("HERMA_REVIEW_ENABLED=false").withModel(rig.Sequence(scripted.Say("hello")))
	settings := "image_gen: {model: a}\ntts: {model: b}\nstt: {model: c}\n"
	writeFile(t, u.Path("config.yaml"), settings)
	writeFile(t, u.Path(".env"), "TAVILY_API_KEY=tvly-0123456789abc\n")
	plain, system := u.firstRequest()
	listed := u.must("tools", "list")
	assert.Equal(t, 1, strings.Count(listed, "hidden"))
	assert.Regexp(t, `send_message +hidden`, listed, "it needs a bot")
	assert.Equal(t, len(skill.Bundled()), strings.Count(system[strings.Index(system, "# Skills"):], "\n- "))
	assert.LessOrEqual(t, plain, 3500)

	var shown int
	for _, part := range get[[]api.PromptPart](u, "usage", "--prompt") {
		shown += part.Tokens
	}
	assert.InEpsilon(t, plain, shown, 0.1)

	writeFile(t, u.Path("config.yaml"), settings+"mcp_servers: {crm: {url: "+serveManyTools(t, 200)+"}}")
	var attached int
	u.until("the server's tools are known", func() bool {
		attached, system = u.firstRequest()
		return strings.Contains(system, "get_customer_record_")
	})
	assert.LessOrEqual(t, attached-plain, 1000)

	u.addSkills(200)
	crowded, _ := u.firstRequest()
	assert.LessOrEqual(t, crowded-attached, 3000)
	t.Logf("%d tokens; %d with 200 MCP tools; %d with 200 skills too", plain, attached, crowded)
	u.must("down")
}
