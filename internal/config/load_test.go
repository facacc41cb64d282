package config

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

func TestEmptyHomeHasTheDefaults(t *testing.T) {
	c := setup{}.load(t)
	equal(t, c.List(), Default().List())
	equal(t, c.Agent, Agent{MaxTurns: 90, APIMaxRetries: 3, OutageTimeout: 24 * time.Hour})
	equal(t, []any{c.Terminal.Backend, c.Terminal.Timeout}, []any{"local", 3 * time.Minute})
	equal(t, c.Sandbox, Sandbox{Level: "default", Engine: "auto", Network: true})
	equal(t, c.Temporal.TLS.Enabled, nil)
	equal(t, c.Location(), time.Local)
}

func TestProcessBeatsFileBeatsDotenv(t *testing.T) {
	c := setup{
		env:    []string{"HERMA_LOG_KEEP=1", "HERMA_LOG_LEVEL=", "HERMA_TEMPORAL_TLS_ENABLED=no"},
		yaml:   "log: {keep: 2, level: warn}\ntimezone: Asia/Tokyo",
		dotenv: "HERMA_LOG_KEEP=3\nHERMA_LOG_LEVEL=debug\nHERMA_LOG_MAX_SIZE_MB=3\nHERMA_MODEL=wren",
	}.load(t)
	equal(t, c.Log, Log{Keep: 1, Level: "warn", MaxSizeMB: 3})
	equal(t, c.Model.Default, "wren")
	equal(t, c.Temporal.TLS.Enabled, new(false))
	equal(t, c.Location().String(), "Asia/Tokyo")
	equal(t, os.Getenv("HERMA_MODEL"), "")
}

func TestVariablesReachEntriesOfTablesAndLists(t *testing.T) {
	c := setup{
		yaml: "providers: {my-lab: {model: wren}}\nfallback_providers: [{model: lark}]",
		env:  []string{"HERMA_PROVIDERS_MY_LAB_API_KEY=k1", "HERMA_FALLBACK_PROVIDERS_0_API_KEY=k2", "HERMA_PRICES_LARK_CACHED_INPUT=3"},
	}.load(t)
	equal(t, c.Providers, map[string]Provider{"my-lab": {Model: "wren", Access: Access{APIKey: "k1"}}})
	equal(t, c.FallbackProviders, []ModelChoice{{Model: "lark", Access: Access{APIKey: "k2"}}})
	equal(t, c.Prices, map[string]Price{"lark": {CachedInput: new(3.0)}})
}

func TestVariablesExpandInValues(t *testing.T) {
	c := setup{
		yaml:   "temporal:\n  address: ${HERMA_BOX}:${env:BOX_PORT}\n  namespace: ${NO_SUCH}\n  api_key: ${NO_SUCH}\nlog:\n  keep: ${BOX_PORT}",
		dotenv: "HERMA_BOX=box\nBOX_PORT=1",
		env:    []string{"BOX_PORT=72"},
	}.load(t)
	equal(t, c.Temporal, Temporal{Address: "box:72", Namespace: "${NO_SUCH}", TaskQueue: "herma"})
	equal(t, c.Log.Keep, 72)
}

func TestDurationsAreSecondsOrText(t *testing.T) {
	for written, want := range map[string]time.Duration{
		"45": 45 * time.Second, "0.25": 250 * time.Millisecond, "90s": 90 * time.Second, "10 M": 10 * time.Minute,
		"1d": 24 * time.Hour, "1.5d": 36 * time.Hour, "1d2h": 26 * time.Hour, "0": 0,
	} {
		equal(t, setup{yaml: "review: {cooldown: " + written + "}"}.load(t).Review.Cooldown, want)
	}
}

func TestNoStepLimitIsZero(t *testing.T) {
	for _, written := range []string{"null", "~", "", "0", "-1"} {
		equal(t, setup{yaml: "agent:\n  max_turns: " + written}.load(t).Agent.MaxTurns, 0)
	}
}

