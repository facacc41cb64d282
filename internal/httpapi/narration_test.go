package httpapi

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/herma-agent/herma/api"
)

func TestAStreamedCompletionOnlyGrows(t *testing.T) {
	restart := api.Event{Kind: api.EventRestart, Step: 1}
	for name, c := range map[string]struct {
		events []api.Event
		ended  api.Task
		want   string
	}{
		"one step is the answer exactly": {[]api.Event{say(1, "\nIt is "), say(1, "done.\n")}, api.Task{Answer: "It is done."}, "It is done."},
		"steps are paragraphs":           {[]api.Event{say(1, "Looking."), say(3, "Done.")}, api.Task{Answer: "Done."}, "Looking.\n\nDone."},
		"a cut call that says the same": {
			[]api.Event{say(1, "It is"), restart, say(1, "It"), say(1, " is done.")}, api.Task{Answer: "It is done."}, "It is done.",
		},
		"a cut call that says otherwise": {
			[]api.Event{say(1, "It is"), restart, say(1, "It was"), say(1, " done.")}, api.Task{Answer: "It was done."},
			"It is\n\n[The reply was cut off, and starts again.]\n\nIt was done.",
		},
		"the runtime's own answer": {[]api.Event{say(1, "Looking.")}, api.Task{Status: api.Budget, Answer: "Stopped."}, "Looking.\n\nStopped."},
		"a blocked task": {
			[]api.Event{say(1, "I may not.")}, api.Task{Status: api.Blocked, Answer: "I may not.", Error: "no approval"}, "I may not.\n\n[Blocked: no approval]",
		},
	} {
		var received strings.Builder
		told := narration{send: func(piece string) { received.WriteString(piece) }}
		for _, event := range c.events {
			told.tell(event)
		}
		told.conclude(c.ended)
		assert.Equal(t, c.want, received.String(), name)
		assert.Equal(t, c.want, told.whole.String(), name)
	}
}
