package worker

import (
	"context"
	"log/slog"
	"time"

	"github.com/herma-agent/herma/internal/wait"
)

// every runs a chore now, and again after each interval.
func (w *Worker) every(ctx context.Context, interval time.Duration, name string, chore func(context.Context) error) {
	w.chores.Go(func() {
		// An outage is logged once, and not every second.
		var last string
		for {
			if err := chore(ctx); err == nil {
				last = ""
			} else if ctx.Err() == nil && err.Error() != last {
				last = err.Error()
				slog.Warn("chore failed", "chore", name, "error", err)
			}
			if wait.For(ctx, interval) != nil {
				return
			}
		}
	})
}

// untilDone makes a chore that does nothing once it has succeeded.
func untilDone(chore func(context.Context) error) func(context.Context) error {
	var done bool
	return func(ctx context.Context) (err error) {
		if !done {
			err = chore(ctx)
			done = err == nil
		}
		return err
	}
}

// delayed makes a chore that waits before each run.
func delayed(delay time.Duration, chore func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		if err := wait.For(ctx, delay); err != nil {
			return err
		}
		return chore(ctx)
	}
}
