package sandbox

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMain(m *testing.M) {
	Enter()
	// A shell cannot reach every kind of socket, so this program serves as the client.
	if len(os.Args) == 4 && os.Args[1] == "dial" {
		if _, err := net.Dial(os.Args[2], os.Args[3]); err != nil {
			fmt.Println(err)
			os.Exit(1)
		}
		return
	}
	os.Exit(m.Run())
}

// box is a throwaway user's home with Herma's inside, under the usual rules.
type box struct {
	Rules
	t      *testing.T
	engine Engine
	home   string
}

func newBox(t *testing.T, engine Engine, level Level) *box {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has a sandbox")
	}
	_, err := Choose(engine, Rules{Level: level})
	require.NoError(t, err)
	// Outside /tmp, which the strict level treats apart.
	root, err := os.MkdirTemp("/var/tmp", "sandbox")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, os.RemoveAll(root)) })
	b := &box{t: t, engine: engine, home: filepath.Join(root, "home")}
	for _, name := range []string{".herma/.env", ".herma/skills/a", ".herma/workspace/a", "project/a"} {
		b.write(name, "in "+name)
	}
	b.Rules = Rules{
		Level: level, TempDir: b.path(".herma/spool/tmp"),
		Hidden: []string{b.path(".herma")}, ReadOnly: []string{b.path(".herma/skills")}, Writable: []string{b.path(".herma/workspace")},
	}
	return b
}

// eachBox runs a test on each engine at each of the levels.
func eachBox(t *testing.T, test func(*testing.T, *box), levels ...Level) {
	for _, engine := range []Engine{Bubblewrap, Landlock} {
		for _, level := range levels {
			t.Run(fmt.Sprintf("%s/%s", engine, level), func(t *testing.T) { test(t, newBox(t, engine, level)) })
		}
	}
}

func (b *box) path(name string) string { return filepath.Join(b.home, name) }

func (b *box) write(name, content string) { writeFile(b.t, b.path(name), content) }

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
}

func (b *box) read(name string) string {
	content, _ := os.ReadFile(b.path(name))
	return string(content)
}

// run runs a script in the workspace, and says whether it succeeded. It fails the test if the sandbox did not start.
func (b *box) run(script string) (output string, ok bool) {
	b.t.Helper()
	dir := b.Writable[0]
	prefix, env, err := b.engine.Wrap(b.Rules, dir)
	require.NoError(b.t, err)
	cmd := exec.CommandContext(b.t.Context(), prefix[0], append(prefix[1:], "/bin/sh", "-ec", "printf +; "+script)...)
	cmd.Dir, cmd.Env = dir, append(env, "HOME="+b.home, "PATH="+os.Getenv("PATH"))
	out, err := cmd.CombinedOutput()
	require.Regexp(b.t, `^\+`, string(out))
	return string(out[1:]), err == nil
}

func (b *box) allows(script string) string {
	b.t.Helper()
	output, ok := b.run(script)
	assert.True(b.t, ok, "%s: %s", script, output)
	return output
}

func (b *box) refuses(scripts ...string) {
	b.t.Helper()
	for _, script := range scripts {
		output, ok := b.run(script)
		assert.False(b.t, ok, "%s: %s", script, output)
	}
}

// reaches reports whether a command can connect to a server that the test starts outside.
func (b *box) reaches(network, address string) bool {
	b.t.Helper()
	server, err := new(net.ListenConfig).Listen(b.t.Context(), network, address)
	require.NoError(b.t, err)
	defer server.Close()
	self, err := os.Executable()
	require.NoError(b.t, err)
	client := *b
	client.ReadOnly = append(slices.Clip(b.ReadOnly), self)
	output, ok := client.run(fmt.Sprintf("'%s' dial %s '%s'", self, network, server.Addr()))
	if !ok {
		require.Contains(b.t, output, "dial "+network)
	}
	return ok
}

// bystander starts a process outside the sandbox, and returns its id.
func bystander(t *testing.T) int {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sleep", "600")
	cmd.Env = []string{"SECRET=1"}
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	return cmd.Process.Pid
}
