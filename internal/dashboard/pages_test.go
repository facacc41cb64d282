package dashboard

import (
	"fmt"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/keyring"
	"github.com/herma-agent/herma/internal/ledger"
	"github.com/herma-agent/herma/internal/memory"
	"github.com/herma-agent/herma/internal/skill"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/task"
)

// find returns what the pattern's one group matches, each time.
func find(pattern, page string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(page, -1) {
		found = append(found, html.UnescapeString(match[1]))
	}
	return found
}

// walk follows a list's links of one relation to their end, and returns what the pattern finds on each page.
func (s *site) walk(path, relation, pattern string) (pages [][]string, last string) {
	for next := []string{path}; len(next) > 0; {
		last = next[0]
		page := s.get(last)
		pages, next = append(pages, find(pattern, page)), find(`rel="`+relation+`" href="([^"]+)"`, page)
	}
	return pages, last
}

func TestAnEmptyHomeSaysWhatToDo(t *testing.T) {
	s := newSite(t)
	for path, want := range map[string]string{
		"/": "herma run", "/?show=open": "Nothing is running", "/conversations": "No conversations yet", "/conversations?q=x": "Nothing matches",
		"/learned": "herma run --learn", "/skills": "No skills yet", "/skills?show=archived": "The archive is empty",
		"/memory": "herma memory add --target user", "/routines": "herma cron add", "/usage": "No model calls",
	} {
		assert.Contains(t, s.get(path), want, path)
	}
}

func TestBadInputIsNamed(t *testing.T) {
	s := newSite(t)
	for path, want := range map[string]int{
		"/?before=x": 400, "/?show=all": 400, "/skills?page=0": 400, "/conversations?page=99999999999": 400, "/usage?days=1": 400,
		"/conversations?q=" + strings.Repeat("a", maxSearchBytes+1): 400, "/memory?of=nobody": 400, "/messages/x": 400,
		"/tasks/none": 404, "/tasks/%00%ff": 404, "/tasks/none/temporal": 404, "/conversations/none": 404, "/skills/..%2Fstate": 404,
		"/routines/none": 404, "/messages/1": 404, "/static/..%2Ftemplates%2Ftask.html": 404, "/nowhere": 404,
		"/conversations?q=%00%ff(": 200, "/skills?page=9&q=%ff": 200, "/?done=anything": 200,
	} {
		assert.Equal(t, want, s.try(path).status, path)
	}

	s.turn("t_1", "A task")
	s.finish("t_1", api.Completed)
	late := s.post("/tasks/t_1/steer", url.Values{"text": {"use the other branch"}})
	assert.Equal(t, http.StatusConflict, late.status)
	assert.Contains(t, late.body, "has ended")
	assert.Contains(t, late.body, "use the other branch", "what was typed is not lost")
	assert.Equal(t, 400, s.post("/tasks/t_1/steer", url.Values{"text": {strings.Repeat("a", maxFormBytes)}}).status)
	assert.Equal(t, 400, s.post("/approvals/a_1", url.Values{"answer": {"yes"}}).status)
	assert.Equal(t, 409, s.post("/approvals/a_1", url.Values{"answer": {"once"}}).status)
	assert.Equal(t, 409, s.post("/revisions/7/undo", nil).status)

	s.Edit("config.yaml", "timezone: [")
	assert.Contains(t, s.get("/"), "The settings cannot be read", "tasks can be seen and answered all the same")
	assert.Contains(t, s.try("/skills").body, "config.yaml")
}

