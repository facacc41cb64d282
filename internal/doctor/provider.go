package doctor

import (
	"context"

	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/daemon"
	"github.com/herma-agent/herma/internal/keyring"
	"github.com/herma-agent/herma/internal/mcp"
	"github.com/herma-agent/herma/internal/provider"
	"github.com/herma-agent/herma/internal/store"
)

// memoryProvider checks the outside memory. Nothing is a failure, since Herma works without it.
func (e *exam) memoryProvider(ctx context.Context, cfg *config.Config) {
	const check = "memory provider"
	// First, since a provider that hangs takes all the time there is.
	backlog := e.providerBacklog(ctx, cfg)
	service := provider.Service{Home: e.home, Keys: new(keyring.Ring), MCP: &mcp.Pool{Home: e.home}}
	name, problems := service.Check(ctx, cfg)
	if name != "" && len(problems) == 0 {
		e.note(check, OK, "%s", name)
	}
	for _, problem := range problems {
		e.note(check, Warn, "%s: %s", name, problem)
	}
	for _, problem := range backlog {
		e.note(check, Warn, "%s", problem)
	}
}

// providerBacklog is silent about a database that it cannot read, which another check reports.
func (e *exam) providerBacklog(ctx context.Context, cfg *config.Config) []string {
	info, err := daemon.Attach(ctx, e.home, daemon.Probe)
	if err != nil {
		info.Services, _ = daemon.Expected(e.home, cfg)
	}
	if info.Services.PostgresDSN == "" {
		return nil
	}
	db, err := store.Open(ctx, info.Services.PostgresDSN, 1)
	if err != nil {
		return nil
	}
	defer db.Close()
	problems, _ := provider.Backlog(ctx, db.Queries, cfg)
	return problems
}
