package dashboard

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/dashboard/dashboardtest"
	"github.com/herma-agent/herma/internal/store"
)

func (s *site) browse(page string) *dashboardtest.Tab {
	s.t.Helper()
	tab, err := dashboardtest.Open(s.t.Context())
	require.NoError(s.t, err)
	s.t.Cleanup(tab.Close)
	require.NoError(s.t, tab.Go(s.Options.Token.SignInLink(s.URL, page)))
	return tab
}

func eval[T any](t *testing.T, tab *dashboardtest.Tab, expression string) (value T) {
	t.Helper()
	require.NoError(t, tab.Eval(expression, &value))
	return value
}

const hostile = `<script>ran=1</script> <img src=REMOTE/img onerror="ran=2"> ![picture](REMOTE/markdown) [link](javascript:ran=3) <REMOTE/auto>
"'></textarea></title></pre></code><svg onload="ran=4"><image href="REMOTE/svg"/></svg>

<iframe src="REMOTE/frame"></iframe><link rel=stylesheet href=REMOTE/css><style>@import "REMOTE/import";</style>
<meta http-equiv=refresh content="0;url=REMOTE/refresh"><form action=REMOTE/form><input autofocus onfocus="ran=5"></form>

| <b onclick="ran=6">a</b> |
|--:|
| ![cell][reference] &lt;script&gt;ran=7&lt;/script&gt; |

[reference]: REMOTE/reference

~~~"><script>ran=8</script>
</code><video src=REMOTE/video autoplay>
~~~`

func TestAHostileTranscriptRunsAndLoadsNothing(t *testing.T) {
	var fetched atomic.Int64
	remote := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { fetched.Add(1) }))
	defer remote.Close()
	attack := strings.ReplaceAll(hostile, "REMOTE", remote.URL)
	s := newSite(t)
	s.turn("t_0", attack)
	s.say("t_0", 1, store.Prompt, attack)
	s.finish("t_0", api.Failed)
	s.turn("t_1", attack)
	for _, kind := range []store.MessageKind{store.Prompt, store.Notice, store.Steer, store.Reply} {
		s.say("t_1", 1, kind, attack)
	}
	s.call("t_1", 2, attack, attack)
	s.exec(`UPDATE messages SET diff = $1`, attack)
	s.exec(`UPDATE tasks SET source = $1, error = $1, notices = ARRAY[$1]`, attack)
	s.exec(`INSERT INTO model_calls (task_id, root_id, key, role, provider, model, choice, reserved_usd, input_tokens) VALUES ('', '', '', $1, '', $1, 0, 0, 9)`, attack)
	s.ask("a_1", "t_1", attack)
	require.NoError(t, s.DB.AddQuestion(t.Context(), store.AddQuestionParams{ID: "q_1", TaskID: "t_1", Question: attack, Choices: []string{attack}, WaitSeconds: 3600}))
	s.write("skills/bad/SKILL.md", skillText("bad", attack), attack)
	s.write("memories/MEMORY.md", attack, attack)

	tab := s.browse("/")
	require.NoError(t, tab.Screen(320, 640, "dark"))
	isInert := func(page string) {
		require.NoError(t, tab.Await("main", "<script>ran=1</script>"), page)
		assert.Equal(t, "undefined", eval[string](t, tab, "typeof ran"), page)
		assert.Empty(t, eval[[]string](t, tab, `[...document.querySelectorAll("main *")].filter(e =>
			e.matches("script, img, image, iframe, link, style, meta, video, [style], [href]:not([href^='/']), [action]:not([action^='/'])") ||
			e.getAttributeNames().some(name => name.startsWith("on"))).map(e => e.outerHTML)`), page)
		assert.Equal(t, 320, eval[int](t, tab, "document.documentElement.scrollWidth"), "%s fits a small phone", page)
	}
	for _, page := range []string{
		"/", "/conversations", "/conversations?q=" + url.QueryEscape(`"><script>ran=1</script>`), "/conversations/t_1", "/learned",
		"/skills", "/skills/bad", "/memory", "/routines/" + s.job("job", attack, 1), "/usage", "/skills/" + url.PathEscape("<script>ran=1</script>"), "/tasks/t_1",
	} {
		require.NoError(t, tab.Go(s.URL+page))
		isInert(page)
	}

	// What arrives while the page is open takes other ways in: as a draft, and then as a patch.
	require.Eventually(t, func() bool {
		var drafted string
		// A signal is lost if it is sent before the page listens.
		err := s.DB.Send(t.Context(), store.Signal{TaskID: "t_1", Step: 3, Text: attack})
		return err == nil && tab.Eval(`document.getElementById("draft").innerText`, &drafted) == nil && strings.Contains(drafted, "<script>")
	}, time.Minute, 200*time.Millisecond)
	s.say("t_1", 3, store.Reply, attack+"\n\nThe last word.")
	require.NoError(t, tab.Await("#transcript", "The last word."))
	isInert("the patched page")

	for _, address := range tab.Requests() {
		assert.True(t, strings.HasPrefix(address, s.URL+"/") || strings.HasPrefix(address, "data:"), address)
	}
	assert.Empty(t, tab.Complaints(), "escaping alone is enough, and the content policy has nothing to stop")
	assert.Zero(t, fetched.Load())
}

func TestALivePageKeepsWhatItsReaderIsDoing(t *testing.T) {
	s := newSite(t)
	s.turn("t_1", "A task")
	s.call("t_1", 1, "make", "built")
	tab := s.browse("/tasks/t_1")
	require.NoError(t, tab.Press("j\r/half a thought"))

	// Animations last until the test ends them, however slow the machine is.
	require.NoError(t, tab.Eval(`{ const animate = Element.prototype.animate;
		Element.prototype.animate = function (frames) { return animate.call(this, frames, 1e9) }; 0 }`, nil))
	const takesClicks = `(e => { const box = e.getBoundingClientRect(); return document.elementFromPoint(box.x + 9, box.y + 9) === e })
		(document.querySelector("button[value=always]"))`

	s.call("t_1", 2, "make test", "passed")
	s.ask("a_1", "t_1", "rm -rf build")
	require.NoError(t, tab.Await("#asks", "rm -rf build"))
	require.NoError(t, tab.Await("details[open]", "built"))
	assert.Contains(t, eval[string](t, tab, "document.activeElement.value"), "half a thought")

	assert.False(t, eval[bool](t, tab, takesClicks), "a button that has just appeared was not aimed at")
	require.NoError(t, tab.Eval(`for (const button of document.querySelectorAll("button")) button.getAnimations().forEach(a => a.finish())`, nil))
	assert.True(t, eval[bool](t, tab, takesClicks))

	assert.True(t, eval[bool](t, tab, `Boolean(window.approve = document.querySelector("button[value=once]"))`))
	s.exec(`UPDATE approvals SET status = 'expired'`)
	s.ask("a_2", "t_1", "rm -rf src")
	require.NoError(t, tab.Await("#asks", "rm -rf src"))
	assert.False(t, eval[bool](t, tab, "approve.isConnected"), "a button never comes to approve another command")

	s.finish("t_1", api.Completed)
	require.NoError(t, tab.Await("#status", "completed"))
	assert.Contains(t, eval[string](t, tab, "document.activeElement.value"), "half a thought")

	require.NoError(t, tab.Press(kb.Escape+"jjk"))
	assert.Regexp(t, `^terminal\s+make\s*$`, eval[string](t, tab, "document.activeElement.innerText"), "Escape gives the keys back")
	assert.Empty(t, tab.Complaints())
}
