package daemon

import (
	"net/url"
	"path"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/access"
	"github.com/herma-agent/herma/internal/home"
)

// UILink returns the address of a task's workflow in the Temporal UI, or of all if it has none.
// For the embedded UI and a root home it is a link that also signs the browser in. That opens
// every namespace, so a link that is made on a profile's authority does not.
func (s Services) UILink(h home.Home, task api.Task) (string, error) {
	page := path.Join("/namespaces", s.Temporal.Namespace, "workflows", task.WorkflowID)
	if task.RunID != "" {
		// The timeline, which the UI would open, leaves out the summary of a local activity.
		page = path.Join(page, task.RunID, "history")
	}
	// An outside UI has a sign-in of its own.
	if embedded := s.Host == ""; !embedded || h.IsProfile() {
		return url.JoinPath(s.Temporal.UIURL, page)
	}
	token, err := h.Token()
	return access.Token(token).SignInLink(s.Temporal.UIURL, page), err
}
