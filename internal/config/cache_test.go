package config

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/internal/home"
)

func TestACacheFollowsEachSourceOfSettings(t *testing.T) {
	h := home.Home(t.TempDir())
	var cache Cache
	load := func() *Config {
		cfg, err := cache.Load(h)
		require.NoError(t, err)
		return cfg
	}
	first := load()
	assert.Same(t, first, load())

	for _, secret := range []string{"first-secret", "other-secret"} {
		require.NoError(t, os.WriteFile(h.Env(), []byte("SHOP_TOKEN="+secret), 0o600))
		assert.Equal(t, secret, load().Getenv("SHOP_TOKEN"))
	}
	t.Setenv("BANK_TOKEN", "from-the-process")
	assert.Equal(t, "from-the-process", load().Getenv("BANK_TOKEN"))

	require.NoError(t, os.WriteFile(h.Config(), []byte("model: ["), 0o600))
	_, err := cache.Load(h)
	assert.ErrorContains(t, err, "config.yaml")
}
