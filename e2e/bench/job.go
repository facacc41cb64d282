package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
)

// job is the model's side of one turn: so many shell steps, and then an answer.
type job struct {
	id, steps int
	// shellTool is what the agent calls the tool for a step.
	shellTool string
	// conversation names the one that the turn joins. Without a name it has one to itself.
	conversation string
	keepRequests bool
	// hold, if set, is called before each reply, which waits for it. The context ends if the agent hangs up.
	hold func(ctx context.Context, step int)
	// answered is closed when the answer is sent.
	answered chan struct{}

	mu        sync.Mutex
	exchanges []exchange
	err       error
}

func (j *job) prompt() string { return fmt.Sprintf("Do job %d.", j.id) }

func (j *job) answer() string { return fmt.Sprintf("Job %d is finished.", j.id) }

func (j *job) record(e exchange) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if e.step == j.steps && !slices.ContainsFunc(j.exchanges, func(e exchange) bool { return e.step == j.steps }) {
		close(j.answered)
	}
	j.exchanges = append(j.exchanges, e)
}

func (j *job) fail(err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.err = err
}

// wait returns the job's exchanges once the model has sent its answer.
func (j *job) wait(ctx context.Context) (timeline, error) {
	select {
	case <-j.answered:
	case <-ctx.Done():
		return nil, fmt.Errorf("job %d never came to its answer: %w", j.id, ctx.Err())
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Clone(j.exchanges), j.err
}

// door is a way to give an agent a job. It returns what the user is shown.
type door func(context.Context, *job) (string, error)

// run takes the job through a door, and returns the agent's share of the time until the user had the answer.
func (j *job) run(ctx context.Context, through door) (time.Duration, timeline, error) {
	began := time.Now()
	shown, err := through(ctx, j)
	took := time.Since(began)
	if err != nil {
		return 0, nil, err
	}
	if !strings.Contains(shown, j.answer()) {
		return 0, nil, fmt.Errorf("the answer is %q, not %q", shown, j.answer())
	}
	exchanges, err := j.wait(ctx)
	return took - exchanges.modelTime(), exchanges, err
}
