package model

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/shared"
)

// foreignSignature is what Gemini takes on a call that it did not write.
const foreignSignature = `{"google":{"thought_signature":"skip_thought_signature_validator"}}`

// chat is Chat Completions.
type chat struct {
	// options go to single services: openai.NewClient would add keys and headers from the environment.
	options []option.RequestOption
}

func newChat(e Endpoint, client *http.Client) chat {
	return chat{options: []option.RequestOption{
		option.WithHTTPClient(client),
		option.WithBaseURL(e.BaseURL),
		option.WithAPIKey(e.Key),
		option.WithMaxRetries(0),
		option.WithMiddleware(catchRefusal),
	}}
}

func (c chat) send(ctx context.Context, a *attempt) (*http.Response, error) {
	var response *http.Response
	service := openai.NewChatCompletionService(c.options...)
	err := service.NewStreaming(ctx, chatParams(a), option.WithResponseInto(&response)).Err()
	return response, err
}

func (c chat) models(ctx context.Context) (*http.Response, error) {
	var response *http.Response
	client := openai.Client{Options: c.options}
	err := client.Get(ctx, "models", nil, &response)
	return response, err
}

func (chat) assembler(d *draft) assembler { return &chatAssembler{draft: d} }

func chatParams(a *attempt) openai.ChatCompletionNewParams {
	r, q := a.portable(), a.quirks
	p := openai.ChatCompletionNewParams{Model: a.endpoint.Model, ReasoningEffort: shared.ReasoningEffort(a.effort())}
	if r.System != "" {
		p.Messages = append(p.Messages, openai.SystemMessage(r.System))
	}
	for _, m := range r.Messages {
		switch m.Role {
		case User:
			p.Messages = append(p.Messages, chatUser(m))
		case Assistant:
			p.Messages = append(p.Messages, chatAssistant(m, q))
		case Tool:
			p.Messages = append(p.Messages, openai.ToolMessage(m.Content, m.CallID))
		}
	}
	for _, tool := range r.Tools {
		// As raw JSON, the schema keeps its author's order of properties.
		p.Tools = append(p.Tools, openai.ChatCompletionFunctionTool(param.Override[shared.FunctionDefinitionParam](tool)))
	}
	if a.forbidsCalls() {
		p.ToolChoice.OfAuto = openai.String("none")
	}
	if limit := int64(a.maxTokens()); limit > 0 && q.completionTokens {
		p.MaxCompletionTokens = openai.Int(limit)
	} else if limit > 0 {
		p.MaxTokens = openai.Int(limit)
	}
	if !q.noStreamOptions {
		p.StreamOptions.IncludeUsage = openai.Bool(true)
	}
	if p.ReasoningEffort == shared.ReasoningEffortNone && a.endpoint.Provider == "deepseek" {
		// DeepSeek has no such effort, and a switch of its own.
		p.ReasoningEffort = ""
		p.SetExtraFields(map[string]any{"thinking": map[string]string{"type": "disabled"}})
	}
	if isClaudeAtOpenRouter(a.endpoint) && !q.noCacheControl {
		// Claude caches only when asked. At the top level, the breakpoint follows the last message.
		p.SetExtraFields(map[string]any{"cache_control": map[string]string{"type": "ephemeral"}})
	}
	return p
}

func isClaudeAtOpenRouter(e Endpoint) bool {
	return strings.Contains(e.Model, "claude") && (e.Provider == "openrouter" || strings.HasPrefix(e.BaseURL, "https://openrouter.ai/"))
}

func chatUser(m Message) openai.ChatCompletionMessageParamUnion {
	if len(m.Images) == 0 {
		return openai.UserMessage(m.Content)
	}
	var parts []openai.ChatCompletionContentPartUnionParam
	if m.Content != "" {
		parts = append(parts, openai.TextContentPart(m.Content))
	}
	for _, image := range m.Images {
		parts = append(parts, openai.ImageContentPart(openai.ChatCompletionContentPartImageImageURLParam{
			URL: "data:" + image.MediaType + ";base64," + base64.StdEncoding.EncodeToString(image.Data),
		}))
	}
	return openai.UserMessage(parts)
}

func chatAssistant(m Message, q quirks) openai.ChatCompletionMessageParamUnion {
	var p openai.ChatCompletionAssistantMessageParam
	if m.Content != "" {
		p.Content.OfString = openai.String(m.Content)
	}
	for i, call := range m.Calls {
		function := &openai.ChatCompletionMessageFunctionToolCallParam{
			ID:       call.ID,
			Function: openai.ChatCompletionMessageFunctionToolCallFunctionParam{Name: call.Name, Arguments: call.Arguments},
		}
		if call.Extra == "" && i == 0 && q.needsSignature { // Gemini signs only the first call of a reply.
			call.Extra = foreignSignature
		}
		if call.Extra != "" {
			function.SetExtraFields(map[string]any{"extra_content": json.RawMessage(call.Extra)})
		}
		p.ToolCalls = append(p.ToolCalls, openai.ChatCompletionMessageToolCallUnionParam{OfFunction: function})
	}
	// A server that streams several spellings needs only the fullest one back.
	switch t := thoughtsOf(m); {
	case len(t.Details) > 0:
		p.SetExtraFields(map[string]any{"reasoning_details": t.Details})
	case len(t.Content) > 0:
		p.SetExtraFields(map[string]any{"reasoning_content": string(t.Content)})
	case len(t.Text) > 0:
		p.SetExtraFields(map[string]any{"reasoning": string(t.Text)})
	case q.needsReasoning:
		p.SetExtraFields(map[string]any{"reasoning_content": " "})
	}
	return openai.ChatCompletionMessageParamUnion{OfAssistant: &p}
}
