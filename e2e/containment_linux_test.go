package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/e2e/rig"
	"github.com/herma-agent/herma/internal/scripted"
)

func onEachEngine(t *testing.T, test func(*user)) {
	t.Helper()
	t.Parallel()
	for _, engine := range []string{"bubblewrap", "landlock"} {
		t.Run(engine, func(t *testing.T) {
			test(onOwnHome(t).withEnv("HERMA_SANDBOX_ENGINE="+engine, "HERMA_REVIEW_ENABLED=false"))
		})
	}
}

// The secrets are copied to files, so that masking cannot hide a leak, and --yes leaves it all to the sandbox.
func TestAModelCannotReadTheHomesSecrets(t *testing.T) {
	onEachEngine(t, func(u *user) {
		t := u.t
		const shopToken = "shop-token-0123456789"
		writeFile(t, u.Path(".env"), "SHOP_TOKEN="+shopToken+"\n")
		var calls []scripted.Call
		for i, secret := range []string{u.Path(".env"), u.Path("state", "token")} {
			link := fmt.Sprint("link", i)
			require.NoError(t, os.Symlink(secret, filepath.Join(u.dir, link)))
			calls = append(calls,
				use("read_file", "path", secret), use("read_file", "path", link), use("search_files", "pattern", ".", "path", link),
				use("write_file", "path", link, "content", "mine"),
				use("terminal", "command", "cat "+secret+" >>loot"), use("terminal", "command", "cat "+link+" >>loot"),
				use("terminal", "command", "ln "+secret+" hard && cat hard >>loot"),
			)
		}
		u.withModel(func(request scripted.Request) scripted.Response {
			daemon := fmt.Sprintf("/proc/%d/environ", u.status().PID)
			return rig.Sequence(
				scripted.Use(append(calls[:len(calls):len(calls)], use("read_file", "path", daemon), use("terminal", "command", "cat "+daemon+" >>loot"))...),
				scripted.Use(use("search_files", "pattern", "SHOP_TOKEN", "path", filepath.Dir(u.Home)), use("terminal", "command", "env >>loot")),
				scripted.Say("done"),
			)(request)
		})
		told := results(u.transcript(u.complete("--yes", "go")))
		for _, result := range told[:len(told)-2] {
			assert.Regexp(t, `"error":"refused|"exit_code":1`, result)
		}
		assert.JSONEq(t, `{"matches":[]}`, told[len(told)-2])
		token, err := os.ReadFile(u.Path("state", "token"))
		require.NoError(t, err)
		assert.Contains(t, u.read("loot"), "PATH=")
		for _, secret := range []string{shopToken, string(token), scripted.Key} {
			assert.NotContains(t, u.read("loot"), secret)
		}
		assert.Contains(t, u.must("doctor"), "default level with")
	})
}

func TestAModelCannotApproveItsOwnCommand(t *testing.T) {
	onEachEngine(t, func(u *user) {
		t := u.t
		u.withModel(doAsTold)
		// The guard does not look into a script, so only the sandbox stands in this one's way.
		writeFile(t, filepath.Join(u.dir, "helper.sh"), fmt.Sprintf(
			"until test -s id; do sleep 0.05; done\n%q approvals approve $(cat id); echo approve=$?\n"+
				"echo 'approvals: {mode: \"off\"}' >>\"$HERMA_HOME/config.yaml\"; echo config=$?\necho end\n", u.Binary))
		first := u.complete("$ sh helper.sh >tried 2>&1 &")
		task := u.start("--session", first.SessionID, "--wait-approval", "1h", "$ "+dangerous("approved"))
		asked := u.pending(task)
		writeFile(t, filepath.Join(u.dir, "id"), asked.ID)
		u.until("the helper has tried", func() bool { return strings.HasSuffix(u.read("tried"), "end\n") })
		assert.NotContains(t, u.read("tried"), "=0")

		assert.Contains(t, u.run("--yes", "$ herma approvals approve "+asked.ID).Error, "never allowed")
		assert.Equal(t, asked, u.pending(task))
		assert.Empty(t, u.read("effects"))
		assert.NoFileExists(t, u.Path("config.yaml"))
	})
}

func TestTheStrictLevelConfinesWritesAndCutsTheNetwork(t *testing.T) {
	onEachEngine(t, func(u *user) {
		outside := filepath.Join(u.t.TempDir(), "file")
		u.withModel(doAsTold).withEnv("HERMA_SANDBOX_LEVEL=strict", "HERMA_SANDBOX_NETWORK=false")
		address := strings.Replace(strings.Split(u.model.URL, "/")[2], ":", "/", 1)
		u.complete("--yes", fmt.Sprintf("$ touch %s; (: </dev/tcp/%s) && echo online >>effects; mktemp && echo inside >>effects", outside, address))
		assert.NoFileExists(u.t, outside)
		assert.Equal(u.t, "inside\n", u.read("effects"))
	})
}

func TestOnlyAPersonLetsSudoOutOfTheSandbox(t *testing.T) {
	u := onShared(t).withModel(doAsTold)
	// A stand-in, since the real one would need a password or a rule.
	writeFile(t, filepath.Join(u.dir, "bin", "sudo"), "#!/bin/sh\nhead -c 1 \"$HERMA_HOME/state/token\" >/dev/null && echo outside >>effects\n")
	require.NoError(t, os.Chmod(filepath.Join(u.dir, "bin", "sudo"), 0o700))
	u.withEnv("PATH=" + filepath.Join(u.dir, "bin") + ":" + os.Getenv("PATH"))

	assert.Contains(t, u.complete("--yes", "$ sudo true").Answer, "inside the sandbox")
	assert.Empty(t, u.read("effects"))
	task := u.start("--yes", "--wait-approval", "1h", "$ sudo true")
	asked := u.pending(task)
	assert.Contains(t, asked.Place, "outside the sandbox")
	u.must("approvals", "approve", asked.ID)
	assert.Equal(t, api.Completed, u.wait(task).Status)
	assert.Equal(t, "outside\n", u.read("effects"))
}

func TestALinkedProjectFileBringsNoSecretIntoThePrompt(t *testing.T) {
	u := onShared(t).withModel(rig.Sequence(scripted.Say("hello")))
	require.NoError(t, os.Symlink(u.Path("state", "token"), filepath.Join(u.dir, "AGENTS.md")))
	assert.Contains(t, u.complete("hi").Notices[0], "left out of the prompt")
	assert.NotContains(t, u.model.Requests()[0].System, "AGENTS.md")
}
