package httpapi

import (
	"context"
	"net/http"
	"strings"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/approval"
	"github.com/herma-agent/herma/internal/question"
)

func (s *server) streamEvents(w http.ResponseWriter, r *http.Request) error {
	ctx, lastID := r.Context(), r.Header.Get("Last-Event-ID")
	found, err := s.namedTask(r)
	if err != nil {
		return err
	}
	if lastID == endID {
		w.WriteHeader(http.StatusNoContent) // This stops an EventSource from connecting again.
		return nil
	}
	from, err := parseCursor(lastID)
	if err != nil {
		return err
	}
	out := openStream(w, keepAliveInterval)
	defer out.close()
	events := resume(from,
		func(id string, event api.Event) { out.event(id, string(event.Kind), event) },
		func(id string) (api.Event, bool) { return s.closing(ctx, id) })
	events.closeWaits()
	// After an error the stream just ends, and the client learns the cause as it connects again.
	if ended, err := s.Client.Follow(ctx, found.ID, events.tell); err == nil {
		events.finish()
		out.event(endID, "done", ended)
	}
	return nil
}

// closing returns the event that ends the wait for an approval or a question. One that cannot be read counts as open.
func (s *server) closing(ctx context.Context, id string) (event api.Event, closed bool) {
	if strings.HasPrefix(id, "q_") {
		found, err := question.Find(ctx, s.DB.Queries, id)
		return api.Event{Kind: api.EventQuestion, Text: found.Text, Question: &found}, err == nil && !found.Open
	}
	found, err := approval.Find(ctx, s.DB.Queries, id)
	return api.Event{Kind: api.EventApproval, Text: found.Reason, Approval: &found}, err == nil && found.Status != api.Pending
}
