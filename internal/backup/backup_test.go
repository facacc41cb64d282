package backup_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/internal/backup"
	"github.com/herma-agent/herma/internal/home"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/store/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

func TestRoutinesAreRestoredAndNoMessageIsHandledAgain(t *testing.T) {
	ctx, db := t.Context(), storetest.New(t)
	holds, err := backup.HoldsWork(ctx, db)
	require.NoError(t, err)
	assert.False(t, holds)
	require.NoError(t, db.AddChatEvent(ctx, store.AddChatEventParams{App: "slack", Key: "1", ChatID: "C1", Event: []byte(`{}`)}))
	require.NoError(t, db.SetChatCursor(ctx, store.SetChatCursorParams{App: "slack", Bot: "B1", Name: "direct:C1:", Value: "1"}))
	_, err = db.Pool().Exec(ctx, `INSERT INTO routines (id, kind, name, prompt, options, maker, host, schedule, paused, fired, next_run_at)
		VALUES ('digest', 'cron', '', 'Write it.', '{}', '{}', '', '{}', false, 0, now())`)
	require.NoError(t, err)
	holds, err = backup.HoldsWork(ctx, db)
	require.NoError(t, err)
	assert.True(t, holds, "a routine alone is worth a refusal")

	file, dsn := filepath.Join(t.TempDir(), "herma.tar.gz"), storetest.EmptyDSN(t)
	require.NoError(t, backup.Create(ctx, db, home.Home(t.TempDir()), file))
	archive, err := backup.Unpack(file, home.Home(t.TempDir()))
	require.NoError(t, err)
	_, err = archive.InstallDatabase(ctx, dsn)
	require.NoError(t, err)
	restored, err := store.Open(ctx, dsn, 1)
	require.NoError(t, err)
	defer restored.Close()

	alarms, err := restored.RoutineAlarms(ctx)
	require.NoError(t, err)
	assert.Len(t, alarms, 1)
	unhandled, err := restored.ChatsWithEvents(ctx, "slack")
	require.NoError(t, err)
	assert.Empty(t, unhandled)
	cursors, err := restored.ChatCursors(ctx, "slack", "B1")
	require.NoError(t, err)
	assert.Empty(t, cursors)
}
