package httpapi

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"path/filepath"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/task"
	"github.com/herma-agent/herma/internal/text"
	"github.com/herma-agent/herma/starter"
)

const maxSteps = 1_000_000

// taskOptions are the flags of `herma run` that both ways of starting a task take.
type taskOptions struct {
	Workdir             string `json:"workdir"`
	MaxSteps            int    `json:"max_steps"`
	Learn               bool   `json:"learn"`
	Yes                 bool   `json:"yes"`
	WaitApprovalSeconds int    `json:"wait_approval_seconds"`
}

func (o taskOptions) request() (starter.Request, error) {
	switch longest := int(api.MaxApprovalWait / time.Second); {
	case o.Workdir != "" && !filepath.IsAbs(o.Workdir):
		return starter.Request{}, invalid("workdir", "must be an absolute path")
	case o.MaxSteps < 0 || o.MaxSteps > maxSteps:
		return starter.Request{}, invalid("max_steps", "must be from 0 to %d", maxSteps)
	case o.WaitApprovalSeconds < 0 || o.WaitApprovalSeconds > longest:
		return starter.Request{}, invalid("wait_approval_seconds", "must be from 0 to %d", longest)
	}
	return starter.Request{
		Workdir: o.Workdir, MaxSteps: o.MaxSteps, Learn: o.Learn, Yes: o.Yes, WaitApproval: time.Duration(o.WaitApprovalSeconds) * time.Second,
	}, nil
}

// fingerprint is equal for equal values, however their JSON was spelled.
func fingerprint(values ...any) string { return store.Hash([]byte(text.JSON(values))) }

// order is a request for a task, and how to tell that it has come before.
type order struct {
	starter.Request
	fingerprint string
	// findRepeat, if set, looks for the task of an earlier attempt at a request without a key. None is [store.ErrNotFound].
	findRepeat func(*store.Queries) (taskID string, err error)
	// accept stores the turn.
	accept func(pgx.Tx, task.Turn) error
}

// errRepeat keeps a request that has a task already from starting another.
var errRepeat = errors.New("the request has a task already")

// start returns an order's task, and reports whether an earlier request started it.
func (s *server) start(ctx context.Context, o order) (started api.Task, repeated bool, err error) {
	var earlier string
	started, err = s.Client.StartWith(ctx, o.Request, func(turn task.Turn) error {
		err := pgx.BeginFunc(ctx, s.DB.Pool(), func(tx pgx.Tx) (err error) {
			q := store.New(tx)
			if earlier, err = o.earlierTask(ctx, q, turn.ID); !errors.Is(err, store.ErrNotFound) {
				return err
			}
			if err := o.accept(tx, turn); err != nil {
				return err
			}
			return q.AddAPIRequest(ctx, store.AddAPIRequestParams{TaskID: turn.ID, Fingerprint: o.fingerprint, Listener: s.listener})
		})
		if err == nil && earlier != "" && earlier != turn.ID {
			return errRepeat
		}
		return err
	})
	if errors.Is(err, errRepeat) {
		started, err = s.Client.Task(ctx, earlier)
	}
	return started, earlier != "", err
}

// earlierTask holds off the request's twins until the transaction ends. id is that of the task that the order would start.
func (o order) earlierTask(ctx context.Context, q *store.Queries, id string) (string, error) {
	twins := id
	if o.Key == "" {
		twins = o.fingerprint
	}
	if err := q.LockAPIRequest(ctx, twins); err != nil {
		return "", err
	}
	// Without a key too, since a commit may have succeeded unheard.
	switch stored, err := q.APIRequestFingerprint(ctx, id); {
	case errors.Is(err, store.ErrNotFound) && o.Key == "" && o.findRepeat != nil:
		return o.findRepeat(q)
	case errors.Is(err, store.ErrNotFound) && o.Key != "":
		return "", cmp.Or(refuseDeleted(ctx, q, id), err)
	case err != nil:
		return "", err
	case stored != o.fingerprint:
		return "", refuse(http.StatusConflict, "idempotency_conflict", "this Idempotency-Key started task %s with a different request: use a new key", id)
	}
	return id, nil
}

// refuseDeleted keeps a key from giving a new task the id of a deleted one, whose workflow could not start again.
func refuseDeleted(ctx context.Context, q *store.Queries, id string) error {
	if deleted, err := q.WasTaskDeleted(ctx, id); err != nil || !deleted {
		return err
	}
	return refuse(http.StatusConflict, "idempotency_conflict", "this Idempotency-Key started task %s, whose conversation has been deleted: use a new key", id)
}

// nameTask tells a client, before any body, where to find its task again.
func nameTask(w http.ResponseWriter, t api.Task, repeated bool) {
	w.Header().Set("Herma-Task-Id", t.ID)
	w.Header().Set("Herma-Session-Id", api.SessionLabel(t.SessionID))
	if repeated {
		w.Header().Set("Idempotent-Replayed", "true")
	}
}
