package routine_test

import (
	"crypto/rand"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/keyring"
	"github.com/herma-agent/herma/internal/ledger/ledgertest"
	"github.com/herma-agent/herma/internal/routine"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/store/storetest"
	"github.com/herma-agent/herma/internal/task"
)

func TestMain(m *testing.M) { storetest.Main(m) }

// settings name a model that is never called: the tests end each turn themselves.
const settings = `timezone: America/New_York
model: {default: small, provider: custom, base_url: "http://127.0.0.1:1/v1"}
platforms: {telegram: {token: "1:unused", home_channel: "77"}}
`

type fixture struct {
	ledgertest.Home
	t      *testing.T
	book   routine.Book
	runner routine.Runner
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	f := &fixture{Home: ledgertest.New(t), t: t}
	f.runner = routine.Runner{DB: f.DB, Ledger: f.Ledger, Keys: new(keyring.Ring)}
	f.configure(settings)
	return f
}

func (f *fixture) configure(content string) {
	f.Edit("config.yaml", content)
	cfg, err := config.Load(f.Home.Home())
	require.NoError(f.t, err)
	f.book = routine.Book{DB: f.DB.Queries, Home: f.Home.Home(), Config: cfg, Maker: routine.MakerHere(cfg)}
}

type options = api.RoutineOptions

func job(name, schedule string, o options) api.RoutineSpec {
	return api.RoutineSpec{Name: name, Schedule: schedule, Prompt: "Do " + name + ".", RoutineOptions: o}
}

func (f *fixture) try(spec api.RoutineSpec) (routine.Routine, error) {
	return f.book.Add(f.t.Context(), routine.IDFrom(rand.Text()), spec)
}

func (f *fixture) add(spec api.RoutineSpec) routine.Routine {
	f.t.Helper()
	added, err := f.try(spec)
	require.NoError(f.t, err)
	return added
}

func (f *fixture) runs(r routine.Routine) []api.RoutineRun {
	f.t.Helper()
	runs, err := routine.Runs(f.t.Context(), f.DB.Queries, r.ID, 100)
	require.NoError(f.t, err)
	return runs
}

// admit returns the run that there is room for.
func (f *fixture) admit(r routine.Routine) string {
	f.t.Helper()
	_, admitted, err := routine.Admit(f.t.Context(), f.DB.Queries, r.ID)
	require.NoError(f.t, err)
	require.Len(f.t, admitted, 1)
	return admitted[0].ID
}

func (f *fixture) start(r routine.Routine) string {
	f.t.Helper()
	_, err := routine.Trigger(f.t.Context(), f.DB.Queries, r, rand.Text())
	require.NoError(f.t, err)
	return f.admit(r)
}

// turn is what a run asked of the agent. It is empty if the run had none.
type turn struct {
	id, prompt string
	task.Settings
}

// prepare attempts the step twice, as a crash would.
func (f *fixture) prepare(runID string) (got turn) {
	f.t.Helper()
	ctx := f.t.Context()
	first, err := f.runner.Prepare(ctx, runID)
	require.NoError(f.t, err)
	again, err := f.runner.Prepare(ctx, runID)
	require.NoError(f.t, err)
	if require.Equal(f.t, first, again); first == nil {
		return got
	}
	row, err := f.DB.GetTask(ctx, first.TaskID)
	require.NoError(f.t, err)
	got.id = row.ID
	got.Settings, err = task.SettingsOf(row)
	require.NoError(f.t, err)
	require.NoError(f.t, f.DB.Pool().QueryRow(ctx, "SELECT content FROM inbox WHERE task_id = $1", row.ID).Scan(&got.prompt))
	return got
}

// finish takes a run to its end, in which its turn, if it has one, ends with these words.
func (f *fixture) finish(runID string, status api.Status, words string) (api.RoutineRun, turn) {
	f.t.Helper()
	ctx, got := f.t.Context(), f.prepare(runID)
	if got.id != "" {
		ending := store.FinishTaskParams{ID: got.id, Status: status, Answer: words}
		if status != api.Completed {
			ending.Answer, ending.Error = "", words
		}
		require.NoError(f.t, f.DB.FinishTask(ctx, ending))
	}
	for range 2 {
		_, err := f.runner.Conclude(ctx, routine.Conclusion{Firing: api.Firing{RunID: runID}})
		require.NoError(f.t, err)
	}
	run, err := routine.Run(ctx, f.DB.Queries, runID)
	require.NoError(f.t, err)
	return run, got
}

func (f *fixture) run(r routine.Routine, answer string) (api.RoutineRun, turn) {
	f.t.Helper()
	return f.finish(f.start(r), api.Completed, answer)
}

// messages returns what has been handed to the outbox.
func (f *fixture) messages() (texts []string) {
	f.t.Helper()
	require.NoError(f.t, f.DB.Pool().QueryRow(f.t.Context(), "SELECT array_agg(content ORDER BY id) FROM outbox").Scan(&texts))
	return texts
}
