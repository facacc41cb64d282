package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/e2e/rig"
	"github.com/herma-agent/herma/internal/scripted"
	"github.com/herma-agent/herma/internal/text"
)

const (
	clientPrompt  = "Leave a greeting."
	clientAnswer  = "The greeting is there."
	clientRefusal = "Request unauthorized"
)

func TestTheTemporalCLIStartsATurnOnlyWithTheToken(t *testing.T) {
	u, status := clientDaemon(t)
	execute := func(flags ...string) rig.Result {
		args := []string{
			"workflow", "execute", "--address", status.Temporal.Address, "--namespace", status.Temporal.Namespace,
			"--task-queue", status.Temporal.TaskQueue, "--type", "Turn", "--output", "json",
			"--input", text.JSON(map[string]string{"prompt": clientPrompt, "workdir": u.dir}),
			// The developer's own Temporal settings stay out of it.
			"--disable-config-file", "--disable-config-env",
		}
		return rig.Collect(exec.CommandContext(u.ctx, clientProgram(t, "temporal"), append(args, flags...)...))
	}

	assert.ErrorContains(t, execute().Err(), clientRefusal)
	assert.ErrorContains(t, execute("--grpc-meta", "authorization=Bearer wrong").Err(), clientRefusal)
	assert.Empty(t, u.model.Requests())

	token, err := os.ReadFile(status.TokenFile)
	require.NoError(t, err)
	result := execute("--grpc-meta", "authorization=Bearer "+string(token))
	require.NoError(t, result.Err())
	var execution struct{ Result api.Task }
	require.NoError(t, json.Unmarshal([]byte(result.Stdout), &execution))
	clientCheck(u, execution.Result)
}

func TestTheTypeScriptExampleStartsATurnOnlyWithTheToken(t *testing.T) {
	u, status := clientDaemon(t)
	example, node := compiledExample(u), clientProgram(t, "node")

	// The example finds its way by the herma on its PATH, for which this script stands in.
	execute := func(herma string) rig.Result {
		bin := t.TempDir()
		require.NoError(t, os.WriteFile(filepath.Join(bin, "herma"), []byte("#!/bin/sh\n"+herma), 0o700))
		program := rig.Herma{Binary: node, Home: u.Home}.With("PATH=" + bin + ":" + os.Getenv("PATH"))
		cmd := program.Command(u.ctx, filepath.Join(example, "turn.js"), clientPrompt)
		cmd.Dir = u.dir
		return rig.Collect(cmd)
	}

	status.TokenFile = filepath.Join(t.TempDir(), "token")
	for _, token := range []string{"", "wrong"} {
		writeFile(t, status.TokenFile, token)
		assert.ErrorContains(t, execute("echo '"+text.JSON(status)+"'").Err(), clientRefusal, "with the token %q", token)
	}
	assert.Empty(t, u.model.Requests())

	result := execute("exec '" + u.Binary + `' "$@"`)
	require.NoError(t, result.Err())
	var task api.Task
	require.NoError(t, json.Unmarshal([]byte(result.Stdout), &task))
	clientCheck(u, task)
}

// exampleBuild is done once for the tests of all TypeScript examples.
var exampleBuild struct {
	sync.Once
	result rig.Result
}

// compiledExample checks the types of the TypeScript examples, and returns the folder of their programs.
func compiledExample(u *user) string {
	u.t.Helper()
	example, err := filepath.Abs("../examples/typescript")
	require.NoError(u.t, err)
	require.DirExists(u.t, filepath.Join(example, "node_modules"), "`make test` installs the example's packages")
	tsc := exec.CommandContext(u.ctx, clientProgram(u.t, "node"), filepath.Join(example, "node_modules/typescript/bin/tsc"), "--project", example)
	exampleBuild.Do(func() { exampleBuild.result = rig.Collect(tsc) })
	require.NoError(u.t, exampleBuild.result.Err(), exampleBuild.result.Stdout)
	return filepath.Join(example, "dist")
}

// clientDaemon starts a daemon with a model in its own environment, since a bare Turn brings none.
func clientDaemon(t *testing.T) (*user, rig.Status) {
	t.Helper()
	u := onOwnHome(t).withModel(rig.Sequence(rig.Shell("echo hello >> greeting"), scripted.Say(clientAnswer)))
	u.must("up")
	return u, u.status()
}

func clientCheck(u *user, task api.Task) {
	u.t.Helper()
	require.Equal(u.t, api.Completed, task.Status, task.Error)
	assert.Equal(u.t, clientAnswer, task.Answer)
	assert.Equal(u.t, "hello\n", u.read("greeting"))
	assert.Equal(u.t, clientAnswer, u.show(task).Answer, "herma knows the task too")
}

// clientProgram finds another project's program, also when make has not put .tools on the PATH.
func clientProgram(t *testing.T, name string) string {
	t.Helper()
	installed, err := filepath.Abs(filepath.Join("../.tools/bin", name))
	require.NoError(t, err)
	path, err := exec.LookPath(installed)
	if err != nil {
		path, err = exec.LookPath(name)
	}
	require.NoError(t, err, "`scripts/tools.sh %s` installs it", name)
	return path
}
