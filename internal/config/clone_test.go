package config

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/internal/home"
)

func TestACloneHasNoBotAndNoStorage(t *testing.T) {
	from := setup{
		yaml: "\ufeff# Mine.\r\nmodel: gpt-5\r\nplatforms:\r\n  telegram: {token: '${MY_BOT}'}\r\n  discord:\r\n    token: in-the-file\r\npostgres: {dsn: 'postgres://db/herma'}\r\n",
		dotenv: "MY_BOT=first\r\nOPENAI_API_KEY=kept\r\nexport SLACK_BOT_TOKEN=\"two\r\nlines\" # Work.\r\nHERMA_TEMPORAL_ADDRESS=temporal:7233\r\n" +
			"HERMA_PLATFORMS_SLACK_APP_TOKEN=third\r\nTAVILY_API_KEY=too\r\nTELEGRAM_BOT_TOKEN=last",
	}.home(t)
	to := home.Home(t.TempDir())
	leftOut, err := Clone(from, to)
	require.NoError(t, err)
	assert.Equal(t, []string{"HERMA_PLATFORMS_SLACK_APP_TOKEN", "HERMA_TEMPORAL_ADDRESS", "MY_BOT", "SLACK_BOT_TOKEN", "TELEGRAM_BOT_TOKEN", "platforms", "postgres"}, leftOut)
	assert.Equal(t, "\ufeff# Mine.\r\nmodel: gpt-5\r\n", readFile(t, to.Config()))
	assert.Equal(t, "OPENAI_API_KEY=kept\r\nTAVILY_API_KEY=too\r\n", readFile(t, to.Env()))
	info, err := os.Stat(to.Env())
	require.NoError(t, err)
	assert.Zero(t, info.Mode().Perm()&0o077)
	assert.NotEmpty(t, load(t, from).Bots())
}

func TestWhatOnlyTheShellSetsIsNamed(t *testing.T) {
	c := setup{
		dotenv: "TAVILY_API_KEY=in-the-file\nHERMA_TIMEZONE=UTC\n",
		env:    []string{"OPENAI_API_KEY=exported", "TAVILY_API_KEY=both", "HERMA_TIMEZONE=UTC", "HERMA_POSTGRES_DSN=postgres://db/herma", "EDITOR=vi"},
	}.load(t)
	assert.Equal(t, []string{"HERMA_POSTGRES_DSN", "OPENAI_API_KEY"}, c.FromShell())
}
