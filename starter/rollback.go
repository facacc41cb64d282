package starter

import (
	"context"
	"errors"
	"time"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/checkpoint"
	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/policy"
	"github.com/herma-agent/herma/internal/task"
	"github.com/herma-agent/herma/internal/wait"
)

const sealPatience = 10 * time.Second

// ErrNoCheckpoint says that a task changed no file on this machine, or that its checkpoint was skipped or has been dropped.
var ErrNoCheckpoint = checkpoint.ErrNone

// Rollback undoes what a task that has ended did to files, and keeps later edits.
func (c *Client) Rollback(ctx context.Context, taskID string) (api.Rollback, error) {
	cfg, err := config.Load(c.home)
	if err != nil {
		return api.Rollback{}, err
	}
	t, err := c.Task(ctx, taskID)
	if err != nil {
		return api.Rollback{}, err
	}
	if !t.Status.Final() {
		return api.Rollback{}, task.Invalid("task %s is still %s: wait for it, or cancel it", t.ID, t.Status)
	}
	checkpoints := policy.Checkpoints(c.home, policy.CheckpointLimits(cfg))
	// A task that was stopped is reported as ended a moment before its last snapshot.
	for until := time.Now().Add(sealPatience); ; {
		undone, err := checkpoints.Rollback(ctx, t.ID)
		if !errors.Is(err, checkpoint.ErrUnsealed) || time.Now().After(until) || wait.For(ctx, retryInterval) != nil {
			return undone, err
		}
	}
}
