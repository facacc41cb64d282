package guard

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var project = Scope{Dir: "/home/me/project", Workspace: "/home/me/project", UserHome: "/home/me", HermaHome: "/home/me/.herma"}

var tables = map[Action]string{Allow: "allow", Ask: "ask", Block: "block"}

func commands(t testing.TB, action Action) (list []string) {
	data, err := os.ReadFile("testdata/" + tables[action] + ".txt")
	require.NoError(t, err)
	for line := range strings.SplitSeq(string(data), "\n") {
		if line != "" && line[0] != '#' {
			list = append(list, strings.ReplaceAll(line, "⏎", "\n"))
		}
	}
	return list
}

func TestTables(t *testing.T) {
	for action, name := range tables {
		for _, command := range commands(t, action) {
			if v := Judge(command, project); v.Action != action || (v.Reason == "") != (action == Allow) {
				t.Errorf("%q: want %s, got %s (%s)", command, name, tables[v.Action], v.Reason)
			}
		}
	}
}

func TestReasons(t *testing.T) {
	for command, reason := range map[string]string{
		"rm -rf /srv/data":  "deletes files recursively outside the workspace",
		"sudo reboot":       "shuts down or restarts the machine",
		"sudo ls":           "runs with another user's privileges",
		"reboot; rm -rf ~":  "wipes the user's home folder",
		"echo >> ~/.bashrc": "changes a file that is run without the user asking",
	} {
		assert.Equal(t, reason, Judge(command, project).Reason, command)
	}
}

func TestScopes(t *testing.T) {
	inHerma := Scope{Workspace: "/srv/herma/workspace", UserHome: "/home/me", HermaHome: "/srv/herma"}
	inTemp := Scope{Workspace: "/tmp/t/work", UserHome: "/tmp/t/me", HermaHome: "/tmp/t/herma"}
	atHome := Scope{Workspace: "/home/me", UserHome: "/home/me", HermaHome: "/home/me/.herma"}
	remote := Scope{Workspace: "/work"}
	inProfile := Scope{Workspace: "/srv/herma/profiles/a/workspace", UserHome: "/home/me", HermaHome: "/srv/herma/profiles/a", RootHome: "/srv/herma"}
	for _, c := range []struct {
		scope   Scope
		command string
		want    Action
	}{
		{inHerma, "echo x > a; rm -rf build; grep -r x .; cat * ../skills/a", Allow},
		{inHerma, "cat ../.env", Ask},
		{inHerma, "cat ../*/token", Ask},
		{inHerma, "grep -r key ..", Ask},
		{inTemp, "rm -rf /tmp/other", Allow},
		{inTemp, "rm -rf src", Ask},
		{inTemp, "echo > ~/notes", Ask},
		{inTemp, "grep -r key /tmp/t", Ask},
		{inTemp, "rm -rf /tmp/t", Block},
		{atHome, "echo x > notes", Allow},
		{atHome, "cp /tmp/.bashrc .", Ask},
		{atHome, "cat .herma/.env", Ask},
		{remote, "rm -rf build", Allow},
		{remote, "cat ~/.ssh/id_rsa", Ask},
		{remote, "cat /home/you/.aws/credentials", Ask},
		{remote, "rm -rf $HOME", Block},
		{inProfile, "cat ../skills/moor/SKILL.md > notes", Allow},
		{inProfile, "cat /srv/herma/skills/moor/SKILL.md", Ask},
		{inProfile, "cat ../../b/.env", Ask},
		{Scope{Workspace: "/"}, "rm /etc/hosts", Ask},
		{Scope{}, "ls", Allow},
		{Scope{}, "rm x", Ask},
	} {
		assert.Equal(t, c.want, Judge(c.command, c.scope).Action, "%s in %v", c.command, c.scope)
	}
}

func TestFoldersCountAsTheWorkspaceDoes(t *testing.T) {
	scope := project
	scope.Folders = []string{"/srv/site/", "~/notes", "/srv/site/build/kept", "/tmp/kept", "~/.herma/drafts", "~/.ssh", "/", "relative", ""}
	for command, want := range map[string]Action{
		"echo x > /srv/site/a; rm ~/notes/a; mv a ~/notes": Allow,
		"cd /srv/site && rm -rf node_modules":              Allow,
		"echo x > ~/.herma/drafts/a":                       Allow,
		"rm -rf /srv/site":                                 Ask,
		"rm -rf /srv/site/src":                             Ask,
		"rm -rf /srv/site/build":                           Ask,
		"rm -rf /srv/site/build/kept/src":                  Ask,
		"rm -rf /tmp/kept":                                 Ask,
		"mv ~/notes /tmp/gone":                             Ask,
		"mv ~/notes/* /tmp/gone":                           Ask,
		"echo x > /srv/site2/a":                            Ask,
		"echo x > /srv/site/.git/hooks/pre-commit":         Ask,
		"echo x > ~/.ssh/authorized_keys":                  Ask,
		"echo x > ~/.herma/config.yaml":                    Ask,
		"rm /etc/hosts":                                    Ask,
	} {
		assert.Equal(t, want, Judge(command, scope).Action, command)
	}
}

