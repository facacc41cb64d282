package config

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/internal/home"
)

func profileOf(t *testing.T, root home.Home) home.Home {
	h := root.ProfileFolder("scout")
	require.NoError(t, h.MarkProfile("scout"))
	return h
}

func TestTheShellsBotIsTheDefaultProfilesAlone(t *testing.T) {
	root := setup{env: []string{"TELEGRAM_BOT_TOKEN=1:exported", "HERMA_PLATFORMS_DISCORD_TOKEN=exported", "GATEWAY_ALLOW_ALL_USERS=true"}}.home(t)
	scout := profileOf(t, root)
	assert.Len(t, load(t, root).Bots(), 2)
	assert.Empty(t, load(t, scout).Bots())
	assert.False(t, load(t, scout).Gateway.AllowAllUsers)
	assert.Contains(t, load(t, scout).SecretNames(), "TELEGRAM_BOT_TOKEN", "so its commands do not inherit it")

	require.NoError(t, SetEnv(scout, "TELEGRAM_BOT_TOKEN", "2:own"))
	assert.Equal(t, "2:own", load(t, scout).Bot(Telegram).Token)
}

func TestAProfileIsAUserOfItsOwnAtAnOutsideMemory(t *testing.T) {
	root := setup{yaml: "memory:\n  provider: mem0\n  outside: {user: sam}\n"}.home(t)
	scout := profileOf(t, root)
	leftOut, err := Clone(root, scout)
	require.NoError(t, err)
	assert.Equal(t, []string{"memory.outside.user"}, leftOut)
	assert.Equal(t, "herma-scout-user", load(t, scout).Memory.Outside.User)

	require.NoError(t, Set(scout, "memory.outside.user", "sam"))
	assert.Equal(t, "sam", load(t, scout).Memory.Outside.User)
}

// Earlier imports copied all of platforms as it was.
func TestAHomeChatLoadsAsHermesWritesIt(t *testing.T) {
	h := setup{yaml: `platforms:
  telegram:
    home_channel:
      platform: telegram
      chat_id: '-100123'
      thread_id: 7
      name: Kitchen
    extra: {allow_from: [1]}
  slack:
    home_channel: {platform: slack, chat_id: C01, thread_id: null}
  discord:
    home_channel: {name: Unset}
discord: {require_mention: true, allowed_channels: '', auto_thread: true}
`}.home(t)
	c := load(t, h)
	assert.Equal(t, []string{"-100123:7", "C01", ""}, []string{c.Bot(Telegram).HomeChannel, c.Bot(Slack).HomeChannel, c.Bot(Discord).HomeChannel})

	require.NoError(t, Set(h, "platforms.telegram.home_channel", "42"))
	assert.Equal(t, "42", load(t, h).Bot(Telegram).HomeChannel)
}
