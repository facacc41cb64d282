// Package wire is what all adapters need of the network: to know whether a failed request may have had its effect,
// to keep tokens out of errors, and to reconnect.
package wire

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/herma-agent/herma/internal/gateway/platform"
	"github.com/herma-agent/herma/internal/retryafter"
)

// How long a request may take, and one that carries a file.
const (
	CallTimeout = 30 * time.Second
	FileTimeout = 5 * time.Minute
)

// errUnreachable marks a request that certainly had no effect.
var errUnreachable = errors.New("the chat app is out of reach")

// Client returns an HTTP client whose failures [Unanswered] can tell apart. A status of 500 or more is one of them.
func Client() *http.Client {
	return &http.Client{Transport: transport{&http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 15 * time.Second}).DialContext,
		TLSHandshakeTimeout: 10 * time.Second,
		IdleConnTimeout:     50 * time.Second,
		ForceAttemptHTTP2:   true,
		// Without pings, every later request would queue on a shared connection that has died in silence.
		HTTP2: &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
	}}}
}

type transport struct{ *http.Transport }

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	var connected atomic.Bool
	trace := &httptrace.ClientTrace{
		// The transport asks for a second connection only if the request had no effect on the first.
		GetConn: func(string) { connected.Store(false) },
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	}
	response, err := t.Transport.RoundTrip(request.WithContext(httptrace.WithClientTrace(request.Context(), trace)))
	switch {
	case err != nil && !connected.Load():
		return nil, fmt.Errorf("%w: %w", errUnreachable, err)
	case err != nil:
		return nil, err
	case response.StatusCode == http.StatusRequestEntityTooLarge:
		err = platform.ErrTooLarge
	case response.StatusCode == http.StatusServiceUnavailable:
		err = fmt.Errorf("%w: %s", errUnreachable, response.Status)
	case response.StatusCode >= http.StatusInternalServerError:
		err = errors.New(response.Status)
	default:
		return response, nil
	}
	response.Body.Close()
	return nil, err
}

// Unanswered explains an error that is no refusal by the app. It is [platform.ErrUnsure] unless it is known not to be.
func Unanswered(err error) error {
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err // The address may hold a token or a signature.
	}
	if errors.Is(err, errUnreachable) || errors.Is(err, platform.ErrTooLarge) {
		return err
	}
	return fmt.Errorf("%w: %w", platform.ErrUnsure, err)
}

// Hide returns an error that says what err does, without the tokens.
func Hide(err error, tokens ...string) error {
	if err == nil {
		return nil
	}
	message := err.Error()
	for _, token := range tokens {
		message = strings.NewReplacer(token, "[token]", url.QueryEscape(token), "[token]").Replace(message)
	}
	return hidden{message, err}
}

// hidden has no Unwrap, which would hand the token out again.
type hidden struct {
	message string
	cause   error
}

func (h hidden) Error() string        { return h.message }
func (h hidden) Is(target error) bool { return errors.Is(h.cause, target) }
func (h hidden) As(target any) bool   { return errors.As(h.cause, target) }

// Base checks the address of an app's API, and returns it without a final slash.
func Base(address string) (string, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return "", fmt.Errorf("the chat app's address %q is no http or https URL", address)
	}
	return strings.TrimRight(address, "/"), nil
}

// Fits returns [platform.ErrTooLarge] for a size past the limit.
func Fits(size, limit int64) error {
	if size > limit {
		return fmt.Errorf("%w: the limit is %d bytes", platform.ErrTooLarge, limit)
	}
	return nil
}

// Fetch downloads a file of at most limit bytes.
func Fetch(ctx context.Context, client *http.Client, address string, limit int64) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, FileTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, fmt.Errorf("%w: the file's address is no URL", platform.ErrRefused)
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, Unanswered(err)
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusTooManyRequests {
		return nil, &platform.RateLimit{Wait: max(retryafter.In(response.Header), time.Second)}
	}
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%w: the download got %s", platform.ErrRefused, response.Status)
	}
	if err := Fits(response.ContentLength, limit); err != nil {
		return nil, err
	}
	content, err := io.ReadAll(io.LimitReader(response.Body, limit+1))
	if err != nil {
		return nil, Unanswered(err)
	}
	if err := Fits(int64(len(content)), limit); err != nil {
		return nil, err
	}
	return content, nil
}
