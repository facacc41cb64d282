package routine_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/policy"
	"github.com/herma-agent/herma/internal/routine"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/task"
)

// claim is a firing of a job's Schedule, so long after the job's first run was due.
func (f *fixture) claim(r routine.Routine, workflowID string, after time.Duration) *api.Firing {
	f.t.Helper()
	firing, err := routine.Claim(f.t.Context(), f.DB.Queries, r.ID, workflowID, r.NextRunAt.Add(after))
	require.NoError(f.t, err)
	return firing
}

func (f *fixture) shown(r routine.Routine) api.Routine {
	f.t.Helper()
	now, err := routine.Get(f.t.Context(), f.DB.Queries, r.ID)
	require.NoError(f.t, err)
	shown, err := f.book.Saved(f.t.Context(), now)
	require.NoError(f.t, err)
	return shown
}

func TestAnOutageIsMadeUpWithOneLateRun(t *testing.T) {
	f := newFixture(t)
	hourly := f.add(job("hourly", "every 1h", options{Deliver: "telegram"}))
	assert.Nil(t, f.claim(hourly, "too early", -time.Minute))
	firing := f.claim(hourly, "first", 4*time.Hour+time.Minute)
	assert.Equal(t, firing, f.claim(hourly, "first", 4*time.Hour+time.Minute), "an attempt is repeated")
	assert.Nil(t, f.claim(hourly, "second", 4*time.Hour+time.Minute))

	run, turn := f.finish(firing.RunID, api.Completed, "All well.")
	assert.True(t, run.Late)
	assert.Contains(t, turn.prompt, "This run is late")
	assert.Regexp(t, `(?s)^hourly\n\nAll well.*late.*skipped 4 earlier runs`, f.messages()[0])
	runs := f.runs(hourly)
	require.Len(t, runs, 2)
	assert.Equal(t, []any{api.RunSkipped, 4}, []any{runs[1].Status, runs[1].Skipped})
	shown := f.shown(hourly)
	assert.True(t, shown.NextRunAt.Equal(hourly.NextRunAt.Add(5*time.Hour)))
	assert.Equal(t, "America/New_York", shown.Timezone)
	assert.Len(t, shown.NextRuns, 3)

	reminder := f.add(job("reminder", "in 30m", options{Deliver: "telegram", NoAgent: true}))
	assert.Nil(t, f.claim(reminder, "", 5*time.Hour), "a worker leaves it queued")
	f.finish(f.admit(reminder), "", "")
	assert.Regexp(t, `Do reminder.\s+This run is late`, f.messages()[1])
	assert.Equal(t, api.RoutineDone, f.shown(reminder).State)
}

func TestRunsOfAJobDoNotOverlap(t *testing.T) {
	f := newFixture(t)
	slow := f.add(job("slow", "every 1m", options{Repeat: 2}))
	first := f.claim(slow, "first", 0)
	assert.Nil(t, f.claim(slow, "second", time.Minute))
	assert.Equal(t, []string{"The run before it was still going."}, f.runs(slow)[0].Notes)

	byHand, err := routine.Trigger(t.Context(), f.DB.Queries, slow, "one")
	require.NoError(t, err)
	again, err := routine.Trigger(t.Context(), f.DB.Queries, slow, "two")
	require.NoError(t, err)
	assert.Equal(t, byHand, again)
	_, admitted, err := routine.Admit(t.Context(), f.DB.Queries, slow.ID)
	require.NoError(t, err)
	assert.Empty(t, admitted)
	f.finish(first.RunID, api.Completed, "One.")
	f.finish(f.admit(slow), api.Completed, "Two.")

	assert.Len(t, f.shown(slow).NextRuns, 1, "neither a skip nor a run by hand counts as a repeat")
	assert.NotNil(t, f.claim(slow, "third", 2*time.Minute))
	assert.Equal(t, api.RoutineDone, f.shown(slow).State)
}

func TestAPausedJobDoesNotFire(t *testing.T) {
	f := newFixture(t)
	for _, schedule := range []string{"every 1h", "in 1h"} {
		r := f.add(job(schedule, schedule, options{}))
		_, err := f.book.SetPaused(t.Context(), routine.Ref{Name: strings.ToUpper(schedule)}, true)
		require.NoError(t, err)
		assert.Nil(t, f.claim(r, "paused", 0))
		assert.Nil(t, f.shown(r).NextRunAt)
		_, err = f.book.SetPaused(t.Context(), routine.Ref{Name: r.ID[:6]}, false)
		require.NoError(t, err)
		assert.NotNil(t, f.claim(r, "resumed", 0))
	}
}

