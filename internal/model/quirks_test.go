package model_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/herma-agent/herma/internal/model"
	"github.com/herma-agent/herma/internal/scripted"
)

// demanding is a server that refuses any request for which bad is true.
func demanding(t *testing.T, status int, message string, bad func(body string) bool) (model.Endpoint, func() []string) {
	t.Helper()
	return picky(t, func(body string) (int, string) {
		if bad(body) {
			return status, problem(message)
		}
		return http.StatusOK, say("Done.") + stop
	})
}

func has(s string) func(string) bool {
	return func(body string) bool { return strings.Contains(body, s) }
}

func lacks(s string) func(string) bool {
	return func(body string) bool { return !strings.Contains(body, s) }
}

func TestARefusalIsCorrectedOnceAndRemembered(t *testing.T) {
	call := model.Call{ID: "a", Name: "read_file", Arguments: "{}"}
	request := question(model.Message{Role: model.User, Content: "See.", Images: []model.Image{picture}},
		model.Message{Role: model.Assistant, Calls: []model.Call{call}}, result(call, "ok"), user("Report."))
	request.MaxTokens, request.TextOnly = 32000, true
	const capped = `"max_tokens":8192`
	for _, c := range []struct {
		status  int
		message string
		bad     func(string) bool
		want    string
	}{
		{400, "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.", has(`"max_tokens"`), `"max_completion_tokens":32000`},
		{400, "max_tokens is too large: 32000. This model supports at most 8192 completion tokens, whereas you provided 32000.", has("32000"), capped},
		{400, "max_tokens: 32000 > 8192, which is the maximum allowed number of output tokens for claude-3-5-haiku-20241022", has("32000"), capped},
		{400, "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]", has("32000"), capped},
		{400, "`max_completion_tokens` must be less than or equal to `8192`", has("32000"), capped},
		{400, "It has a maxOutputTokens value of 32000 but the supported range is from 1 (inclusive) to 8193 (exclusive).", has("32000"), capped},
		{422, "stream_options: Extra inputs are not permitted", has("stream_options"), `"stream":true`},
		{404, "No endpoints found that support the provided 'tool_choice' value.", has("tool_choice"), `"tools"`},
		{400, "Invalid content type. image_url is only supported by certain models.", has("image_url"), `See.\n\n[An image was here`},
		{400, "messages[2]: unknown variant `image_url`, expected `text`", has("image_url"), "cannot see images"},
		{404, "No endpoints found that support image input", has("image_url"), "cannot see images"},
		{500, "image input is not supported - hint: if this is unexpected, you may need to provide the mmproj", has("image_url"), "cannot see images"},
		{400, "Unrecognized request argument supplied: reasoning_effort", has("reasoning_effort"), `"tools"`},
		{400, "Function tools with reasoning_effort are not supported here. Use /v1/responses or set reasoning_effort to 'none'.", has("high"), `"reasoning_effort":"none"`},
		{400, "The `reasoning_content` in the thinking mode must be passed back to the API.", lacks("reasoning_content"), `"reasoning_content":" "`},
		{400, "Function call is missing a thought_signature in functionCall parts.", lacks("thought_signature"), "skip_thought_signature_validator"},
		{500, "Conversation roles must alternate user/assistant/user/assistant/...", func(b string) bool { return strings.Count(b, `"assistant"`) < 3 }, "Report."},
	} {
		t.Run(c.message, func(t *testing.T) {
			e, sent := demanding(t, c.status, c.message, c.bad)
			e.ReasoningEffort = "high"
			client := model.NewClient()
			for range 2 {
				if _, err := client.Complete(t.Context(), e, request, nil); err != nil {
					t.Fatal(err)
				}
			}
			if bodies := sent(); len(bodies) != 3 || bodies[1] != bodies[2] {
				t.Fatalf("want one refusal and two equal requests, got %q", bodies)
			}
			wantAll(t, sent()[2], c.want)
		})
	}
}

func TestACorrectionThatDoesNotHelpIsNeitherRepeatedNorKept(t *testing.T) {
	e, sent := demanding(t, 400, "Use 'max_completion_tokens' instead.", has("model"))
	e.MaxTokens = 100
	client := model.NewClient()
	for range 2 {
		_, err := client.Complete(t.Context(), e, question(), nil)
		wantFault(t, err, model.Rejected, "max_completion_tokens")
	}
	if bodies := sent(); len(bodies) != 4 || bodies[0] != bodies[2] {
		t.Errorf("sent %q", bodies)
	}
}

func TestAnOutputCapThatOverfillsTheWindowIsLoweredForThatCallOnly(t *testing.T) {
	for _, message := range []string{
		"This model's maximum context length is 32768 tokens. However, you requested 33000 tokens (1000 in the messages, 32000 in the completion).",
		"'max_tokens' is too large: 32000. This model's maximum context length is 32768 tokens and your request has 1000 input tokens.",
		"input length and `max_tokens` exceed context limit: 1000 + 32000 > 32768, decrease input length or `max_tokens` and try again",
	} {
		e, sent := demanding(t, 400, message, lacks(`"max_tokens":31768`))
		e.MaxTokens = 32000
		client := model.NewClient()
		for range 2 {
			if _, err := client.Complete(t.Context(), e, question(), nil); err != nil {
				t.Fatal(err)
			}
		}
		wantAll(t, sent()[2], `"max_tokens":32000`)
	}
}

