package activities

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// sleeper is a step that takes as long as its input says, and counts its starts and interruptions.
type sleeper struct{ starts, interruptions atomic.Int32 }

func (s *sleeper) step(ctx context.Context, length time.Duration) (string, error) {
	s.starts.Add(1)
	select {
	case <-time.After(length):
		return "slept", nil
	case <-ctx.Done():
		s.interruptions.Add(1)
		return "", ctx.Err()
	}
}

func inFakeTime(t *testing.T, limit int, test func(*testing.T, *HeadStarts, *sleeper)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		h := NewHeadStarts(limit)
		defer h.Stop()
		test(t, h, new(sleeper))
	})
}

func TestAQuickStepNeedsNoActivity(t *testing.T) {
	inFakeTime(t, 1, func(t *testing.T, h *HeadStarts, s *sleeper) {
		assert.Equal(t, Tried[string]{Done: true, Result: "slept"}, try(t.Context(), h, patience/2, s.step))
		assert.Empty(t, h.unclaimed)
	})
}

func TestASlowStepRunsOnceAndUninterrupted(t *testing.T) {
	inFakeTime(t, 1, func(t *testing.T, h *HeadStarts, s *sleeper) {
		for range 2 {
			ctx, cancel := context.WithCancel(t.Context())
			assert.False(t, try(ctx, h, time.Hour, s.step).Done)
			cancel()
		}
		out, err := takingOver(h, s.step)(t.Context(), time.Hour)
		require.NoError(t, err)
		assert.Equal(t, "slept", out)
		assert.EqualValues(t, 1, s.starts.Load())
	})
}

func TestAStepEndsWithItsActivityOrForWantOfOne(t *testing.T) {
	inFakeTime(t, 2, func(t *testing.T, h *HeadStarts, s *sleeper) {
		try(t.Context(), h, time.Hour, s.step)
		try(t.Context(), h, 2*time.Hour, s.step)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err := takingOver(h, s.step)(ctx, time.Hour)
		require.ErrorIs(t, err, context.Canceled)
		time.Sleep(unclaimedLife)
		assert.EqualValues(t, 2, s.interruptions.Load())
		assert.Empty(t, h.unclaimed)
	})
}

func TestTheActivityGetsAFailureOrAPanic(t *testing.T) {
	inFakeTime(t, 1, func(t *testing.T, h *HeadStarts, _ *sleeper) {
		for want, step := range map[string]func(context.Context, int) (int, error){
			"refused":    func(context.Context, int) (int, error) { return 0, errors.New("refused") },
			"panic: bug": func(context.Context, int) (int, error) { panic("bug") },
		} {
			assert.False(t, try(t.Context(), h, 1, step).Done)
			_, err := takingOver(h, func(context.Context, int) (int, error) { return 0, nil })(t.Context(), 1)
			require.ErrorContains(t, err, want)
		}
	})
}

func TestNoHeadStartPastTheLimitOrAmongSeveralWorkers(t *testing.T) {
	inFakeTime(t, 1, func(t *testing.T, h *HeadStarts, s *sleeper) {
		try(t.Context(), h, time.Hour, s.step)
		assert.False(t, try(t.Context(), h, 0, s.step).Done)
		assert.False(t, try(t.Context(), nil, 0, s.step).Done)
		assert.EqualValues(t, 1, s.starts.Load())
	})
}
