package e2e

import (
	"database/sql"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/e2e/rig"
	"github.com/herma-agent/herma/internal/scripted"
)

func hermesHome(t *testing.T) string {
	dir := t.TempDir()
	for name, content := range map[string]string{
		".env":                           "HARBOUR_TOKEN=tide-0123456789\n",
		"SOUL.md":                        "Speak like a harbour master.",
		"memories/MEMORY.md":             "The ferry leaves from pier nine.",
		"skills/moor/SKILL.md":           "---\nname: moor\ndescription: Tie up a boat.\n---\nUse two spring lines.\n",
		"profiles/dock/memories/USER.md": "Works the night shift.",
	} {
		writeFile(t, filepath.Join(dir, name), content)
	}
	db, err := sql.Open("sqlite", filepath.Join(dir, "state.db"))
	require.NoError(t, err)
	defer db.Close()
	_, err = db.ExecContext(t.Context(), `
		CREATE TABLE sessions (id TEXT, source TEXT, started_at REAL);
		CREATE TABLE messages (id INTEGER PRIMARY KEY, session_id TEXT, role TEXT, content TEXT, tool_calls TEXT, timestamp REAL);
		INSERT INTO sessions VALUES ('buoys', 'cli', 1750000000);
		INSERT INTO messages VALUES (1, 'buoys', 'user', 'The northern buoy is painted ochre.', NULL, 1750000001),
			(2, 'buoys', 'assistant', NULL, '[{"name": "terminal", "arguments": "{}"}]', 1750000002);`)
	require.NoError(t, err)
	return dir
}

func TestWhatIsImportedFromHermesIsUsedInTheNextTurn(t *testing.T) {
	u, source := onNewHome(t).withEnv("HERMA_REVIEW_ENABLED=false"), hermesHome(t)
	profile := rig.Herma{Binary: u.Binary, Home: u.Path("profiles", "dock")}
	assert.Contains(t, u.must("import", "hermes", source, "--dry-run"), "1 memory entry, 1 skill, 1 conversation, 1 profile")
	assert.NoDirExists(t, u.Home)
	assert.Equal(t, 2, u.try("import", "hermes", u.dir).Code)

	assert.NotContains(t, u.must("import", "hermes", source), "tide-")
	assert.FileExists(t, profile.Path("memories", "USER.md"))
	assert.Equal(t, u.status().PID, newUser(t, profile).status().PID, "one daemon serves both")

	u.withModel(rig.Sequence(scripted.Use(use("skill_view", "name", "moor"), use("session_search", "query", "northern buoy")), scripted.Say("Aye.")))
	var results string
	for _, message := range u.transcript(u.complete("bring her in")) {
		results += message.Content
	}
	assert.Contains(t, results, "two spring lines")
	assert.Contains(t, results, "ochre")

	seen := u.withModel(func(request scripted.Request) scripted.Response {
		return scripted.Say(request.System + request.Messages[0].Content)
	}).complete("--session", "buoys", "and the southern one?").Answer
	for _, imported := range []string{"harbour master", "pier nine", "Tie up a boat", "ochre"} {
		assert.True(t, strings.Contains(seen, imported), imported)
	}

	u.must("sessions", "delete", "--yes", "buoys")
	assert.Empty(t, get[api.HermesImport](u, "import", "hermes", source).Imported)
	assert.NotEqual(t, 0, u.try("sessions", "show", "buoys").Code)
}