func TestLongListsArePagedWithNothingLostOrRepeated(t *testing.T) {
	s := newSite(t)
	var names []string
	for i := range pageSize + 3 {
		name := fmt.Sprintf("item-%02d", i)
		s.turn(name, name)
		s.say(name, 1, store.Prompt, "walrus "+name)
		s.finish(name, api.Completed)
		s.write("skills/"+name+"/SKILL.md", skillText(name, "About a walrus."), "cause "+name)
		s.job(name, "Look.", 0)
		names = append(names, name)
	}
	const rowTitle = `class="row-link"[^>]*>([^<]+)<`
	for path, pattern := range map[string]string{
		"/": rowTitle, "/conversations": rowTitle, "/conversations?q=walrus": rowTitle, "/skills": rowTitle, "/skills?q=walrus": rowTitle,
		"/routines": rowTitle, "/learned": `> cause ([^<]+)<`,
	} {
		pages, _ := s.walk(path, "next", pattern)
		assert.Greater(t, len(pages), 1, path)
		assert.ElementsMatch(t, names, slices.Concat(pages...), path)
	}
	for _, path := range []string{"/?before=1", "/conversations?page=3", "/skills?page=3", "/routines?page=3", "/learned?before=1"} {
		assert.Contains(t, s.get(path), "The list ends before this page", "%s must not say that there is nothing", path)
	}
}

func TestALongTranscriptIsReadInBothDirections(t *testing.T) {
	s := newSite(t)
	const id = "an/imported id?"
	s.turn(id, "Long")
	s.say(id, 0, store.Prompt, "needle")
	var commands []string
	for step := 1; step <= messagesPerPage+5; step++ {
		commands = append(commands, fmt.Sprint("echo ", step))
		s.call(id, step, commands[step-1], "")
	}
	s.finish(id, api.Completed)
	const command = `<code>(echo \d+)</code>`
	pages, first := s.walk("/tasks/"+url.PathEscape(id), "prev", command)
	slices.Reverse(pages)
	assert.Equal(t, commands, slices.Concat(pages...))
	pages, _ = s.walk(first, "next", command)
	assert.Equal(t, commands, slices.Concat(pages...))

	hit := find(`class="row-link" href="([^"#]+)`, s.get("/conversations?q=needle"))
	require.Len(t, hit, 1)
	assert.Regexp(t, `(?s)class="prompt found".*needle`, s.get(hit[0]))
}

func TestATranscriptMasksKeysAndCutsWhatIsLong(t *testing.T) {
	s := newSite(t)
	const secret = "sk-0123456789abcdefghijklmnop"
	s.Options.Keys.Add(keyring.Key{Name: "A_KEY", Secret: secret})
	s.turn("t_1", "A task")
	s.say("t_1", 0, store.Prompt, "My key is "+secret)
	s.call("t_1", 1, "echo "+secret, strings.Repeat("x", maxValueBytes-15)+secret+strings.Repeat("y", 100)+"the end")
	s.ask("a_1", "t_1", "rm -rf \u202Efdp.exe")

	page := s.get("/tasks/t_1")
	assert.NotContains(t, page, secret[:12])
	assert.NotContains(t, page, "the end")
	assert.Contains(t, page, `rm -rf \u202efdp.exe`, "a command reads as it runs")
	whole := s.try(find(`href="(/messages/\d+)"`, page)[0])
	assert.Equal(t, "text/plain; charset=utf-8", whole.header.Get("Content-Type"))
	assert.Contains(t, whole.body, "the end")
	assert.NotContains(t, whole.body, secret)
}

func TestChangesAreUndoneAndRedone(t *testing.T) {
	s := newSite(t)
	const file = "skills/deploy/SKILL.md"
	first, second := skillText("deploy", "Push."), skillText("deploy", "Test, then push.")
	s.write(file, first, "a first way")
	s.write(file, second, "a better way")
	undoLatest := func() response { return s.post(find(`action="(/revisions/\d+/undo)"`, s.get("/learned"))[0], nil) }

	require.Equal(t, 303, undoLatest().status)
	assert.Equal(t, first, s.Content(file))
	assert.Equal(t, []string{"2"}, find(`id="r(\d+)" class="card undone"`, s.get("/learned")))
	assert.Regexp(t, `(?s)undo of revision 2<.*>revision 2<`, s.get("/learned"), "the revision that a cause names can be found")
	assert.Contains(t, s.post("/revisions/2/undo", nil).body, "undone already")
	require.Equal(t, 303, undoLatest().status)
	assert.Equal(t, second, s.Content(file))
	assert.Equal(t, []string{"3"}, find(`id="r(\d+)" class="card undone"`, s.get("/skills/deploy")))

	require.NoError(t, s.DB.CreateSession(t.Context(), store.CreateSessionParams{ID: "s_guest", Audience: "telegram:7"}))
	for _, audience := range []string{"", "telegram:7"} {
		s.write(memory.Files{Audience: audience}.Path(memory.Notes), "Tea is at four.", "heard")
		page := "/memory?of=" + audience
		assert.Regexp(t, `(?s)15 of [\d,]+ characters.*Tea is at four.*by a review`, s.get(page))
		require.Equal(t, 303, undoLatest().status)
		assert.NotContains(t, s.get(page), "Tea is at four")
	}
}