func TestFilesAsPeopleSaveThemReadAlike(t *testing.T) {
	const clean = "model:\n  default: Wren\nreview:\n  enabled: false\n  max_steps: 8\nlog:\n  level: warn\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	must(t, err)
	want := setup{yaml: clean}.load(t)
	for name, content := range map[string]string{
		"byte order mark": "\ufeff" + clean,
		"UTF-16":          utf16,
		"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":              strings.ReplaceAll(clean, "\n", "\r"),
		"blank lines":     strings.ReplaceAll(clean, "\n", "  \n\n"),
		"Latin-1 comment": "# caf\xe9\n" + clean,
		"document marks":  "---\n" + clean + "---\n",
		"empty sections":  clean + "agent:\nbudget: {}\nfallback_providers: []\nskills:\ntimezone: ''\n",
		"letter case":     "Model: {DEFAULT: Wren}\nREVIEW: {Enabled: FALSE, Max_Steps: 8}\nlog: {level: WARN}",
		"other spellings": "model: Wren\nreview: {enabled: off, max_steps: '8'}\nlog: {level: \"warn\"}",
		"anchors": "quiet: &q {enabled: no, max_steps: 2}\nx-level: &l warn\n" +
			"model: {model: Wren}\nreview: {<<: *q, max_steps: 8}\nlog: {level: *l}",
	} {
		t.Run(name, func(t *testing.T) {
			got := setup{yaml: content}.load(t)
			equal(t, []any{got.Model, got.Agent, got.Review, got.Log}, []any{want.Model, want.Agent, want.Review, want.Log})
		})
	}
}

func TestMistakesAreNamedWithTheirPlace(t *testing.T) {
	for name, test := range map[string]struct {
		setup
		says []string
	}{
		"mistyped key":      {setup{yaml: "agent:\n  max_trns: 5"}, []string{"config.yaml, line 2", "did you mean agent.max_turns?"}},
		"mistyped section":  {setup{yaml: "\nmodle: &m {default: wren}"}, []string{"line 2", "did you mean model?"}},
		"mistyped price":    {setup{yaml: "prices:\n  a.1:\n    inptu: 1"}, []string{"line 3", "did you mean prices.a.1.input?"}},
		"key not indented":  {setup{yaml: "agent:\nmax_turns: 5"}, []string{"line 2", "max_turns is indented under agent"}},
		"dotted key":        {setup{yaml: "log.keep: 5"}, []string{"line 1", "keep is indented under log"}},
		"mistyped variable": {setup{dotenv: "\nHERMA_MODLE=wren"}, []string{".env, line 2", "did you mean HERMA_MODEL?"}},
		"bad number":        {setup{yaml: "log:\n  keep: 2.5"}, []string{"line 2", `log.keep cannot be "2.5"`, "whole number from 1 to 1000"}},
		"out of bounds":     {setup{yaml: "compression: {threshold: 75}"}, []string{"from 0.05 to 0.95"}},
		"not a number":      {setup{yaml: "budget: {task_usd: NaN}"}, []string{"use a number"}},
		"bad choice":        {setup{yaml: "log: {level: loud}"}, []string{"debug, info, warn or error"}},
		"bad duration":      {setup{yaml: "budget: {task_time: 999999999d}"}, []string{"90s, 10m"}},
		"bad zone":          {setup{yaml: "timezone: Mars/Base"}, []string{"Europe/Berlin"}},
		"bad address":       {setup{yaml: "model: {base_url: 'localhost:80'}"}, []string{"http or https"}},
		"bad variable":      {setup{env: []string{"HERMA_REVIEW_ENABLED=maybe"}}, []string{"HERMA_REVIEW_ENABLED", "true or false"}},
		"unset variable":    {setup{yaml: "log:\n  keep: ${NO_SUCH}"}, []string{"NO_SUCH, which is not set"}},
		"duplicate":         {setup{yaml: "log:\n  keep: 1\n  Keep: 2"}, []string{"line 3", "also on line 2"}},
		"shallow indent":    {setup{yaml: "# a\nlog:\n  keep: 1\nagent:\n  max_turns: 4\n api_max_retries: 1\ntimezone: UTC\n"}, []string{"line 6"}},
		"deep indent":       {setup{yaml: "log:\n  keep: 1\n    level: warn\n"}, []string{"line 3"}},
		"tab":               {setup{yaml: "timezone: UTC\nlog:\n\tkeep: 1\n"}, []string{"line 3", "spaces"}},
		"value for section": {setup{yaml: "log: warn"}, []string{"log is a section"}},
		"section for list":  {setup{yaml: "fallback_providers: {model: a}"}, []string{"is a list"}},
		"no-break space":    {setup{yaml: "agent:\n  max_turns:\u00a04\n  api_max_retries: 1\n"}, []string{"line 2 has a no-break space"}},
		"code fence":        {setup{yaml: "```yaml\ntimezone: UTC\n```\n"}, []string{"line 1", "backquotes"}},
		"two documents":     {setup{yaml: "timezone: UTC\n---\nlog: {keep: 1}"}, []string{"line 3", "second"}},
		"anchor in itself":  {setup{yaml: "log: &l {<<: *l, keep: *l}"}, []string{"log.keep takes a single value"}},
		"too large":         {setup{yaml: strings.Repeat("#", maxFileSize+1)}, []string{"config.yaml", "1 MiB"}},
		"binary":            {setup{dotenv: "A\x00=\x00"}, []string{".env", "not text"}},
		"all at once": {
			setup{yaml: "log: {keep: 0}\nagnet:", dotenv: "A='open", env: []string{"HERMA_LOG_LEVEL=7"}},
			[]string{"yaml, line 1", "yaml, line 2", ".env, line 1", "HERMA_LOG_LEVEL"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := Load(test.home(t))
			refused(t, err, test.says...)
		})
	}
}

