package wire

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/herma-agent/herma/internal/gateway/platform"
)

const (
	firstPause = 200 * time.Millisecond
	// steady is how long a connection must last for the pauses to start over. One that is made and lost at once doesn't count.
	steady = time.Minute
)

// Reconnect runs connect again and again, with pauses that grow to longest, and tells the inbox why each run ended.
// It returns when ctx ends, with its error, when the token is refused, or when a run succeeds.
func Reconnect(ctx context.Context, inbox platform.Inbox, longest time.Duration, connect func(context.Context) error) error {
	for pause := firstPause; ; pause = min(2*pause, longest) {
		began := time.Now()
		err := connect(ctx)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err == nil {
			return nil
		}
		inbox.Health(err)
		if errors.Is(err, platform.ErrUnauthorized) {
			return err
		}
		if time.Since(began) > steady {
			pause = firstPause
		}
		wait := pause + rand.N(pause/4)
		if limit, ok := errors.AsType[*platform.RateLimit](err); ok {
			wait = max(wait, limit.Wait)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(wait):
		}
	}
}

// Insist repeats a step until it succeeds, and has the inbox show the fault meanwhile. It is for an app that would
// go on to later events, or never send this one again.
func Insist(ctx context.Context, inbox platform.Inbox, step func(context.Context) error) error {
	tries := 0
	err := Reconnect(ctx, inbox, 10*time.Second, func(ctx context.Context) error {
		tries++
		return step(ctx)
	})
	if err == nil && tries > 1 {
		inbox.Health(nil)
	}
	return err
}
