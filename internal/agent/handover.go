package agent

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/model"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/task"
)

// awaitHandover is the step of a turn that stands for a task in another profile. It calls no model, and ends as that task does.
func (a *Agent) awaitHandover(ctx context.Context, r *run, step Step) (Decision, error) {
	there := *r.settings.Handover
	ended, err := a.AwaitElsewhere(ctx, there)
	if invalid, ok := errors.AsType[*task.InvalidError](err); ok {
		ended = api.Task{Status: api.Failed, Error: invalid.Reason}
	} else if err != nil {
		return Decision{}, a.pause(ctx, r, 5*time.Second, fmt.Sprintf("the profile %s is out of reach: %s", there.Profile, a.preview(err.Error())))
	}
	view, err := a.view(ctx, r)
	if err != nil {
		return Decision{}, err
	}
	err = a.DB.InTx(ctx, func(q *store.Queries) error {
		// Steering that came as a signal would otherwise keep the turn from ending.
		if err := q.DeliverInbox(ctx, store.DeliverInboxParams{TaskID: r.ID, LogID: r.LogID, Step: step.Number}); err != nil || ended.Answer == "" {
			return err
		}
		return a.keepReply(r, step, view)(ctx, q, model.Reply{Message: model.Message{Content: ended.Answer}})
	})
	ending := &Ending{Step: step, Status: ended.Status, Report: ended.Status != api.Completed && ended.Answer != ""}
	if ended.Status != api.Completed {
		ending.Reason = fmt.Sprintf("%s, in the profile %s: %s", there.TaskID, there.Profile, a.preview(ended.Error))
	}
	return Decision{Said: a.preview(ended.Answer), End: ending}, err
}
