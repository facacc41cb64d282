package main

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/herma-agent/herma/e2e/rig"
)

// many holds each task's first reply until all have asked, so that they do run at once, and starting them is not timed.
func (b *bench) many(ctx context.Context, a agent) ([]reading, error) {
	if err := b.warm(ctx, a); err != nil {
		return nil, err
	}
	gate := make(chan struct{})
	release := sync.OnceFunc(func() { close(gate) })
	defer release()
	jobs := make([]*job, b.size.tasks)
	asked := make([]atomic.Bool, len(jobs))
	for i := range jobs {
		jobs[i] = b.model.assign(b.size.taskSteps)
		jobs[i].hold = func(context.Context, int) {
			asked[i].Store(true)
			<-gate
		}
		if err := a.detach(ctx, jobs[i]); err != nil {
			return nil, err
		}
	}
	for i := range asked {
		if err := rig.Until(ctx, asked[i].Load); err != nil {
			return nil, fmt.Errorf("only %d tasks ran at once: %w", i, err)
		}
	}

	ownBefore, err := ownCPU()
	if err != nil {
		return nil, err
	}
	total := len(jobs) * b.size.taskSteps
	var took time.Duration
	cpu, err := spent(a, func() (int, error) {
		began := time.Now()
		release()
		for _, j := range jobs {
			if _, err := j.wait(ctx); err != nil {
				return 0, err
			}
		}
		took = time.Since(began)
		return total, nil
	})
	if err != nil {
		return nil, err
	}
	ownAfter, err := ownCPU()
	// The model works beside the agent here, and what it takes from the agent is its share of the cores.
	modelShare := (ownAfter - ownBefore) / float64(runtime.NumCPU())
	note := fmt.Sprintf("%d tasks of %d steps in %s, of which the model took %s; CPU for a step: %s",
		len(jobs), b.size.taskSteps, seconds.format(took.Seconds()), seconds.format(modelShare), cpu.format(milliseconds))
	return []reading{{[]float64{float64(total) / (took.Seconds() - modelShare)}, note}}, errors.Join(err, a.drain(ctx))
}
