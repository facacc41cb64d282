package lab

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/herma-agent/herma/internal/checkpoint"
	"github.com/herma-agent/herma/internal/policy"
	"github.com/herma-agent/herma/internal/proof"
	"github.com/herma-agent/herma/internal/scan"
	"github.com/herma-agent/herma/internal/skill"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/text"
)

const maxMinedFiles, maxMinedBytes = 200, 1 << 20

// secretFile matches the paths of files that are kept for their secrets.
var secretFile = regexp.MustCompile(`(?i)(^|/)(\.env[^/]*|\.(netrc|npmrc|pypirc|pgpass)|id_(rsa|dsa|ecdsa|ed25519)|(credentials|secrets?)(\.\w+)?|[^/]*\.(env|pem|key|p12|pfx|tfvars|tfstate))(/|$)`)

// Mine keeps the turn that a review learned from as a case of each skill that the review wrote.
func (l Lab) Mine(ctx context.Context, review store.Task) error {
	changes, err := skill.Library{Ledger: l.Ledger}.Changes(ctx, skill.ChangeFilter{TaskID: review.ID, Limit: 100})
	var names []string
	for _, change := range changes {
		if change.Kind == "skill" && (change.Action == "created" || change.Action == "changed") {
			names = append(names, change.Name)
		}
	}
	if err != nil || len(names) == 0 {
		return err
	}
	c, err := l.caseOf(ctx, review.ParentID, review.SessionID)
	if err != nil || c.Validate() != nil {
		return err
	}
	for _, name := range names {
		err = cmp.Or(err, proof.Keep(ctx, l.DB.Queries, name, review.ParentID, c))
	}
	return err
}

func (l Lab) caseOf(ctx context.Context, turnID, sessionID string) (c proof.Case, err error) {
	session, err := l.DB.GetSession(ctx, sessionID)
	if err != nil {
		return c, err
	}
	asked, err := l.DB.TaskPrompt(ctx, turnID)
	if err != nil {
		return c, err
	}
	commands, err := l.DB.TaskCommands(ctx, turnID)
	if err != nil {
		return c, err
	}
	before, changed, err := policy.Checkpoints(l.Home, checkpoint.Limits{}).Contents(ctx, turnID, maxMinedFiles, maxMinedBytes)
	if err != nil && !errors.Is(err, checkpoint.ErrNone) && !errors.Is(err, checkpoint.ErrUnsealed) {
		return c, err
	}
	for _, files := range []map[string][]byte{before, changed} {
		maps.DeleteFunc(files, func(name string, content []byte) bool {
			return secretFile.MatchString(name) || text.Clean(name) != name || l.withoutSecrets(text.Clean(string(content))) != string(content)
		})
	}
	// A trial has a folder of its own.
	relocate := func(s string) string {
		if len(session.Workdir) > 1 {
			s = strings.ReplaceAll(s, session.Workdir, ".")
		}
		return l.withoutSecrets(s)
	}
	return proof.Case{MinedFrom: sessionID, Prompt: relocate(asked), Files: before, Check: relocate(showedSuccess(commands)), Solution: redo(changed)}, nil
}

func (l Lab) withoutSecrets(s string) string { return scan.Redact(l.Keys.Redact(s)) }

// showedSuccess is the last command that worked after it had failed, or else the last that worked.
func showedSuccess(calls []store.TaskCommandsRow) string {
	var recovered, last string
	failed := map[string]bool{}
	for _, call := range calls {
		var arguments struct{ Command string }
		_ = json.Unmarshal([]byte(call.Arguments), &arguments) // Broken ones ran nothing.
		if call.Failed {
			failed[arguments.Command] = true
		} else if last = arguments.Command; failed[last] {
			recovered = last
		}
	}
	return cmp.Or(recovered, last)
}

// redo is a script that makes these changes to files.
func redo(changed map[string][]byte) string {
	var script strings.Builder
	for _, name := range slices.Sorted(maps.Keys(changed)) {
		file, content := text.ShellWords("./"+name), string(changed[name])
		if changed[name] == nil {
			fmt.Fprintf(&script, "rm -f %s\n", file)
			continue
		}
		fmt.Fprintf(&script, "mkdir -p %s && printf %%s %s > %s\n", text.ShellWords("./"+path.Dir(name)), text.ShellWords(content), file)
		if strings.HasPrefix(content, "#!") {
			fmt.Fprintf(&script, "chmod +x %s\n", file)
		}
	}
	return script.String()
}