func TestABadRoutineIsRefusedWithItsCause(t *testing.T) {
	f := newFixture(t)
	first := f.add(job("first", "every 1h", options{}))
	f.add(job("second", "every 1h", options{ContextFrom: []string{"first"}}))
	f.route("a-b", "", options{})
	for why, spec := range map[string]api.RoutineSpec{
		"too like":            {Kind: api.Webhook, Name: "a__b"},
		"is taken":            job("FIRST", "every 1h", options{}),
		"6:30am weekdays":     job("a", "at 6", options{}),
		"no place to send to": job("a", "1h", options{Deliver: "pigeon"}),
		"there is no job":     job("a", "1h", options{ContextFrom: []string{"third"}}),
		"must be a file in":   job("a", "1h", options{Script: "../config.yaml"}),
		"folder that exists":  job("a", "1h", options{Workdir: f.Path("nowhere")}),
		"no toolset":          job("a", "1h", options{Toolsets: []string{"magic"}}),
		"needs the price":     job("a", "1h", options{MaxUSD: 1}),
		"must be from 0":      job("a", "1h", options{MaxSteps: -1}),
		"one line":            job("a\nb", "1h", options{}),
		"prompt is empty":     {Schedule: "1h", Prompt: " \n"},
		"letters, digits":     {Kind: api.Webhook, Name: "a/b"},
		"not a filter":        {Kind: api.Webhook, Name: "a", RoutineOptions: options{Filters: []string{"failed"}}},
	} {
		_, err := f.try(spec)
		assert.ErrorContains(t, err, why)
	}
	_, err := f.book.Edit(t.Context(), routine.Ref{Name: "first"}, func(s *api.RoutineSpec) { s.ContextFrom = []string{"second"} })
	assert.ErrorContains(t, err, "each would wait for the other")
	_, err = f.book.Remove(t.Context(), routine.Ref{Name: "first"})
	assert.ErrorContains(t, err, "first feeds second")
	assert.Contains(t, f.shown(first).Warnings[0], "delivers to no chat")
}

func TestADelayThatIsSaidAgainCountsFromNow(t *testing.T) {
	f := newFixture(t)
	dir := filepath.Join(t.TempDir(), "kitchen")
	require.NoError(t, os.Mkdir(dir, 0o700))
	r := f.add(job("tea", "in 5m", options{NoAgent: true, Workdir: dir}))
	require.NoError(t, os.Remove(dir))
	run, _ := f.finish(f.claim(r, "first", 0).RunID, "", "")
	assert.Equal(t, "Do tea.", run.Output, "a reminder needs no folder")

	_, err := f.book.Edit(t.Context(), routine.Ref{Name: "tea"}, func(s *api.RoutineSpec) { s.Prompt = "Pour it." })
	require.NoError(t, err)
	assert.Equal(t, api.RoutineDone, f.shown(r).State)
	_, err = f.book.Edit(t.Context(), routine.Ref{Name: "tea"}, func(s *api.RoutineSpec) { s.Schedule = "in 5m" })
	require.NoError(t, err)
	assert.Equal(t, api.RoutineActive, f.shown(r).State)
}

func TestRemovingAJobLeavesNoTurnToRun(t *testing.T) {
	f := newFixture(t)
	ctx := t.Context()
	r := f.add(job("doomed", "1h", options{Deliver: "telegram"}))
	runID := f.start(r)

	// The run stores its turn in a transaction that is still open when the removal begins.
	removed := make(chan error, 1)
	require.NoError(t, f.DB.InTx(ctx, func(q *store.Queries) error {
		_, err := q.LockRoutineRun(ctx, runID)
		require.NoError(t, err)
		go func() {
			_, err := f.book.Remove(ctx, routine.Ref{Name: r.ID})
			removed <- err
		}()
		require.Eventually(t, func() (waits bool) {
			const query = "SELECT EXISTS (SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'transactionid')"
			return f.DB.Pool().QueryRow(ctx, query).Scan(&waits) == nil && waits
		}, time.Minute, 10*time.Millisecond)
		settings, err := task.NewSettings(f.book.Config, policy.Origin{Source: r.Source()})
		require.NoError(t, err)
		turn := task.Turn{ID: task.NewID(), Prompt: r.Prompt, Source: r.Source(), Settings: settings, Redact: f.runner.Keys.Redact}
		_, err = task.Accept(ctx, q, turn)
		require.NoError(t, err)
		return q.SetRoutineTurn(ctx, store.SetRoutineTurnParams{ID: runID, TaskID: &turn.ID, Notes: []string{}})
	}))
	require.NoError(t, <-removed)

	busy, err := f.DB.HasOpenWork(ctx)
	require.NoError(t, err)
	assert.False(t, busy)
	status, err := f.runner.Conclude(ctx, routine.Conclusion{Firing: api.Firing{RunID: runID}})
	require.NoError(t, err)
	assert.Equal(t, api.RunCanceled, status)
	assert.Empty(t, f.messages())
}

func TestAnEditInMidRunChangesOnlyWhereTheResultGoes(t *testing.T) {
	f := newFixture(t)
	runID := f.start(f.add(job("news", "1h", options{})))
	f.prepare(runID)
	_, err := f.book.Edit(t.Context(), routine.Ref{Name: "news"}, func(s *api.RoutineSpec) { s.Prompt, s.Deliver = "Something else.", "telegram" })
	require.NoError(t, err)
	_, turn := f.finish(runID, api.Completed, "No news.")
	assert.Contains(t, turn.prompt, "Do news.")
	assert.Equal(t, []string{"news\n\nNo news."}, f.messages())
}
