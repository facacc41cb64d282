package hermes_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/text"
)

func (f fixture) config() *config.Config {
	cfg, err := config.Load(f.Home.Home())
	require.NoError(f.t, err)
	return cfg
}

func TestSettingsAreRespelledAndWhatWouldNotLoadIsListed(t *testing.T) {
	f := newFixture(t, files{".env": "OVEN_KEY=crumb-0123456789\nTERMINAL_ENV=docker\n", "config.yaml": "\uFEFF" + `
_config_version: 9
max_turns: 12
model: {default: rye, provider: "custom:Back Room"}
custom_providers:
- {name: Back Room, base_url: "https://oven.invalid/v1", api_key: "${OVEN_KEY}", models: [rye]}
- {name: odd, base_url: "https://odd.invalid/v1", api_mode: codex_responses}
fallback_providers:
- {provider: elsewhere, model: spelt}
- {provider: back room, model: oat, context_length: lots}
compression: {summary_model: bran, threshold: 7}
display: {skin: dark}
limits: &limits {timeout: 30}
terminal:
  <<: *limits
  backend: mainframe
approvals: {mode: manual, mode: false}
skills:
  external_dirs: [shared, ~/mine]
  config:
    loaf: |
      two
      lines
tts: {provider: edge}
platforms: {matrix: {enabled: false}}
`})
	report := f.run()
	cfg := f.config()
	models, err := cfg.Models()
	require.NoError(t, err)
	assert.Equal(t, []string{"https://oven.invalid/v1", "rye", "crumb-0123456789"}, []string{models.Main.BaseURL, models.Main.Model, models.Main.Key})
	require.Len(t, models.Fallbacks, 1)
	assert.Equal(t, []string{"oat", "bran", "off"}, []string{models.Fallbacks[0].Model, models.Auxiliary.Model, cfg.Approvals.Mode})
	assert.Equal(t, []int{12, 30}, []int{cfg.Agent.MaxTurns, int(cfg.Terminal.Timeout.Seconds())})
	assert.Equal(t, []string{filepath.Join(f.from, "shared"), "~/mine"}, cfg.Skills.ExternalDirs)
	assert.Subset(t, named(report, api.ImportLeftOut), []string{
		"providers.odd", "providers.back-room.models", "fallback_providers.0", "fallback_providers.1.context_length", "compression.threshold", "display", "terminal.backend",
	})
	assert.ElementsMatch(t, []string{"skills.config", "tts.provider", "platforms.matrix", "TERMINAL_ENV"}, named(report, api.ImportRemark))
	assert.NotContains(t, f.Content("config.yaml")+f.Content(".hermes-imported")+text.JSON(report), "crumb-")
}

func TestTheHomesOwnValuesStayAndItsKeysGoNowhereNew(t *testing.T) {
	f := newFixture(t, files{
		".env": "OVEN_KEY=theirs\r\nOPENAI_BASE_URL=https://oven.invalid/v1\r\nexport PEM=\"one\r\ntwo\"\r\nHERMA_NONSENSE=1\r\nhunter2\r\nCOPY=${OVEN_KEY}\r\nPRICE='a$b #c'",
		"config.yaml": `
model: {default: rye, base_url: "https://oven.invalid/v1"}
providers: {oven: {base_url: "https://oven.invalid/v1", key_env: OVEN_KEY}}
agent: {max_turns: 12, api_max_retries: 1}
terminal: {timeout: 5}
`})
	own := "# Mine.\nmodel: wheat\nagent:\n    max_turns: 7 # Enough.\n"
	f.Edit("config.yaml", own)
	f.Edit(".env", "OVEN_KEY=ours\nOPENAI_API_KEY=ours-too\nHERMA_TERMINAL_TIMEOUT=9")
	require.NoError(t, os.Chmod(f.Path(".env"), 0o644))
	report := f.run()

	assert.Equal(t, own+"    api_max_retries: 1\n", f.Content("config.yaml"))
	cfg := f.config()
	assert.Equal(t, []string{"ours", "one\ntwo", "a$b #c"}, []string{cfg.Getenv("OVEN_KEY"), cfg.Getenv("PEM"), cfg.Getenv("PRICE")})
	assert.ElementsMatch(t, []string{"OVEN_KEY", "model", "agent.max_turns", "terminal.timeout"}, named(report, api.ImportKept))
	assert.ElementsMatch(t, []string{"OPENAI_BASE_URL", "HERMA_NONSENSE", "COPY", "providers.oven"}, named(report, api.ImportLeftOut))
	assert.Equal(t, []string{".env, line 6"}, named(report, api.ImportFailed))
	assert.NotContains(t, text.JSON(report), "hunter2")
	info, err := os.Stat(f.Path(".env"))
	require.NoError(t, err)
	assert.EqualValues(t, 0o600, info.Mode().Perm())
}

func TestABrokenFileStopsNothingElse(t *testing.T) {
	f := newFixture(t, files{
		"config.yaml": "a: &a [*a, *a]\n", "cron/jobs.json": "{", "state.db": "This is no database, however long it may go on.", "SOUL.md": "Be floury.",
		"skills/.usage.json": "[", "skills/knead/SKILL.md": document("knead"),
	})
	report := f.run()
	assert.ElementsMatch(t, []string{"config.yaml", "cron/jobs.json", "state.db", "skills/"}, named(report, api.ImportFailed))
	assert.Equal(t, "Be floury.", f.Content("SOUL.md"))

	f.give(files{"config.yaml": "timezone: UTC", "skills/.usage.json": "{}"})
	assert.Equal(t, map[api.ImportKind]int{api.ImportSetting: 1, api.ImportSkill: 1}, f.run().Imported)
}
