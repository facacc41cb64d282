package remote

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/herma-agent/herma/internal/atomicfile"
	"github.com/herma-agent/herma/internal/wait"
)

const (
	// daytonaMaxDiskGB is the most that Daytona gives a sandbox, and less than Herma's default.
	daytonaMaxDiskGB = 10
	// daytonaPatience allows for an image to be pulled, or an archived sandbox to be restored.
	daytonaPatience = 10 * time.Minute
)

// daytonaRests are the states that need no waiting for. A sandbox can be started while it is being archived.
var daytonaRests = []string{"", "started", "stopped", "paused", "archiving", "archived", "error", "build_failed"}

// daytona is a sandbox of Daytona's.
type daytona struct {
	target
	client client
}

func newDaytona(t target) (*daytona, error) {
	return &daytona{t, client{program: "daytona", env: t.options.Env}}, t.requireCloudSettings()
}

func (d *daytona) exec(ctx context.Context, script string) ([]byte, error) {
	return textOnly(func(ctx context.Context, line string) ([]byte, error) {
		// One argument, which every version of the CLI passes on as it is.
		return d.client.run(ctx, "exec", d.name, "--", line)
	}).exec(ctx, script)
}

func (d *daytona) check(ctx context.Context) error { return d.client.do(ctx, "list", "--format=json") }

func (d *daytona) running(ctx context.Context) (bool, error) {
	state, err := d.state(ctx)
	return state == "started", err
}

// state is empty if there is no such sandbox.
func (d *daytona) state(ctx context.Context) (string, error) {
	info, err := d.client.run(ctx, "info", d.name, "--format=json")
	if err != nil {
		if strings.Contains(strings.ToLower(err.Error()), "not found") && d.check(ctx) == nil {
			return "", nil
		}
		return "", err
	}
	var sandbox struct{ State string }
	if err := json.Unmarshal(info, &sandbox); err != nil {
		return "", fmt.Errorf("read the sandbox's state: %w", err)
	}
	if sandbox.State == "destroyed" {
		return "", nil
	}
	return sandbox.State, nil
}

// settle waits for a change of state to end. The CLI returns once a change is accepted, and Daytona takes no other meanwhile.
func (d *daytona) settle(ctx context.Context) (string, error) {
	deadline := time.Now().Add(daytonaPatience)
	for pause := 50 * time.Millisecond; ; pause = min(2*pause, 2*time.Second) {
		state, err := d.state(ctx)
		switch {
		case err != nil || slices.Contains(daytonaRests, state):
			return state, err
		case time.Now().After(deadline):
			return state, fmt.Errorf("the sandbox is still %s after %s", state, daytonaPatience)
		}
		if wait.For(ctx, pause) != nil {
			return state, ctx.Err()
		}
	}
}

func (d *daytona) start(ctx context.Context) error {
	state, err := d.settle(ctx)
	switch {
	case err != nil, state == "started":
		return err
	case state == "":
		err = d.create(ctx)
	default:
		err = d.client.do(ctx, "start", d.name)
	}
	if err != nil {
		return err
	}
	if state, err = d.settle(ctx); err == nil && state != "started" {
		return fmt.Errorf("the sandbox did not start, and its state is %q: `daytona info %s` says why", state, d.name)
	}
	return err
}

func (d *daytona) create(ctx context.Context) error {
	// The CLI takes an image only in this form.
	dockerfile := d.path("Dockerfile")
	if err := atomicfile.Write(dockerfile, []byte("FROM "+d.place.Image+"\n"), 0o600); err != nil {
		return err
	}
	args := []string{"create", "--name=" + d.name, "--dockerfile=" + dockerfile, "--auto-stop=60"}
	if d.place.CPU > 0 {
		args = append(args, fmt.Sprintf("--cpu=%.0f", math.Ceil(d.place.CPU)))
	}
	if d.place.MemoryMB > 0 {
		// The CLI's help says MB, but it hands the number to an API that takes GB.
		args = append(args, fmt.Sprintf("--memory=%d", gigabytes(d.place.MemoryMB)))
	}
	if d.place.DiskMB > 0 {
		args = append(args, fmt.Sprintf("--disk=%d", min(gigabytes(d.place.DiskMB), daytonaMaxDiskGB)))
	}
	if d.place.NoNetwork {
		args = append(args, "--network-block-all")
	}
	if !d.place.Persistent {
		args = append(args, "--auto-delete=0")
	}
	return d.client.do(ctx, args...)
}

func gigabytes(megabytes int) int { return (megabytes + 1023) / 1024 }

func (d *daytona) stop(ctx context.Context) error {
	state, err := d.state(ctx)
	switch {
	case err != nil, state == "":
		return err
	case !d.place.Persistent:
		return d.client.do(ctx, "delete", d.name)
	case state == "started":
		return d.client.do(ctx, "stop", d.name)
	}
	return nil
}
