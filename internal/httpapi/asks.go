package httpapi

import (
	"math"
	"net/http"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/approval"
	"github.com/herma-agent/herma/internal/question"
	"github.com/herma-agent/herma/starter"
)

// listApprovals needs no pages, since a task that waits for one asks for no more.
func (s *server) listApprovals(w http.ResponseWriter, r *http.Request) error {
	pending, err := s.Client.Approvals(r.Context(), starter.ApprovalFilter{Limit: math.MaxInt32})
	if err == nil {
		writeJSON(w, http.StatusOK, listOf(pending))
	}
	return err
}

func (s *server) answerApproval(w http.ResponseWriter, r *http.Request) error {
	var body struct {
		Approve *bool     `json:"approve"`
		Scope   api.Scope `json:"scope"`
		Reason  string    `json:"reason"`
	}
	if err := readStrictly(w, r, maxActionBytes, &body); err != nil {
		return err
	}
	if body.Approve == nil {
		return invalid("approve", "must be true or false")
	}
	found, err := approval.Find(r.Context(), s.DB.Queries, r.PathValue("id"))
	if err != nil {
		return orMissing(err)
	}
	answer := api.Answer{ID: found.ID, Approve: *body.Approve, Scope: body.Scope, Reason: body.Reason, By: Source}
	if err := approval.Check(answer); err != nil {
		return err
	}
	if found, err = s.Client.Answer(r.Context(), answer); err == nil {
		writeJSON(w, http.StatusOK, found)
	}
	return orConflict(err)
}

func (s *server) listQuestions(w http.ResponseWriter, r *http.Request) error {
	open, err := s.Client.Questions(r.Context())
	if err == nil {
		writeJSON(w, http.StatusOK, listOf(open))
	}
	return err
}

func (s *server) replyToQuestion(w http.ResponseWriter, r *http.Request) error {
	var body struct {
		Text string `json:"text"`
	}
	if err := readStrictly(w, r, maxActionBytes, &body); err != nil {
		return err
	}
	found, err := question.Find(r.Context(), s.DB.Queries, r.PathValue("id"))
	if err != nil {
		return orMissing(err)
	}
	reply := api.Reply{ID: found.ID, Text: body.Text}
	if err := question.Check(reply); err != nil {
		return err
	}
	if found, err = s.Client.Reply(r.Context(), reply); err == nil {
		writeJSON(w, http.StatusOK, found)
	}
	return orConflict(err)
}
