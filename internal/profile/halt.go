package profile

import (
	"context"

	"github.com/herma-agent/herma/internal/browser"
	"github.com/herma-agent/herma/internal/home"
	"github.com/herma-agent/herma/internal/mcp"
	"github.com/herma-agent/herma/internal/process"
	"github.com/herma-agent/herma/internal/shell"
	"github.com/herma-agent/herma/internal/shell/remote"
	"github.com/herma-agent/herma/internal/site"
)

// Halt ends whatever a home's tasks have left running. No worker may be serving it. The error is of a back end out of reach.
func Halt(ctx context.Context, h home.Home) error {
	site.Halt(ctx, h, "*")
	shell.StopAll(h.EndHooks(), "*/*")
	process.StopAll(ctx, h)
	browser.StopOrphans(h)
	mcp.StopOrphans(h)
	shell.Background(h.Background()).Stop()
	return remote.Shutdown(ctx, site.RemoteOptions(h))
}
