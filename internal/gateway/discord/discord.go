// Package discord is the gateway's adapter for Discord.
package discord

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/bwmarrin/discordgo"

	"github.com/herma-agent/herma/internal/gateway/platform"
	"github.com/herma-agent/herma/internal/gateway/platform/wire"
	"github.com/herma-agent/herma/internal/retryafter"
)

// Discord's limits, in a server without boosts.
const (
	maxText   = 2000
	maxUpload = 20 << 20
)

// Options say which bot to be.
type Options struct {
	// Token is the bot's, from the developer portal.
	Token string
	// BaseURL is Discord's own, if empty. It has no /api at its end.
	BaseURL string
}

// Adapter is one Discord bot.
type Adapter struct {
	rest        *discordgo.Session
	files       *http.Client
	base, token string
}

var _ platform.Adapter = (*Adapter)(nil)

var tokenForm = regexp.MustCompile(`^[\w.-]+$`)

// New makes no request.
func New(options Options) (*Adapter, error) {
	token := strings.TrimPrefix(strings.TrimSpace(options.Token), "Bot ")
	if !tokenForm.MatchString(token) {
		return nil, fmt.Errorf("%w: a Discord token is one word, from the Bot page of the developer portal", platform.ErrUnauthorized)
	}
	base, err := wire.Base(cmp.Or(options.BaseURL, discordgo.EndpointDiscord))
	if err != nil {
		return nil, err
	}
	a := &Adapter{files: wire.Client(), base: base, token: token}
	a.rest, err = a.newSession()
	return a, err
}

func (a *Adapter) newSession() (*discordgo.Session, error) {
	session, err := discordgo.New("Bot " + a.token)
	if err != nil {
		return nil, err
	}
	session.Client = &http.Client{Transport: transport{next: a.files.Transport, base: a.base}}
	session.LogLevel = discordgo.LogError - 1 // It would write to the process's log.
	session.StateEnabled = false
	return session, nil
}

// transport sends the library's requests to the base URL, since its own setting is one for the whole process.
// It also reads a 429, whose scope the library drops.
type transport struct {
	next http.RoundTripper
	base string
}

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if path, ours := strings.CutPrefix(request.URL.String(), discordgo.EndpointDiscord); ours {
		address, err := url.Parse(t.base + "/" + path)
		if err != nil {
			return nil, err
		}
		request = request.Clone(request.Context())
		request.URL, request.Host = address, address.Host
	}
	response, err := t.next.RoundTrip(request)
	if err != nil || response.StatusCode != http.StatusTooManyRequests {
		return response, err
	}
	defer response.Body.Close()
	var limit struct {
		Seconds float64 `json:"retry_after"`
		Global  bool    `json:"global"`
	}
	if json.NewDecoder(io.LimitReader(response.Body, 4096)).Decode(&limit) != nil || limit.Seconds <= 0 {
		// This is a ban on the whole address, from the proxy in front of Discord.
		return nil, &platform.RateLimit{Wait: max(retryafter.In(response.Header), time.Second), Global: true}
	}
	return nil, &platform.RateLimit{Wait: time.Duration(limit.Seconds * float64(time.Second)), Global: limit.Global}
}

// Traits keep to the five messages in five seconds that a channel takes. Discord remembers a nonce for "a few minutes".
func (*Adapter) Traits() platform.Traits {
	return platform.Traits{
		Name: "discord", Gap: 1100 * time.Millisecond, GroupGap: 1100 * time.Millisecond, TypingLasts: 10 * time.Second, MaxFileBytes: maxUpload, Dedupes: 2 * time.Minute,
	}
}

// Identify implements [platform.Adapter].
func (a *Adapter) Identify(ctx context.Context) (string, error) {
	me, err := a.identity(ctx)
	return me.Username, err
}

func (a *Adapter) identity(ctx context.Context) (me discordgo.User, err error) {
	err = a.call(ctx, http.MethodGet, discordgo.EndpointUser("@me"), nil, &me)
	return me, err
}

// call makes a request with a JSON body, if there is one, and decodes the answer, if it is wanted.
func (a *Adapter) call(ctx context.Context, method, address string, body, answer any) (err error) {
	var encoded []byte
	if body != nil {
		if encoded, err = json.Marshal(body); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, wire.CallTimeout)
	defer cancel()
	response, err := a.request(ctx, method, address, "application/json", encoded)
	if err != nil || answer == nil {
		return err
	}
	return a.explain(json.Unmarshal(response, answer))
}

// request gives the library a new bucket each time. With a used one it would sleep through a rate limit, deaf to ctx.
func (a *Adapter) request(ctx context.Context, method, address, contentType string, body []byte) ([]byte, error) {
	bucket := discordgo.NewRatelimiter().LockBucket("")
	response, err := a.rest.RequestWithLockedBucket(method, address, contentType, body, bucket, 0, discordgo.WithContext(ctx))
	return response, a.explain(err)
}

// errNoMessage is the one way to be gone that is no error for a deletion.
var errNoMessage = fmt.Errorf("%w: Unknown Message", platform.ErrGone)

// explain turns the library's error into the gateway's.
func (a *Adapter) explain(err error) error {
	if err == nil {
		return nil
	}
	if limit, ok := errors.AsType[*platform.RateLimit](err); ok {
		return limit
	}
	refusal, refused := errors.AsType[*discordgo.RESTError](err)
	if !refused {
		return wire.Hide(wire.Unanswered(err), a.token)
	}
	code, status := 0, refusal.Response.StatusCode
	if refusal.Message != nil {
		code = refusal.Message.Code
	}
	kind := platform.ErrRefused
	switch {
	case code == discordgo.ErrCodeUnknownMessage:
		return errNoMessage
	case status == http.StatusUnauthorized:
		kind = platform.ErrUnauthorized
	case code == discordgo.ErrCodeRequestEntityTooLarge:
		kind = platform.ErrTooLarge
	case status == http.StatusForbidden, status == http.StatusNotFound, code == discordgo.ErrCodeCannotSendMessagesToThisUser,
		code == discordgo.ErrCodePerformedOperationOnArchivedThread, code == discordgo.ErrCodeThreadIsLocked:
		kind = platform.ErrGone
	}
	return wire.Hide(fmt.Errorf("%w: %.300s", kind, refusal.Error()), a.token)
}
