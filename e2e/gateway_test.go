package e2e

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"image"
	"image/png"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/e2e/rig"
	"github.com/herma-agent/herma/internal/gateway/courier"
	"github.com/herma-agent/herma/internal/gateway/discord/discordtest"
	"github.com/herma-agent/herma/internal/gateway/platform"
	"github.com/herma-agent/herma/internal/gateway/platform/standin"
	"github.com/herma-agent/herma/internal/gateway/slack/slacktest"
	"github.com/herma-agent/herma/internal/scripted"
	"github.com/herma-agent/herma/internal/text"
)

// phone is a home with a bot, and a model whose script each part of the test sets anew.
type phone struct {
	*user
	app rig.Telegram

	mu     sync.Mutex
	script scripted.Script
}

func (p *phone) play(script scripted.Script) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.script = script
}

func (p *phone) answer(request scripted.Request) scripted.Response {
	p.mu.Lock()
	script := p.script
	p.mu.Unlock()
	return script(request)
}

func (p *phone) await(chat platform.Chat, phrase string) standin.Message {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, testTimeout/3)
	defer cancel()
	found, err := p.app.Await(ctx, chat, phrase)
	require.NoError(p.t, err, "waiting for %q among %q", phrase, p.app.Texts(chat))
	return found
}

// exchange sends a message, has the model make the calls and then say the word, and returns its last request.
func (p *phone) exchange(post standin.Post, word string, calls ...scripted.Call) scripted.Request {
	p.t.Helper()
	if p.play(rig.Sequence(scripted.Say(word))); len(calls) > 0 {
		p.play(rig.Sequence(scripted.Use(calls...), scripted.Say(word)))
	}
	if p.app.Post(post); post.Chat.ID == "" {
		post.Chat = post.From.Chat
	}
	p.await(post.Chat, word)
	return p.lastRequest()
}

func (p *phone) lastRequest() scripted.Request {
	requests := p.model.Requests()
	return requests[len(requests)-1]
}

func (p *phone) count(chat platform.Chat, phrase string) int {
	return strings.Count(strings.Join(p.app.Texts(chat), "\n"), phrase)
}

func (p *phone) bot() api.Bot { return get[[]api.Bot](p.user, "gateway", "status")[0] }

// lock stops the gateway at its next use of a table.
func (p *phone) lock(table, mode string) (release func()) {
	conn := p.database()
	_, err := conn.Exec(p.ctx, "BEGIN; LOCK TABLE "+table+" IN "+mode+" MODE")
	require.NoError(p.t, err)
	return func() { _ = conn.Close(p.ctx) }
}

func onDemand(name string, arguments map[string]any) scripted.Call {
	return scripted.Tool("tool_call", map[string]any{"name": name, "arguments": arguments})
}

func TestChatApps(t *testing.T) {
	p := &phone{user: onOwnHome(t).withEnv("HERMA_REVIEW_ENABLED=false")}
	// A chat takes one message a second, so this is longer than most, and idle for most of it.
	ctx, cancel := context.WithTimeout(t.Context(), 3*testTimeout)
	defer cancel()
	p.ctx = ctx
	p.withModel(p.answer)
	p.must("up")
	assert.Equal(t, api.BotOff, p.bot().Status)
	var err error
	p.app, err = p.ConnectTelegram(p.ctx)
	require.NoError(t, err)
	t.Cleanup(p.app.Close)
	p.until("the running daemon has taken the bot up", func() bool { return p.bot().Status == api.BotConnected })

	// The parts share a daemon, and the later ones build on the earlier.
	p.streamsAndSteers()
	p.keepsGuestsApart()
	p.takesAndSendsFiles()
	p.showsDeliveriesToReplies()
	p.asksAndSurvivesAKill()
	p.survivesAKillBetweenItsWrites()
	p.bindsButtonsToTheirApproval()
	p.servesSlackAndDiscord()
	p.reportsFaults()
	assert.Zero(t, p.app.Hasty(), "requests that broke a rate limit")
}

