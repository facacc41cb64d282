package model

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/herma-agent/herma/internal/retryafter"
)

// refusal is an error that a provider sent, as a status or inside a stream.
type refusal struct {
	// status is zero for an error in a stream that names none.
	status int
	header http.Header
	// message is the provider's sentence for people.
	message string
	// lower is the message and the whole body in lower case, since codes and details can be anywhere in it.
	lower string
	html  bool
}

// statusOfType stands in for the status that an error inside a stream lacks.
var statusOfType = map[string]int{
	"invalid_request_error": http.StatusBadRequest,
	"authentication_error":  http.StatusUnauthorized,
	"billing_error":         http.StatusPaymentRequired,
	"permission_error":      http.StatusForbidden,
	"not_found_error":       http.StatusNotFound,
	"request_too_large":     http.StatusRequestEntityTooLarge,
	"rate_limit_error":      http.StatusTooManyRequests,
	"rate_limit_exceeded":   http.StatusTooManyRequests,
	"api_error":             http.StatusInternalServerError,
	"server_error":          http.StatusInternalServerError,
	"timeout_error":         http.StatusGatewayTimeout,
	"overloaded_error":      http.StatusServiceUnavailable,
}

func newRefusal(status int, header http.Header, body []byte) *refusal {
	body = bytes.TrimSpace(body)
	r := &refusal{status: status, header: header, html: bytes.HasPrefix(body, []byte("<"))}
	var parsed any
	if json.Unmarshal(body, &parsed) == nil {
		r.read(parsed)
	}
	if r.message == "" && !r.html {
		r.message = string(body)
	}
	r.lower = strings.ToLower(r.message + "\n" + string(body))
	return r
}

// read finds the message and the status in any of the shapes that providers give an error.
func (r *refusal) read(value any) {
	switch value := value.(type) {
	case string:
		r.message = value
	case []any: // Gemini wraps its error in a list.
		if len(value) > 0 {
			r.read(value[0])
		}
	case map[string]any:
		for _, key := range []string{"code", "status", "type"} {
			r.status = cmp.Or(r.status, statusOf(value[key]))
		}
		for _, key := range []string{"detail", "message", "error"} {
			r.read(value[key])
		}
		// OpenRouter says only "Provider returned error", and attaches that error.
		if metadata, ok := value["metadata"].(map[string]any); ok {
			if raw, ok := metadata["raw"].(string); ok {
				r.message = joined(r.message, ": ", raw)
			}
		}
	}
}

func statusOf(code any) int {
	status := 0
	switch code := code.(type) {
	case float64:
		status = int(code)
	case string:
		status, _ = strconv.Atoi(code)
		status = cmp.Or(status, statusOfType[code])
	}
	if status < 400 || status > 599 {
		return 0
	}
	return status
}

func (r *refusal) Error() string { return r.message }

func (r *refusal) says(pattern *regexp.Regexp) bool { return pattern.MatchString(r.lower) }

func (r *refusal) mentions(word string) bool { return strings.Contains(r.lower, word) }

// capture returns what the matching alternative of pattern captured.
func (r *refusal) capture(pattern *regexp.Regexp) string {
	if match := pattern.FindStringSubmatch(r.lower); match != nil {
		return cmp.Or(match[1:]...)
	}
	return ""
}

// number returns the count that pattern captures, or zero.
func (r *refusal) number(pattern *regexp.Regexp) int {
	n, err := strconv.Atoi(strings.ReplaceAll(r.capture(pattern), ",", ""))
	if err != nil {
		return 0
	}
	return n
}

// saysRetryDelay matches Gemini's wait, which comes in the body.
var saysRetryDelay = regexp.MustCompile(`"retrydelay":\s*"([\d.]+)s"`)

// retryAfter returns the wait that the provider asked for, or zero.
func (r *refusal) retryAfter() time.Duration {
	return cmp.Or(retryafter.In(r.header), retryafter.Of(r.capture(saysRetryDelay), time.Second))
}
