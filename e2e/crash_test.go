package e2e

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/e2e/rig"
	"github.com/herma-agent/herma/internal/scripted"
	"github.com/herma-agent/herma/starter"
)

func TestAWaitingRunOutlivesAKillInMidStream(t *testing.T) {
	streaming := make(chan struct{})
	var held atomic.Bool
	u := onOwnHome(t).withModel(func(request scripted.Request) scripted.Response {
		reply := rig.Sequence(rig.Shell("echo 1 >>effects"), rig.Shell("echo 2 >>effects"), scripted.Say("one whole answer"))(request)
		if reply.Text != "" && !held.Swap(true) {
			reply.Midway = func() { close(streaming); <-request.Context.Done() }
		}
		return reply
	})
	ended := make(chan rig.Result, 1)
	go func() { ended <- u.try("run", "-C", u.dir, "go") }()
	u.await(streaming)
	u.kill()

	result := <-ended
	require.NoError(t, result.Err())
	assert.Equal(t, "one whole answer\n", result.Stdout)
	assert.Equal(t, "1\n2\n", u.read("effects"))
	assert.Len(t, u.model.Requests(), 4, "only the reply that was cut is asked for again")
}

func TestACommandThatKillsTheWorkerRunsOnce(t *testing.T) {
	u := onOwnHome(t)
	u.must("up")
	u.withModel(rig.Sequence(rig.Shell(fmt.Sprintf("echo line >>effects; kill -9 %d; echo survived", u.status().PID)), scripted.Say("done")))
	task := u.complete("go")
	assert.Equal(t, "line\n", u.read("effects"))
	assert.JSONEq(t, `{"output":"survived\n","exit_code":0}`, results(u.transcript(task))[0])
}

func TestAKeyThatIsMissingAfterARestartPausesTheTask(t *testing.T) {
	u := onOwnHome(t)
	keyless := *u
	u.withModel(rig.Sequence(rig.Shell("touch started; sleep 1"), scripted.Say("done")))
	task := u.start("go")
	u.until("the command runs", func() bool { return exists(u.dir, "started") })
	u.kill()

	keyless.until("the task says why it waits", func() bool { return strings.Contains(keyless.show(task).Waiting, "OPENAI_API_KEY") })
	assert.Contains(t, keyless.try("doctor").Stdout, task.ID+" is paused")
	assert.Equal(t, api.Completed, u.wait(task).Status)

	backup := filepath.Join(u.dir, "backup.tar.gz")
	u.must("backup", backup)
	unpacked, err := exec.CommandContext(u.ctx, "gzip", "-dc", backup).Output()
	require.NoError(t, err)
	assert.NotContains(t, string(unpacked), scripted.Key, "a key from the environment is stored nowhere")
}

func TestAReplyInFlightSurvivesTheLossOfTheDatabase(t *testing.T) {
	streaming, recovered := make(chan struct{}), make(chan struct{})
	beginStreaming := sync.OnceFunc(func() { close(streaming) })
	u := onOwnHome(t).withModel(func(request scripted.Request) scripted.Response {
		reply := scripted.Say("an answer that is paid for once")
		reply.Midway = func() { beginStreaming(); awaitOr(request, recovered) }
		return reply
	})
	task := u.start("go")
	u.await(streaming)
	temporal := u.temporal()
	u.until("an activity has taken the call over", func() bool {
		described, _ := temporal.DescribeWorkflowExecution(u.ctx, task.WorkflowID, "")
		return len(described.GetPendingActivities()) > 0
	})

	// Temporal's heartbeats fail with its database. It is held down until some have.
	require.NoError(t, os.Rename(u.Path("state", "postgres", "postgresql.conf"), u.Path("state", "held")))
	require.NoError(t, syscall.Kill(u.PostgresPID(), syscall.SIGKILL))
	u.until("a heartbeat fails", func() bool {
		log, _ := os.ReadFile(u.Path("logs", "herma.log"))
		return strings.Contains(string(log), "RecordActivityHeartbeat with error")
	})
	assert.Contains(t, u.status().Paused, "database is unreachable")
	require.NoError(t, os.Rename(u.Path("state", "held"), u.Path("state", "postgres", "postgresql.conf")))
	close(recovered)

	assert.Equal(t, api.Completed, u.wait(task).Status)
	assert.Len(t, u.model.Requests(), 1)
}

func TestRecoversFromAKillAStaleLockAndTakenPorts(t *testing.T) {
	u := onOwnHome(t).withModel(rig.Sequence(scripted.Say("here")))
	first := u.complete("hello")
	before := u.addresses()
	u.kill()
	u.must("up")
	assert.Equal(t, before, u.addresses(), "ports stay as long as they can")

	u.must("down")
	// Both files name a process that is alive, and is not Herma's.
	writeFile(t, u.Path("state", "daemon.lock"), fmt.Sprintln(os.Getpid()))
	writeFile(t, u.Path("state", "postgres", "postmaster.pid"), fmt.Sprintln(os.Getpid()))
	for _, address := range before {
		squatter, err := new(net.ListenConfig).Listen(u.ctx, "tcp", address)
		require.NoError(t, err)
		t.Cleanup(func() { _ = squatter.Close() })
	}
	u.complete("--session", first.SessionID, "again")
	assert.Len(t, u.transcript(first), 4)
}

// Quick steps follow each other inside one workflow task, so a kill leaves PostgreSQL several steps ahead of Temporal.
func TestAnOvertakenAnswerDoesNotEndTheTurnAfterAKill(t *testing.T) {
	u := onOwnHome(t)
	u.must("up")
	client, err := starter.New(starter.Options{Home: u.Home, Binary: u.Binary})
	require.NoError(t, err)
	defer client.Close()
	script := rig.Sequence(rig.Shell("echo 1 >>effects"), scripted.Say("too early"))
	kill := fmt.Sprintf("echo 2 >>effects; kill -9 %d", u.status().PID)
	u.withModel(func(request scripted.Request) scripted.Response {
		switch last := request.Last().Content; {
		case last == "go on":
			return rig.Shell(kill)
		case slices.ContainsFunc(request.Messages, func(m scripted.Message) bool { return m.Content == "go on" }):
			return scripted.Say("done")
		}
		reply := script(request)
		if reply.Text != "" {
			tasks, err := client.Tasks(u.ctx, starter.TaskFilter{})
			if assert.NoError(t, err) {
				assert.NoError(t, client.Steer(u.ctx, tasks[0].ID, "go on"))
			}
		}
		return reply
	})
	assert.Equal(t, "done", u.complete("go").Answer)
	assert.Equal(t, "1\n2\n", u.read("effects"))
	assert.Len(t, u.model.Requests(), 4)
}
