package e2e

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/e2e/rig"
	"github.com/herma-agent/herma/internal/home"
	"github.com/herma-agent/herma/internal/scripted"
	"github.com/herma-agent/herma/starter"
)

// profile returns the user of one of the home's profiles, whose model is in its own files.
func (u *user) profile(name string) *user {
	return &user{Herma: rig.Herma{Binary: u.Binary, Home: u.Path("profiles", name)}, t: u.t, ctx: u.ctx, dir: u.dir}
}

type listedProfile struct {
	Name               string
	Active, Standalone bool
}

func (u *user) databases() (names []string) {
	u.t.Helper()
	require.NoError(u.t, u.database().QueryRow(u.ctx, "SELECT array_agg(datname::text) FROM pg_database WHERE datname LIKE 'herma%'").Scan(&names))
	return names
}

func TestProfilesShareNothingButTheDaemon(t *testing.T) {
	c := newTypist(t)
	ctx, cancel := context.WithTimeout(t.Context(), 3*testTimeout)
	defer cancel()
	c.ctx, c.Env = ctx, nil // The model is in config.yaml.
	c.play(rig.WithoutNotes(doAsTold))
	// The parts share a daemon, and the later ones build on the earlier.
	scout := c.clonesAProfile()
	c.keepsProfilesApart(scout)
	app, err := scout.ConnectTelegram(ctx)
	require.NoError(t, err)
	defer app.Close()
	app.LiftPace()
	c.servesAProfileAfterACrash(scout, app)
	c.handsTasksOver(scout)
	spare := c.restoresBesideABrokenProfile(scout)
	c.deletesProfiles(scout, spare, app)
}

func (c *typist) clonesAProfile() *user {
	t := c.t
	writeFile(t, c.Path("SOUL.md"), "You keep the lighthouse.")
	c.must("config", "set", "platforms.telegram.enabled", "false")
	writeFile(t, c.Path(".env"), "TELEGRAM_BOT_TOKEN=1234:token-of-the-first-bot\nTAVILY_API_KEY=shared-by-cloning\n")
	c.must("memory", "add", "The lamp burns paraffin.")
	before := c.status()

	assert.Contains(t, c.must("profile", "create", "scout", "--clone"), "TELEGRAM_BOT_TOKEN")
	for _, name := range []string{"scout", "default", "../up", "two words"} {
		assert.Equal(t, 2, c.try("profile", "create", name).Code, name)
	}
	assert.Contains(t, c.try("-p", "nobody", "status").Stderr, "there is no profile nobody")
	scout := c.profile("scout")
	own := get[rig.Status](c.user, "-p", "scout", "status")
	require.Equal(t, before.PID, own.PID, "it is taken up without a restart")

	// Each token opens one port and one namespace.
	for token, want := range map[string]int{scout.token(): http.StatusOK, c.token(): http.StatusUnauthorized} {
		status, _ := c.fetch(http.MethodGet, own.HTTPURL+"/metrics", token)
		assert.Equal(t, want, status)
	}
	status, _ := c.fetch(http.MethodGet, before.HTTPURL+"/metrics", scout.token())
	assert.Equal(t, http.StatusUnauthorized, status)
	_, err := scout.temporal().WorkflowService().ListWorkflowExecutions(c.ctx, &workflowservice.ListWorkflowExecutionsRequest{Namespace: before.Temporal.Namespace})
	assert.ErrorAs(t, err, new(*serviceerror.PermissionDenied))
	return scout
}

