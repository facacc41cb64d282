package discord_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/internal/gateway/discord"
	"github.com/herma-agent/herma/internal/gateway/discord/discordtest"
	"github.com/herma-agent/herma/internal/gateway/platform/platformtest"
)

func FuzzFormatting(f *testing.F) {
	app := discordtest.New()
	f.Cleanup(app.Close)
	bot, err := discord.New(discord.Options{Token: app.Token(), BaseURL: app.URL()})
	require.NoError(f, err)
	platformtest.FuzzFormatting(f, app, bot)
}
