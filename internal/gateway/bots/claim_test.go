package bots_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/gateway/bots"
	"github.com/herma-agent/herma/internal/home"
)

func TestABotStaysWithTheProfileThatHadItFirst(t *testing.T) {
	t.Setenv("TELEGRAM_BOT_TOKEN", "")
	bot := config.Bot{App: config.Telegram, Token: "1:shared"}
	root := home.Home(t.TempDir())
	work := root.ProfileFolder("work")
	require.NoError(t, os.MkdirAll(work.State(), 0o700))
	require.NoError(t, work.MarkProfile("work"))
	require.NoError(t, config.SetEnv(work, "TELEGRAM_BOT_TOKEN", bot.Token))
	require.NoError(t, bots.CheckUnshared(work, bot))
	require.NoError(t, bots.Claim(t.Context(), work, bot))

	assert.ErrorContains(t, bots.CheckUnshared(root, bot), "the profile work has the same telegram token")
	require.NoError(t, config.SetEnv(root, "TELEGRAM_BOT_TOKEN", bot.Token))
	err := bots.Claim(t.Context(), root, bot)
	require.ErrorContains(t, err, "the profile work has the same telegram token")
	assert.NotContains(t, err.Error(), bot.Token)
	assert.NoError(t, bots.Claim(t.Context(), work, bot))

	require.NoError(t, os.WriteFile(work.Config(), []byte("agent: {max_turns: many}"), 0o600))
	require.Error(t, bots.Claim(t.Context(), root, bot), "a typo does not hand its chats to another")

	require.NoError(t, os.WriteFile(work.Config(), []byte("platforms: {telegram: {enabled: false}}"), 0o600))
	assert.NoError(t, bots.Claim(t.Context(), root, bot))
}
