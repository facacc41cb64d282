package workflows

import (
	"errors"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/agent"
	"github.com/herma-agent/herma/internal/approval"
	"github.com/herma-agent/herma/internal/question"
)

// clockSlack lets the database, whose clock decides, see an approval as late when the timer fires.
const clockSlack = 100 * time.Millisecond

// takeAnswers lets any client answer the task's approvals and questions.
func (l *loop) takeAnswers(ctx workflow.Context) error {
	return errors.Join(
		workflow.SetUpdateHandlerWithOptions(ctx, api.ApproveUpdate, l.answer, workflow.UpdateHandlerOptions{
			Validator: func(answer api.Answer) error { return asInvalidInput(approval.Check(answer)) },
		}),
		workflow.SetUpdateHandlerWithOptions(ctx, api.ReplyUpdate, l.reply, workflow.UpdateHandlerOptions{
			Validator: func(reply api.Reply) error { return asInvalidInput(question.Check(reply)) },
		}),
	)
}

func asInvalidInput(err error) error {
	if err == nil {
		return nil
	}
	return temporal.NewNonRetryableApplicationError(err.Error(), api.InvalidInputError, nil)
}

func (l *loop) reply(ctx workflow.Context, reply api.Reply) error {
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	request := agent.Replying{TaskID: l.awaitTaskID(ctx), Reply: reply}
	if err := workflow.ExecuteActivity(activityContext(ctx, "", "reply to "+reply.ID), acts.Reply, request).Get(ctx, nil); err != nil {
		return err
	}
	l.answered[reply.ID] = true
	return nil
}

func (l *loop) answer(ctx workflow.Context, answer api.Answer) (settled api.Approval, err error) {
	// Whoever answers hears what became of it, also when the task is being canceled.
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	request := agent.Answering{TaskID: l.awaitTaskID(ctx), Answer: answer}
	if err := workflow.ExecuteActivity(activityContext(ctx, "", "answer "+answer.ID), acts.Answer, request).Get(ctx, &settled); err != nil {
		return settled, err
	}
	l.answered[answer.ID] = true
	return settled, nil
}

func (l *loop) awaitTaskID(ctx workflow.Context) string {
	_ = workflow.Await(ctx, func() bool { return l.TaskID != "" }) // Nothing cancels it.
	return l.TaskID
}

// awaitAnswer returns when an approval or a question has an answer, or has expired.
func (l *loop) awaitAnswer(ctx workflow.Context, awaited agent.Awaited) error {
	options := workflow.AwaitOptions{Timeout: awaited.Wait + clockSlack, TimerOptions: workflow.TimerOptions{Summary: "wait for " + awaited.ID}}
	_, err := workflow.AwaitWithOptions(ctx, options, func() bool { return l.answered[awaited.ID] })
	delete(l.answered, awaited.ID)
	return err
}

// settleAnswers waits for answers that are being stored, since the workflow's end would leave their senders in the dark.
func settleAnswers(ctx workflow.Context) {
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	_ = workflow.Await(ctx, func() bool { return workflow.AllHandlersFinished(ctx) }) // Nothing cancels it.
}
