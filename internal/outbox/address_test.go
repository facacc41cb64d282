package outbox_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/outbox"
)

func TestResolve(t *testing.T) {
	cfg := config.Default()
	cfg.Platforms.Telegram.Token, cfg.Platforms.Telegram.HomeChannel, cfg.Platforms.Slack.Token = "1:a", "-100:7", "xoxb"
	for spec, want := range map[string]string{
		"local": "local", " Telegram ": "telegram:-100:7", "telegram:42": "telegram:42", "slack:C0AB:1712.5": "slack:C0AB:1712.5",
	} {
		to, err := outbox.Resolve(t.Context(), nil, cfg, spec, "")
		assert.NoError(t, err, spec)
		assert.Equal(t, want, to.String())
	}
	for spec, says := range map[string]string{"slack": "platforms.slack.home_channel", "discord:1": "herma gateway setup"} {
		_, err := outbox.Resolve(t.Context(), nil, cfg, spec, "")
		assert.ErrorIs(t, err, outbox.ErrNowhere)
		assert.ErrorContains(t, err, says)
	}
	for _, spec := range []string{"", "fax", "local:1", "telegram:", "telegram::7", "telegram:1:2:3", "slack:#general", "telegram:1/2"} {
		_, err := outbox.Resolve(t.Context(), nil, cfg, spec, "")
		assert.ErrorContains(t, err, "is no place to send to", spec)
	}
}
