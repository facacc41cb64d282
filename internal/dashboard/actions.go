package dashboard

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/memory"
	"github.com/herma-agent/herma/internal/skill"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/task"
	"github.com/herma-agent/herma/internal/text"
)

// maxFormBytes holds the longest steering text, even if each byte of it is percent-encoded.
const maxFormBytes = 4 * api.MaxInlineBytes

// outcome names what an action did. Only the name travels in an address, so no link can put words on a page.
type outcome string

const outcomeParameter = "done"

var outcomes = map[outcome]string{
	"canceled": "The task was asked to stop.",
	"steered":  "Sent. The agent reads it at its next step.",
	"approved": "Approved.",
	"denied":   "Denied. The command was not run.",
	"replied":  "Your answer was sent.",
	"undone":   "Undone. That is a change too, which you can undo.",
	"accepted": "The change was made.",
	"rejected": "The change was dropped.",
}

// action serves a form, and leads back to the page that it was on.
func (d *dashboard) action(do func(*http.Request) (outcome, error)) http.Handler {
	return d.plain(func(w http.ResponseWriter, r *http.Request) error {
		r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
		if err := r.ParseForm(); err != nil {
			return malformed("a form must be URL-encoded, in at most %d bytes: %v", maxFormBytes, err)
		}
		// Leaving the page must not leave the action half done.
		done, err := do(r.WithContext(context.WithoutCancel(r.Context())))
		if err != nil {
			return err
		}
		back := cameFrom(r)
		query := back.Query()
		query.Set(outcomeParameter, string(done))
		back.RawQuery = query.Encode()
		http.Redirect(w, r, back.String(), http.StatusSeeOther)
		return nil
	})
}

// cameFrom is the page of this dashboard that made a request, or else its first.
func cameFrom(r *http.Request) *url.URL {
	from, err := url.Parse(r.Referer())
	// A path with two leading slashes would name another site.
	if err != nil || from.Host != r.Host || !strings.HasPrefix(from.Path, "/") || strings.HasPrefix(from.Path, "//") {
		return &url.URL{Path: "/"}
	}
	return &url.URL{Path: from.Path, RawPath: from.RawPath, RawQuery: from.RawQuery}
}

// typed is the text of a form, whose lines a browser ends with CRLF.
func typed(r *http.Request) string {
	return strings.TrimSpace(text.Decode([]byte(r.PostForm.Get("text"))))
}

func (d *dashboard) cancel(r *http.Request) (outcome, error) {
	return "canceled", d.Client.Cancel(r.Context(), r.PathValue("id"))
}

func (d *dashboard) steer(r *http.Request) (outcome, error) {
	return "steered", d.Client.Steer(r.Context(), r.PathValue("id"), typed(r))
}

func (d *dashboard) answer(r *http.Request) (done outcome, err error) {
	answer := api.Answer{ID: r.PathValue("id")}
	switch given := r.PostForm.Get("answer"); api.Scope(given) {
	case api.Once, api.ForSession, api.Always:
		done, answer.Approve, answer.Scope = "approved", true, api.Scope(given)
	case "deny":
		done, answer.Reason = "denied", typed(r)
	default:
		return "", malformed("the answer must be once, session, always or deny")
	}
	_, err = d.Client.Answer(r.Context(), answer)
	return done, err
}

func (d *dashboard) reply(r *http.Request) (outcome, error) {
	parts := slices.DeleteFunc(append(r.PostForm["choice"], typed(r)), func(part string) bool { return part == "" })
	_, err := d.Client.Reply(r.Context(), api.Reply{ID: r.PathValue("id"), Text: strings.Join(parts, "; ")})
	return "replied", err
}

func (d *dashboard) decide(r *http.Request) (outcome, error) {
	proposal, err := pathNumber(r)
	if err != nil {
		return "", err
	}
	switch r.PostForm.Get("answer") {
	case "accept":
		return "accepted", d.Client.DecideSkill(r.Context(), proposal, true)
	case "reject":
		return "rejected", d.Client.DecideSkill(r.Context(), proposal, false)
	}
	return "", malformed("the answer must be accept or reject")
}

func (d *dashboard) undo(r *http.Request) (outcome, error) {
	revision, err := pathNumber(r)
	if err != nil {
		return "", err
	}
	file, err := d.DB.RevisionPath(r.Context(), revision)
	switch {
	case errors.Is(err, store.ErrNotFound):
		err = task.Invalid("there is no revision %d", revision)
	case err != nil:
	case strings.HasPrefix(file, skill.Folder):
		_, err = d.Client.UndoSkill(r.Context(), "", revision)
	default:
		err = d.undoMemory(r.Context(), file, revision)
	}
	return "undone", err
}

func (d *dashboard) undoMemory(ctx context.Context, file string, revision int64) error {
	audiences, err := d.DB.Audiences(ctx)
	if err != nil {
		return err
	}
	var whose string
	for _, audience := range audiences {
		if files := (memory.Files{Audience: audience}); file == files.Path(memory.Notes) || file == files.Path(memory.Profile) {
			whose = audience
		}
	}
	// Memory gives its refusals no type of their own.
	if _, err = d.Client.MemoryOf(whose).Undo(ctx, revision); err != nil && !store.IsUnavailable(err) {
		return task.Invalid("%v", err)
	}
	return err
}
