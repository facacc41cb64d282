package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/e2e/rig"
	"github.com/herma-agent/herma/internal/gateway/telegram/telegramtest"
)

func TestGatewaySetupSavesOnlyWhatWorksAndSaysWhatIsMissing(t *testing.T) {
	u, app := onNewHome(t), telegramtest.New()
	t.Cleanup(app.Close)
	setUp := func(token, owner string) rig.Result {
		setup := u.Command(u.ctx, "gateway", "setup", "telegram", "--token-stdin", "--base-url", app.URL(), "--owner", owner)
		setup.Stdin = strings.NewReader(token)
		return rig.Collect(setup)
	}
	assert.ErrorContains(t, setUp("1:wrong", "1").Err(), "nothing was saved: the bot's token was refused")
	misplaced := setUp(app.Token(), app.Token())
	assert.ErrorContains(t, misplaced.Err(), "is no user id")
	assert.NotContains(t, misplaced.Stderr, app.Token())
	assert.NoFileExists(t, u.Path(".env"))

	saved := setUp(app.Token(), "1")
	require.NoError(t, saved.Err())
	assert.Contains(t, saved.Stderr, "The bot cannot answer yet: no model is configured")
	assert.ErrorContains(t, u.try("gateway", "start").Err(), "use `herma up`")
}
