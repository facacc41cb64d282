package cli

import (
	"fmt"
	"strings"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/text"
)

// progress shows a task's events as they happen. Off a terminal it shows only notices, so that stdout holds just the answer.
type progress struct {
	*console
	// streams says that the model's text goes to stdout as it comes.
	streams bool
	// lastText is what was streamed of the reply of lastStep.
	lastText string
	lastStep int
	midLine  bool
}

func (p *progress) show(event api.Event) {
	switch event.Kind {
	case api.EventText:
		if !p.streams {
			return
		}
		if event.Step != p.lastStep {
			p.endLine()
			p.lastStep, p.lastText = event.Step, ""
		}
		p.write(event.Text)
		p.lastText += event.Text
		p.midLine = !strings.HasSuffix(event.Text, "\n")
	case api.EventRestart:
		if p.streams {
			p.lastText = ""
			p.line("  (the reply was cut, and starts again)")
		}
	case api.EventToolCall:
		if p.errTerm {
			p.line("  ▸ " + event.Text)
		}
	case api.EventToolResult:
		if p.errTerm && event.Failed {
			p.line("    failed")
		}
	case api.EventApproval, api.EventQuestion:
		p.endLine()
	case api.EventNotice:
		p.line("herma: " + event.Text)
	}
}

func (p *progress) line(s string) {
	p.endLine()
	p.aside("%s", s)
}

func (p *progress) endLine() {
	if p.midLine {
		p.write("\n")
		p.midLine = false
	}
}

// footer sums a task up in one line.
func footer(task api.Task) string {
	parts := []string{text.Count(task.Steps, "step"), fmt.Sprintf("%d tokens", task.Usage.InputTokens+task.Usage.OutputTokens)}
	if task.Usage.CostUSD != nil {
		parts = append(parts, text.Dollars(*task.Usage.CostUSD))
	}
	parts = append(parts, "session "+task.SessionID)
	if task.ReviewID != "" {
		parts = append(parts, "review started")
	}
	return strings.Join(parts, " · ")
}
