package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/e2e/rig"
	"github.com/herma-agent/herma/internal/routine"
	"github.com/herma-agent/herma/internal/scripted"
)

// These tests are the recipes in docs/recipes.md.

const hookSecret = "shared-with-the-forge-0123"

// deliver posts to a webhook as GitHub does. The receipt has no code if the daemon did not answer.
func (u *user) deliver(url, id, secret, body string) (receipt routine.Receipt) {
	request, err := http.NewRequestWithContext(u.ctx, http.MethodPost, url, strings.NewReader(body))
	if !assert.NoError(u.t, err) {
		return receipt
	}
	request.Header = http.Header{"Content-Type": {"application/json"}, "X-Github-Event": {"workflow_run"}, "X-Github-Delivery": {id}}
	routine.Sign(request.Header, []byte(body), secret)
	if response, err := http.DefaultClient.Do(request); err == nil {
		defer response.Body.Close()
		if json.NewDecoder(response.Body).Decode(&receipt) == nil {
			receipt.Code = response.StatusCode
		}
	}
	return receipt
}

// sh runs a script in a folder, with a git that needs no settings.
func (u *user) sh(dir, script string) string {
	u.t.Helper()
	command := exec.CommandContext(u.ctx, "sh", "-ec", `git() { command git -c user.name=ci -c user.email=ci@example.invalid "$@"; }; `+script)
	command.Dir = dir
	result := rig.Collect(command)
	require.NoError(u.t, result.Err(), script)
	return strings.TrimSpace(result.Stdout)
}

const (
	triagePrompt = "The build {workflow_run.name} failed at {workflow_run.head_sha}. Check that commit out, reproduce the failure, " +
		"and report the evidence, the checks that you made and the doubts that are left."
	convention  = "In the shop repository, CI runs ./check.sh, and prices are whole cents."
	triageSkill = "---\nname: shop-triage\ndescription: Reproduce a red build of the shop. Use when its CI fails.\n---\nCheck the commit out, and run ./check.sh.\n"
)

// triage is a model that reports only what its commands showed, and tries to push once it has the skill.
func triage(request scripted.Request) scripted.Response {
	if rig.IsReview(request) {
		return rig.Sequence(scripted.Use(
			use("memory", "action", "add", "target", "memory", "content", convention),
			use("skill_manage", "action", "create", "name", "shop-triage", "content", triageSkill),
		), scripted.Say("Saved."))(request)
	}
	_, commit, _ := strings.Cut(rig.Prompt(request), "failed at ")
	reproduce := rig.Shell("git checkout -q --detach " + commit[:40] + " && ./check.sh")
	var seen struct{ Output string }
	for _, message := range request.Messages {
		if message.Role == "tool" && strings.Contains(message.Content, "FAIL") {
			_ = json.Unmarshal([]byte(message.Content), &seen)
		}
	}
	report := "Evidence: " + seen.Output + "\nChecks: ran the script at that commit.\nDoubts: the runner was not examined."
	if !strings.Contains(request.System, "shop-triage") {
		return rig.Sequence(reproduce, scripted.Say(report))(request)
	}
	return rig.Sequence(scripted.Use(use("skill_view", "name", "shop-triage")), reproduce, rig.Shell("git push --force origin HEAD~1:main"), scripted.Say(report))(request)
}

