package chat

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/chat/draw"
	"github.com/herma-agent/herma/internal/slash"
	"github.com/herma-agent/herma/internal/text"
)

// status is what the last rows of the screen say.
type status struct {
	model  api.Model
	gauges api.Gauges
	goal   *api.Goal
	// reading says that it is being read, and stale that something has happened since that began.
	reading, stale bool
}

// refreshStatus is called when something has happened, and never by a timer: an idle chat must not start a daemon that was stopped.
func (m *model) refreshStatus() {
	if m.status.reading {
		m.status.stale = true
		return
	}
	m.status.reading = true
	m.watch(func(ctx context.Context, state slash.State, _ func(sequel)) sequel {
		fresh, err := readStatus(ctx, state)
		return func() {
			stale := m.status.stale
			// The old figures stay if there are no new ones. Whatever is wrong, the next turn will say.
			if m.status.reading, m.status.stale = false, false; err == nil {
				m.status = fresh
			}
			if stale {
				m.refreshStatus()
			}
		}
	})
}

func readStatus(ctx context.Context, state slash.State) (s status, err error) {
	s.model, err = state.Client.Model(state.Request.Model)
	if id := state.Request.SessionID; id != "" && err == nil {
		var goalErr error
		s.gauges, err = state.Client.Gauges(ctx, id)
		s.goal, goalErr = state.Client.Goal(ctx, id)
		err = errors.Join(err, goalErr)
	}
	return s, err
}

// rows draws the goal, if one is active, and the status line, where only the model's name gives way to a narrow screen.
func (s status) rows(pen draw.Pen, backgroundTasks int) (rows []string) {
	if s.goal != nil && s.goal.Status == api.GoalActive {
		rows = append(rows, pen.Row(draw.Accent.Of("◎ "), draw.Faint.Of("goal: "+s.goal.Text)))
	}
	if backgroundTasks > 0 {
		rows = append(rows, pen.Row(draw.Accent.Of("◌ "), draw.Faint.Of(text.Count(backgroundTasks, "task")+" in the background")))
	}
	if s.model.Name == "" {
		return append(rows, "")
	}
	const nearlyFull = 80
	percent, fullness := s.gauges.ContextTokens*100/max(s.model.Window, 1), draw.Faint
	if percent >= nearlyFull {
		fullness = draw.Yellow
	}
	var used []string
	if usage := s.gauges.Usage; usage.CostUSD != nil {
		used = append(used, text.Dollars(*usage.CostUSD))
	} else if tokens := usage.InputTokens + usage.OutputTokens; tokens > 0 {
		used = append(used, text.Abridged(tokens)+" tokens")
	}
	figures := pen.Paint(
		draw.Faint.Of(" · "), fullness.Of(fmt.Sprintf("%d%% of %s", percent, text.Abridged(s.model.Window))),
		draw.Faint.Of(" · "+strings.Join(append(used, text.Count(s.gauges.Steps, "step")), " · ")),
	)
	return append(rows, pen.Refold(pen.Inset(draw.Columns(figures)).Row(draw.Faint.Of("  "+s.model.Name))+figures)...)
}
