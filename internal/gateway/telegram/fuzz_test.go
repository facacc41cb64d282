package telegram_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/internal/gateway/platform/platformtest"
	"github.com/herma-agent/herma/internal/gateway/telegram"
	"github.com/herma-agent/herma/internal/gateway/telegram/telegramtest"
)

func FuzzFormatting(f *testing.F) {
	app := telegramtest.New()
	f.Cleanup(app.Close)
	bot, err := telegram.New(telegram.Options{Token: app.Token(), BaseURL: app.URL()})
	require.NoError(f, err)
	platformtest.FuzzFormatting(f, app, bot)
}
