package httpapi

import (
	"net/http"

	"github.com/herma-agent/herma/internal/text"
)

// modelName is the agent as a client sees it, whichever model it runs on.
const modelName = "herma"

type modelInfo struct {
	ID      string `json:"id"`
	Object  string `json:"object"`
	Created int64  `json:"created"`
	OwnedBy string `json:"owned_by"`
}

func (s *server) model() modelInfo {
	return modelInfo{ID: modelName, Object: "model", Created: s.started.Unix(), OwnedBy: modelName}
}

func (s *server) listModels(w http.ResponseWriter, _ *http.Request) error {
	writeJSON(w, http.StatusOK, listOf([]modelInfo{s.model()}))
	return nil
}

func (s *server) getModel(w http.ResponseWriter, r *http.Request) error {
	if id := r.PathValue("id"); id != modelName {
		return refuse(http.StatusNotFound, "model_not_found", "there is no model %q: the only one is %q", text.Preview(id, 80), modelName)
	}
	writeJSON(w, http.StatusOK, s.model())
	return nil
}
