package proof

import (
	"context"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/model"
	"github.com/herma-agent/herma/internal/skill"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/text"
)

// Estimate says what the cases that are left would cost. The proof ends sooner if a verdict comes in.
func (p Plan) Estimate(ctx context.Context, q *store.Queries) (api.Estimate, error) {
	e := api.Estimate{BudgetUSD: p.Settings.Budget.USD, BudgetTokens: p.Settings.Budget.Tokens}
	for _, m := range p.Matches() {
		standing, err := m.Standing(ctx, q)
		if err != nil {
			return e, err
		}
		if left := len(standing.Unscored(p.Cases)); standing.Tally.Next(left) > 0 {
			e.Cases, e.Trials = max(e.Cases, left), e.Trials+2*p.Trials*left
		} else if p.Ends(standing.Tally) {
			break
		}
	}
	_, main := skill.Files(p.skills[0].Files).Main()
	each := Guess(text.Tokens(string(main)))
	size, err := q.TrialSize(ctx, p.Model, p.Skill)
	if e.Measured = size.Trials > 0; e.Measured {
		each = model.Usage{InputTokens: int(size.InputTokens / size.Trials), CachedTokens: int(size.CachedTokens / size.Trials), OutputTokens: int(size.OutputTokens / size.Trials)}
	}
	e.Tokens = int64(e.Trials) * int64(each.InputTokens+each.OutputTokens)
	if cost := p.Settings.Models[0].Cost(each); cost != nil {
		e.CostUSD = new(*cost * float64(e.Trials))
	}
	return e, err
}

// Guess is the usage of a trial before any has run: five steps of a short task, half of them with the skill's text, and no cache.
func Guess(skillTokens int) model.Usage {
	const steps, request, reply = 5, 2800, 200
	return model.Usage{InputTokens: steps * (request + skillTokens/2), OutputTokens: steps * reply}
}
