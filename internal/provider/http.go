package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/retryafter"
	"github.com/herma-agent/herma/internal/text"
)

const (
	maxResponseBytes = 2 << 20
	maxRetryAfter    = 24 * time.Hour
)

// client follows no redirect, which could take a key and the user's words elsewhere.
var client = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// plainName is what Honcho allows in an id. It is also safe in a path.
var plainName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

func checkName(setting, name string) error {
	if !plainName.MatchString(name) {
		return fmt.Errorf("memory.outside.%s takes up to 64 letters, digits, - and _ here", setting)
	}
	return nil
}

// endpoint is a JSON API, with the key that belongs to it.
type endpoint struct {
	baseURL, key   string
	header, scheme string
}

// newEndpoint sends a bearer token. It refuses the hosted service without a key, since that would be sent text for nothing.
func newEndpoint(cfg *config.Config, baseURL, hostedURL, keyName string) (endpoint, error) {
	e := endpoint{
		baseURL: strings.TrimRight(cmp.Or(baseURL, hostedURL), "/"), key: strings.TrimSpace(cfg.Getenv(keyName)),
		header: "Authorization", scheme: "Bearer ",
	}
	if e.key == "" && e.baseURL == hostedURL {
		return e, fmt.Errorf("put %s in .env, or set memory.outside.%s.base_url to a server of your own", keyName, nameIn(cfg))
	}
	return e, nil
}

// object is the body of a request.
type object = map[string]any

// post decodes the answer into result, unless that is nil.
func (e endpoint) post(ctx context.Context, path string, body object, result any) error {
	return e.do(ctx, http.MethodPost, path, strings.NewReader(text.JSON(body)), result)
}

func (e endpoint) do(ctx context.Context, method, path string, body io.Reader, result any) error {
	request, err := http.NewRequestWithContext(ctx, method, e.baseURL+path, body)
	if err != nil {
		return withoutURL(err)
	}
	request.Header.Set("Accept", "application/json")
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	if e.key != "" {
		request.Header.Set(e.header, e.scheme+e.key)
	}
	response, err := client.Do(request)
	if err != nil {
		return withoutURL(err)
	}
	defer response.Body.Close()
	data, err := io.ReadAll(io.LimitReader(response.Body, maxResponseBytes+1))
	switch {
	case response.StatusCode >= http.StatusMultipleChoices:
		return failureOf(response, data)
	case err != nil:
		return err
	case len(data) > maxResponseBytes:
		return fmt.Errorf("its answer is over %d MiB", maxResponseBytes>>20)
	case result == nil && response.StatusCode == http.StatusNoContent:
		return nil
	// A login page that comes with a 200 must not pass for a turn that was stored.
	case !json.Valid(data), result != nil && json.Unmarshal(data, result) != nil:
		return errors.New("its answer is not the JSON that was expected: check its base_url")
	}
	return nil
}

// withoutURL drops the address from an error, since a query may be in it.
func withoutURL(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	}
	return err
}

// statusError is an answer other than success.
type statusError struct {
	status     int
	detail     string
	retryAfter time.Duration
}

func (e *statusError) Error() string {
	return fmt.Sprintf("HTTP %d: %s", e.status, cmp.Or(e.detail, http.StatusText(e.status)))
}

// failureOf takes only a fault in the content as final. A wrong key or address and a spent quota can be put right.
func failureOf(response *http.Response, body []byte) error {
	err := &statusError{status: response.StatusCode, detail: detailIn(body), retryAfter: min(retryafter.In(response.Header), maxRetryAfter)}
	switch err.status {
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
		return &refusal{err}
	}
	return err
}

// detailIn returns only an error's message, since a validation error also quotes the request.
func detailIn(body []byte) string {
	var plain struct{ Detail, Error string }
	var listed struct{ Detail []struct{ Msg string } }
	if json.Unmarshal(body, &listed) == nil && len(listed.Detail) > 0 {
		return listed.Detail[0].Msg
	}
	_ = json.Unmarshal(body, &plain) // Any other body has no detail.
	return cmp.Or(plain.Detail, plain.Error)
}

// askedWait returns the Retry-After in err, or zero.
func askedWait(err error) time.Duration {
	if failed, ok := errors.AsType[*statusError](err); ok {
		return failed.retryAfter
	}
	return 0
}

// isOutage reports whether err concerns every request, and not only the one that got it.
func isOutage(err error) bool {
	_, unreachable := errors.AsType[*net.OpError](err)
	return unreachable || askedWait(err) > 0
}

// unlessMissing drops the error for a user or a session that has had no turn yet. A route that is missing stays one.
func unlessMissing(err error) error {
	if failed, ok := errors.AsType[*statusError](err); ok && failed.status == http.StatusNotFound && failed.detail != "" && failed.detail != "Not Found" {
		return nil
	}
	return err
}
