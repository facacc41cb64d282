package hermes_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/hermes"
	"github.com/herma-agent/herma/internal/home"
	"github.com/herma-agent/herma/internal/routine"
	"github.com/herma-agent/herma/internal/store/storetest"
)

func (f fixture) routines() (lines []string) {
	all, err := routine.List(f.t.Context(), f.DB.Queries)
	require.NoError(f.t, err)
	for _, r := range all {
		lines = append(lines, fmt.Sprintf("%s|%s|%s|%s|%s|%v|%v", r.Name, r.State, r.Schedule+r.SecretEnv, r.Timezone, r.Deliver, r.Toolsets, append(r.ContextFrom, r.Events...)))
	}
	return lines
}

func TestJobsBecomePausedRoutinesOnce(t *testing.T) {
	f := newFixture(t, files{"config.yaml": "timezone: Europe/Paris\n", "cron/jobs.json": `{"jobs": [
		{"id": "aaaaaaaaaaaa", "name": "Flour", "prompt": "Count it.", "schedule": {"kind": "cron", "expr": "0 5 * * *"}, "enabled_toolsets": ["file", "kanban"],
			"deliver": "origin", "origin": {"platform": "telegram", "chat_id": -100123, "thread_id": null}, "repeat": {"times": null}},
		{"id": "bbbbbbbbbbbb", "name": "flour", "prompt": "Order it.", "schedule": {"kind": "interval", "minutes": 90}, "context_from": "aaaaaaaaaaaa", "deliver": "matrix"},
		{"id": "cccccccccccc", "prompt": "Oven off", "state": "completed", "schedule": {"kind": "once", "run_at": "2020-01-01T10:00:00.5+00:00"}},
		{"id": "dddddddddddd", "name": "Odd", "schedule": {"kind": "cron", "expr": "0 5 L * *"}}]}`})
	assert.Subset(t, named(f.run(), api.ImportRemark), []string{"Flour", "flour", "Odd"})
	assert.Equal(t, []string{
		"Flour|paused|0 5 * * *|Europe/Paris|telegram:-100123|[file]|[]",
		"flour bbbbbbbbbbbb|paused|every 90m|Europe/Paris|local|[]|[aaaaaaaaaaaa]",
		"Oven off|done|2020-01-01T10:00:00.5+00:00|Europe/Paris|local|[]|[]",
	}, f.routines())

	require.NoError(t, f.DB.DeleteRoutine(t.Context(), "cccccccccccc"))
	f.again()
	assert.Len(t, f.routines(), 2, "one that was removed does not come back")
}

func TestWebhookRoutesComeWithTheirSecrets(t *testing.T) {
	f := newFixture(t, files{
		".env": "WEBHOOK_SECRET=for-all-the-rest\n",
		"config.yaml": `timezone: UTC
platforms:
  webhook:
    enabled: true
    extra:
      routes:
        orders: {secret: only-for-orders, events: [paid], prompt: "Bake {item}.", deliver: telegram, deliver_extra: {chat_id: 42}}
        open: {secret: INSECURE_NO_AUTH}
        picky: {filters: [{field: size}]}
`,
		"webhook_subscriptions.json": `{"orders": {"secret": "overruled"}, "mill": {"toolsets": ["file"], "deliver": "github_comment"}}`,
	})
	report := f.run()
	assert.Equal(t, 2, report.Imported[api.ImportWebhook])
	assert.Equal(t, []string{"open", "picky"}, named(report, api.ImportLeftOut))
	assert.Equal(t, []string{
		"mill|active|WEBHOOK_SECRET|UTC|local|[file]|[]",
		"orders|active|WEBHOOK_SECRET_ORDERS|UTC|telegram:42|[web vision clarify]|[paid]",
	}, f.routines())
	cfg, err := config.Load(f.Home.Home())
	require.NoError(t, err)
	assert.Equal(t, "only-for-orders", cfg.Getenv("WEBHOOK_SECRET_ORDERS"))
	assert.NotContains(t, f.Content("config.yaml"), "webhook")
}

func TestAProfileComesWithItsOwnRoutinesAndIsToldOfASharedBot(t *testing.T) {
	const bot = "TELEGRAM_BOT_TOKEN=1:cloned-along\n"
	f := newFixture(t, files{
		".env": bot, "profiles/night/.env": bot,
		"profiles/night/config.yaml": `timezone: UTC
platforms:
  telegram: {home_channel: {platform: telegram, chat_id: '42', name: Home}}
  webhook: {extra: {routes: {alarm: {secret: only-at-night}}}}
`,
		"profiles/night/cron/jobs.json": `[{"id": "aaaaaaaaaaaa", "name": "Rounds", "prompt": "Walk.", "schedule": {"kind": "cron", "expr": "0 3 * * *"}}]`,
	})
	night, move := f, f.move()
	night.DB = storetest.New(t)
	move.ProfileDatabase = func(home.Home) (hermes.Database, func(context.Context) error) {
		return databaseOf(night.DB), func(context.Context) error { return nil }
	}
	report, err := hermes.Import(t.Context(), move)
	require.NoError(t, err)

	assert.Empty(t, f.routines())
	assert.ElementsMatch(t, []string{"Rounds|paused|0 3 * * *|UTC|local|[]|[]", "alarm|active|WEBHOOK_SECRET_ALARM|UTC|local|[web vision clarify]|[]"}, night.routines())
	assert.NotContains(t, f.Content(".env"), "only-at-night")
	assert.Contains(t, fmt.Sprint(report.Profiles[0].Notes), "the profile default has the same token")
	cfg, err := config.Load(f.Home.Home().ProfileFolder("night"))
	require.NoError(t, err)
	assert.Equal(t, "42", cfg.Bot(config.Telegram).HomeChannel)
}
