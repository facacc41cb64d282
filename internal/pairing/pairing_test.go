package pairing_test

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/pairing"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/store/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

type door struct {
	*testing.T
	db *store.Store
}

// ask returns the code that a stranger is sent, if any.
func (d door) ask(app, user string) string {
	d.exec("DELETE FROM outbox")
	require.NoError(d, pairing.Ask(d.Context(), d.db.Queries, api.Pairing{App: app, UserID: user, Chat: "chat" + user}))
	sent, _ := d.db.NextOutgoing(d.Context(), app, "chat"+user)
	return regexp.MustCompile(`[A-HJ-NP-Z2-9]{8}`).FindString(sent.Outbox.Content)
}

func (d door) approve(app, code string) error {
	_, err := pairing.Approve(d.Context(), d.db.Queries, app, code)
	return err
}

func (d door) isIn(app, user string) bool {
	paired, err := d.db.IsPaired(d.Context(), app, user)
	require.NoError(d, err)
	return paired
}

func (d door) exec(statement string) {
	_, err := d.db.Pool().Exec(d.Context(), statement)
	require.NoError(d, err)
}

func TestCodesAreRationedAndExpire(t *testing.T) {
	d := door{t, storetest.New(t)}
	first := d.ask("telegram", "1")
	require.NotEmpty(t, first)
	assert.Empty(t, d.ask("telegram", "1"), "a second code within ten minutes")
	stale, kept := d.ask("telegram", "2"), d.ask("telegram", "3")
	assert.Empty(t, d.ask("telegram", "4"), "a fourth open code")
	assert.NotEmpty(t, d.ask("slack", "4"))
	assert.ErrorContains(t, d.approve("slack", kept), "no such code")
	require.NoError(t, d.approve("Telegram", kept))

	d.exec("UPDATE pairings SET asked_at = now() - interval '11 minutes'")
	second := d.ask("telegram", "1")
	assert.ErrorContains(t, d.approve("telegram", first), "no such code")
	d.exec("UPDATE pairings SET asked_at = asked_at - interval '50 minutes'")
	assert.ErrorContains(t, d.approve("telegram", stale), "no such code")
	require.NoError(t, d.approve("telegram", second))
	assert.Equal(t, []bool{true, false, true, false}, []bool{d.isIn("telegram", "1"), d.isIn("telegram", "2"), d.isIn("telegram", "3"), d.isIn("slack", "3")})

	require.NoError(t, pairing.Revoke(t.Context(), d.db.Queries, "telegram", "3"))
	assert.Error(t, d.approve("telegram", kept), "the code of a revoked pairing")
	assert.False(t, d.isIn("telegram", "3"))
}

func TestFiveWrongCodesStopApprovalsForAnHour(t *testing.T) {
	d := door{t, storetest.New(t)}
	code := d.ask("discord", "1")
	for range 5 {
		assert.ErrorContains(t, d.approve("discord", "WRONG"), "no such code")
	}
	assert.ErrorContains(t, d.approve("discord", code), "5 wrong codes")
	d.exec("UPDATE pairing_misses SET at = now() - interval '61 minutes'")
	assert.NoError(t, d.approve("discord", code))
}
