package httpapi

import (
	"fmt"
	"strings"

	"github.com/herma-agent/herma/api"
)

// narration turns a task's events into the one text of a streamed completion, of which nothing can be taken back.
type narration struct {
	send func(piece string)
	// whole is all that was sent.
	whole strings.Builder

	step int
	// draft is the step's text since its last restart, and sent is what the client has of that step's text.
	draft, sent string
}

func (n *narration) tell(event api.Event) {
	switch event.Kind {
	case api.EventText:
		if event.Step != n.step {
			n.step, n.draft, n.sent = event.Step, "", ""
		}
		n.draft += event.Text
		n.advance(strings.TrimSpace(n.draft))
	case api.EventRestart:
		n.draft = ""
	case api.EventApproval:
		if a := event.Approval; a.Status == api.Pending {
			n.paragraph(fmt.Sprintf("[Waiting for approval: %s. Answer with `herma approvals approve %s` or `herma approvals deny %[2]s`.]\n\n    %s",
				a.Reason, a.ID, strings.ReplaceAll(strings.TrimSpace(a.Command), "\n", "\n    ")))
		}
	case api.EventQuestion:
		if q := event.Question; q.Open {
			n.paragraph(fmt.Sprintf("[Waiting for a reply. Give it with `herma questions answer %s TEXT`.]\n\n%s",
				q.ID, strings.Join(append([]string{q.Text}, q.Choices...), "\n- ")))
		}
	}
}

// advance brings the client up to the step's text. A call that was cut goes on unseen if it says the same again.
func (n *narration) advance(text string) {
	rest, continues := strings.CutPrefix(text, n.sent)
	switch {
	case strings.HasPrefix(n.sent, text):
		return
	case n.sent == "":
		n.paragraph(text)
	case continues:
		n.write(rest)
	default:
		n.paragraph("[The reply was cut off, and starts again.]\n\n" + text)
	}
	n.sent = text
}

// conclude adds an answer that was not the last step's text, as when the runtime wrote it.
func (n *narration) conclude(ended api.Task) {
	if answer := strings.TrimSpace(ended.Answer); answer != n.sent {
		n.paragraph(answer)
	}
	n.paragraph(closingNote(ended))
}

func (n *narration) paragraph(text string) {
	if text != "" && n.whole.Len() > 0 {
		text = "\n\n" + text
	}
	n.write(text)
}

func (n *narration) write(piece string) {
	if piece != "" {
		n.whole.WriteString(piece)
		n.send(piece)
	}
}
