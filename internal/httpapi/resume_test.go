package httpapi

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/api"
)

// follower is a client of the event stream, which keeps only its picture of the task and the last id.
type follower struct {
	lastID string
	texts  map[int]string
	others []string
}

// connect hears a telling, but hangs up after at most limit events. closed are the waits that have ended.
func (f *follower) connect(t *testing.T, telling []api.Event, ends bool, limit int, closed ...api.Event) {
	t.Helper()
	from, err := parseCursor(f.lastID)
	require.NoError(t, err)
	r := resume(from, func(id string, event api.Event) {
		if limit--; limit < 0 {
			return
		}
		switch f.lastID = id; event.Kind {
		case api.EventText:
			f.texts[event.Step] += event.Text
		case api.EventRestart:
			delete(f.texts, event.Step)
		default:
			f.others = append(f.others, fmt.Sprint(event.Kind, " ", event.Text))
		}
	}, func(id string) (api.Event, bool) {
		for _, event := range closed {
			if event.Approval.ID == id {
				return event, true
			}
		}
		return api.Event{}, false
	})
	r.closeWaits()
	for _, event := range telling {
		r.tell(event)
	}
	if ends {
		r.finish()
	}
}

func say(step int, text string) api.Event {
	return api.Event{Kind: api.EventText, Step: step, Text: text}
}

// retell gives a task's events as one connection might hear them: the text in other pieces, and after false starts.
func retell(random *rand.Rand, replies []string) (telling []api.Event) {
	for i, reply := range replies {
		step := i + 1
		add := func(kind api.EventKind, n int) {
			telling = append(telling, api.Event{Kind: kind, Step: step, Text: fmt.Sprint(step, ".", n)})
		}
		for n := range step % 3 {
			add(api.EventSteer, n)
		}
		if random.IntN(3) == 0 {
			telling = append(telling, say(step, []string{"Hm, no", "Let me", strings.Repeat("long ", 20)}[random.IntN(3)]), api.Event{Kind: api.EventRestart, Step: step})
		}
		for rest := []rune(strings.Repeat("\n", random.IntN(2)) + reply + strings.Repeat(" ", random.IntN(2))); len(rest) > 0; {
			n := 1 + random.IntN(len(rest))
			telling, rest = append(telling, say(step, string(rest[:n]))), rest[n:]
		}
		for n := range min(2, len(replies)-step) {
			add(api.EventToolCall, n)
			add(api.EventToolResult, n)
		}
		add(api.EventNotice, 0)
	}
	return telling
}

func TestAStreamThatIsCutAnywhereResumesWithoutGapOrRepeat(t *testing.T) {
	replies := []string{"Let me look.", "", "Größe:  12 🙂\n\nNext.", "All done."}
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 0))
		steady, cut := &follower{texts: map[int]string{}}, &follower{texts: map[int]string{}}
		steady.connect(t, retell(random, replies), true, 1000)
		for range 8 {
			telling := retell(random, replies)
			cut.connect(t, telling[:random.IntN(len(telling))], false, random.IntN(8))
		}
		cut.connect(t, retell(random, replies), true, 1000)

		require.Equal(t, map[int]string{1: replies[0], 3: replies[2], 4: replies[3]}, cut.texts, "seed %d", seed)
		require.Len(t, steady.others, 4+10+4)
		require.Equal(t, steady.others, cut.others, "seed %d", seed)
	}
}

func TestAWaitIsToldOnceAndItsEndEvenIfThatCameMeanwhile(t *testing.T) {
	event := func(status api.ApprovalStatus) api.Event {
		return api.Event{Kind: api.EventApproval, Text: string(status), Approval: &api.Approval{ID: "a_0123456789abcd", Status: status}}
	}
	call, result := api.Event{Kind: api.EventToolCall, Step: 1, Text: "rm"}, api.Event{Kind: api.EventToolResult, Step: 1, Text: "rm"}
	f := &follower{}
	f.connect(t, []api.Event{call, event(api.Pending)}, false, 10)
	f.connect(t, []api.Event{call, event(api.Pending)}, false, 10)
	f.connect(t, []api.Event{call, result}, true, 10, event(api.Approved))
	f.connect(t, []api.Event{call, result}, true, 10, event(api.Approved))
	assert.Equal(t, []string{"tool_call rm", "approval pending", "approval approved", "tool_result rm"}, f.others)
}

func TestAnIDThatWasNeverSentIsRefused(t *testing.T) {
	for _, id := range []string{"7", "1-0-0--1---", "1-0-0-99999999999999999999---", "1-0-0-0--.x-"} {
		_, err := parseCursor(id)
		assert.ErrorContains(t, err, "Last-Event-ID", id)
	}
}
