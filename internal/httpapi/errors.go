package httpapi

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strconv"

	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/task"
)

// problem is an error in OpenAI's shape, which every route uses.
type problem struct {
	status  int
	Message string `json:"message"`
	Type    string `json:"type"`
	// Param names the input at fault, if one is.
	Param *string `json:"param"`
	Code  string  `json:"code"`
}

type errorBody struct {
	Error *problem `json:"error"`
}

func (p *problem) Error() string { return p.Message }

func refuse(status int, code, format string, args ...any) *problem {
	p := &problem{status: status, Code: code, Type: "invalid_request_error", Message: fmt.Sprintf(format, args...)}
	if status >= http.StatusInternalServerError || status == http.StatusFailedDependency {
		p.Type = "server_error"
	}
	return p
}

// invalid refuses one input. Its message goes on from the input's name.
func invalid(param, format string, args ...any) *problem {
	p := refuse(http.StatusBadRequest, "invalid_value", "%s %s", param, fmt.Sprintf(format, args...))
	p.Param = &param
	return p
}

func notFound(format string, args ...any) *problem {
	return refuse(http.StatusNotFound, "not_found", format, args...)
}

// orMissing is for the error of a look-up, which can be invalid only in naming nothing.
func orMissing(err error) error { return restate(err, http.StatusNotFound, "not_found") }

// orConflict is for the error of a well-formed change to something that exists.
func orConflict(err error) error { return restate(err, http.StatusConflict, "already_ended") }

func restate(err error, status int, code string) error {
	if refusal, ok := errors.AsType[*task.InvalidError](err); ok {
		return refuse(status, code, "%s", refusal.Reason)
	}
	return err
}

func problemOf(err error) *problem {
	if p, ok := errors.AsType[*problem](restate(err, http.StatusBadRequest, "invalid_value")); ok {
		return p
	}
	if _, ok := errors.AsType[*config.Error](err); ok {
		return refuse(http.StatusInternalServerError, "not_configured", "%v", err)
	}
	slog.Error("serve the API", "error", err)
	if store.IsUnavailable(err) {
		return refuse(http.StatusServiceUnavailable, "unavailable", "the database is unreachable: `herma status` says more")
	}
	return refuse(http.StatusInternalServerError, "internal_error", "the request failed: `herma logs` has the cause")
}

func writeError(w http.ResponseWriter, err error) {
	p := problemOf(err)
	// Without this, OpenAI's clients repeat any request that gets 409 or 5xx.
	passing := p.status == http.StatusServiceUnavailable
	w.Header().Set("X-Should-Retry", strconv.FormatBool(passing))
	if passing {
		w.Header().Set("Retry-After", "2")
	}
	writeJSON(w, p.status, errorBody{p})
}
