package e2e

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/serviceerror"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/e2e/rig"
	"github.com/herma-agent/herma/internal/dispatch"
	"github.com/herma-agent/herma/internal/gateway/platform/standin"
	"github.com/herma-agent/herma/internal/scripted"
)

// routineRuns returns the runs of a job or, with the family "webhook", of a route.
func (u *user) routineRuns(family, name string) []api.RoutineRun {
	u.t.Helper()
	return get[[]api.RoutineRun](u, family, "runs", name, "--limit", "5000")
}

// awaitStatus returns a routine's latest run once that has this status.
func (u *user) awaitStatus(family, name string, status api.RunStatus) api.RoutineRun {
	u.t.Helper()
	var runs []api.RoutineRun
	err := rig.Until(u.ctx, func() bool {
		u.try("tasks", "wait", "--all") // Cheaper than asking again and again.
		runs, _ = rig.JSON[[]api.RoutineRun](u.ctx, u.Herma, family, "runs", name)
		return len(runs) > 0 && (runs[0].Status == status || runs[0].Status.Troubled())
	})
	require.NoError(u.t, err, "waiting until a run of %s is %s: %+v", name, status, runs)
	require.Equal(u.t, status, runs[0].Status, "%+v", runs[0])
	return runs[0]
}

// awaitSchedule waits until Temporal would next fire the job when the database says, or never if that has no run to come.
func (u *user) awaitSchedule(job api.Routine) {
	u.t.Helper()
	handle := u.temporal().ScheduleClient().GetHandle(u.ctx, dispatch.RoutineScheduleID(u.status().Temporal.TaskQueue, job.ID))
	u.until("the Schedule follows the database", func() bool {
		described, err := handle.Describe(u.ctx)
		if _, gone := errors.AsType[*serviceerror.NotFound](err); job.NextRunAt == nil {
			return gone
		}
		return err == nil && len(described.Info.NextActionTimes) > 0 && described.Info.NextActionTimes[0].Equal(*job.NextRunAt)
	})
}

// newPhone returns the owner of a home with a Telegram bot. The daemon knows of no model unless it is started anew.
func newPhone(t *testing.T, u *user) *phone {
	ctx, cancel := context.WithTimeout(t.Context(), 3*testTimeout)
	t.Cleanup(cancel)
	u.ctx = ctx
	p := &phone{user: u}
	var err error
	p.app, err = p.ConnectTelegram(p.ctx)
	require.NoError(t, err)
	t.Cleanup(p.app.Close)
	p.app.LiftPace()
	p.must("up")
	p.withModel(p.answer)
	return p
}

func TestRoutines(t *testing.T) {
	p := newPhone(t, onOwnHome(t))
	// The parts share a daemon, and the later ones build on the earlier.
	p.firesOnScheduleAndRetriesOnlyTheSend()
	p.makesUpForAnOutage()
	p.makesJobsFromChat()
	p.triagesBuilds()
	p.restoresSchedules()
}

func (p *phone) firesOnScheduleAndRetriesOnlyTheSend() {
	refused := p.try("cron", "add", "at 6", "Wake me")
	assert.Equal(p.t, 2, refused.Code)
	assert.Contains(p.t, refused.Stderr, `"6:30am weekdays"`)
	assert.Contains(p.t, p.try("cron", "add", "1h", "Wake me", "--max-time", "-1s").Stderr, "must be from 0")

	// The job tries to make another, as its prompt suggests.
	p.play(rig.Sequence(scripted.Use(onDemand("cronjob", map[string]any{"action": "create", "schedule": "daily 9am", "prompt": "Again"})), scripted.Say("1. rye\n2. oats")))
	p.app.Fail(standin.Fault{On: standin.Send, With: standin.Outage})
	writeFile(p.t, filepath.Join(p.dir, "stock.sh"), "echo low on grain")
	added := p.try("cron", "add", "in 3s", "Remind me daily what to buy", "--name", "stock", "--script", filepath.Join(p.dir, "stock.sh"), "--deliver", "telegram")
	require.NoError(p.t, added.Err())
	assert.Contains(p.t, added.Stderr, "OPENAI_API_KEY is not in")

	writeFile(p.t, filepath.Join(p.dir, "stock.sh"), "echo another script")
	edit := p.Command(p.ctx, "cron", "edit", "stock", "--script", "stock.sh")
	edit.Dir = p.dir
	assert.Contains(p.t, rig.Collect(edit).Stderr, "holds another stock.sh", "the older copy is not taken for it")

	list := p.await(p.app.Owner.Chat, "oats")
	run := p.awaitStatus("cron", "stock", api.RunOK)
	requests := p.model.Requests()
	require.Len(p.t, requests, 2, "the failed send did not run the task again")
	assert.Contains(p.t, requests[0].Last().Content, "low on grain")
	assert.Contains(p.t, requests[1].Last().Content, "cronjob is not allowed here")
	assert.Equal(p.t, 1, p.count(p.app.Owner.Chat, "oats"))
	assert.Empty(p.t, p.show(api.Task{ID: run.TaskID}).ReviewID)
	jobs := get[[]api.Routine](p.user, "cron", "list")
	require.Len(p.t, jobs, 1)
	assert.Equal(p.t, api.RoutineDone, jobs[0].State)
	p.record("Routine-scheduled", run.WorkflowID)
	p.awaitSchedule(jobs[0])

	// From here on the daemon has the model too, for turns from the chat.
	p.kill()
	p.must("up")
	request := p.exchange(standin.Post{From: p.app.Owner, Text: "more on item 2", RepliesTo: list.ID}, "Oats like rain.")
	assert.Contains(p.t, string(request.Body), `2. oats`)
}