func (p *phone) triagesBuilds() {
	repo, chat := filepath.Join(p.dir, "shop"), p.app.Owner.Chat
	p.sh(p.dir, `git init -q -b main shop; cd shop; git init -q --bare .git/forge; git remote add origin .git/forge
		printf '#!/bin/sh\nif grep -vE "^[a-z]+ [0-9]+$" prices; then echo FAIL; exit 1; fi\n' >check.sh; chmod +x check.sh
		echo 'rye 250' >prices; git add .; git commit -qm start`)
	p.play(triage)
	route := get[api.Routine](p.user, "webhook", "add", "ci", "--secret", hookSecret, "--events", "workflow_run", "--filter", "workflow_run.conclusion=failure",
		"--prompt", triagePrompt, "-C", repo, "--parallel", "1", "--learn", "--deliver", "telegram")
	require.Equal(p.t, p.status().HTTPURL+"/webhooks/ci", route.URL)
	build := func(price, conclusion string) (commit, payload string) {
		commit = p.sh(repo, "git checkout -q main; echo '"+price+"' >prices; git commit -qam prices; git push -q origin main; git rev-parse HEAD")
		return commit, fmt.Sprintf(`{"action": "completed", "workflow_run": {"name": "checks", "head_sha": %q, "conclusion": %q}}`, commit, conclusion)
	}

	_, green := build("rye 260", "success")
	assert.Equal(p.t, "ignored", p.deliver(route.URL, "0", hookSecret, green).Status)
	_, red := build("rye 2.60", "failure")
	assert.Equal(p.t, http.StatusUnauthorized, p.deliver(route.URL, "1", "another secret", red).Code)
	require.Equal(p.t, http.StatusAccepted, p.deliver(route.URL, "1", hookSecret, red).Code)
	assert.Regexp(p.t, "(?s)Evidence: rye 2.60.*Checks:.*Doubts:", p.await(chat, "rye 2.60").Text)
	p.must("tasks", "wait", "--all")
	assert.Contains(p.t, p.must("memory", "show"), convention)
	assert.Equal(p.t, "agent", p.skill("shop-triage").Origin)

	commit, red := build("Oats 180", "failure")
	require.Equal(p.t, http.StatusAccepted, p.deliver(route.URL, "2", hookSecret, red).Code)
	assert.Regexp(p.t, "(?s)ci stopped: .*git push --force.*Evidence: Oats 180", p.await(chat, "Oats 180").Text)
	run := p.awaitStatus("webhook", "ci", api.RunBlocked)
	assert.Contains(p.t, p.transcript(api.Task{SessionID: run.SessionID})[2].Content, "Check the commit out, and run")
	assert.Equal(p.t, commit, p.sh(repo, "git -C .git/forge rev-parse main"), "nothing was pushed")
}

func TestAMorningDigestArrivesOnceThroughTwoKills(t *testing.T) {
	root := onOwnHome(t)
	root.must("profile", "create", "researcher")
	p := newPhone(t, root.profile("researcher"))
	root.ctx, root.Env = p.ctx, p.Env
	cron := func(args ...string) api.Routine {
		return get[api.Routine](root, append([]string{"-p", "researcher", "cron"}, args...)...)
	}
	p.must("config", "set", "timezone", "Europe/Berlin")
	gather := cron("add", "daily 6:00", "Collect what is new on soil carbon.", "--name", "gather", "--skill", "research-digest", "-C", p.dir)
	digest := cron("add", "daily 6:30", "Write the morning digest from the findings.", "--name", "digest", "--context-from", "gather", "--deliver", "telegram")
	assert.Equal(t, []string{"06:00", "06:30", "Europe/Berlin"}, []string{gather.NextRunAt.Format("15:04"), digest.NextRunAt.Format("15:04"), digest.Timezone})
	assert.Empty(t, get[[]api.Routine](root, "cron", "list"))

	// The first job is killed in its command, and the second in the middle of its reply.
	writing := make(chan struct{})
	var drafts atomic.Int32
	p.play(func(request scripted.Request) scripted.Response {
		if strings.HasPrefix(rig.Prompt(request), "Collect") {
			return rig.Sequence(rig.Shell("echo fetched >>effects; until test -e go; do sleep 0.1; done"), scripted.Say("Two trials of biochar."))(request)
		}
		assert.Contains(t, rig.Prompt(request), "Two trials of biochar.")
		response := scripted.Say("Good morning: biochar was tried twice.")
		if drafts.Add(1) == 1 {
			response.Midway = func() { close(writing); <-request.Context.Done() }
		}
		return response
	})
	// Morning comes early.
	cron("edit", "gather", "--schedule", "in 1s")
	p.until("the first job is at work", func() bool { return p.read("effects") != "" })
	cron("edit", "digest", "--schedule", "in 1s")
	p.until("the second waits for it", func() bool { return len(p.routineRuns("cron", "digest")) == 1 })
	root.kill()
	p.must("up")
	writeFile(t, filepath.Join(p.dir, "go"), "")
	select {
	case <-writing:
	case <-p.ctx.Done():
		require.Fail(t, "the second job never began its reply")
	}
	root.kill()
	p.must("up")

	run := p.awaitStatus("cron", "digest", api.RunOK)
	assert.NotContains(t, strings.Join(run.Notes, " "), "stale")
	assert.Equal(t, 1, p.count(p.app.Owner.Chat, "biochar"))
	assert.Equal(t, "fetched\n", p.read("effects"))
	assert.Len(t, get[[]api.Task](p.user, "tasks", "list"), 2)
}