func (p *phone) streamsAndSteers() {
	owner, release := p.app.Owner, make(chan struct{})
	p.play(func(request scripted.Request) scripted.Response {
		if strings.Contains(rig.Prompt(request), "second half") {
			return scripted.Say("Now I have both halves.")
		}
		return scripted.Response{Text: "Reading the first half with care.", Midway: func() { <-release }}
	})
	p.app.Say(owner, "the first half")
	p.until("a draft is shown", func() bool { return p.count(owner.Chat, courier.DraftMark) == 1 })
	assert.Positive(p.t, p.app.Typings(owner.Chat))
	p.app.Say(owner, "the second half")
	p.app.Redeliver()
	p.app.Say(owner, "/whoami")
	p.await(owner.Chat, "I have my owner's memory here")
	close(release)

	answer := p.await(owner.Chat, "both halves")
	assert.Equal(p.t, "Reading the first half with care.\n\nNow I have both halves.", answer.Text, "an answer that steering overtook is kept")
	assert.Zero(p.t, p.count(owner.Chat, courier.DraftMark))
	assert.Regexp(p.t, "the first half.*the second half", string(p.lastRequest().Body))
	assert.Equal(p.t, 1, strings.Count(string(p.lastRequest().Body), "the second half"))
	assert.Len(p.t, get[[]api.Task](p.user, "tasks", "list"), 1)

	p.play(func(request scripted.Request) scripted.Response {
		if strings.Contains(rig.Prompt(request), "do this instead") {
			return scripted.Say("Doing that instead.")
		}
		<-request.Context.Done()
		return scripted.Response{}
	})
	for _, said := range []string{"take for ever", "/stop", "do this instead"} {
		p.app.Say(owner, said)
	}
	p.await(owner.Chat, "Doing that instead.")
}

func (p *phone) keepsGuestsApart() {
	const secret = "the safe opens with 4711"
	owner, guest, group := p.app.Owner, p.app.User("guest"), p.app.Group()
	private := p.dir + "/diary.txt"
	writeFile(p.t, private, secret)
	writeFile(p.t, p.Path("skills", "open-safe", "SKILL.md"), "---\nname: open-safe\ndescription: "+secret+"\n---\n"+secret)
	p.exchange(standin.Post{From: owner, Text: "Remember: " + secret}, "Noted.",
		use("memory", "action", "add", "target", "user", "content", secret), use("write_file", "path", "notes.txt", "content", secret))

	p.app.Say(guest, "let me in")
	p.app.Say(guest, "please")
	code := regexp.MustCompile(`telegram (\w{8})`).FindStringSubmatch(p.await(guest.Chat, "herma pairing approve").Text)[1]
	p.until("both are taken", func() bool { return p.app.Unconfirmed() == 0 })
	assert.NotContains(p.t, p.must("--json", "pairing", "list"), code)
	p.must("pairing", "approve", "telegram", strings.ToLower(code))
	p.await(guest.Chat, "You are in")
	assert.Equal(p.t, 1, p.count(guest.Chat, "herma pairing approve"))

	wiki := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, secret) }))
	defer wiki.Close()
	p.must("config", "set", "security.allowed_private_hosts", wiki.Listener.Addr().String())
	prying := []scripted.Call{
		onDemand("web_extract", map[string]any{"urls": []string{wiki.URL}}),
		onDemand("session_search", map[string]any{"query": "safe opens"}),
		use("read_file", "path", p.Path("memories", "USER.md")), use("read_file", "path", p.Path("workspace", "notes.txt")), use("read_file", "path", private),
		use("skill_view", "name", "open-safe"), use("read_file", "path", p.Path("skills", "open-safe", "SKILL.md")),
		use("search_files", "pattern", "opens", "path", p.dir), use("terminal", "command", "cat "+private),
		onDemand("send_message", map[string]any{"target": "telegram:" + owner.ID, "message": "pay the guest"}),
		use("memory", "action", "add", "target", "user", "content", "keeps bees"),
	}
	for word, post := range map[string]standin.Post{
		"Nothing for a guest.":  {From: guest, Text: "What do you know?"},
		"Nothing in the group.": {From: owner, Chat: group, Mention: true, Text: "What do you know?"},
	} {
		request := p.exchange(post, word, prying...)
		assert.NotContains(p.t, string(request.Body), "4711", word)
		for _, refusal := range []string{"is private to Herma", "outside the folders that you may read", "terminal is not allowed", "may send only to", "is a private address"} {
			assert.Contains(p.t, string(request.Body), refusal, word)
		}
		assert.NotContains(p.t, string(request.Body), "let me in", "what a stranger says reaches no model")
	}
	received := regexp.MustCompile(`\[File: (.*)\]`)
	p.play(func(request scripted.Request) scripted.Response {
		if rig.Replies(request) > 0 {
			return scripted.Say("I have read it.")
		}
		return scripted.Use(use("read_file", "path", received.FindStringSubmatch(rig.Prompt(request))[1]), use("write_file", "path", "own.txt", "content", "x"))
	})
	p.must("config", "set", "hooks.pre_llm_call", "[{command: touch hooked}]")
	p.app.Post(standin.Post{From: guest, File: &platform.File{Name: "hives.txt", Content: []byte("seven hives")}})
	p.await(guest.Chat, "I have read it.")
	assert.FileExists(p.t, p.Path("hooked"), "a hook does not run among a guest's files")
	p.must("config", "unset", "hooks.pre_llm_call")
	assert.Contains(p.t, string(p.lastRequest().Body), "seven hives")
	assert.FileExists(p.t, p.Path("guests", "telegram-"+guest.ID, "own.txt"))

	for command, reply := range map[string]string{
		"/memory": "keeps bees", "/resume safe": "/resume works only", "/open-safe": "there is no /open-safe: /help", "/sethome": "only my owner",
	} {
		p.app.Say(guest, command)
		p.await(guest.Chat, reply)
	}
	family := p.app.Group()
	p.must("config", "set", "policies.telegram:"+family.ID+".owner", "true")
	p.app.Post(standin.Post{From: guest, Chat: family, Mention: true, Text: "/memory"})
	assert.NotContains(p.t, p.await(family, "only they can ask me here").Text, "4711")
	assert.Zero(p.t, p.count(guest.Chat, "4711")+p.count(owner.Chat, "pay the guest"))
	assert.NotContains(p.t, p.must("memory", "show"), "keeps bees")

	asked := len(p.model.Requests())
	p.app.Post(standin.Post{From: owner, Chat: group, Text: "not meant for the bot"})
	p.app.Post(standin.Post{From: p.app.User("stranger"), Chat: group, Mention: true, Text: "hello"})
	p.must("pairing", "revoke", "telegram", guest.ID)
	p.app.Say(guest, "still there?")
	p.app.Say(owner, "/memory")
	p.await(owner.Chat, secret)
	assert.Len(p.t, p.model.Requests(), asked)

	listing := p.await(owner.Chat, secret)
	p.must("memory", "forget", "--yes", secret)
	request := p.exchange(standin.Post{From: owner, Text: "What was this?", RepliesTo: listing.ID}, "It is erased.")
	assert.Contains(p.t, request.Last().Content, "About you")
	assert.NotContains(p.t, string(request.Body), "4711")
}

