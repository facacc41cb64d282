package worker

import (
	"context"
	"os"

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
	other, err := starter.New(starter.Options{Home: string(w.agent.Home), Profile: there.Profile, Binary: binary})
	if err != nil {
		return api.Task{}, err
	}
	defer other.Close()
	return other.Wait(ctx, there.TaskID)
}
