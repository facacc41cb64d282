package policy

import (
	"github.com/herma-agent/herma/internal/checkpoint"
	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/home"
)

// CheckpointLimits returns the configured bounds of snapshots.
func CheckpointLimits(cfg *config.Config) checkpoint.Limits {
	stated := cfg.Checkpoints
	return checkpoint.Limits{
		FileBytes: int64(stated.MaxFileSizeMB) << 20, WorkspaceBytes: int64(stated.MaxWorkspaceMB) << 20,
		StoreBytes: int64(stated.MaxTotalSizeMB) << 20, Files: stated.MaxFiles,
	}
}

// Checkpoints returns a home's store of snapshots, which never hold the home's own files.
func Checkpoints(h home.Home, limits checkpoint.Limits) checkpoint.Store {
	return checkpoint.Store{Dir: h.State("checkpoints"), Exclude: []string{string(h), string(h.Root())}, Limits: limits}
}