func (c *typist) keepsProfilesApart(scout *user) {
	t := c.t
	writeFile(t, scout.Path(".env"), "SCOUT_TOKEN=known-to-the-scout-alone\n")
	for _, u := range []*user{c.user, scout} {
		u.must("config", "set", "terminal.env_passthrough", "[SCOUT_TOKEN]")
	}
	assert.Contains(t, scout.complete(`$ echo "${#SCOUT_TOKEN} in $HERMA_HOME" walrus`).Answer, "24 in "+scout.Home)
	assert.Contains(t, c.lastRequest().System, "lighthouse")
	assert.NotContains(t, c.lastRequest().System, "paraffin")
	assert.Contains(t, c.complete(`$ echo "${#SCOUT_TOKEN} long"`).Answer, `"0 long`)
	for reader, file := range map[*user]string{scout: c.Path("memories", "MEMORY.md"), c.user: scout.Path("SOUL.md")} {
		c.play(func(request scripted.Request) scripted.Response {
			if rig.Replies(request) > 0 {
				return scripted.Say(request.Last().Content)
			}
			return scripted.Use(use("read_file", "path", file))
		})
		assert.Contains(t, reader.complete("read it").Answer, "out of your reach")
	}
	c.play(rig.WithoutNotes(doAsTold))
	assert.NotContains(t, scout.complete("--yes", "$ cat "+c.Path("memories", "MEMORY.md")).Answer, "paraffin")
	assert.Len(t, get[[]any](scout, "sessions", "search", "walrus"), 1)
	assert.Empty(t, get[[]any](c.user, "sessions", "search", "walrus"))
}

// servesAProfileAfterACrash runs no command for the profile until its bot, its job and a task that it was handed have all come back.
func (c *typist) servesAProfileAfterACrash(scout *user, app rig.Telegram) {
	t, address := c.t, scout.status().HTTPURL
	handed := c.command("/background -p scout $ echo ran >>runs; until test -f go; do sleep 0.1; done; echo narwhal").Background
	c.until("it runs", func() bool { return exists(c.dir, "runs") })
	scout.must("cron", "add", "daily noon", "$ echo noon", "--name", "noon")
	scout.must("cron", "add", "in 1s", "$ until test -f go; do sleep 0.1; done; echo puffin", "-C", c.dir, "--deliver", "telegram")
	c.kill()
	app.Say(app.Owner, "/whoami")
	c.must("up")
	_, err := app.Await(c.ctx, app.Owner.Chat, "owner")
	require.NoError(t, err)
	writeFile(t, filepath.Join(c.dir, "go"), "")
	_, err = app.Await(c.ctx, app.Owner.Chat, "puffin")
	require.NoError(t, err)
	assert.Contains(t, c.report(c.ends(api.Completed, handed)), `"output":"narwhal`)
	assert.Equal(t, "ran\n", c.read("runs"))
	assert.Equal(t, address, scout.status().HTTPURL)
}

func (c *typist) handsTasksOver(scout *user) {
	t := c.t
	c.refused("/background -p nobody look", "there is no profile nobody")
	c.refused("/background -p scout", "name a profile and a task")
	handed := c.command("/background -p scout $ touch second; sleep 600").Background
	c.until("it runs", func() bool { return exists(c.dir, "second") })
	c.command("/stop " + handed.ID)
	c.ends(api.Canceled, handed)
	assert.Equal(t, api.Canceled, scout.wait(get[[]api.Task](scout, "tasks", "list")[0]).Status)

	labelled := &workflowservice.CountWorkflowExecutionsRequest{Query: api.ProfileAttribute + " = 'scout' AND WorkflowType = 'Turn'"}
	counted, err := scout.temporal().CountWorkflow(c.ctx, labelled)
	require.NoError(t, err)
	assert.NotZero(t, counted.GetCount())
	scout.must("sessions", "delete", "--yes", scout.complete("$ true").SessionID)
}

