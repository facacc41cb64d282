package main

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"
)

// warmUpSteps are enough to load the code, open the connections and take the workspace's first snapshot.
const warmUpSteps = 3

// warm leaves an agent running, with one short turn behind it.
func (b *bench) warm(ctx context.Context, a agent) error {
	if err := a.up(ctx); err != nil {
		return err
	}
	if _, _, err := b.model.assign(warmUpSteps).run(ctx, a.command); err != nil {
		return err
	}
	return a.drain(ctx)
}

// sample takes count samples, or as many as there is patience for.
func (b *bench) sample(count int, take func() (float64, error)) ([]float64, error) {
	var samples []float64
	for began := time.Now(); len(samples) < count && time.Since(began) < b.size.patience; {
		value, err := take()
		if err != nil {
			return nil, err
		}
		samples = append(samples, value)
	}
	return samples, nil
}

// spent returns the milliseconds of CPU time that an agent's processes took for each unit of the work, which counts them.
func spent(a agent, work func() (units int, err error)) (shares, error) {
	processes, err := a.stack()
	if err != nil {
		return nil, err
	}
	before, err := processes.cpu()
	if err != nil {
		return nil, err
	}
	units, err := work()
	if err != nil {
		return nil, err
	}
	after, err := processes.cpu()
	return after.since(before, float64(units)), err
}

func (b *bench) step(ctx context.Context, a agent) ([]reading, error) {
	if err := b.warm(ctx, a); err != nil {
		return nil, err
	}
	var samples []float64
	cpu, err := spent(a, func() (int, error) {
		for range b.size.stepTurns {
			_, exchanges, err := b.model.assign(b.size.steps).run(ctx, a.command)
			if err != nil {
				return 0, err
			}
			samples = append(samples, exchanges.steps().times()...)
		}
		return len(samples), nil
	})
	return []reading{{samples, "CPU for a step: " + cpu.format(milliseconds)}}, err
}

func (b *bench) httpTurn(ctx context.Context, a agent) ([]reading, error) {
	return b.turns(ctx, a, a.post)
}

func (b *bench) commandTurn(ctx context.Context, a agent) ([]reading, error) {
	return b.turns(ctx, a, a.command)
}

// turns times turns of one model call, each in a new conversation.
func (b *bench) turns(ctx context.Context, a agent, through door) ([]reading, error) {
	if err := b.warm(ctx, a); err != nil {
		return nil, err
	}
	if _, err := b.oneCall(ctx, through); err != nil { // The door's own code is still cold.
		return nil, err
	}
	var samples []float64
	cpu, err := spent(a, func() (_ int, err error) {
		samples, err = b.sample(b.size.turns, func() (float64, error) {
			took, err := b.oneCall(ctx, through)
			return inMilliseconds(took), err
		})
		return len(samples), err
	})
	return []reading{{samples, "CPU for a turn, without the client's: " + cpu.format(milliseconds)}}, err
}

func (b *bench) oneCall(ctx context.Context, through door) (time.Duration, error) {
	took, _, err := b.model.assign(0).run(ctx, through)
	return took, err
}

func (b *bench) start(ctx context.Context, a agent) ([]reading, error) {
	if err := b.warm(ctx, a); err != nil { // The first start of a home is another row.
		return nil, err
	}
	samples, err := b.sample(b.size.starts, func() (float64, error) {
		if err := a.down(ctx); err != nil {
			return 0, err
		}
		took, err := b.oneCall(ctx, a.command)
		return took.Seconds(), err
	})
	return []reading{{samples: samples}}, err
}

func (b *bench) firstStart(ctx context.Context, _ agent) ([]reading, error) {
	samples, err := b.sample(b.size.starts, func() (float64, error) {
		fresh, err := newHerma(b.herma.Binary, b.dir, b.model)
		if err != nil {
			return 0, err
		}
		took, err := b.oneCall(ctx, fresh.command)
		return took.Seconds(), errors.Join(err, fresh.down(context.WithoutCancel(ctx)))
	})
	return []reading{{samples: samples}}, err
}

func (b *bench) resume(ctx context.Context, a agent) ([]reading, error) {
	if err := b.warm(ctx, a); err != nil {
		return nil, err
	}
	samples, err := b.sample(b.size.starts, func() (float64, error) {
		took, err := b.interrupt(ctx, a)
		return took.Seconds(), err
	})
	return []reading{{samples: samples}}, err
}

// interrupt kills an agent while it waits for the model, and returns the time from its restart until it asks again.
func (b *bench) interrupt(ctx context.Context, a agent) (time.Duration, error) {
	const killedAt = 1
	j, held := b.model.assign(killedAt+1), make(chan struct{})
	var reached atomic.Bool
	j.hold = func(call context.Context, step int) {
		if step == killedAt && !reached.Swap(true) {
			close(held)
			<-call.Done()
		}
	}
	if err := a.detach(ctx, j); err != nil {
		return 0, err
	}
	select {
	case <-held:
	case <-ctx.Done():
		return 0, fmt.Errorf("the turn never came to step %d: %w", killedAt, ctx.Err())
	}
	if err := a.kill(ctx); err != nil {
		return 0, err
	}
	restarted := time.Now()
	if err := a.up(ctx); err != nil {
		return 0, err
	}
	exchanges, err := j.wait(ctx)
	if err != nil {
		return 0, err
	}
	for _, e := range exchanges {
		if e.received.After(restarted) {
			return e.received.Sub(restarted), a.drain(ctx)
		}
	}
	return 0, errors.New("the turn ended before the restart")
}