func TestADeletedSkillKeepsAPageThatBringsItBack(t *testing.T) {
	s := newSite(t)
	const file, page = "skills/ops/deploy/SKILL.md", "/skills/deploy"
	content := skillText("deploy", "Push.")
	s.write(file, content, "a first way")
	undoLatest := func() int { return s.post(find(`action="(/revisions/\d+/undo)"`, s.get(page))[0], nil).status }

	require.Equal(t, 303, undoLatest())
	assert.NoFileExists(t, s.Path(file))
	assert.Regexp(t, `(?s)no longer in the library.*a first way`, s.get(page))
	require.Equal(t, 303, undoLatest())
	assert.Equal(t, content, s.Content(file))
	assert.NotContains(t, s.get(page), "no longer in the library")
}

func TestWhatWaitsNamesItsTask(t *testing.T) {
	s := newSite(t)
	s.turn("t_1", "Clean up")
	s.turn("t_2", "Paint it")
	s.ask("a_1", "t_1", "rm -rf build")
	require.NoError(t, s.DB.AddQuestion(t.Context(), store.AddQuestionParams{ID: "q_1", TaskID: "t_2", Question: "Red?", Choices: []string{}, WaitSeconds: 3600}))
	const asker = `</h2>\s*<a href="/tasks/\w+#asks">([^<]+)`
	assert.Equal(t, []string{"Clean up", "Paint it"}, find(asker, s.get("/")))
	assert.Empty(t, find(asker, s.get("/tasks/t_1")), "a page does not link to itself")
}

func TestAPendingChangeIsMadeOrDropped(t *testing.T) {
	s := newSite(t)
	const file = "skills/deploy/SKILL.md"
	before, after := skillText("deploy", "Push."), skillText("deploy", "Test, then push.")
	s.Edit(file, before)
	for _, c := range []struct{ answer, want string }{{"reject", before}, {"accept", after}} {
		_, err := skill.Library{Ledger: s.Ledger}.Propose(t.Context(), s.Task(ledger.Review), "deploy",
			skill.Files{skill.MainFile: []byte(before)}, skill.Files{skill.MainFile: []byte(after)}, "")
		require.NoError(t, err)
		page := s.get("/learned")
		assert.Contains(t, find(`class="added">([^<]+)`, page), "Test, then push.")
		require.Equal(t, 303, s.post(find(`action="(/proposals/\d+)"`, page)[0], url.Values{"answer": {c.answer}}).status)
		assert.Equal(t, c.want, s.Content(file))
		assert.NotContains(t, s.get("/learned"), "Waits for you")
	}
}

func TestEvidenceIsShownForTheRevisionThatWasTested(t *testing.T) {
	s := newSite(t)
	content := skillText("deploy", "Push.")
	s.write("skills/deploy/SKILL.md", content, "")
	assert.Contains(t, s.get("/skills/deploy"), "herma skills prove deploy")
	s.prove("deploy", content, 8)
	const bars = `class="arm" width="([^"]+)"`
	for _, path := range []string{"/skills", "/skills/deploy"} {
		assert.Equal(t, []string{"100.00%", "0.00%"}, find(bars, s.get(path)), path)
	}
	assert.Contains(t, s.get("/skills/deploy"), "8 wins, 0 losses, 0 ties")

	s.Edit("skills/deploy/SKILL.md", skillText("deploy", "Push harder."))
	assert.Empty(t, find(bars, s.get("/skills")))
	assert.Contains(t, s.get("/skills/deploy"), "It has changed since it was tested")
}

