package task_test

import (
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/store/storetest"
	"github.com/herma-agent/herma/internal/task"
)

func TestMain(m *testing.M) { storetest.Main(m) }

func request(sessionID string) task.Turn {
	return task.Turn{ID: task.NewID(), SessionID: sessionID, Prompt: "hello", Source: "cli", Redact: strings.TrimSpace}
}

// finish stores what a worker would for a turn that has ended.
func finish(t *testing.T, db *store.Store, id string) {
	ctx := t.Context()
	require.NoError(t, db.StartTask(ctx, store.StartTaskParams{ID: id, WorkflowID: api.TurnWorkflowID(id), RunID: "run"}))
	row, err := db.GetTask(ctx, id)
	require.NoError(t, err)
	require.NoError(t, task.AddContext(ctx, db.Queries, store.Context{SessionID: row.SessionID, Tools: "[]", Pinned: []int64{}}, "first"))
	require.NoError(t, task.Close(ctx, db.Queries, row, api.Completed, "hi", ""))
}

func TestOfSeveralRetriesOfATurnOneRuns(t *testing.T) {
	ctx, db := t.Context(), storetest.New(t)
	first := request("")
	session, err := task.Accept(ctx, db.Queries, first)
	require.NoError(t, err)
	finish(t, db, first.ID)

	retries, failures := []task.Turn{request(session), request(session), request(session)}, make([]error, 3)
	var racing sync.WaitGroup
	for i, again := range retries {
		racing.Go(func() { failures[i] = task.Retry(ctx, db.Queries, again, first.ID) })
	}
	racing.Wait()
	open, err := task.OfSession(ctx, db.Queries, session, true)
	require.NoError(t, err)
	require.Len(t, open, 1)
	for i, again := range retries {
		if again.ID != open[0].ID {
			assert.ErrorAs(t, failures[i], new(*task.InvalidError))
			continue
		}
		assert.NoError(t, failures[i])
		assert.NoError(t, task.Retry(ctx, db.Queries, again, first.ID), "a caller that never heard of its success asks again")
	}
	assert.ErrorContains(t, task.Retry(ctx, db.Queries, request(session), first.ID), "still at work")

	finish(t, db, open[0].ID)
	assert.ErrorContains(t, task.Retry(ctx, db.Queries, request(session), first.ID), "has just changed")
}