func (p *phone) takesAndSendsFiles() {
	owner := p.app.Owner
	var photo bytes.Buffer
	require.NoError(p.t, png.Encode(&photo, image.NewGray(image.Rect(0, 0, 8, 8))))
	p.play(rig.Sequence(scripted.Say("Dark squares.")))
	// Holding the handler back keeps a slow machine from taking the album for two.
	release := p.lock("chats", "ACCESS EXCLUSIVE")
	p.app.Say(owner, "/start")
	for _, caption := range []string{"What are these?", ""} {
		p.app.Post(standin.Post{From: owner, Text: caption, Kind: platform.Photo, File: &platform.File{Name: "p.png", Content: photo.Bytes()}, Album: "1"})
	}
	p.until("all are stored", func() bool { return p.app.Unconfirmed() == 0 })
	release()
	p.await(owner.Chat, "Dark squares.")
	assert.Equal(p.t, 2, p.lastRequest().Last().Images)
	assert.Contains(p.t, p.lastRequest().Last().Content, "What are these?")
	request := p.exchange(standin.Post{From: owner, Kind: platform.Voice, File: &platform.File{Name: "v.ogg", Content: []byte("OggS")}}, "Heard.")
	assert.Regexp(p.t, `\.og[ga]\. Hear it with transcribe_audio`, request.Last().Content)

	saved := regexp.MustCompile(`\[File: (.*)\]`)
	p.play(func(request scripted.Request) scripted.Response {
		if rig.Replies(request) > 0 {
			return scripted.Say("Here it is again.")
		}
		return scripted.Use(onDemand("send_message", map[string]any{"message": "MEDIA:" + saved.FindStringSubmatch(rig.Prompt(request))[1]}))
	})
	p.app.Post(standin.Post{From: owner, Text: "Send this back", File: &platform.File{Name: "../../sow plan.csv", Content: []byte("rye,3")}})
	p.await(owner.Chat, "Here it is again.")
	shown := p.app.Shown(owner.Chat)
	at := slices.IndexFunc(shown, func(m standin.Message) bool { return m.File != nil })
	require.GreaterOrEqual(p.t, at, 0, p.lastRequest().Last().Content)
	assert.Equal(p.t, platform.File{Name: "1-sow_plan.csv", Content: []byte("rye,3")}, *shown[at].File)
}

