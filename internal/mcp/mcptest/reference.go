// Package mcptest has servers for tests: the protocol's reference servers from npm, and a small one that misbehaves.
package mcptest

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// onLoopback makes a reference server, which would listen on every address, take a port of 127.0.0.1 and say which.
const onLoopback = `data:text/javascript,import net from "net"; const listen = net.Server.prototype.listen;
net.Server.prototype.listen = function (port) { return listen.call(this, +port, "127.0.0.1", () => console.log("port", this.address().port)) }`

// moduleRoot is found before a test can change its folder. The path of this file would not survive -trimpath.
var moduleRoot = func() string {
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
	}
	return dir
}()

// Dir is the folder in which npx finds the reference servers.
func Dir(t testing.TB) string {
	dir := filepath.Join(moduleRoot, "internal", "mcp", "mcptest")
	require.DirExists(t, filepath.Join(dir, "node_modules"), "`make test` installs the reference servers")
	return dir
}

// Program returns the path of a reference server: everything or filesystem.
func Program(t testing.TB, name string) string {
	return filepath.Join(Dir(t), "node_modules", ".bin", "mcp-server-"+name)
}

// Listen runs the everything server over streamableHttp or sse. The port "0" is any that is free.
func Listen(t testing.TB, transport, port string) (taken string, kill func()) {
	cmd := exec.Command("node", "--import", onLoopback, Program(t, "everything"), transport)
	cmd.Env = append(os.Environ(), "PORT="+port)
	output, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	kill = sync.OnceFunc(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	t.Cleanup(kill)
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if taken, ok := strings.CutPrefix(lines.Text(), "port "); ok {
			go func() { _, _ = io.Copy(io.Discard, output) }()
			return taken, kill
		}
	}
	require.FailNow(t, "the server ended before it listened")
	return "", nil
}
