package starter

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"math"
	"path/filepath"
	"time"

	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/keyring"
	"github.com/herma-agent/herma/internal/policy"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/task"
)

// temporalTimeout bounds one call to Temporal, whose client would otherwise wait a minute for a dead server.
const temporalTimeout = 5 * time.Second

// Request is a task to start. It also takes this process's PATH, and its model, budget and safety settings as they are now.
type Request struct {
	Prompt string
	// Key, if set, makes starting idempotent: a later request from the same source with this key gets the first one's task.
	Key string
	// Images are PNG, JPEG, GIF or WebP files' contents.
	Images [][]byte
	// SessionID continues a conversation, after any turns that are ahead in it.
	SessionID string
	// Workdir is where tools work. The default is the conversation's folder, else "workspace" in the home.
	Workdir string
	// Model, if set, replaces the configured model's name, at the same provider.
	Model string
	// Goal becomes the conversation's standing goal. Check is a command that exits 0 when it is met, and without one a
	// judge decides. Check alone holds for this task only. A task with a goal is completed only once that is met.
	Goal, Check string
	// MaxSteps replaces the configured limit if it is positive.
	MaxSteps int
	// Learn asks for a review after the answer.
	Learn bool
	// Attended says that someone is waiting. If the model cannot be reached at all, the task
	// then fails within a minute or so, rather than waiting out the outage.
	Attended bool

	// Yes approves every dangerous command that can be approved without a person.
	Yes bool
	// WaitApproval is how long a dangerous command waits for [Client.Answer], and a question for
	// [Client.Reply]. With CanAnswer alone it is approvals.timeout, and with neither nobody is there.
	WaitApproval time.Duration
	CanAnswer    bool

	// FromChat marks a message from a chat app. Unless its source is the owner, it gets a guest's few tools, and reads only
	// its own folder. InGroup says that others read the replies, so that only a policy for this very source makes it the owner.
	FromChat, InGroup bool
}

// Start returns once a task is durably accepted. From then on it ends in a result, whatever is killed.
func (c *Client) Start(ctx context.Context, request Request) (api.Task, error) {
	turn, err := c.prepare(request)
	if err != nil {
		return api.Task{}, err
	}
	return c.submit(ctx, turn, func(q *store.Queries, turn task.Turn) error {
		_, err := task.Accept(ctx, q, turn)
		return err
	})
}

// submit stores a task with accept, which may be repeated, and hands it to its conversation's Session.
func (c *Client) submit(ctx context.Context, turn task.Turn, accept func(*store.Queries, task.Turn) error) (api.Task, error) {
	return call(ctx, c, func(l *link) (api.Task, error) {
		turn.Host = l.services.Host
		if err := accept(l.DB.Queries, turn); err != nil {
			return api.Task{}, err
		}
		accepted, err := task.Report(ctx, l.DB.Queries, turn.ID)
		if err != nil {
			return api.Task{}, err
		}
		// The task is stored, so if this fails a worker submits it within seconds.
		submit, cancel := context.WithTimeout(ctx, temporalTimeout)
		defer cancel()
		_ = l.Turns(submit, accepted.SessionID)
		return accepted, nil
	})
}

func (c *Client) prepare(request Request) (task.Turn, error) {
	turn, err := c.draft(request)
	if err != nil {
		return turn, err
	}
	return turn, turn.Validate()
}

// draft gives a request an id and this process's settings.
func (c *Client) draft(request Request) (task.Turn, error) {
	if request.MaxSteps < 0 {
		return task.Turn{}, task.Invalid("the number of steps cannot be negative")
	}
	cfg, err := c.configFor(request.Model)
	if err != nil {
		return task.Turn{}, err
	}
	settings, err := task.NewSettings(cfg, policy.Origin{Source: c.options.Source, Yes: request.Yes, Present: request.CanAnswer, Wait: request.WaitApproval, FromChat: request.FromChat, InGroup: request.InGroup})
	if err != nil {
		return task.Turn{}, err
	}
	if request.Workdir != "" {
		if settings.Workdir, err = filepath.Abs(request.Workdir); err != nil {
			return task.Turn{}, err
		}
	}
	settings.Budget.Steps = cmp.Or(request.MaxSteps, settings.Budget.Steps)
	settings.Review.Asked, settings.Attended = request.Learn, request.Attended
	turn := task.Turn{
		ID: c.TaskID(cmp.Or(request.Key, rand.Text())), SessionID: request.SessionID, Prompt: request.Prompt, Images: request.Images,
		Source: c.options.Source, Settings: settings, Goal: task.Goal{Text: request.Goal, Check: request.Check}, Redact: c.secrets().Redact,
	}
	return turn, nil
}