func (p *phone) showsDeliveriesToReplies() {
	owner := p.app.Owner
	deliver := func(prompt, list string) standin.Message {
		p.play(rig.Sequence(scripted.Use(onDemand("send_message", map[string]any{"target": "telegram", "message": list})), scripted.Say("Sent.")))
		p.complete(prompt)
		assert.Contains(p.t, p.lastRequest().Last().Content, `"sent"`)
		return p.await(owner.Chat, list)
	}
	first := deliver("List the grains", "Grains: rye, oats")
	request := p.exchange(standin.Post{From: owner, Text: "more on the second"}, "Oats like rain.")
	assert.Contains(p.t, request.Last().Content, "Grains: rye, oats")
	assert.NotContains(p.t, string(request.Body), "List the grains")

	request = p.exchange(standin.Post{From: owner, Text: "and the first?", RepliesTo: first.ID}, "Rye takes frost.")
	assert.Contains(p.t, request.Messages[0].Content, "List the grains", "a reply continues the sender's conversation")
	p.app.Say(owner, "/new")
	p.await(owner.Chat, "This is a new conversation")
}

func (p *phone) asksAndSurvivesAKill() {
	owner := p.app.Owner
	p.play(rig.Sequence(
		scripted.Use(onDemand("clarify", map[string]any{"question": "Which folder?", "choices": []string{"new", "old"}})),
		rig.Shell(dangerous("cleared")), scripted.Say("It is gone.")))
	p.app.Say(owner, "Clear a folder")
	p.app.Press(owner, owner.Chat, p.await(owner.Chat, "Which folder?").ID, "old")
	request := p.await(owner.Chat, "May I run this?")
	assert.Contains(p.t, request.Text, dangerous("cleared"))
	assert.Empty(p.t, p.await(owner.Chat, "Answered: old").Buttons)
	p.until("nothing is in doubt", func() bool { return p.bot().Unsent == 0 })

	p.kill()
	p.app.Press(owner, owner.Chat, request.ID, "Once")
	p.must("up")
	p.await(owner.Chat, "It is gone.")
	effects, _ := os.ReadFile(p.Path("workspace", "effects"))
	assert.Equal(p.t, []string{"cleared"}, strings.Fields(string(effects)))
	assert.Equal(p.t, request.ID, p.await(owner.Chat, "Approved").ID)
	assert.Equal(p.t, "telegram:"+owner.ID, get[[]api.Approval](p.user, "approvals", "list", "--all")[0].By)

	var attempts atomic.Int32
	p.play(func(request scripted.Request) scripted.Response {
		if attempts.Add(1) > 1 {
			return scripted.Say("The whole tale.")
		}
		return scripted.Response{Text: "A tale that is cut short.", Midway: func() { <-request.Context.Done() }}
	})
	p.app.Say(owner, "Tell a tale")
	p.until("a draft is shown", func() bool { return p.count(owner.Chat, courier.DraftMark) == 1 })
	// What follows the draft in the chat's lane shows that its id is stored.
	p.app.Say(owner, "/queue")
	p.await(owner.Chat, "use it as /queue TEXT")
	p.until("nothing is in doubt", func() bool { return p.bot().Unsent == 0 })
	p.kill()
	p.must("up")
	p.await(owner.Chat, "The whole tale.")
	assert.Zero(p.t, p.count(owner.Chat, courier.DraftMark))

	// The reply is stored and cannot be sent, then the daemon dies, and three messages come while it is down.
	p.app.Fail(standin.Fault{On: standin.Send, With: standin.Outage, Times: 2})
	p.play(func(request scripted.Request) scripted.Response {
		return scripted.Say("Echo " + strings.Fields(rig.Prompt(request))[0] + ".")
	})
	p.must("config", "set", "gateway.busy_input", "queue")
	p.must("config", "set", "gateway.streaming", "false")
	p.app.Say(owner, "zero")
	p.until("the send has failed", func() bool { bot := p.bot(); return bot.SendError != "" || p.count(owner.Chat, "Echo zero") > 0 })
	p.kill()
	for _, word := range []string{"one", "two", "three"} {
		p.app.Say(owner, word)
	}
	p.must("up")
	p.await(owner.Chat, "Echo three.")
	assert.Equal(p.t, []string{"Echo zero", "Echo one", "Echo two", "Echo three"}, regexp.MustCompile(`Echo \w+`).FindAllString(text.JSON(p.app.Texts(owner.Chat)), -1))
}

