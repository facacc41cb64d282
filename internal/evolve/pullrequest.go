package evolve

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/task"
	"github.com/herma-agent/herma/internal/text"
)

// Repository is the git repository that a skill's SKILL.md is kept in.
type Repository struct {
	root string
	// file is relative to root.
	file string
	// base is the branch on remote that the checked-out one follows, and tip its commit as last fetched.
	remote, base, tip string
}

// FindRepository returns the repository of a SKILL.md whose text is current. Whatever would
// keep a pull request from being opened is a [*task.InvalidError], so that it is known before anything is paid.
func FindRepository(ctx context.Context, skillFile, current string) (r Repository, err error) {
	for _, program := range []string{"git", "gh"} {
		if _, err := exec.LookPath(program); err != nil {
			return r, task.Invalid("--pr needs %s on the PATH", program)
		}
	}
	if skillFile, err = filepath.EvalSymlinks(skillFile); err != nil {
		return r, task.Invalid("--pr needs the skill's file: %v", err)
	}
	r.root = filepath.Dir(skillFile)
	if r.root, err = r.git(ctx, "rev-parse", "--show-toplevel"); err != nil {
		return r, task.Invalid("--pr needs %s to be in a git repository", skillFile)
	}
	if r.file, err = filepath.Rel(r.root, skillFile); err != nil {
		return r, err
	}
	branch, err := r.git(ctx, "symbolic-ref", "--short", "HEAD")
	if err != nil {
		return r, task.Invalid("--pr needs a branch to be checked out in %s", r.root)
	}
	remote, _ := r.git(ctx, "config", "branch."+branch+".remote")
	merge, _ := r.git(ctx, "config", "branch."+branch+".merge")
	r.remote, r.base = cmp.Or(remote, "origin"), cmp.Or(strings.TrimPrefix(merge, "refs/heads/"), branch)
	// A branch that started from HEAD would publish the user's unpushed commits too.
	if r.tip, err = r.git(ctx, "rev-parse", "--verify", "refs/remotes/"+r.remote+"/"+r.base); err != nil {
		return r, task.Invalid("--pr needs the branch %s of %s to be pushed to %s", branch, r.root, r.remote)
	}
	if pushed, err := r.git(ctx, "cat-file", "blob", r.tip+":"+r.file); err != nil || strings.TrimSpace(text.Decode([]byte(pushed))) != strings.TrimSpace(current) {
		return r, task.Invalid("--pr needs %s to be as it is on %s/%s: commit and push it first", skillFile, r.remote, r.base)
	}
	if _, err := r.git(ctx, "var", "GIT_COMMITTER_IDENT"); err != nil {
		return r, task.Invalid("--pr needs git's user.name and user.email to be set")
	}
	return r, nil
}

// Publish puts a skill's new text on a branch of its own, pushes that and opens a pull request.
// The checked-out branch, the index and the files stay as they are. After a failure it can be repeated.
func (r Repository) Publish(ctx context.Context, name, content, evidence string) (branch, url string, err error) {
	branch, title := fmt.Sprintf("herma/evolve-%s-%.8s", name, store.Hash([]byte(content))), "Improve the skill "+name
	ref := "refs/heads/" + branch
	if _, err := r.git(ctx, "rev-parse", "--verify", ref); err != nil {
		commit, err := r.commit(ctx, content, title+"\n\n"+evidence)
		if err != nil {
			return "", "", err
		}
		if _, err := r.git(ctx, "update-ref", ref, commit, ""); err != nil {
			return "", "", err
		}
	}
	if _, err := r.git(ctx, "push", "--quiet", "--", r.remote, ref+":"+ref); err != nil {
		return branch, "", err
	}
	// An earlier attempt may have opened it and not heard so, and gh refuses to open a second.
	url, err = r.run(ctx, nil, "", "gh", "pr", "list", "--head", branch, "--base", r.base, "--state", "open", "--json", "url", "--jq", ".[0].url // empty")
	if url != "" || err != nil {
		return branch, url, err
	}
	printed, err := r.run(ctx, nil, evidence, "gh", "pr", "create", "--head", branch, "--base", r.base, "--title", title, "--body-file", "-")
	return branch, printed[strings.LastIndexByte(printed, '\n')+1:], err
}

// commit builds its tree in an index of its own.
func (r Repository) commit(ctx context.Context, content, message string) (string, error) {
	scratch, err := os.MkdirTemp("", "herma-evolve-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	git := func(stdin string, args ...string) (printed string) {
		if err == nil {
			printed, err = r.run(ctx, []string{"GIT_INDEX_FILE=" + filepath.Join(scratch, "index")}, stdin, "git", args...)
		}
		return printed
	}
	// Other line ends would make every line a change.
	if strings.Contains(git("", "cat-file", "blob", r.tip+":"+r.file), "\r\n") {
		content = strings.ReplaceAll(content, "\n", "\r\n")
	}
	git("", "read-tree", r.tip)
	git("", "update-index", "--cacheinfo", "100644", git(content, "hash-object", "-w", "--stdin"), r.file)
	commit := git(message, "commit-tree", "-p", r.tip, git("", "write-tree"))
	return commit, err
}

func (r Repository) git(ctx context.Context, args ...string) (string, error) {
	return r.run(ctx, nil, "", "git", args...)
}

func (r Repository) run(ctx context.Context, env []string, stdin, program string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.Stdin = r.root, append(os.Environ(), env...), strings.NewReader(stdin)
	printed, err := cmd.Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		return "", fmt.Errorf("%s %s: %s", program, args[0], cmp.Or(text.Preview(string(failed.Stderr), 500), failed.String()))
	}
	return string(bytes.TrimSpace(printed)), err
}