func (c *typist) restoresBesideABrokenProfile(scout *user) *user {
	t := c.t
	c.must("profile", "create", "spare")
	spare, backup := c.profile("spare"), filepath.Join(c.dir, "scout.tar.gz")
	scout.must("backup", backup)
	writeFile(t, scout.Path("config.yaml"), "agent: {max_turns: many}\n")
	spare.must("restore", backup)
	assert.True(t, c.status().Running, "the daemon is back for the others")
	assert.Len(t, get[[]any](spare, "sessions", "search", "walrus"), 1)
	assert.NotNil(t, get[api.Routine](spare, "cron", "show", "noon").NextRunAt)
	c.until("the copy is refused the bot", func() bool {
		return strings.Contains(spare.must("gateway", "status"), "the profile scout has the same")
	})
	assert.Equal(t, 2, scout.try("tasks", "list").Code)
	assert.Contains(t, c.try("doctor").Stdout, "scout: ")
	all := c.try("backup", "--all", filepath.Join(c.dir, "all"))
	assert.Equal(t, 1, all.Code)
	assert.Contains(t, all.Stderr, "the profile scout is not backed up")
	assert.True(t, exists(c.dir, "all/default.tar.gz") && exists(c.dir, "all/spare.tar.gz"))
	return spare
}

func (c *typist) deletesProfiles(scout, spare *user, app rig.Telegram) {
	t := c.t
	c.must("profile", "use", "spare")
	assert.Equal(t, spare.Path("state", "token"), c.status().TokenFile)
	assert.Equal(t, []listedProfile{{Name: "default"}, {Name: "scout"}, {Name: "spare", Active: true}}, get[[]listedProfile](c.user, "profile", "list"))
	client, err := starter.New(starter.Options{Home: c.Home, Profile: "spare", Binary: c.Binary})
	require.NoError(t, err)
	defer client.Close()
	handed := c.command("/background -p spare $ while sleep 0.1; do echo >>beats; done").Background
	c.until("it runs", func() bool { return exists(c.dir, "beats") })

	// One deletion is cut short just after its mark, and the daemon finishes it unasked.
	require.NoError(t, home.Home(scout.Home).MarkDeleted())
	assert.Equal(t, 2, c.try("-p", "scout", "tasks", "list").Code)
	c.until("the daemon has removed it", func() bool { return !exists(c.Home, "profiles/scout") })
	c.until("the copy has its bot", func() bool { return get[[]api.Bot](spare, "gateway", "status")[0].Status == api.BotConnected })

	// The other has a running command, a schedule and a bot.
	assert.Equal(t, 2, c.try("profile", "delete", "default").Code)
	namespace := c.status().Temporal.Namespace
	c.must("profile", "delete", "spare", "--yes")
	require.NoError(t, os.Remove(filepath.Join(c.dir, "beats")))
	assert.Contains(t, c.ends(api.Failed, handed).Error, "spare")
	_, err = client.Tasks(c.ctx, starter.TaskFilter{})
	assert.ErrorContains(t, err, "has been deleted")
	assert.NoDirExists(t, spare.Home)
	assert.Equal(t, []string{"herma_default"}, c.databases())
	temporal := c.temporal()
	c.until("its namespace is gone", func() bool {
		_, err := temporal.WorkflowService().DescribeNamespace(c.ctx, &workflowservice.DescribeNamespaceRequest{Namespace: namespace})
		return errors.As(err, new(*serviceerror.NamespaceNotFound))
	})

	// A new one with its name has nothing of it, and can have its bot.
	c.must("profile", "create", "spare")
	assert.Empty(t, get[[]api.Routine](spare, "cron", "list"))
	assert.Empty(t, get[[]api.Task](spare, "tasks", "list"))
	spare.must("config", "set", "platforms.telegram.base_url", app.URL())
	writeFile(t, spare.Path(".env"), "TELEGRAM_BOT_TOKEN="+app.Token())
	app.Say(app.Owner, "hello again")
	c.until("the former owner is a stranger there", func() bool { return len(get[[]any](spare, "pairing", "list")) == 1 })
	assert.False(t, exists(c.dir, "beats"), "the command was stopped")
	assert.Contains(t, fmt.Sprint(c.remembered()), "paraffin")
}
