package httpapi

import (
	"cmp"
	"context"
	"crypto/rand"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/task"
	"github.com/herma-agent/herma/internal/text"
)

const (
	defaultPageSize = 20
	maxPageSize     = 100
	maxWaitSeconds  = 3600
)

type newTask struct {
	taskOptions
	Prompt    string   `json:"prompt"`
	Images    [][]byte `json:"images,omitempty"`
	SessionID string   `json:"session_id"`
	Model     string   `json:"model"`
	Goal      string   `json:"goal"`
	Check     string   `json:"check"`
}

func (s *server) createTask(w http.ResponseWriter, r *http.Request) (err error) {
	var body newTask
	if err := readStrictly(w, r, maxTaskBytes, &body); err != nil {
		return err
	}
	o := order{fingerprint: fingerprint(body), accept: func(tx pgx.Tx, turn task.Turn) error {
		_, err := task.Accept(r.Context(), store.New(tx), turn)
		return err
	}}
	if o.Request, err = body.request(); err != nil {
		return err
	}
	o.Prompt, o.Images, o.SessionID, o.Model, o.Goal, o.Check = body.Prompt, body.Images, body.SessionID, body.Model, body.Goal, body.Check
	if o.Key, err = idempotencyKey(r); err != nil {
		return err
	}
	started, repeated, err := s.start(r.Context(), o)
	if err != nil {
		return err
	}
	nameTask(w, started, repeated)
	w.Header().Set("Location", "/v1/tasks/"+started.ID)
	writeJSON(w, http.StatusAccepted, started)
	return nil
}

// namedTask returns the task in the request's path.
func (s *server) namedTask(r *http.Request) (api.Task, error) {
	found, err := s.Client.Task(r.Context(), r.PathValue("id"))
	return found, orMissing(err)
}

func (s *server) getTask(w http.ResponseWriter, r *http.Request) error {
	seconds, err := number(r, "wait", 0, 0, maxWaitSeconds)
	if err != nil {
		return err
	}
	if seconds > 0 {
		ctx, cancel := context.WithTimeout(r.Context(), time.Duration(seconds)*time.Second)
		defer cancel()
		// However the wait ends, the look below says how things stand.
		_, _ = s.Client.Wait(ctx, r.PathValue("id"))
	}
	return s.respondWithTask(w, r, http.StatusOK)
}

func (s *server) respondWithTask(w http.ResponseWriter, r *http.Request, status int) error {
	found, err := s.namedTask(r)
	if err == nil {
		writeJSON(w, status, found)
	}
	return err
}

// listTasks pages by order of arrival, so tasks that come or go meanwhile shift no page.
func (s *server) listTasks(w http.ResponseWriter, r *http.Request) error {
	size, err := number(r, "limit", defaultPageSize, 1, maxPageSize)
	if err != nil {
		return err
	}
	before, err := number(r, "cursor", math.MaxInt, 1, math.MaxInt)
	if err != nil {
		return invalid("cursor", "must be the next_cursor of the page before")
	}
	statuses := []string{string(api.Queued), string(api.Running), string(api.Completed), string(api.Failed), string(api.Budget), string(api.Blocked), string(api.Canceled)}
	status := r.URL.Query().Get("status")
	if status != "" && !slices.Contains(statuses, status) {
		return invalid("status", "must be one of %s", strings.Join(statuses, ", "))
	}
	rows, err := s.DB.PageOfTurns(r.Context(), store.PageOfTurnsParams{
		BeforeArrival: int64(before), Status: status, SessionID: text.Clean(r.URL.Query().Get("session_id")), AtMost: size + 1,
	})
	if err != nil {
		return err
	}
	var ids []string
	for _, row := range rows[:min(size, len(rows))] {
		ids = append(ids, row.ID)
	}
	tasks, err := task.Reports(r.Context(), s.DB.Queries, ids)
	if err != nil {
		return err
	}
	page := listOf(tasks)
	if len(rows) > size {
		page.NextCursor = strconv.FormatInt(rows[size-1].Arrival, 10)
	}
	writeJSON(w, http.StatusOK, page)
	return nil
}

func (s *server) cancelTask(w http.ResponseWriter, r *http.Request) error {
	if err := s.Client.Cancel(r.Context(), r.PathValue("id")); err != nil {
		return orMissing(err)
	}
	return s.respondWithTask(w, r, http.StatusAccepted)
}

func (s *server) steerTask(w http.ResponseWriter, r *http.Request) error {
	var steer api.Steer
	if err := readStrictly(w, r, maxActionBytes, &steer); err != nil {
		return err
	}
	if strings.TrimSpace(steer.Text) == "" || len(steer.Text) > api.MaxInlineBytes {
		return invalid("text", "must have from 1 to %d bytes", api.MaxInlineBytes)
	}
	key, err := idempotencyKey(r)
	if err != nil {
		return err
	}
	found, err := s.namedTask(r)
	if err != nil {
		return err
	}
	if err := task.Steer(r.Context(), s.DB.Queries, found.ID, fingerprint(cmp.Or(key, rand.Text()), steer.Text), steer.Text); err != nil {
		return orConflict(err)
	}
	writeJSON(w, http.StatusAccepted, found)
	return nil
}