func TestARoutineShowsItsNextRunAndItsLast(t *testing.T) {
	s := newSite(t)
	id := s.job("digest", "Digest ", pageSize+1)
	list := s.get("/routines")
	assert.Regexp(t, `(?s)Last run.*state failed.*Next run`, list)
	next, err := time.Parse(time.RFC3339, find(`datetime="([^"]+)"`, list)[1])
	require.NoError(t, err)
	assert.WithinRange(t, next, time.Now(), time.Now().Add(2*time.Hour+time.Minute))
	pages, _ := s.walk("/routines/"+id, "next", `>Digest (\d+)<`)
	require.Len(t, pages, 2)
	assert.Equal(t, [2]string{"31", "1"}, [2]string{pages[0][0], pages[1][0]})
}

func TestUsageKeepsKnownCostsAndSaysWhatIsMissing(t *testing.T) {
	today := time.Date(2026, 3, 10, 0, 0, 0, 0, time.UTC)
	body := describeUsage([]api.UsageRow{
		{Day: "2026-03-08", Model: "a", Role: "turn", Calls: 1, Usage: api.Usage{InputTokens: 100, CachedTokens: 75, CostUSD: new(3.0)}},
		{Day: "2026-03-08", Model: "a", Role: "review", Calls: 1, Usage: api.Usage{InputTokens: 100, CachedTokens: 25, CostUSD: new(1.0)}},
		{Day: "2026-03-10", Model: "b", Role: "turn", Calls: 1, Usage: api.Usage{InputTokens: 200}},
	}, []time.Time{today.AddDate(0, 0, -2), today.AddDate(0, 0, -1), today})

	assert.Equal(t, []string{"≥ $4.00", "$4.00", "unknown"}, []string{body.Total.Cost(), body.Models[0].Cost(), body.Models[1].Cost()})
	var bars []string
	for _, b := range body.Cost.Bars {
		bars = append(bars, fmt.Sprintf("%s from %s for %s", b.Label, b.Y, b.Height))
	}
	assert.Equal(t, []string{"8 Mar, turn: $3.00 from 25.00% for 75.00%", "8 Mar, review: $1.00 from 0.00% for 25.00%"}, bars)
	assert.Equal(t, []point{{middle(0, 3), 0.5, "8 Mar: 50%"}, {middle(2, 3), 1, "10 Mar: 0%"}}, body.Cache.Points)
	assert.Empty(t, body.Cache.Lines, "a day without calls has no rate to draw through")
}

func TestUsageFollowsTheZonesDaysAsItsClocksChange(t *testing.T) {
	s := newSite(t)
	zone, err := time.LoadLocation("America/St_Johns")
	require.NoError(t, err)
	days := []string{"2024-03-09", "2024-03-10", "2024-03-11", "2024-11-03", "2024-12-31", "2025-01-01"}
	for _, day := range days {
		for _, clock := range []string{" 00:00:00", " 23:59:59"} {
			at, err := time.ParseInLocation(time.DateTime, day+clock, zone)
			require.NoError(t, err)
			s.exec(`INSERT INTO model_calls (task_id, root_id, key, role, provider, model, choice, reserved_usd, input_tokens, started_at)
				VALUES ('', '', '', 'turn', '', 'a-model', 0, 0, 9, $1)`, at)
		}
	}
	rows, err := task.UsageSince(t.Context(), s.DB.Queries, time.Date(2024, 3, 10, 0, 0, 0, 0, zone))
	require.NoError(t, err)
	require.Len(t, rows, len(days)-1)
	for i, row := range rows {
		assert.Equal(t, days[i+1], row.Day)
		assert.EqualValues(t, 2, row.Calls, row.Day)
	}
}

func TestARemovedLineIsNeverTakenForAHeader(t *testing.T) {
	view := parseDiff(ledger.Diff("q.sql", []byte("-- a/old\n"), []byte("++ b/new\n")))
	assert.Equal(t, []diffLine{{"file", "q.sql"}, {"removed", "-- a/old"}, {"added", "++ b/new"}}, view.Lines)
}