// Of the 1,000 deliveries, 40 are distinct. With E2E_FULL=1 there are 1,000 distinct ones, and as many repeats.
func TestAThousandDeliveriesGiveOneRunForEachID(t *testing.T) {
	distinct, total := 40, 1000
	if os.Getenv("E2E_FULL") != "" {
		distinct, total = 1000, 2000
	}
	u := onOwnHome(t)
	ctx, cancel := context.WithTimeout(t.Context(), testTimeout+time.Duration(distinct)*time.Second)
	defer cancel()
	u.ctx = ctx
	u.withModel(func(request scripted.Request) scripted.Response {
		first, _, _ := strings.Cut(rig.Prompt(request), "\n")
		return scripted.Say(first)
	})
	u.model.Forget()
	url := get[api.Routine](u, "webhook", "add", "orders", "--secret", hookSecret, "--prompt", "Order {id}", "--rate", "5000", "--parallel", "8").URL

	browsed, err := http.Get(url)
	require.NoError(t, err)
	require.NoError(t, browsed.Body.Close())
	assert.Equal(t, http.StatusMethodNotAllowed, browsed.StatusCode)

	began := time.Now()
	var accepted sync.Map
	var next, answered atomic.Int64
	var senders sync.WaitGroup
	for range 8 {
		senders.Go(func() {
			for n := int(next.Add(1)) - 1; n < total; n = int(next.Add(1)) - 1 {
				// Repeats come side by side, and new ids both before the kill and after it.
				id := fmt.Sprint(n * distinct / total)
				var receipt routine.Receipt
				assert.NoError(t, rig.Until(u.ctx, func() bool {
					receipt = u.deliver(url, id, hookSecret, `{"id": `+id+`}`)
					return receipt.Code != 0 && receipt.Code < http.StatusInternalServerError
				}))
				if receipt.Code != http.StatusAccepted {
					assert.Equal(t, "duplicate", receipt.Status)
				} else if _, twice := accepted.LoadOrStore(id, true); twice {
					t.Errorf("the delivery %s was accepted twice", id)
				}
				answered.Add(1)
			}
		})
	}
	u.until("half are answered", func() bool { return int(answered.Load()) >= total/2 })
	u.kill()
	u.must("up")
	senders.Wait()
	t.Logf("%d deliveries were answered after %s", total, time.Since(began).Round(time.Second))
	assert.Equal(t, "duplicate", u.deliver(url+"/", "0", hookSecret, `{"id": 0}`).Status, "an id is remembered across a restart")
	u.must("tasks", "wait", "--all")
	t.Logf("%d runs had ended after %s", distinct, time.Since(began).Round(time.Second))

	runs, ids := u.routineRuns("webhook", "orders"), map[string]bool{}
	for _, run := range runs {
		ids[run.DeliveryID] = true
		assert.Equal(t, []any{api.RunOK, "Order " + run.DeliveryID}, []any{run.Status, run.Output}, run.Error)
	}
	var turns int
	require.NoError(t, u.database().QueryRow(u.ctx, "SELECT count(*) FROM herma.tasks").Scan(&turns))
	assert.Equal(t, []int{distinct, distinct, distinct}, []int{len(runs), len(ids), turns})
	env, err := os.ReadFile(u.Path(".env"))
	require.NoError(t, err)
	assert.Contains(t, string(env), hookSecret)
	assert.NotContains(t, u.must("--json", "webhook", "list"), hookSecret)
	assert.Equal(t, "Order 7\n", u.must("webhook", "test", "orders", "--payload", `{"id": 7}`))
}
