package httpapi

import (
	"net/http"
	"strings"

	"github.com/herma-agent/herma/api"
)

// completion is a whole response, or a chunk of one.
type completion[Choice any] struct {
	ID      string     `json:"id"`
	Object  string     `json:"object"`
	Created int64      `json:"created"`
	Model   string     `json:"model"`
	Choices []Choice   `json:"choices"`
	Usage   *chatUsage `json:"usage,omitempty"`
}

type wholeChoice struct {
	Index   int `json:"index"`
	Message struct {
		Role    string  `json:"role"`
		Content string  `json:"content"`
		Refusal *string `json:"refusal"`
	} `json:"message"`
	Logprobs     *struct{} `json:"logprobs"`
	FinishReason string    `json:"finish_reason"`
}

type chunkChoice struct {
	Index        int     `json:"index"`
	Delta        delta   `json:"delta"`
	FinishReason *string `json:"finish_reason"`
}

type delta struct {
	Role    string  `json:"role,omitempty"`
	Content *string `json:"content,omitempty"`
}

type chatUsage struct {
	PromptTokens     int64 `json:"prompt_tokens"`
	CompletionTokens int64 `json:"completion_tokens"`
	TotalTokens      int64 `json:"total_tokens"`
	PromptDetails    struct {
		CachedTokens int64 `json:"cached_tokens"`
	} `json:"prompt_tokens_details"`
}

const chunkObject = "chat.completion.chunk"

func envelope[Choice any](t api.Task, object string, choices ...Choice) completion[Choice] {
	return completion[Choice]{ID: "chatcmpl-" + t.ID, Object: object, Created: t.CreatedAt.Unix(), Model: modelName, Choices: append([]Choice{}, choices...)}
}

func completionOf(ended api.Task) completion[wholeChoice] {
	choice := wholeChoice{FinishReason: finishReason(ended)}
	choice.Message.Role, choice.Message.Content = roleAssistant, strings.TrimSpace(ended.Answer+"\n\n"+closingNote(ended))
	whole := envelope(ended, "chat.completion", choice)
	whole.Usage = usageOf(ended)
	return whole
}

func chunkOf(t api.Task, change delta, finishReason *string) completion[chunkChoice] {
	return envelope(t, chunkObject, chunkChoice{Delta: change, FinishReason: finishReason})
}

func usageChunkOf(ended api.Task) completion[chunkChoice] {
	chunk := envelope[chunkChoice](ended, chunkObject)
	chunk.Usage = usageOf(ended)
	return chunk
}

func usageOf(t api.Task) *chatUsage {
	usage := &chatUsage{PromptTokens: t.Usage.InputTokens, CompletionTokens: t.Usage.OutputTokens, TotalTokens: t.Usage.InputTokens + t.Usage.OutputTokens}
	usage.PromptDetails.CachedTokens = t.Usage.CachedTokens
	return usage
}

func finishReason(ended api.Task) string {
	if ended.Status == api.Budget {
		return "length"
	}
	return "stop"
}

// closingNote keeps a blocked task from reading as done, since Chat Completions has no field to say so.
func closingNote(ended api.Task) string {
	if ended.Status == api.Blocked {
		return "[Blocked: " + ended.Error + "]"
	}
	return ""
}

// failureOf is nil for a task that has an answer to give.
func failureOf(ended api.Task) *problem {
	switch {
	case ended.Status == api.Canceled:
		return refuse(http.StatusFailedDependency, "task_canceled", "%s", ended.Error)
	case ended.Status != api.Failed:
		return nil
	case ended.Steps > 0:
		// Many clients repeat any request that gets 5xx, and this task may have done something.
		return refuse(http.StatusFailedDependency, "task_failed", "%s", ended.Error)
	}
	return refuse(http.StatusBadGateway, "task_failed", "%s", ended.Error)
}
