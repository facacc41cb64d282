package policy_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/policy"
)

func TestAGroupIsTheOwnersOnlyByItsOwnPolicy(t *testing.T) {
	cfg := config.Default()
	cfg.Policies = map[string]config.Policy{"telegram": {Owner: new(true)}, "telegram:2": {Owner: new(false)}, "telegram:-9": {Owner: new(true)}}
	for origin, want := range map[policy.Origin]bool{
		{Source: "telegram:1"}: true, {Source: "telegram:2"}: false, {Source: "slack:U1"}: false, {Source: "cli"}: true,
		{Source: "telegram:-8", InGroup: true}: false, {Source: "telegram:-9", InGroup: true}: true,
	} {
		assert.Equal(t, want, policy.IsOwner(cfg, origin), origin.Source)
	}
}

func TestAGuestGetsNothingThatIsGrantedToAllTasks(t *testing.T) {
	cfg := config.Default()
	cfg.Approvals.Mode, cfg.Sandbox.Level, cfg.Sandbox.Folders, cfg.Terminal.EnvPassthrough = "off", "off", []string{"/srv"}, []string{"MY_KEY"}
	cfg.Policies = map[string]config.Policy{"telegram:2": {Toolsets: []string{"terminal"}}}
	for source, hasTerminal := range map[string]bool{"telegram:1": false, "telegram:2": true} {
		rules, err := policy.For(cfg, policy.Origin{Source: source, FromChat: true, Present: true})
		require.NoError(t, err)
		assert.Equal(t, hasTerminal, rules.Allows("terminal"))
		assert.True(t, rules.Confined && rules.RequiresSandbox())
		assert.False(t, rules.Allows("mcp-mail") || rules.Allows("browser") || rules.Allows("skills"))
		assert.Empty(t, rules.Approval.GrantedBy)
		assert.Empty(t, append(rules.Folders, rules.Grants.For()...))
	}
}
