package model

import (
	"strings"

	"github.com/herma-agent/herma/internal/text"
)

const (
	defaultWindow = 128_000
	// imageTokens is about what a screenshot costs.
	imageTokens = 1600
	// framingTokens is what a chat template puts around a message, a call or a tool.
	framingTokens = 4
)

// windows gives each family the input that its smallest current member takes. The first match wins.
// Too low a figure only compresses early, and too high a one is corrected by an overflow error.
var windows = []struct {
	family string
	tokens int
}{
	{"claude", 200_000},
	{"gemini", 1_000_000},
	{"deepseek-v4", 1_000_000},
	{"deepseek-flash", 1_000_000},
	{"-chat", defaultWindow},
	{"gpt-5", 272_000},
	{"gpt-4.1", 1_000_000},
	{"gpt-3.5", 16_000},
}

// Window returns the model's context length in tokens: the user's figure, or else a cautious guess from its name.
func (e Endpoint) Window() int {
	if e.ContextLength > 0 {
		return e.ContextLength
	}
	name := strings.ToLower(e.Model)
	for _, w := range windows {
		if strings.Contains(name, w.family) {
			return w.tokens
		}
	}
	return defaultWindow
}

// Tokens estimates the size of the whole prompt.
func (r Request) Tokens() int {
	total := text.Tokens(r.System)
	for _, tool := range r.Tools {
		total += framingTokens + text.Tokens(tool.Name) + text.Tokens(tool.Description) + text.Tokens(string(tool.Parameters))
	}
	for _, m := range r.Messages {
		total += m.Tokens()
	}
	return total
}

// Tokens estimates what the message adds to a prompt, with its reasoning.
func (m Message) Tokens() int {
	total := framingTokens + text.Tokens(m.Content) + imageTokens*len(m.Images)
	for _, call := range m.Calls {
		total += framingTokens + text.Tokens(call.Name) + text.Tokens(call.Arguments)
	}
	if m.Reasoning != nil {
		total += text.Tokens(m.Reasoning.Fields)
	}
	return total
}
