package starter

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/daemon"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/task"
	"github.com/herma-agent/herma/internal/wait"
)

// pollInterval is how soon a waiting client notices what no signal tells it, such as the daemon's death.
const pollInterval = time.Second

// Wait returns a task once it has ended. If ctx ends first, the task goes on.
func (c *Client) Wait(ctx context.Context, id string) (api.Task, error) {
	return c.Follow(ctx, id, nil)
}

// Follow is [Client.Wait] that passes each event of the task, from its start, to show.
// It restarts a daemon that crashes meanwhile, and waits for one that was stopped.
func (c *Client) Follow(ctx context.Context, id string, show func(api.Event)) (latest api.Task, err error) {
	story := newStory(show)
	story.secrets = sync.OnceValue(c.secrets)
	err = c.watch(ctx, id, story.notice, func(l *link, signal store.Signal) (done bool, err error) {
		// A step's first text waits for a look, so that steering is told before it.
		if signal.Text != "" && (show == nil || story.shown != "") && story.preview(signal) {
			return false, nil
		}
		// The task is read first, so that no message of a task that has ended can be missed.
		if latest, err = task.Report(ctx, l.DB.Queries, id); err != nil {
			return false, err
		}
		if err := story.catchUp(ctx, l.DB, latest); err != nil {
			return false, err
		}
		story.preview(signal)
		return latest.Status.Final(), nil
	})
	return latest, err
}

// WaitAll returns when no task of any kind is queued or running. notice, if set, hears why that is held up.
func (c *Client) WaitAll(ctx context.Context, notice func(string)) error {
	story := newStory(func(event api.Event) {
		if notice != nil {
			notice(event.Text)
		}
	})
	return c.watch(ctx, "", story.notice, func(l *link, _ store.Signal) (bool, error) {
		open, err := l.DB.OpenTasks(ctx)
		if waiting := slices.IndexFunc(open, func(t store.OpenTasksRow) bool { return t.Waiting != "" }); waiting >= 0 {
			story.notice(open[waiting].Waiting)
		}
		if len(open) > 0 {
			// With many tasks, signals come faster than is worth looking.
			err = errors.Join(err, wait.For(ctx, 50*time.Millisecond))
		}
		if len(open) > 0 || err != nil {
			return false, err
		}
		busy, err := l.DB.HasOpenWork(ctx)
		return !busy && err == nil, err
	})
}

// watch calls look at each signal about a task, and from time to time, until it reports that it is done.
func (c *Client) watch(ctx context.Context, taskID string, notice func(string), look func(*link, store.Signal) (bool, error)) error {
	l, err := c.greet(ctx, true)
	if err != nil {
		return err
	}
	signals, leave := c.signals.follow(c, taskID)
	defer leave()
	poll := time.NewTicker(pollInterval)
	defer poll.Stop()
	var signal store.Signal
	for {
		done, err := look(l, signal)
		if ctx.Err() != nil && !done {
			return ctx.Err()
		}
		if gone := c.checkHome(); gone != nil && !done {
			return gone
		}
		if done || err != nil && !isPassing(err) {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case signal = <-signals:
			// One look answers any number of bare signals.
			for signal.Text == "" && len(signals) > 0 {
				signal = <-signals
			}
			if err == nil {
				continue
			}
		case <-poll.C:
			signal = store.Signal{}
		}
		l = c.mend(ctx, l, err, notice)
	}
}

// mend checks on the daemon, and starts it again after a crash. lost is why the last look failed, if it did.
func (c *Client) mend(ctx context.Context, l *link, lost error, notice func(string)) *link {
	if c.isInside() {
		return l
	}
	pid, _ := daemon.PID(c.home)
	stopped := pid == 0 && daemon.WasStopped(c.home)
	switch {
	case stopped:
		notice("the daemon was stopped; work goes on after `herma up`")
		return l
	case pid == 0:
		notice("the daemon died; starting it again")
	case lost != nil:
		notice("the database is unreachable; work goes on once it is back")
	case int64(pid) == c.greeted.Load():
		// A new daemon would need this client's keys.
		return cmp.Or(c.current(), l)
	}
	fresh, err := c.greet(ctx, pid == 0)
	if err != nil {
		if ctx.Err() == nil && !errors.Is(err, daemon.ErrNotRunning) {
			notice(err.Error())
		}
		return l
	}
	return fresh
}
