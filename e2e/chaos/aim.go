package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/crashpoint"
)

// maxMisses is how often the work may end before a fault's moment has come.
const maxMisses = 5

// inflict lands one fault on open work, and waits until that work moves again.
func (l *lane) inflict(ctx context.Context, f fault) (kill, error) {
	aim := l.aimAtPoint
	if f.isRandom() {
		aim = l.aimAtRandom
	}
	for range maxMisses {
		ready, err := aim(ctx, f)
		if err != nil {
			return kill{}, err
		}
		if ready {
			if k, err := l.strike(ctx, f); err != nil || k.open > 0 {
				return k, err
			}
		}
		f.passes, f.delay = 0, f.delay/2
	}
	return kill{}, errors.New("the work kept ending before the moment came")
}

// aimAtRandom adds to what the last kill left open, so that some tasks are hit more than once.
func (l *lane) aimAtRandom(ctx context.Context, f fault) (ready bool, err error) {
	open, err := l.openTasks(ctx)
	if err == nil && open < 3 {
		err = l.submit(ctx, batch(l.random, f.moment))
	}
	if err != nil {
		return false, err
	}
	time.Sleep(f.delay)
	open, err = l.openTasks(ctx)
	return open > 0, err
}

// aimAtPoint returns with the worker held at the fault's point. A point does not say who
// reached it, so it is armed only once the tasks stand where the right kind must be next.
func (l *lane) aimAtPoint(ctx context.Context, f fault) (ready bool, err error) {
	if err := l.drain(ctx); err != nil {
		return false, err
	}
	if err := l.lineUp(ctx, f.moment); err != nil {
		return false, err
	}
	for passes := f.passes; ; passes-- {
		if ready, err = l.awaitHit(ctx, f.point); !ready || passes == 0 {
			return ready, err
		}
		if err := errors.Join(l.disarm(f.point), l.arm(f.point)); err != nil {
			return false, err
		}
	}
}

// lineUp starts a batch, and arms the point while each conversation is held in its first reply.
func (l *lane) lineUp(ctx context.Context, m moment) error {
	if m.kind == checkedTurn {
		return l.lineUpGoal(ctx, m.point)
	}
	if m.kind == routineRun {
		return l.lineUpRoutine(ctx, m.point)
	}
	if m.kind == api.KindCurator {
		return l.lineUpCurator(ctx, m.point)
	}
	if m.kind == api.KindBatch || m.kind == api.KindEvolve {
		return l.lineUpSearch(ctx, m)
	}
	if m.kind.JobWorkflow() != "" {
		return l.lineUpJob(ctx, m)
	}
	held := m.kind
	if m.point == crashpoint.TaskBegun {
		held = api.KindTurn // What begins next is a queued turn, or else a review.
	}
	defer l.model.hold(held)()
	conversations := batch(l.random, m)
	if err := l.submit(ctx, conversations); err != nil {
		return err
	}
	if err := await(ctx, "the tasks call the model", 10*time.Millisecond, func(context.Context) (bool, error) {
		return l.model.holding() == len(conversations), nil
	}); err != nil {
		return err
	}
	return l.arm(m.point)
}

// awaitHit reports false if the work ends without reaching the point.
func (l *lane) awaitHit(ctx context.Context, point crashpoint.Point) (hit bool, err error) {
	err = await(ctx, fmt.Sprint("the worker reaches ", point), 30*time.Millisecond, func(ctx context.Context) (bool, error) {
		if _, err := os.Stat(l.pointFile(point) + crashpoint.HitSuffix); err == nil {
			hit = true
			return true, nil
		}
		open, err := l.openTasks(ctx)
		return open == 0, err
	})
	if !hit {
		err = errors.Join(err, l.disarm(point))
	}
	return hit, err
}

func (l *lane) pointFile(point crashpoint.Point) string {
	return filepath.Join(l.points(), string(point))
}

func (l *lane) arm(point crashpoint.Point) error { return os.WriteFile(l.pointFile(point), nil, 0o600) }

// disarm also lets a worker go on that is held at the point.
func (l *lane) disarm(point crashpoint.Point) error {
	return errors.Join(os.RemoveAll(l.pointFile(point)), os.RemoveAll(l.pointFile(point)+crashpoint.HitSuffix))
}
