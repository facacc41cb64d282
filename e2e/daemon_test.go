package e2e

import (
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/e2e/rig"
	"github.com/herma-agent/herma/internal/scripted"
)

func (u *user) fetch(method, url, token string) (status int, body string) {
	u.t.Helper()
	request, err := http.NewRequestWithContext(u.ctx, method, url, nil)
	require.NoError(u.t, err)
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := http.DefaultClient.Do(request)
	require.NoError(u.t, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	require.NoError(u.t, err)
	return response.StatusCode, string(data)
}

// addresses returns the daemon's own listening addresses, by name.
func (u *user) addresses() map[string]string {
	u.t.Helper()
	data, err := os.ReadFile(u.Path("state", "ports.json"))
	require.NoError(u.t, err)
	var ports map[string]int
	require.NoError(u.t, json.Unmarshal(data, &ports))
	addresses := map[string]string{}
	for name, port := range ports {
		addresses[name] = fmt.Sprintf("127.0.0.1:%d", port)
	}
	return addresses
}

func (u *user) connectToDatabase(password string) (*pgx.Conn, error) {
	return pgx.Connect(u.ctx, fmt.Sprintf("postgres://herma:%s@%s/herma_default?search_path=herma", password, u.addresses()["postgres"]))
}

func (u *user) database() *pgx.Conn {
	u.t.Helper()
	password, err := os.ReadFile(u.Path("state", "postgres.password"))
	require.NoError(u.t, err)
	conn, err := u.connectToDatabase(string(password))
	require.NoError(u.t, err)
	return conn
}

func TestRacingCommandsGetOneDaemonAndDownLeavesNothing(t *testing.T) {
	u := onNewHome(t).withModel(rig.Sequence(rig.Shell("sleep 300 & echo $! >server"), rig.Shell(stubborn), scripted.Say("went on")))
	assert.False(t, u.status().Running)

	var racers sync.WaitGroup
	pids := make([]int, 4)
	for i := range pids {
		racers.Go(func() {
			status, err := rig.JSON[rig.Status](u.ctx, u.Herma, "up")
			assert.NoError(t, err)
			pids[i] = status.PID
		})
	}
	racers.Wait()
	daemon := u.status().PID
	assert.Equal(t, []int{daemon, daemon, daemon, daemon}, pids)
	assert.Contains(t, u.try("serve").Stderr, "already running")

	task := u.start("go")
	processes := []int{daemon, u.PostgresPID(), u.awaitChild(), u.pidIn("server")}
	for _, pid := range processes {
		assert.True(t, u.alive(pid))
	}
	u.must("down")
	for _, pid := range processes {
		assert.False(t, u.alive(pid))
	}
	assert.False(t, u.status().Running)

	assert.Equal(t, "went on", u.wait(task).Answer)
	assert.Contains(t, results(u.transcript(task))[1], "outcome unknown")
}

func TestEveryPortNeedsTheSecret(t *testing.T) {
	u := onShared(t)
	state, addresses := u.status(), u.addresses()

	for _, url := range []string{state.HTTPURL + "/", state.HTTPURL + "/metrics", state.Temporal.UIURL + "/", state.Temporal.UIURL + "/api/v1/namespaces"} {
		for _, token := range []string{"", "wrong"} {
			code, _ := u.fetch(http.MethodGet, url, token)
			assert.Equal(t, http.StatusUnauthorized, code, url)
		}
	}
	code, _ := u.fetch(http.MethodPost, state.HTTPURL+"/internal/attach", "")
	assert.Equal(t, http.StatusUnauthorized, code)
	code, _ = u.fetch(http.MethodGet, state.Temporal.UIURL+"/api/v1/namespaces", u.token())
	assert.Equal(t, http.StatusOK, code)

	_, err := u.connectToDatabase("wrong")
	require.ErrorContains(t, err, "password authentication failed")

	conn, err := grpc.NewClient(addresses["frontend"], grpc.WithTransportCredentials(insecure.NewCredentials()))
	require.NoError(t, err)
	defer conn.Close()
	_, err = workflowservice.NewWorkflowServiceClient(conn).GetSystemInfo(u.ctx, &workflowservice.GetSystemInfoRequest{})
	assert.Equal(t, codes.PermissionDenied, status.Code(err))

	for _, name := range []string{"internal_frontend", "history", "matching", "worker"} {
		dialer := tls.Dialer{Config: &tls.Config{InsecureSkipVerify: true, NextProtos: []string{"h2"}}} //nolint:gosec // The client's certificate is what is tested.
		secure, err := dialer.DialContext(u.ctx, "tcp", addresses[name])
		if err == nil {
			_, err = secure.Read(make([]byte, 1))
			_ = secure.Close()
		}
		require.ErrorContains(t, err, "certificate required", name)
	}
}

func TestADatabaseFromANewerHermaIsRefusedUntouched(t *testing.T) {
	u := onOwnHome(t)
	u.must("up")
	conn := u.database()
	_, err := conn.Exec(u.ctx, "INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, true)")
	require.NoError(t, errors.Join(err, conn.Close(u.ctx)))
	u.must("down")

	result := u.try("up")
	assert.Equal(t, 1, result.Code)
	assert.Contains(t, result.Stderr, "newer Herma (schema version 999")
	assert.Zero(t, u.PostgresPID())
}

func TestConfigurationFaultsAreNamedAndStartNothing(t *testing.T) {
	u := onNewHome(t)
	noModel := u.try("run", "hi")
	assert.Equal(t, 2, noModel.Code)
	assert.Contains(t, noModel.Stderr, "herma setup")
	assert.Equal(t, "herma: there is no terminal to ask on, so give --model with --provider or --base-url\n", u.try("setup").Stderr)

	writeFile(t, u.Path("config.yaml"), "agent:\n  max_turn: 5\n")
	for _, args := range [][]string{{"run", "hi"}, {"up"}, {"config", "set", "timezone", "UTC"}} {
		result := u.try(args...)
		assert.Equal(t, 2, result.Code, args)
		assert.Contains(t, result.Stderr, "config.yaml, line 2")
		assert.Contains(t, result.Stderr, "agent.max_turns")
	}
	assert.Equal(t, 1, u.try("doctor").Code)
	assert.False(t, u.status().Running)
}

func TestATypoInTheConfigurationDoesNotStandInTheWayOfCancel(t *testing.T) {
	u := onOwnHome(t).withModel(rig.Sequence(rig.Shell(stubborn)))
	task := u.start("go")
	u.awaitChild()
	writeFile(t, u.Path("config.yaml"), "agnet: {}\n")
	assert.Equal(t, api.Canceled, get[api.Task](u, "tasks", "cancel", task.ID).Status)
}