func TestALowerBoundOnThePromptIsNotTakenForItsSize(t *testing.T) {
	e, sent := demanding(t, 400, "This model's maximum context length is 32768 tokens. However, you requested 32000 output "+
		"tokens and your prompt contains at least 769 input tokens.", has(`"max_tokens":3`))
	e.MaxTokens = 32000
	complete(t, e, question(user(strings.Repeat("four", 5000))))
	wantAll(t, sent()[1], `"max_tokens":25`)
}

func TestANewImageForABlindModelIsRejected(t *testing.T) {
	request := question(model.Message{Role: model.User, Images: []model.Image{picture}})
	e, _ := demanding(t, 400, "this model does not support image input", has("image_url"))
	_, err := model.NewClient().Complete(t.Context(), e, request, nil)
	wantFault(t, err, model.Rejected, "does not take images")

	e, _ = demanding(t, 400, "You uploaded an unsupported image. Use one of these formats: png.", has("image_url"))
	_, err = model.NewClient().Complete(t.Context(), e, request, nil)
	wantFault(t, err, model.Rejected, "these formats")
}

func TestReasoningGoesBackToItsOriginOnly(t *testing.T) {
	const signature = `"extra_content":{"google":{"thought_signature":"x"}}`
	call := piece(`"id":"a",`, "read_file", "{}")
	item := func(fields string) string {
		return delta(`"reasoning":"r","reasoning_details":[{"type":"reasoning.text","index":0,` + fields + `}]`)
	}
	for want, stream := range map[string]string{
		`"reasoning_content":"hm"`: delta(`"reasoning_content":"h"`) + delta(`"reasoning_content":"m"`) + call,
		`"reasoning":"hm"`:         delta(`"reasoning":"hm"`) + call,
		`think>hm`:                 say("<think>hm</think>") + call,
		signature:                  piece(`"id":"a",`+signature+",", "read_file", "{}"),
		`"reasoning_details":[{"type":"reasoning.text","index":0,"text":"hm","signature":"s"}]`: item(`"text":"h"`) + item(`"text":"m"`) + item(`"signature":"s"`) + call,
	} {
		t.Run(want, func(t *testing.T) {
			origin, sent := picky(t, func(string) (int, string) { return http.StatusOK, stream + stop })
			reply := complete(t, origin, question())
			if r := reply.Message.Reasoning; r == nil || r.Origin != origin.Origin() {
				t.Fatalf("reasoning = %+v", r)
			}
			complete(t, origin, followUp(reply))
			wantAll(t, strings.ReplaceAll(sent()[1], `\u003e`, ">"), want)

			fallback, e := strict(t, model.ChatCompletions, scripted.Say("Done."))
			complete(t, e, followUp(reply))
			if strings.Contains(lastBody(fallback), "hm") {
				t.Errorf("the fallback was sent %s", lastBody(fallback))
			}
		})
	}
}

func TestAServerMayRefuseItsOwnReasoning(t *testing.T) {
	e, sent := picky(t, func(body string) (int, string) {
		if strings.Contains(body, "reasoning_content") {
			return 422, `{"detail":[{"type":"extra_forbidden","loc":["body","messages",2,"reasoning_content"],"msg":"Extra inputs are not permitted"}]}`
		}
		return http.StatusOK, delta(`"reasoning_content":"hm"`) + piece(`"id":"a",`, "read_file", "{}") + stop
	})
	complete(t, e, followUp(complete(t, e, question())))
	if n := len(sent()); n != 3 {
		t.Errorf("%d requests", n)
	}
}

func TestPresetsNeedNoRefusalToLearnFrom(t *testing.T) {
	request := followUp(model.Reply{Message: model.Message{Role: model.Assistant, Calls: []model.Call{{ID: "a", Name: "f", Arguments: "{}"}}}})
	for provider, want := range map[string]string{
		"gemini": "skip_thought_signature_validator", "deepseek": "reasoning_content", "openrouter": `"cache_control":{"type":"ephemeral"}`,
	} {
		e, _ := demanding(t, 400, "No.", lacks(want))
		e.Provider, e.Model = provider, "anthropic/claude-sonnet-5"
		complete(t, e, request)
	}
}

func TestDeepSeekStopsThinkingByItsOwnSwitch(t *testing.T) {
	e, sent := demanding(t, 400, "No.", has("reasoning_effort"))
	e.Provider, e.ReasoningEffort = "deepseek", "none"
	complete(t, e, followUp(model.Reply{Message: model.Message{Role: model.Assistant, Content: "Hello."}}))
	wantAll(t, sent()[0], `"thinking":{"type":"disabled"}`)
}
