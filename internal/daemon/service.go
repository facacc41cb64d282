package daemon

import (
	"context"
	"errors"
	"runtime"
	"time"

	"github.com/herma-agent/herma/internal/home"
	"github.com/herma-agent/herma/internal/service"
	"github.com/herma-agent/herma/internal/wait"
)

// servicePatience outlasts the pause that a service manager makes between two starts.
const servicePatience = 12 * time.Second

// startService has the home's service start the daemon, if one is installed with this program, so that it stays supervised.
// The channel, which is nil if it does not, tells if the daemon does not come, or goes again before ctx ends.
func startService(ctx context.Context, root home.Home, binary string) <-chan error {
	s, err := service.For(root, runtime.GOOS)
	if err != nil || !s.Runs(binary) || s.Start(ctx) != nil {
		return nil
	}
	exited := make(chan error, 1)
	go func() {
		var came bool
		for until := time.Now().Add(servicePatience); ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
			if pid, _ := PID(root); pid != 0 {
				came = true
			} else if came || time.Now().After(until) {
				exited <- errors.New("the service did not bring it up")
				return
			}
		}
	}()
	return exited
}

// AwaitSeat is [TakeSeat] for a service, which stands by while a daemon that some command has started holds the seat.
// It takes over if that one crashes, and returns no seat if that one is stopped.
func AwaitSeat(ctx context.Context, h home.Home) (*Seat, error) {
	for {
		if seat, err := TakeSeat(ctx, h); !errors.Is(err, ErrRunning) {
			return seat, err
		}
		for pid := -1; pid != 0; pid, _ = PID(h) {
			if wait.For(ctx, time.Second) != nil {
				return nil, nil
			}
		}
		if WasStopped(h) {
			return nil, nil
		}
	}
}
