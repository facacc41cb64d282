package model_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/herma-agent/herma/internal/model"
	"github.com/herma-agent/herma/internal/scripted"
)

func eachAPI(t *testing.T, test func(*testing.T, model.API)) {
	t.Helper()
	for _, api := range apis {
		t.Run(string(api), func(t *testing.T) { test(t, api) })
	}
}

func TestEachRequestExtendsTheLastAndIsAccountedFor(t *testing.T) {
	eachAPI(t, func(t *testing.T, api model.API) {
		read := scripted.Tool("read_file", map[string]any{"path": "é.txt"})
		server, e := strict(t, api, scripted.Response{Text: "Looking.", Calls: []scripted.Call{read, read}}, scripted.Say("It says 你好."))

		first := complete(t, e, question())
		if m := first.Message; m.Content != "Looking." || len(m.Calls) != 2 || m.Calls[1].Arguments != read.Arguments || m.Reasoning != nil {
			t.Fatalf("first reply: %+v", m)
		}
		request := followUp(first)
		second := complete(t, e, request)
		request.Messages = append(request.Messages, user("Stop."), model.Message{Role: model.User, Images: []model.Image{picture}})
		request.TextOnly = true
		third := complete(t, e, request)

		seen := server.Requests()
		if !seen[1].Extends(seen[0]) || !seen[2].Extends(seen[1]) {
			t.Errorf("the prefix changed:\n%s\n%s\n%s", seen[0].Body, seen[1].Body, seen[2].Body)
		}
		if r := seen[2]; r.System != "Be brief." || !r.TextOnly || r.Last().Images != 1 || len(r.Messages) != 6 {
			t.Errorf("last request: %s", r.Body)
		}
		wantAll(t, string(seen[0].Tools), string(readFile.Parameters))
		var total scripted.Usage
		for _, reply := range []model.Reply{first, second, third} {
			total.Input += reply.Usage.InputTokens
			total.Cached += reply.Usage.CachedTokens
			total.Output += reply.Usage.OutputTokens
		}
		if total != server.Usage() || total.Cached == 0 || third.Usage.Estimated {
			t.Errorf("counted %+v, and the server %+v", total, server.Usage())
		}
	})
}

func TestAnyProviderTakesAnotherOnesTranscript(t *testing.T) {
	calls := []model.Call{
		{ID: "functions.read_file:0", Name: "read_file", Arguments: "{}", Extra: `{"google":{"thought_signature":"secret"}}`},
		{ID: strings.Repeat("long", 30), Name: "read_file", Arguments: `{"path":"a"}`},
	}
	failed := result(calls[1], "")
	failed.Failed = true
	request := question(
		model.Message{Role: model.Assistant, Content: "\n", Calls: calls, Reasoning: &model.Reasoning{
			Origin: "other@https://example.com", Fields: `{"reasoning_content":"secret","think":"secret","blocks":[{"signature":"secret"}]}`,
		}},
		result(calls[0], "NUL \x00 and \xff"), failed, user(" "), model.Message{Role: model.Assistant}, user("Go on."),
	)
	request.Tools = append(request.Tools, model.ToolDef{Name: "bare"}, model.ToolDef{Name: "empty", Parameters: json.RawMessage(`{"type":"object"}`)})
	eachAPI(t, func(t *testing.T, api model.API) {
		server, e := strict(t, api, scripted.Say("Done."))
		complete(t, e, request)
		complete(t, e, request)
		if body := lastBody(server); strings.Contains(body, "secret") || body != string(server.Requests()[0].Body) {
			t.Errorf("want the same bytes twice, without foreign reasoning: %s", body)
		}
		if calls[0].Extra == "" || calls[0].ID != "functions.read_file:0" {
			t.Error("the caller's transcript was changed")
		}
	})
}

func TestTextOnlyHoldsWhenTheServerIgnoresIt(t *testing.T) {
	call := scripted.Tool("read_file", nil)
	_, e := strict(t, model.ChatCompletions, scripted.Response{Text: "Report.", Calls: []scripted.Call{call}}, scripted.Use(call))
	request := question()
	request.TextOnly = true
	if m := complete(t, e, request).Message; m.Content != "Report." || len(m.Calls) != 0 {
		t.Errorf("got %+v", m)
	}
	_, err := model.NewClient().Complete(t.Context(), e, request, nil)
	wantFault(t, err, model.Garbled, "text only")
}

func TestCancellingHangsUpAndReturnsTheContextsError(t *testing.T) {
	hungUp := make(chan struct{})
	server := scripted.Start(func(r scripted.Request) scripted.Response {
		return scripted.Response{Text: "A long answer.", Midway: func() {
			<-r.Context.Done()
			close(hungUp)
		}}
	})
	defer server.Close()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := model.NewClient().Complete(ctx, endpoint(model.ChatCompletions, server.URL), question(), func(string) { cancel() })
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	<-hungUp
}