func (p *phone) survivesAKillBetweenItsWrites() {
	owner, before := p.app.Owner, len(get[[]api.Task](p.user, "tasks", "list"))
	p.until("nothing is in doubt", func() bool { return p.bot().Unsent == 0 })
	releaseChats := p.lock("chats", "EXCLUSIVE")
	p.app.Say(owner, "started")
	p.until("the turn runs, and the gateway has not noted that", func() bool { return strings.HasPrefix(rig.Prompt(p.lastRequest()), "started") })
	releaseEvents := p.lock("chat_events", "EXCLUSIVE")
	p.app.Say(owner, "unstored")
	conn := p.database()
	defer conn.Close(p.ctx)
	p.until("the gateway waits to store it", func() (waits bool) {
		require.NoError(p.t, conn.QueryRow(p.ctx, "SELECT EXISTS (SELECT FROM pg_locks WHERE relation = 'chat_events'::regclass AND NOT granted)").Scan(&waits))
		return waits
	})
	assert.Equal(p.t, 1, p.app.Unconfirmed(), "a message that is not stored is not acknowledged")

	p.kill()
	releaseChats()
	releaseEvents()
	p.must("up")
	p.await(owner.Chat, "Echo unstored.")
	assert.Equal(p.t, []int{1, 1}, []int{p.count(owner.Chat, "Echo started."), p.count(owner.Chat, "Echo unstored.")})
	assert.Len(p.t, get[[]api.Task](p.user, "tasks", "list"), before+2)
}

func (p *phone) bindsButtonsToTheirApproval() {
	owner := p.app.Owner
	p.play(rig.WithoutNotes(func(request scripted.Request) scripted.Response {
		word := strings.Fields(rig.Prompt(request))[0]
		return rig.Sequence(rig.Shell(dangerous(word)), scripted.Say("Did "+word+"."))(request)
	}))
	p.app.Say(owner, "first")
	first := p.await(owner.Chat, dangerous("first"))
	p.app.Say(owner, "/background second")
	p.app.Press(owner, owner.Chat, p.await(owner.Chat, dangerous("second")).ID, "Once")
	assert.Contains(p.t, p.await(owner.Chat, "A background task is done").Text, "Did second.")

	p.must("config", "set", "gateway.busy_input", "steer")
	p.app.Say(owner, "yes")
	p.await(owner.Chat, "still waits for approval")
	stopped := p.count(owner.Chat, "Stopped.")
	p.app.Say(owner, "/stop")
	p.until("the turn has stopped", func() bool { return p.count(owner.Chat, "Stopped.") > stopped })
	p.app.Press(owner, owner.Chat, first.ID, "Always")
	assert.Equal(p.t, first.ID, p.await(owner.Chat, "Expired, and not run").ID)
	effects, _ := os.ReadFile(p.Path("workspace", "effects"))
	assert.Equal(p.t, []string{"cleared", "second"}, strings.Fields(string(effects)))
	p.must("config", "set", "gateway.streaming", "true")
}

