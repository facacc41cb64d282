package slack_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/internal/gateway/platform/platformtest"
	"github.com/herma-agent/herma/internal/gateway/slack"
	"github.com/herma-agent/herma/internal/gateway/slack/slacktest"
)

func FuzzFormatting(f *testing.F) {
	app := slacktest.New()
	f.Cleanup(app.Close)
	bot, err := slack.New(slack.Options{Token: app.Token(), AppToken: app.AppToken(), BaseURL: app.URL()})
	require.NoError(f, err)
	platformtest.FuzzFormatting(f, app, bot)
}