// TaskID returns the id of the task that a request with this [Request.Key] starts.
func (c *Client) TaskID(key string) string { return task.IDFrom(c.options.Source + "\x00" + key) }

// secrets returns those that this process can know of.
func (c *Client) secrets() *keyring.Ring {
	keys := new(keyring.Ring)
	if cfg, err := config.Load(c.home); err == nil {
		keys.Add(keyring.Of(cfg)...)
	}
	return keys
}

// Run starts a task and waits for it to end. How it ended is in the task's status, not in the error.
func (c *Client) Run(ctx context.Context, request Request) (api.Task, error) {
	started, err := c.Start(ctx, request)
	if err != nil {
		return started, err
	}
	return c.Wait(ctx, started.ID)
}

// Task returns a task as it stands.
func (c *Client) Task(ctx context.Context, id string) (api.Task, error) {
	return call(ctx, c, func(l *link) (api.Task, error) { return task.Report(ctx, l.DB.Queries, id) })
}

// TaskFilter picks tasks to list.
type TaskFilter struct {
	// Limit is the most to return. The default is 100.
	Limit int
	// Background includes reviews and subagents.
	Background bool
}

// Tasks returns the latest tasks, newest first.
func (c *Client) Tasks(ctx context.Context, filter TaskFilter) ([]api.Task, error) {
	return call(ctx, c, func(l *link) ([]api.Task, error) {
		ids, err := l.DB.RecentTaskIDs(ctx, filter.Background, limitOr(filter.Limit))
		if err != nil {
			return nil, err
		}
		return task.Reports(ctx, l.DB.Queries, ids)
	})
}

func limitOr(limit int) int {
	if limit <= 0 {
		return 100
	}
	return min(limit, math.MaxInt32)
}

// Steer redirects a task at its next step. A task that has ended refuses.
func (c *Client) Steer(ctx context.Context, id, text string) error {
	if handed, err := c.whereHandedOver(ctx, id, func(other *Client, id string) error { return other.Steer(ctx, id, text) }); handed || err != nil {
		return err
	}
	key := rand.Text()
	return act(ctx, c, func(l *link) error { return task.Steer(ctx, l.DB.Queries, id, key, text) })
}

// Cancel asks a task to stop, with its model call and its commands. [Client.Wait] tells when
// it has. A task that has ended stays as it is.
func (c *Client) Cancel(ctx context.Context, id string) error {
	// A profile that has gone has nothing left to stop.
	if _, err := c.whereHandedOver(ctx, id, func(other *Client, id string) error { return other.Cancel(ctx, id) }); err != nil && !IsInvalid(err) {
		return err
	}
	return act(ctx, c, func(l *link) error {
		found, err := task.CancelIfQueued(ctx, l.DB.Queries, id)
		if err != nil || found.Status != api.Running {
			return err
		}
		ctx, cancel := context.WithTimeout(ctx, temporalTimeout)
		defer cancel()
		// Naming the first run follows continue-as-new, and spares a later workflow with the same id.
		_, err = l.Temporal.WorkflowService().RequestCancelWorkflowExecution(ctx, &workflowservice.RequestCancelWorkflowExecutionRequest{
			Namespace:           l.services.Temporal.Namespace,
			WorkflowExecution:   &common.WorkflowExecution{WorkflowId: found.WorkflowID},
			FirstExecutionRunId: found.RunID,
			Identity:            c.options.Source,
		})
		if _, gone := errors.AsType[*serviceerror.NotFound](err); gone {
			return task.Abandon(ctx, l.DB.Queries, id, api.Canceled, task.CanceledReason)
		}
		return err
	})
}
