package httpapi

import (
	"slices"
	"strings"

	"github.com/herma-agent/herma/api"
)

// resumption hears a task from its start, and passes on what a client has not seen, each event with its cursor.
type resumption struct {
	seen cursor
	send func(id string, event api.Event)
	// lookUp returns the event that closes an approval or a question, if it waits no more.
	lookUp func(id string) (closing api.Event, closed bool)

	// steers, tools and draft are what this telling has had of the step in seen.
	steers, tools int
	draft         string
	// oldWaits and oldNotices are those of the client's cursor that this telling has not come to.
	oldWaits, oldNotices []string
}

func resume(from cursor, send func(string, api.Event), lookUp func(string) (api.Event, bool)) *resumption {
	return &resumption{seen: from, send: send, lookUp: lookUp, oldWaits: slices.Clone(from.waits), oldNotices: slices.Clone(from.notices)}
}

func (r *resumption) tell(event api.Event) {
	switch event.Kind {
	case api.EventNotice:
		r.notice(event)
	case api.EventApproval:
		r.wait(event, event.Approval.ID, event.Approval.Status == api.Pending)
	case api.EventQuestion:
		r.wait(event, event.Question.ID, event.Question.Open)
	default:
		if event.Step >= r.seen.step {
			r.progress(event)
		}
	}
}

func (r *resumption) progress(event api.Event) {
	r.closeWaits()
	if event.Step > r.seen.step {
		r.sendText(true)
		r.seen = cursor{step: event.Step, waits: r.seen.waits, notices: r.seen.notices}
		r.steers, r.tools, r.draft = 0, 0, ""
	}
	switch event.Kind {
	case api.EventText:
		r.draft += event.Text
		r.sendText(false)
	case api.EventRestart:
		r.draft = ""
	case api.EventSteer:
		r.count(event, &r.steers, &r.seen.steers)
	default:
		r.sendText(true)
		r.count(event, &r.tools, &r.seen.tools)
	}
}

func (r *resumption) count(event api.Event, told, seen *int) {
	if *told++; *told > *seen {
		*seen = *told
		r.emit(event)
	}
}

// sendText brings the client up to the draft. Until that is whole, one that is shorter than the client's may yet catch up.
func (r *resumption) sendText(whole bool) {
	// A stored reply has no blank space around it, so a streamed one must not either.
	text := strings.TrimSpace(r.draft)
	if len(text) < r.seen.textBytes && !whole {
		return
	}
	if r.seen.textBytes > 0 && (len(text) < r.seen.textBytes || sum(text[:r.seen.textBytes]) != r.seen.textSum) {
		r.seen.textBytes, r.seen.textSum = 0, ""
		r.emit(api.Event{Kind: api.EventRestart, Step: r.seen.step})
	}
	if rest := text[r.seen.textBytes:]; rest != "" {
		r.seen.textBytes, r.seen.textSum = len(text), sum(text)
		r.emit(api.Event{Kind: api.EventText, Step: r.seen.step, Text: rest})
	}
}

func (r *resumption) notice(event api.Event) {
	if !remove(&r.oldNotices, sum(event.Text)) {
		r.seen.notices = append(r.seen.notices[max(len(r.seen.notices)+1-maxNotices, 0):], sum(event.Text))
		r.emit(event)
	}
}

func (r *resumption) wait(event api.Event, id string, open bool) {
	if remove(&r.oldWaits, id) && open {
		return
	}
	if remove(&r.seen.waits, id); open {
		r.seen.waits = append(r.seen.waits, id)
	}
	r.emit(event)
}

// closeWaits tells what was decided while the client was away, which a telling from the start leaves out.
func (r *resumption) closeWaits() {
	for _, id := range slices.Clone(r.oldWaits) {
		if closing, closed := r.lookUp(id); closed {
			r.wait(closing, id, false)
		}
	}
}

// finish sends what only the task's end settles.
func (r *resumption) finish() {
	r.closeWaits()
	r.sendText(true)
}

func (r *resumption) emit(event api.Event) { r.send(r.seen.String(), event) }

// remove reports whether the item was there.
func remove(items *[]string, item string) bool {
	i := slices.Index(*items, item)
	if i >= 0 {
		*items = slices.Delete(*items, i, i+1)
	}
	return i >= 0
}