func (p *phone) makesUpForAnOutage() {
	p.must("cron", "add", "every 1h", "Stretch", "--name", "hourly", "--no-agent", "--deliver", "telegram")
	// As if the daemon had been away over five of its runs.
	_, err := p.database().Exec(p.ctx, `UPDATE herma.routines SET
		next_run_at = (schedule ->> 'start')::timestamptz - interval '4 hours',
		schedule = jsonb_set(schedule, '{start}', to_jsonb((schedule ->> 'start')::timestamptz - interval '5 hours')) WHERE name = 'hourly'`)
	require.NoError(p.t, err)
	assert.Regexp(p.t, "(?s)late.*skipped 4 earlier runs", p.await(p.app.Owner.Chat, "Stretch").Text)
	run := p.awaitStatus("cron", "hourly", api.RunOK)
	assert.True(p.t, run.Late)
	assert.Len(p.t, p.routineRuns("cron", "hourly"), 2)
	p.record("Routine-late", run.WorkflowID)
	assert.Regexp(p.t, "Options +--no-agent\n", p.must("cron", "show", "hourly"))
	p.awaitSchedule(get[api.Routine](p.user, "cron", "show", "hourly"))
	p.awaitSchedule(get[api.Routine](p.user, "cron", "pause", "hourly"))
}

func (p *phone) makesJobsFromChat() {
	owner, guest := p.app.Owner, p.app.User("guest")
	create := onDemand("cronjob", map[string]any{"action": "create", "schedule": "6:30am weekdays", "prompt": "Say good morning", "name": "greeting"})
	request := p.exchange(standin.Post{From: owner, Text: "greet me on weekdays"}, "It is set.", create)
	assert.Contains(p.t, request.Last().Content, "T06:30:00")
	p.app.Say(owner, "/cron add every monday at 9:00: plan the week")
	p.await(owner.Chat, "plan the week")
	jobs := get[[]api.Routine](p.user, "cron", "list")
	require.Len(p.t, jobs, 4)
	for _, job := range jobs[2:] {
		assert.Equal(p.t, "telegram:"+owner.Chat.ID, job.Deliver)
		p.awaitSchedule(job)
	}

	p.must("config", "set", "platforms.telegram.allowed_users", guest.ID)
	request = p.exchange(standin.Post{From: guest, Text: "greet me too"}, "I may not.", create)
	assert.Contains(p.t, request.Last().Content, "error")
	assert.Len(p.t, get[[]api.Routine](p.user, "cron", "list"), 4)

	// A run that is stopped in Temporal stops its turn, and the job goes on.
	p.play(func(request scripted.Request) scripted.Response {
		<-request.Context.Done()
		return scripted.Response{}
	})
	run := get[api.RoutineRun](p.user, "cron", "run", "greeting")
	p.until("the turn calls the model", func() bool { return strings.HasPrefix(rig.Prompt(p.lastRequest()), "Say good morning") })
	require.NoError(p.t, p.temporal().CancelWorkflow(p.ctx, run.WorkflowID, ""))
	p.awaitStatus("cron", "greeting", api.RunCanceled)
	p.record("Routine-canceled", run.WorkflowID)
	p.play(rig.Sequence(scripted.Say("Good morning.")))
	assert.Equal(p.t, "Good morning.\n", p.must("cron", "run", "greeting", "--wait"))
}

func (p *phone) restoresSchedules() {
	assert.Regexp(p.t, "routines.*the last run of ci ended as blocked", p.try("doctor").Stdout)
	file, job := filepath.Join(p.t.TempDir(), "herma.tar.gz"), get[api.Routine](p.user, "cron", "show", "greeting")
	p.must("backup", file)
	p.must("cron", "remove", "greeting")
	p.awaitSchedule(api.Routine{ID: job.ID})
	later := get[api.Routine](p.user, "cron", "add", "daily noon", "Made after the backup")

	p.must("restore", "--force", file)
	jobs := get[[]api.Routine](p.user, "cron", "list")
	assert.False(p.t, slices.ContainsFunc(jobs, func(job api.Routine) bool { return job.ID == later.ID }))
	assert.Equal(p.t, "Good morning.", p.routineRuns("cron", "greeting")[0].Output)
	p.awaitSchedule(job)
	p.awaitSchedule(api.Routine{ID: later.ID})
}
