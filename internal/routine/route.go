package routine

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/task"
	"github.com/herma-agent/herma/internal/text"
)

// A route's limits, unless it states its own.
const (
	defaultRatePerMinute = 30
	defaultBodyBytes     = 1 << 20
	defaultParallel      = 4
)

const (
	// largestBodyBytes is GitHub's own limit.
	largestBodyBytes  = 25 << 20
	mostParallel      = 64
	maxRouteNameBytes = 64
	// maxBacklog bounds the runs that wait on one route.
	maxBacklog = 10_000
)

// RoutesPath is where routes are served, each under its name.
const RoutesPath = "/webhooks/"

var (
	routeName    = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]*$`)
	variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)
)

// SecretVariable is the variable in .env that holds a secret which was given for the route with this name.
func SecretVariable(name string) string {
	// A hyphen is doubled, so that a-b and a_b do not share one.
	return "WEBHOOK_SECRET_" + strings.ToUpper(strings.ReplaceAll(strings.TrimSpace(name), "-", "__"))
}

// checkRoute fills in a route's limits, and refuses a job that has any of a route's options.
func (r *Routine) checkRoute() error {
	if !r.isRoute() {
		if r.SecretEnv != "" || len(r.Events)+len(r.Filters)+r.RatePerMinute+r.MaxBodyBytes+r.Parallel > 0 {
			return task.Invalid("a secret, events, filters and limits on deliveries are for webhooks")
		}
		return nil
	}
	r.RatePerMinute, r.MaxBodyBytes = cmp.Or(r.RatePerMinute, defaultRatePerMinute), cmp.Or(r.MaxBodyBytes, defaultBodyBytes)
	r.Parallel, r.SecretEnv = cmp.Or(r.Parallel, defaultParallel), cmp.Or(r.SecretEnv, SecretVariable(r.Name))
	switch {
	case !routeName.MatchString(r.Name) || len(r.Name) > maxRouteNameBytes:
		return task.Invalid("a webhook's name has up to %d letters, digits, - and _, and starts with a letter or a digit", maxRouteNameBytes)
	case !variableName.MatchString(r.SecretEnv) || len(r.SecretEnv) > maxNameBytes:
		return task.Invalid("%q is not the name of a variable", text.Preview(r.SecretEnv, 80))
	case r.Schedule != "" || r.Repeat != 0:
		return task.Invalid("a webhook has no schedule")
	case r.MaxBodyBytes > largestBodyBytes:
		return task.Invalid("a body may have at most %d bytes", largestBodyBytes)
	case r.Parallel > mostParallel:
		return task.Invalid("at most %d runs may go at once", mostParallel)
	}
	for _, filter := range r.Filters {
		if !filterShape().MatchString(filter) {
			return task.Invalid("%q is not a filter: write FIELD=VALUE or FIELD!=VALUE, such as workflow_run.conclusion=failure", text.Preview(filter, 80))
		}
	}
	return nil
}

// Delivery is one request to a route.
type Delivery struct {
	Route  string
	Header http.Header
	Body   io.Reader
}

// Receipt is the answer to a delivery.
type Receipt struct {
	Code int `json:"-"`
	// Status is accepted, duplicate, ignored or refused.
	Status string `json:"status"`
	Reason string `json:"reason,omitempty"`
	RunID  string `json:"run_id,omitempty"`
	// RoutineID is set if there is a new run.
	RoutineID string `json:"-"`
}

func refused(code int, format string, args ...any) Receipt {
	return Receipt{Code: code, Status: "refused", Reason: fmt.Sprintf(format, args...)}
}

// Receive checks a delivery, and stores its run. Only a stored run uses up a delivery's id. secret looks a variable up.
func Receive(ctx context.Context, db *store.Queries, d Delivery, secret func(variable string) (string, error)) (Receipt, error) {
	r, err := fromRow(db.GetRoute(ctx, text.Clean(d.Route)))
	if errors.Is(err, store.ErrNotFound) {
		return refused(http.StatusNotFound, "there is no such webhook"), nil
	} else if err != nil {
		return Receipt{}, err
	}
	body, err := io.ReadAll(io.LimitReader(d.Body, int64(r.MaxBodyBytes)+1))
	if err != nil {
		return refused(http.StatusBadRequest, "the body was cut short"), nil
	} else if len(body) > r.MaxBodyBytes {
		return refused(http.StatusRequestEntityTooLarge, "the body is larger than %d bytes", r.MaxBodyBytes), nil
	}
	key, err := secret(r.SecretEnv)
	if err != nil {
		return Receipt{}, err
	}
	if err := verify(d.Header, body, key, time.Now()); err != nil {
		return refused(http.StatusUnauthorized, "%v", err), nil
	}
	p, err := readPayload(d.Header, body)
	if err != nil {
		return refused(http.StatusBadRequest, "%v", err), nil
	}
	if why := r.ignores(p); why != "" {
		return Receipt{Code: http.StatusOK, Status: "ignored", Reason: why}, nil
	}
	id := deliveryID(d.Header, body)
	run := r.newRun(api.ByWebhook, cmp.Or(id, rand.Text()), time.Now())
	run.DeliveryID, run.Event, run.Payload = text.Preview(text.Clean(id), 200), p.event, p.text
	return r.enqueue(ctx, db, run)
}

// deliveryID returns what the sender calls a delivery, and any repeat of it. Failing that, a signature over the time tells a repeat.
func deliveryID(h http.Header, body []byte) string {
	// GitLab gives the same one to an event that a webhook has caused in its turn.
	event := h.Get("X-Gitlab-Event-UUID")
	if event != "" {
		event += "/" + store.Hash(body)[:12]
	}
	return cmp.Or(h.Get("X-GitHub-Delivery"), h.Get("Idempotency-Key"), event, h.Get("X-Request-ID"), strings.ToLower(h.Get(timedSignature)))
}

func (r Routine) enqueue(ctx context.Context, db *store.Queries, run store.AddRoutineRunParams) (receipt Receipt, err error) {
	err = db.InTx(ctx, func(q *store.Queries) error {
		if _, err := q.LockRoutine(ctx, r.ID); err != nil {
			return err
		}
		if _, err := q.GetRoutineRun(ctx, run.ID); !errors.Is(err, store.ErrNotFound) {
			receipt = Receipt{Code: http.StatusOK, Status: "duplicate", RunID: run.ID}
			return err
		}
		load, err := q.RouteLoad(ctx, r.ID)
		switch {
		case err != nil:
			return err
		case load.LastMinute >= r.RatePerMinute:
			receipt = refused(http.StatusTooManyRequests, "this webhook takes %d deliveries a minute", r.RatePerMinute)
		case load.Open >= maxBacklog:
			receipt = refused(http.StatusTooManyRequests, "%d runs of this webhook wait already", load.Open)
		default:
			receipt = Receipt{Code: http.StatusAccepted, Status: "accepted", RunID: run.ID, RoutineID: r.ID}
			return q.AddRoutineRun(ctx, run)
		}
		return nil
	})
	return receipt, err
}
