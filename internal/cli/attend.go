package cli

import (
	"cmp"
	"context"
	"os"
	"os/signal"
	"strings"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/starter"
)

// attend starts a task, follows it to its end and prints its result. The first Ctrl-C cancels
// the task, even one that is just being accepted; a second ends this program.
func (a *app) attend(ctx context.Context, request starter.Request) (api.Task, error) {
	return a.attendTo(ctx, func() (api.Task, error) { return a.client.Start(ctx, request) })
}

func (a *app) attendTo(ctx context.Context, start func() (api.Task, error)) (api.Task, error) {
	interrupted, release := signal.NotifyContext(ctx, os.Interrupt)
	defer release()
	context.AfterFunc(interrupted, release)
	started, err := start()
	if err != nil {
		return started, err
	}
	disarm := context.AfterFunc(interrupted, func() {
		if err := a.client.Cancel(ctx, started.ID); err != nil {
			a.warn("herma: cancel %s: %v", started.ID, err)
		}
	})
	defer disarm()
	return a.follow(ctx, started.ID)
}

// follow shows a task's progress, and then its result.
func (a *app) follow(ctx context.Context, id string) (api.Task, error) {
	ended, streamed, err := a.watch(ctx, id)
	if err != nil {
		return ended, err
	}
	return ended, a.show(ended, func() {
		if ended.Answer != "" && strings.TrimSpace(streamed) != strings.TrimSpace(ended.Answer) {
			a.say("%s", ended.Answer)
		}
		if a.errTerm {
			a.aside("%s", footer(ended))
		}
	})
}

// watch shows a task's progress until it ends, and returns the last text that it has streamed.
func (a *app) watch(ctx context.Context, id string) (ended api.Task, streamed string, err error) {
	view := progress{console: &a.console, streams: a.outTerm && !a.json}
	asking := asker{app: a}
	ended, err = a.client.Follow(ctx, id, func(event api.Event) {
		view.show(event)
		asking.show(ctx, event)
	})
	asking.close()
	view.endLine()
	return ended, view.lastText, err
}

// exitFor turns the way that a task ended into the program's.
func exitFor(ended api.Task) error {
	if ended.Status == api.Completed {
		return nil
	}
	codes := map[api.Status]int{api.Budget: exitBudget, api.Blocked: exitBlocked, api.Canceled: exitCanceled}
	return &exitError{cmp.Or(codes[ended.Status], exitFailed), ended.Error}
}
