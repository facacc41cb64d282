package routine_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/policy"
	"github.com/herma-agent/herma/internal/routine"
	"github.com/herma-agent/herma/internal/task"
)

func TestAJobHasNoMoreRightsThanTheTaskThatMadeIt(t *testing.T) {
	f := newFixture(t)
	f.configure(settings + `approvals: {cron_mode: approve}
policies:
  api: {toolsets: [file, terminal, cronjob], sandbox: strict, network: false}
  "cron:admin": {sandbox: "off", folders: [/srv]}
`)
	f.Edit("scripts/tidy.sh", "true")
	own, err := task.NewSettings(f.book.Config, policy.Origin{Source: "api"})
	require.NoError(t, err)
	dir := t.TempDir()
	jobs := routine.NewDelegate(f.book, own, dir)
	policyOf := func(name string) policy.Policy {
		r, err := routine.Find(t.Context(), f.DB.Queries, routine.Ref{Name: name})
		require.NoError(t, err)
		_, turn := f.run(r, "Done.")
		return turn.Policy
	}

	for range 2 {
		_, err = jobs.Add(t.Context(), "one call", job("admin", "1h", options{}))
		require.NoError(t, err)
	}
	got := policyOf("admin")
	assert.Equal(t, []string{"file", "terminal"}, got.Toolsets)
	assert.Equal(t, own.Policy.Sandbox, got.Sandbox)
	assert.Empty(t, got.Folders)
	assert.Empty(t, got.Approval.GrantedBy)

	for why, spec := range map[string]api.RoutineSpec{
		"other conversations": job("a", "1h", options{ContextFrom: []string{"admin"}}),
		"own folder":          job("a", "1h", options{Workdir: ".."}),
		"outside the sandbox": job("a", "1h", options{Script: "tidy.sh"}),
		"may not send":        job("a", "1h", options{Deliver: "telegram:5"}),
		"a minute":            job("a", "every 5s", options{}),
	} {
		_, err := jobs.Add(t.Context(), why, spec)
		assert.ErrorContains(t, err, why)
	}

	f.add(job("the user's", "1h", options{Yes: true}))
	_, err = jobs.Edit(t.Context(), "the user's", func(s *api.RoutineSpec) { s.Schedule = "daily 9am" })
	require.NoError(t, err)
	assert.NotEmpty(t, policyOf("the user's").Approval.GrantedBy, "a new time takes nothing from a job")
	_, err = jobs.Edit(t.Context(), "the user's", func(s *api.RoutineSpec) { s.Prompt = "Do something else." })
	require.NoError(t, err)
	assert.Equal(t, got, policyOf("the user's"), "a new prompt does")
}
