package worker

import (
	"context"
	"log/slog"

	"github.com/herma-agent/herma/internal/skill"
)

// seedSkills comes before the first task, so that its prompt lists the bundled skills. It also loads the others, which the first turn then need not.
func (w *Worker) seedSkills(ctx context.Context) {
	if err := (skill.Library{Ledger: w.agent.Ledger}).Seed(ctx, skill.Bundled()); err != nil {
		slog.Warn("the bundled skills were not installed", "error", err)
	}
}