func TestNothingFromTheEnvironmentReachesAnEndpoint(t *testing.T) {
	for _, name := range []string{"OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_PROFILE"} {
		t.Setenv(name, "leak")
	}
	for _, vendor := range []string{"OPENAI", "ANTHROPIC"} {
		t.Setenv(vendor+"_CUSTOM_HEADERS", "X-Custom: leak")
		t.Setenv(vendor+"_BASE_URL", "leak:")
	}
	eachAPI(t, func(t *testing.T, api model.API) {
		e := serve(t, api, func(w http.ResponseWriter, r *http.Request) {
			for name, values := range r.Header {
				if name == "Authorization" || name == "X-Api-Key" || strings.Contains(strings.Join(values, ""), "leak") {
					t.Errorf("sent %s: %q", name, values)
				}
			}
			w.WriteHeader(http.StatusUnauthorized)
		})
		e.Key = ""
		_, err := model.NewClient().Complete(t.Context(), e, question(), nil)
		wantFault(t, err, model.Misconfigured, "no key was sent", "TEST_KEY")
		_, err = model.NewClient().Models(t.Context(), e)
		wantFault(t, err, model.Misconfigured, "no key was sent")
	})
}

func TestOneClientServesConcurrentCalls(t *testing.T) {
	server := scripted.Start(func(r scripted.Request) scripted.Response {
		if strings.Contains(string(r.Body), "stream_options") {
			return scripted.Fail(http.StatusBadRequest, problem("unknown field stream_options"))
		}
		return scripted.Say(r.Last().Content)
	})
	defer server.Close()
	client := model.NewClient()
	var calls sync.WaitGroup
	for word := range strings.FieldsSeq("one two three four five six") {
		calls.Go(func() {
			reply, err := client.Complete(t.Context(), endpoint(model.ChatCompletions, server.URL), question(user(word)), nil)
			if err != nil || reply.Message.Content != word {
				t.Errorf("%s: got %q, %v", word, reply.Message.Content, err)
			}
		})
	}
	calls.Wait()
}

func TestModels(t *testing.T) {
	eachAPI(t, func(t *testing.T, api model.API) {
		_, e := strict(t, api)
		if names, err := model.NewClient().Models(t.Context(), e); err != nil || !slices.Equal(names, []string{scripted.Model}) {
			t.Errorf("got %q, %v", names, err)
		}
		e.Key = "sk-wrong"
		_, err := model.NewClient().Models(t.Context(), e)
		wantFault(t, err, model.Misconfigured, "refused the key", "TEST_KEY")

		e = serve(t, api, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<html>") })
		_, err = model.NewClient().Models(t.Context(), e)
		wantFault(t, err, model.Misconfigured, e.BaseURL)
	})
	e, _ := picky(t, func(string) (int, string) { return 200, `{"data":[{"id":"models/gemini-pro"},{"id":"a/b"}]}` })
	if names, err := model.NewClient().Models(t.Context(), e); err != nil || !slices.Equal(names, []string{"a/b", "gemini-pro"}) {
		t.Errorf("got %q, %v", names, err)
	}
}

func TestWindow(t *testing.T) {
	for name, want := range map[string]int{
		"anthropic/Claude-Haiku-4.5": 200_000, "gpt-5.1": 272_000, "gpt-5.1-chat-latest": 128_000, "deepseek-flash": 1_000_000, "unheard-of": 128_000,
	} {
		if got := (model.Endpoint{Model: name}).Window(); got != want {
			t.Errorf("%s: got %d, want %d", name, got, want)
		}
	}
	if got := (model.Endpoint{Model: "claude", ContextLength: 4096}).Window(); got != 4096 {
		t.Errorf("the user's figure became %d", got)
	}
}

func TestTokensCountEveryPartAndImagesAtAFlatRate(t *testing.T) {
	long := strings.Repeat("four", 1000)
	for name, r := range map[string]model.Request{
		"system":    {System: long},
		"tool":      {Tools: []model.ToolDef{{Description: long}}},
		"content":   {Messages: []model.Message{user(long)}},
		"arguments": {Messages: []model.Message{{Calls: []model.Call{{Arguments: long}}}}},
		"reasoning": {Messages: []model.Message{{Reasoning: &model.Reasoning{Fields: long}}}},
		"image":     {Messages: []model.Message{{Images: []model.Image{{Data: make([]byte, 1<<20)}}}}},
	} {
		if got := r.Tokens(); got < 1000 || got > 2000 {
			t.Errorf("%s: %d tokens", name, got)
		}
	}
}