func TestMessagesDoNotRepeatAMisplacedSecret(t *testing.T) {
	_, err := Load(setup{
		yaml:   "model:\n  base_url: https://me:hunter2@lab.test\n  key_env: sk-hunter2",
		dotenv: "sk-hunter2",
	}.home(t))
	refused(t, err, "model.base_url", "model.key_env", ".env, line 1")
	equal(t, strings.Contains(err.Error(), "hunter2"), false)
}

func TestHermesKeysLoadAndAreListedAsUnused(t *testing.T) {
	c := setup{env: []string{"HERMA_COLOUR=1", "HERMA_HOME=/elsewhere"}, yaml: `
_config_version: 7
providers: {lab: {key_cmd: pass lab}}
skills: {creation_nudge_interval: 12}
terminal: {timeout: 60, docker_image: alpine, docker_shm_size: 1g}
approvals: {mode: smart, reload_confirm: true}
hooks: {on_session_start: [{command: hello}], pre_llm_call: [{command: notes}]}
auxiliary:
  vision: {provider: auto}
mcp_servers:
  notes: {command: notes-mcp}
`}.load(t)
	equal(t, c.Terminal.Timeout, time.Minute)
	equal(t, c.Unused(), []string{
		"HERMA_COLOUR", "_config_version", "approvals.reload_confirm", "hooks.on_session_start",
		"providers.lab.key_cmd", "skills.creation_nudge_interval", "terminal.docker_shm_size",
	})
}

func TestNoKeyIsBothUsedAndUnused(t *testing.T) {
	for _, path := range leaves {
		if slices.ContainsFunc(unusedKeys, func(row keyPath) bool { return row.contains(path) }) {
			t.Errorf("%s is a setting: remove its row from unusedKeys", path)
		}
	}
}

func TestSecretNamesCoverEveryWayToGiveAKey(t *testing.T) {
	names := setup{
		yaml: "model:\n  api_key: ${MAIN_TOKEN}\n  default: ${MODEL_NAME}\nproviders: {lab: {key_env: LAB_TOKEN}}\n" +
			"postgres:\n  dsn: postgres://${USER}:${DB_PASS}@db/herma",
		env: []string{"HERMA_PROVIDERS_LAB_API_KEY=k", "HERMA_MODEL_API_KEY=k"},
	}.load(t).SecretNames()
	for name, want := range map[string]bool{
		"OPENAI_API_KEY": true, "GOOGLE_API_KEY": true, "MAIN_TOKEN": true, "LAB_TOKEN": true, "DB_PASS": true,
		"HERMA_POSTGRES_DSN": true, "HERMA_PROVIDERS_LAB_API_KEY": true, "MODEL_NAME": false, "USER": false,
	} {
		if slices.Contains(names, name) != want {
			t.Errorf("%s in %v: want %v", name, names, want)
		}
	}
}

func TestDocumentationMentionsEveryKey(t *testing.T) {
	var page string
	for _, name := range []string{"configuration", "tools", "mcp", "web", "browser", "media", "search", "meilisearch", "memory", "memory-providers", "skills", "curator"} {
		page += readFile(t, "../../docs/"+name+".md")
	}
	for _, path := range leaves {
		wanted := []string{"`" + path.String() + "`"}
		if schema.find(path).optional {
			// Sections of one shape share a table.
			wanted = []string{"`" + strings.TrimSuffix(path.parent().String(), ".*"), strings.TrimPrefix(path.last(), anyName) + "`"}
		}
		for _, phrase := range wanted {
			if !strings.Contains(page, phrase) {
				t.Errorf("the docs lack %s", path)
			}
		}
	}
}
