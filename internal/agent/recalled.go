package agent

import (
	"context"

	"github.com/herma-agent/herma/internal/prompt"
	"github.com/herma-agent/herma/internal/provider"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/tool"
)

// usesProvider reports whether a task reads from and writes to an outside memory.
func (r *run) usesProvider() bool {
	return r.facesUser && r.settings.MemoryProvider != "" && r.settings.Policy.Allows(string(tool.MemorySet))
}

// prefetch puts what the outside memory recalls after the prompt, where it leaves the cached prefix alone.
func (a *Agent) prefetch(ctx context.Context, r *run) error {
	if !r.usesProvider() {
		return nil
	}
	session, err := a.DB.GetSession(ctx, r.SessionID)
	if err != nil {
		return err
	}
	asked, err := a.DB.TaskPrompt(ctx, r.ID)
	if err != nil {
		return err
	}
	recalled, problem := a.Provider.Prefetch(ctx, a.learnSecrets(), session, asked)
	if problem != "" {
		if err := a.notify(ctx, r, problem); err != nil {
			return err
		}
	}
	if len(recalled) == 0 {
		return nil
	}
	return addNotice(ctx, a.DB.Queries, r, Step{TaskID: r.ID, Number: 1}, recalledNotice, prompt.Recalled(recalled))
}

// remember queues an answered turn for the outside memory, in the transaction that ends it.
func remember(ctx context.Context, q *store.Queries, r *run, answer string) error {
	if !r.usesProvider() || answer == "" {
		return nil
	}
	return provider.Enqueue(ctx, q, r.settings.MemoryProvider, r.SessionID, r.ID)
}
