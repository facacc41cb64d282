package main

import (
	"context"
	"fmt"
	"log"
	"slices"
	"time"

	"github.com/herma-agent/herma/internal/wait"
)

func (b *bench) idle(ctx context.Context, a agent) ([]reading, error) {
	const looks = 10
	if err := b.warm(ctx, a); err != nil {
		return nil, err
	}
	processes, err := a.stack()
	if err != nil {
		return nil, err
	}
	working, err := processes.memory()
	if err != nil {
		return nil, err
	}
	if err := wait.For(ctx, b.size.settle); err != nil {
		return nil, err
	}
	var held shares
	var samples []float64
	began := time.Now()
	used, err := spent(a, func() (_ int, err error) {
		for range looks {
			if err := wait.For(ctx, b.size.idle/looks); err != nil {
				return 0, err
			}
			if held, err = processes.memory(); err != nil {
				return 0, err
			}
			samples = append(samples, held.total())
		}
		return 1, nil
	})
	cpu := used.since(nil, inMilliseconds(time.Since(began))/100)
	return []reading{
		{samples, "memory at the end: " + held.format(mebibytes) + "; right after the turn: " + working.format(mebibytes)},
		{[]float64{cpu.total()}, "CPU: " + cpu.format(percent)},
	}, err
}

// soak runs one short turn after another, by HTTP and by command line, and looks at the memory between them.
func (b *bench) soak(ctx context.Context, a agent) ([]reading, error) {
	const looks, length = 60, 10
	if err := b.warm(ctx, a); err != nil {
		return nil, err
	}
	processes, err := a.stack()
	if err != nil {
		return nil, err
	}
	var series []float64
	var turns int
	doors := []door{a.command, a.post}
	for began := time.Now(); len(series) < looks; {
		for due := b.size.soak * time.Duration(len(series)+1) / looks; time.Since(began) < due; turns++ {
			if _, _, err := b.model.assign(length).run(ctx, doors[turns%len(doors)]); err != nil {
				return nil, err
			}
		}
		held, err := processes.memory()
		if err != nil {
			return nil, err
		}
		if series = append(series, held.total()); len(series)%5 == 0 {
			log.Printf("after %s and %d turns: %s", time.Since(began).Round(time.Second), turns, held.format(mebibytes))
		}
	}
	note := fmt.Sprintf("%d turns of %d steps in %s; the median PSS of each quarter:", turns, length, b.size.soak)
	for quarter := range slices.Chunk(series, looks/4) {
		note += " " + mebibytes.format(median(quarter))
	}
	return []reading{{[]float64{drift(series)}, note}}, nil
}
