// Package wait pauses in a way that a context can end.
package wait

import (
	"context"
	"time"
)

// For returns nil once the duration has passed, or ctx's error if that ends first.
func For(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(duration):
		return nil
	}
}
