package e2e

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/e2e/rig"
	"github.com/herma-agent/herma/e2e/story"
	"github.com/herma-agent/herma/internal/scripted"
	"github.com/herma-agent/herma/internal/text"
)

func TestRepairsATestAcrossAKillAndUsesTheLesson(t *testing.T) {
	answered := make(chan struct{})
	u := onNewHome(t).withModel(func(request scripted.Request) scripted.Response {
		if rig.IsReview(request) {
			awaitOr(request, answered) // So the answer cannot be waiting for the review.
		}
		return story.Script(request)
	})
	require.NoError(t, story.MakeRepository(u.ctx, u.dir))
	require.Error(t, story.Passes(u.ctx, u.dir))

	repair := u.start(story.RepairPrompt)
	u.until("the test script runs", func() bool { return story.CheckRuns(u.dir) == 1 })
	u.kill()
	repair = u.wait(repair)
	close(answered)

	require.Equal(t, api.Completed, repair.Status, repair.Error)
	assert.Contains(t, repair.Answer, "Fixed")
	require.NoError(t, story.Passes(u.ctx, u.dir))
	assert.Equal(t, 2, story.CheckRuns(u.dir), "the command that the kill interrupted ran once")
	conversation := u.transcript(repair)
	assert.Contains(t, conversation[7].Content, "--- FAIL: TestMake", "its true result was collected")

	u.must("tasks", "wait", "--all")
	requests := u.model.Requests()
	require.Len(t, requests, 7+3, "no reply was asked for twice")
	for i := 1; i < len(requests); i++ {
		assert.True(t, requests[i].Extends(requests[i-1]), "request %d extends the one before, across the kill and into the review", i)
	}
	assert.Equal(t, conversation, u.transcript(repair))
	assert.NotContains(t, text.JSON(conversation), story.SkillName)
	sessions := get[[]api.Session](u, "sessions", "list")
	require.Len(t, sessions, 1)
	assert.True(t, strings.HasPrefix(story.RepairPrompt, strings.TrimSuffix(sessions[0].Title, "…")), "the review leaves the title alone")

	memoryFile, err := os.ReadFile(u.Path("memories", "MEMORY.md"))
	require.NoError(t, err)
	assert.Equal(t, story.Fact, string(memoryFile))
	for _, log := range []string{"memory", "skills"} {
		revisions := get[[]api.Revision](u, log, "log")
		require.Len(t, revisions, 1)
		assert.Equal(t, "review", revisions[0].Author)
		assert.Equal(t, "the agent recovered from an error", revisions[0].Cause)
		assert.Equal(t, repair.SessionID, revisions[0].SessionID)
	}

	second := u.complete(story.SecondPrompt)
	assert.Contains(t, second.Answer, "They pass")
	assert.Contains(t, u.transcript(second)[2].Content, "## Pitfalls")
	learned := u.skill(story.SkillName)
	assert.Equal(t, "agent", learned.Origin)
	assert.EqualValues(t, 1, learned.Uses)

	// The first conversation keeps its frozen prompt, and has still seen nothing of the review.
	u.complete("--session", repair.SessionID, "Thanks.")
	last := u.lastRequest()
	assert.True(t, last.Extends(requests[6]))
	assert.NotContains(t, string(last.Body), story.SkillName)

	var booked scripted.Usage
	var roles []string
	for _, row := range get[[]api.UsageRow](u, "usage") {
		booked.Input += int(row.InputTokens)
		booked.Cached += int(row.CachedTokens)
		booked.Output += int(row.OutputTokens)
		roles = append(roles, row.Role)
	}
	assert.Equal(t, u.model.Usage(), booked)
	assert.Equal(t, []string{"review", "turn"}, slices.Compact(slices.Sorted(slices.Values(roles))))

	u.record("Turn-reviewed", repair.WorkflowID)
	u.record("Review-saved", api.ReviewWorkflowID(repair.ReviewID))

	t.Run("the Temporal UI tells the story", func(t *testing.T) {
		browse(t, u, strings.TrimSpace(u.must("ui", repair.ID)),
			"Turn", story.RepairPrompt, "step 3", "terminal: ./check.sh", "read_file: README.md", "review: the agent recovered from an error")
	})
}

// awaitOr waits for a channel to close, unless the request is given up first.
func awaitOr(request scripted.Request, closed <-chan struct{}) {
	select {
	case <-closed:
	case <-request.Context.Done():
	}
}

func (u *user) lastRequest() scripted.Request {
	u.t.Helper()
	requests := u.model.Requests()
	require.NotEmpty(u.t, requests)
	return requests[len(requests)-1]
}
