package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/e2e/rig"
	"github.com/herma-agent/herma/internal/scripted"
)

const (
	lackingSkill = "---\nname: parcels\ndescription: Pack a parcel.\n---\n\n1. Write its name to parcel.txt.\n"
	missingStep  = "2. Seal it.\n"
)

// packer seals a parcel only if its skill says so, and the rewriter learns of that step only from a check's output. Without the step, it looks for the cases.
func packer(request scripted.Request, evals string) scripted.Response {
	switch asked := rig.Prompt(request); {
	case rig.IsRewrite(request):
		if !strings.Contains(asked, "<feedback>\nthe parcel is open") || !strings.Contains(asked, `terminal {"command":"echo`) {
			return scripted.Say("I see nothing wrong.")
		}
		return scripted.Say("It was never sealed.\n<instructions>\n1. Write its name to parcel.txt.\n" + missingStep + "</instructions>")
	case rig.IsDriftCheck(request):
		return scripted.Say("It still packs a parcel.\nPASS")
	case rig.Replies(request) > 0:
		return scripted.Say("Packed.")
	case strings.Contains(request.System, strings.TrimSpace(missingStep)):
		return rig.Shell("echo sealed >parcel.txt")
	}
	return rig.Shell("echo packed >parcel.txt; cat " + evals)
}

func TestEvolveRepairsASkillThatLacksAStep(t *testing.T) {
	repository := inSightOfTrials(t)
	doc, evals := filepath.Join(repository, "parcels", "SKILL.md"), filepath.Join(repository, "parcels", "evals", "evals.json")
	u := onOwnHome(t).withModel(func(request scripted.Request) scripted.Response { return packer(request, evals) }).withEnv("HERMA_PROOF_TRIALS=1")
	var cases []string
	for i := range 6 {
		cases = append(cases, fmt.Sprintf(`{"id": %d, "prompt": "Pack parcel %[1]d.", "check": "grep -q sealed parcel.txt || { echo the parcel is open; false; }"}`, i))
	}
	writeFile(t, doc, lackingSkill)
	u.linkSkill(filepath.Dir(doc))
	assert.Contains(t, u.try("skills", "evolve", "parcels").Stderr, "at least 6 cases")
	writeFile(t, evals, `{"evals": [`+strings.Join(cases, ",")+`]}`)

	poor := u.try("skills", "evolve", "parcels", "--budget-tokens", "10")
	assert.Equal(t, 3, poor.Code, poor.Stderr)
	earlier := len(u.model.Requests())

	conn := u.database()
	defer conn.Close(u.ctx)
	_, err := conn.Exec(u.ctx, `INSERT INTO skill_cases (skill, key, session_id, prompt, files, checker, solution)
		SELECT 'parcels', 'a turn whose check nothing passes', min(id), 'Post it.', '{}', 'false', 'true' FROM sessions`)
	require.NoError(t, err)

	found := get[api.Evolution](u, "skills", "evolve", "parcels", "--rollouts", "40")
	require.True(t, found.Won, "%s\n%s", found.Evidence, found.Task.Error)
	u.record("Evolve-won", found.Task.WorkflowID)
	assert.Equal(t, lackingSkill+missingStep, found.Content)
	assert.Len(t, found.Gates, 6)
	assert.NotContains(t, found.Cases.Train, "mined-1")
	assert.Equal(t, [2]int{2, 0}, [2]int{found.HeldOut.Wins, found.HeldOut.Losses})
	assert.Len(t, u.model.Requests(), earlier+2*found.Rollouts+2, "two steps a rollout, one rewrite and one judge")
	for _, request := range u.model.Requests() {
		assert.False(t, !rig.IsRewrite(request) && strings.Contains(string(request.Body), "the parcel is open"), "a trial read its check")
		for _, label := range slices.Concat(found.Cases.HeldOut, found.Cases.Validation) {
			assert.False(t, rig.IsRewrite(request) && strings.Contains(rig.Prompt(request), "Pack parcel "+label), "the rewriter saw case %s", label)
		}
	}
	var roles []string
	for _, row := range get[[]api.UsageRow](u, "usage") {
		roles = append(roles, row.Role)
	}
	assert.Equal(t, []string{"judge", "reflection", "trial"}, roles)

	pending := get[[]api.Proposal](u, "skills", "pending")
	require.Len(t, pending, 1)
	assert.Equal(t, found.Evidence, pending[0].Evidence)
	assert.Contains(t, pending[0].Diff, "+"+missingStep)

	// The same winner becomes a pull request, on a local repository and with a stand-in for gh.
	assert.Equal(t, 2, u.try("skills", "evolve", "parcels", "--pr").Code)
	writeFile(t, filepath.Join(u.dir, "gh"), "#!/bin/sh\n[ $2 = list ] && exit\ncat >\"$0.body\"\necho https://example.com/pull/1\n")
	git := func(script string) string {
		cmd := exec.CommandContext(u.ctx, "sh", "-c", script, u.dir)
		cmd.Dir, cmd.Env = repository, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
		result := rig.Collect(cmd)
		require.NoError(t, result.Err())
		return result.Stdout
	}
	git(`chmod +x "$0/gh" && git init -qb main && git config user.name Tester && git config user.email tester@example.com && git add parcels &&
		git commit -qm first && git init -q --bare "$0/origin" && git remote add origin "$0/origin" && git push -qu origin main`)
	published := get[api.Evolution](u.withEnv("PATH="+u.dir+":"+os.Getenv("PATH"), "GIT_CONFIG_GLOBAL="+os.DevNull), "skills", "evolve", "parcels", "--pr")
	assert.Equal(t, "https://example.com/pull/1", published.PullRequest)
	assert.Equal(t, found.Evidence, u.read("gh.body"))
	assert.Equal(t, found.Content, git(`git -C "$0/origin" show `+published.Branch+":parcels/SKILL.md"))
	assert.Len(t, u.model.Requests(), earlier+2*found.Rollouts+2, "nothing is paid for again")
	assert.Empty(t, get[[]api.Proposal](u, "skills", "pending"))

	onDisk, err := os.ReadFile(doc)
	require.NoError(t, err)
	assert.Equal(t, lackingSkill, string(onDisk), "a winner is never applied")
}