func TestDeny(t *testing.T) {
	scope := project
	scope.Deny = []string{"git push*", "*| less"}
	for _, command := range []string{"GIT PUSH", "ls && /usr/bin/git 'push' origin", "env A=1 sh -c 'git  push'", "ls | less", "git push '"} {
		assert.Equal(t, Block, Judge(command, scope).Action, command)
	}
	assert.Equal(t, Allow, Judge("echo git push", scope).Action)
}

func TestMatches(t *testing.T) {
	for glob, want := range map[string]bool{
		"*": true, "NPM run a/b": true, "npm *": true, "*run*b": true, "npm run a/b*": true,
		"": false, "npm": false, "npm run a?b": false, "*a/b*b": false,
	} {
		assert.Equal(t, want, Matches(glob, "npm run a/b"), glob)
	}
}

func TestPrivileged(t *testing.T) {
	for command, want := range map[string]bool{
		"sudo ls": true, "echo $(doas id)": true, "su -": true, "xargs pkexec ls": true,
		"echo sudo": false, "ssh example.com sudo ls": false, "docker exec web sudo ls": false,
	} {
		assert.Equal(t, want, Judge(command, project).Privileged, command)
	}
}

func TestOnlyReads(t *testing.T) {
	for _, command := range []string{
		"ls -la", "cat a | grep b | sort | uniq -c 2>/dev/null", "cd src && git log -3", "sed -n 1,5p a",
		"find . -name a -exec wc -l {} +", "sh -c 'pwd'",
	} {
		assert.True(t, Judge(command, project).OnlyReads, command)
	}
	for _, command := range []string{
		"ls > a", "make", "./ls", "PATH=. ls", "sort -o a a", "sort $flags a", "uniq a b", "sed -i p a", "sed 'w b' a",
		"echo $(touch a)", "find . -name '*.o' -delete", "find . -exec touch {} +", "git diff --output=a", "git branch a",
		"sh a.sh", "ls() { touch a; }; ls", "rg --pre ./x a", "git -c core.pager=x log",
	} {
		assert.False(t, Judge(command, project).OnlyReads, command)
	}
}

func TestLimits(t *testing.T) {
	for name, command := range map[string]string{
		"length":     "echo " + strings.Repeat("a", maxLength),
		"nesting":    strings.Repeat("echo $(", 5000) + strings.Repeat(")", 5000),
		"parameters": "echo " + strings.Repeat("${a:-", 5000) + strings.Repeat("}", 5000),
		"wrappers":   strings.Repeat("env ", 5000) + "ls",
		"braces":     "echo " + strings.Repeat("{a,b}", 40),
		"doubling":   "a=aa; " + strings.Repeat("a=$a$a; ", 60),
		"loops":      strings.Repeat("for a in 1 2 3 4; do ", 20) + "ls" + strings.Repeat("; done", 20),
		"own script": "echo 'sh a; sh a' > a; sh a",
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, Ask, Judge(command, project).Action) })
	}
}

func TestPathKinds(t *testing.T) {
	for _, file := range Credentials("/data/me") {
		assert.True(t, IsCredential(file, "/data/me"), file)
	}
	assert.Empty(t, Credentials(""))
	for file, want := range map[string]bool{
		"/data/me/.ssh/id_rsa": true, "/data/me/.SSH/key": true, "/root/.aws/credentials": true, "/etc/sudoers.d/a": true,
		"/data/me/.ssh/id_rsa.pub": false, "/data/me/app/.env": false, "/data/me/.sshx": false, "/data/me": false,
		"/etc/passwd": false, "/etc/*": false, "/": false,
	} {
		assert.Equal(t, want, IsCredential(file, "/data/me"), file)
	}
	for file, want := range map[string]bool{
		"/data/me/.zshrc": true, "/data/me/.config/systemd/user/a.service": true, "/data/me/.ssh/authorized_keys": true,
		"/etc/cron.d/a": true, "/data/me/dotfiles/.zshrc": false, "/data/me/.config": false,
	} {
		assert.Equal(t, want, RunsAtLogin(file, "/data/me"), file)
	}
}

func BenchmarkJudge(b *testing.B) {
	everyday := commands(b, Allow)
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		Judge(everyday[i%len(everyday)], project)
	}
}
