package worker

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/task"
	"github.com/herma-agent/herma/starter"
)

// awaitElsewhere follows a task that was handed to another profile, as any client of that profile would.
func (w *Worker) awaitElsewhere(ctx context.Context, there task.Handover) (api.Task, error) {
	binary, err := os.Executable()
	if err != nil {
		return api.Task{}, err
	}
	options := starter.Options{Home: string(w.agent.Home), Profile: there.Profile, Binary: binary}
	for {
		// Opened anew now and then, to learn if the profile has been deleted.
		ended, err := awaitBriefly(ctx, options, there.TaskID)
		if !errors.Is(err, context.DeadlineExceeded) || ctx.Err() != nil {
			return ended, err
		}
	}
}

func awaitBriefly(ctx context.Context, options starter.Options, taskID string) (api.Task, error) {
	other, err := starter.New(options)
	if err != nil {
		return api.Task{}, err
	}
	defer other.Close()
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	ended, err := other.Wait(ctx, taskID)
	if err != nil && ctx.Err() != nil {
		err = ctx.Err()
	}
	return ended, err
}
