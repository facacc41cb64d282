package config

import (
	"strings"
	"testing"

	"github.com/herma-agent/herma/internal/text"
)

func TestGetShowsTheValueInEffectAndItsSource(t *testing.T) {
	h := setup{
		yaml: "terminal: {timeout: 45}\nreview: {cooldown: 90s}\nprices: {Wren-4.1: {input: 2}}\nfallback_providers: [{model: lark, api_key: k}]",
		env:  []string{"HERMA_LOG_KEEP=9"},
	}.home(t)
	c := load(t, h)
	for _, want := range []Setting{
		{"terminal.timeout", int64(45), h.Config() + ", line 1"},
		{"review.cooldown", "90s", h.Config() + ", line 2"},
		{"prices.Wren-4.1.input", 2.0, h.Config() + ", line 3"},
		{"model.idle_timeout", "2m0s", "default"},
		{"budget.task_tokens", int64(0), "default"},
		{"postgres.dsn", "", "default"},
		{"temporal.tls.enabled", nil, "default"},
		{"log.keep", int64(9), "HERMA_LOG_KEEP"},
		{"log", map[string]any{"level": "info", "max_size_mb": int64(20), "keep": int64(9)}, ""},
		{"prices", map[string]any{"Wren-4.1": map[string]any{"input": 2.0}}, ""},
		{"fallback_providers", []any{map[string]any{"model": "lark", "api_key": mask}}, ""},
	} {
		got, err := c.Get(want.Key)
		must(t, err)
		equal(t, got, want)
	}
	for key, says := range map[string]string{"log.kep": "did you mean log.keep?", "prices.lark": "not set", "toolsets": "does not act on", "": "unknown key"} {
		_, err := c.Get(key)
		refused(t, err, says)
	}
}

func TestListMasksEverySecret(t *testing.T) {
	listed := text.JSON(setup{
		yaml:   "model: {api_key: '${K}'}\nproviders: {lab: {api_key: hunter2}}\ntemporal: {api_key: hunter2}",
		dotenv: "K=hunter2\nHERMA_POSTGRES_DSN=postgres://me:hunter2@db",
	}.load(t).List())
	equal(t, strings.Count(listed, mask), 4)
	equal(t, strings.Contains(listed, "hunter2"), false)
}