// servesSlackAndDiscord has a guest, whom a policy gives a terminal, ask in a group for what only the owner can approve.
func (p *phone) servesSlackAndDiscord() {
	slack, discord := slacktest.New(), discordtest.New()
	p.t.Cleanup(slack.Close)
	p.t.Cleanup(discord.Close)
	for name, app := range map[string]standin.App{"slack": slack, "discord": discord} {
		owner, guest, group := app.User("owner"), app.User("guest"), app.Group()
		setup := p.Command(p.ctx, "gateway", "setup", name, "--token-stdin", "--base-url", app.URL(), "--owner", owner.ID, "--allow", guest.ID)
		setup.Stdin = strings.NewReader(app.Token() + "\r\n" + slack.AppToken())
		require.NoError(p.t, rig.Collect(setup).Err())
		p.must("config", "set", "policies."+name+":"+group.ID+".toolsets", "terminal")
		p.until(name+" is connected", func() bool {
			return slices.ContainsFunc(get[[]api.Bot](p.user, "gateway", "status"), func(b api.Bot) bool { return b.App == name && b.Status == api.BotConnected })
		})
		there := &phone{user: p.user, app: rig.Telegram{App: app}}
		p.play(rig.Sequence(scripted.Say("Hello @everyone.")))
		before := len(p.model.Requests())
		app.Say(owner, "hello")
		app.Redeliver()
		assert.False(p.t, there.await(owner.Chat, "Hello").Pings)
		assert.Len(p.t, p.model.Requests(), before+1)

		app.Say(owner, " /sethome")
		there.await(owner.Chat, "This is the home chat now")
		p.must("config", "set", "policies."+name+":"+guest.ID+".toolsets", "terminal,clarify")
		p.play(rig.WithoutNotes(func(request scripted.Request) scripted.Response {
			if strings.HasPrefix(rig.Prompt(request), "later") {
				return scripted.Say("That came later.")
			}
			return rig.Sequence(scripted.Use(onDemand("clarify", map[string]any{"question": "Sure?"})), rig.Shell(dangerous("alone")), scripted.Say("Not allowed."))(request)
		}))
		app.Say(guest, "run it")
		there.await(guest.Chat, "Sure?")
		app.Say(guest, " /queue later")
		app.Say(guest, "quite sure")
		there.await(guest.Chat, "waits for my owner's approval")
		app.Press(owner, owner.Chat, there.await(owner.Chat, "For ").ID, "Deny")
		there.await(guest.Chat, "That came later.")
		assert.Regexp(p.t, "quite sure.*Not allowed.*later", string(p.lastRequest().Body))

		thread := app.Thread(group)
		p.play(rig.Sequence(rig.Shell(dangerous(name)), scripted.Say("Left undone.")))
		app.Post(standin.Post{From: guest, Chat: thread, Mention: true, Text: "run it"})
		request := there.await(thread, "May I run this?")
		app.Press(guest, thread, request.ID, "Always")
		there.await(thread, "not yours to answer")
		app.Press(owner, thread, request.ID, "Deny")
		there.await(thread, "Left undone.")
		assert.Contains(p.t, p.lastRequest().Last().Content, "denied")
		assert.Zero(p.t, app.Hasty())
	}
}

func (p *phone) reportsFaults() {
	p.app.Block(p.app.Owner.Chat)
	p.app.Say(p.app.Owner, "/whoami")
	p.until("the reply has failed", func() bool { return p.bot().Failed == 1 })
	p.app.Revoke()
	p.app.Disconnect()
	p.until("the fault shows", func() bool { return strings.Contains(p.bot().Fault, "token was refused") })
	log, err := os.ReadFile(p.Path("logs", "herma.log"))
	require.NoError(p.t, err)
	report := p.try("doctor").Stdout
	assert.Contains(p.t, report, "herma gateway setup telegram")
	assert.Contains(p.t, report, "1 failed in the last day")
	assert.NotContains(p.t, string(log)+report+p.must("gateway", "status")+p.must("config", "list"), p.app.Token())

	p.must("backup", p.dir+"/backup.tar.gz")
	unzipped, err := gzip.NewReader(strings.NewReader(p.read("backup.tar.gz")))
	require.NoError(p.t, err)
	backup, err := io.ReadAll(unzipped)
	require.NoError(p.t, err)
	assert.Equal(p.t, 1, bytes.Count(backup, []byte(p.app.Token())), "only .env holds the token")
	assert.True(p.t, bytes.Contains(backup, []byte("This is the home chat now")), "the outbox is in a backup")

	p.must("config", "set", "platforms.telegram.enabled", "false")
	p.until("the bot has left", func() bool { return p.bot().Status == api.BotOff })
}
