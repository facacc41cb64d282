package e2e

import (
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/e2e/drill"
	"github.com/herma-agent/herma/e2e/rig"
	"github.com/herma-agent/herma/internal/daemon"
	"github.com/herma-agent/herma/internal/dashboard/dashboardtest"
	"github.com/herma-agent/herma/internal/scripted"
)

func TestTheDashboardApprovesUndoesAndFollowsATaskAcrossARestart(t *testing.T) {
	held := make(chan struct{})
	release := sync.OnceFunc(func() { close(held) })
	defer release()
	u := onOwnHome(t).withModel(func(request scripted.Request) scripted.Response {
		switch prompt := rig.Prompt(request); {
		case rig.IsReview(request):
			return rig.Sequence(
				scripted.Use(use("skills_list")),
				scripted.Use(use("skill_manage", "action", "create", "name", "tidying", "content", drill.Skill("tidying", drill.Good))),
				scripted.Say("Saved."),
			)(request)
		case strings.HasPrefix(prompt, "Tidy up"):
			answer := scripted.Say("The folder is tidy, and nothing was lost.")
			answer.Midway = func() { <-held }
			return rig.Sequence(rig.Shell(dangerous("approved")), answer)(request)
		case strings.HasPrefix(prompt, "Paint it"):
			return scripted.Use(scripted.Tool("clarify", object{"question": "Which colour?", "choices": []string{"red", "blue"}}))
		default:
			return rig.Shell(dangerous("steered"))
		}
	})
	tab, err := dashboardtest.Open(u.ctx)
	require.NoError(t, err)
	defer tab.Close()
	do := func(err error) {
		t.Helper()
		require.NoError(t, err)
	}

	link := strings.TrimSpace(u.must("dashboard"))
	do(tab.Go(link))
	do(tab.Await("main", "No tasks yet"))
	base := u.status().HTTPURL

	// A command waits, and is approved.
	task := u.start("--learn", "--wait-approval", "1h", "Tidy up")
	do(tab.Await("#asks", "git reset --hard"))
	assert.Empty(t, u.read("effects"))
	do(tab.Follow("button[value=once]"))
	do(tab.Follow("#" + task.ID + " a"))

	// The daemon dies in the middle of the answer, and the same page sees the task to its end.
	do(tab.Await("#draft", "The"))
	do(tab.Eval("window.neverReloaded = true", nil))
	u.kill()
	do(tab.Await("#connection", "not answering"))
	release()
	u.must("up")
	do(tab.Await("#status", "completed"))
	do(tab.Await("#transcript", "The folder is tidy, and nothing was lost."))
	do(tab.Await("#settled", "approved once, by dashboard"))
	assert.Equal(t, "approved\n", u.read("effects"))

	// Its review writes a skill, which is undone.
	do(tab.Await("#changes", "tidying"))
	var shown []any
	do(tab.Eval(`[window.neverReloaded, document.getElementById("connection").innerText]`, &shown))
	assert.Equal(t, []any{true, ""}, shown)
	assert.FileExists(t, u.Path("skills", "tidying", "SKILL.md"))
	do(tab.Follow("#changes button"))
	do(tab.Await("#changes", "undone"))
	assert.NoFileExists(t, u.Path("skills", "tidying", "SKILL.md"))

	// Another task is steered and answered, and then canceled.
	other := u.start("--wait-approval", "1h", "Paint it")
	do(tab.Go(base + "/tasks/" + other.ID))
	do(tab.Await("#asks", "Which colour?"))
	do(tab.Eval(`document.querySelector("textarea").focus()`, nil))
	do(tab.Press("Start afresh"))
	do(tab.Follow("#steer button"))
	do(tab.Await("#unread", "Start afresh"))
	do(tab.Eval(`document.querySelector("input[value=blue]").click()`, nil))
	do(tab.Follow("#asks button"))
	do(tab.Await("#asks", "echo steered"))
	do(tab.Follow("#cancel button"))
	do(tab.Await("#status", "canceled"))
	assert.Equal(t, api.Canceled, u.show(other).Status)
	assert.Contains(t, u.must("sessions", "show", other.SessionID), `"answer":"blue"`)

	// A profile has a dashboard of its own, and signing in to it signs nobody out.
	u.must("profile", "create", "scout")
	do(tab.Go(strings.TrimSpace(u.must("-p", "scout", "dashboard"))))
	do(tab.Await(".brand", "scout"))
	do(tab.Await(".empty", "herma -p scout run"))
	do(tab.Go(base + "/tasks/" + task.ID))
	assert.Empty(t, tab.Complaints())

	do(tab.Follow("#temporal"))
	var address string
	do(tab.Eval("location.href", &address))
	assert.Contains(t, address, u.status().Temporal.UIURL+"/namespaces/")
	assert.Contains(t, address, "/workflows/"+task.WorkflowID)

	refusesStrangers(u, strings.TrimPrefix(link, base))
}

// refusesStrangers asks the daemon's port for each kind of page, and each route of the API, without the token.
func refusesStrangers(u *user, usedLink string) {
	c := newAPICaller(u)
	statusOf := func(route string, headers ...string) int {
		response := c.send(u.ctx, route, nil, headers...)
		defer response.Body.Close()
		return response.StatusCode
	}
	private := []string{
		"GET /", "GET /conversations", "GET /learned", "GET /skills", "GET /memory", "GET /routines", "GET /usage", "GET /static/live.js",
		"GET /metrics", "GET /debug/pprof/",
	}
	for _, route := range private {
		assert.Equal(u.t, http.StatusOK, statusOf(route), route)
	}
	private = append(private, "GET "+usedLink, "GET /live", "POST /revisions/1/undo", "POST "+daemon.AttachPath, "GET /nowhere", "GET /v1/nowhere")
	for path := range specPart(c.spec, "paths") {
		for method := range specPart(c.spec, "paths", path) {
			private = append(private, strings.ToUpper(method)+" "+strings.ReplaceAll(path, "{id}", "1"))
		}
	}
	require.Contains(u.t, private, "GET /v1/tasks/1/events")
	for _, route := range private {
		assert.Equal(u.t, http.StatusUnauthorized, statusOf(route, "Authorization", ""), route)
	}
	assert.Equal(u.t, http.StatusOK, statusOf("GET /health", "Authorization", ""))
	assert.Equal(u.t, http.StatusNotFound, statusOf("POST /webhooks/none", "Authorization", ""), "a webhook has a secret of its own")
}
