// Package slack is the gateway's adapter for Slack, in Socket Mode.
package slack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	slackapi "github.com/slack-go/slack"

	"github.com/herma-agent/herma/internal/gateway/platform"
	"github.com/herma-agent/herma/internal/gateway/platform/wire"
)

const (
	// maxText is what chat.update takes, and maxSection what a block of text does.
	maxText    = 4000
	maxSection = 3000
	// maxUpload is a tenth of Slack's own limit, because a file is held in memory.
	maxUpload = 100 << 20
)

// Options say which bot to be.
type Options struct {
	// Token is the bot's (xoxb-), and AppToken the app's (xapp-), which opens the socket.
	Token, AppToken string
	// BaseURL is Slack's own, if empty. It has no /api at its end.
	BaseURL string
}

// Adapter is one Slack bot.
type Adapter struct {
	api                       *slackapi.Client
	endpoint, token, appToken string
}

var _ platform.Adapter = (*Adapter)(nil)

// New makes no request.
func New(options Options) (*Adapter, error) {
	a := &Adapter{token: strings.TrimSpace(options.Token), appToken: strings.TrimSpace(options.AppToken)}
	if !strings.HasPrefix(a.token, "xoxb-") {
		return nil, fmt.Errorf("%w: Slack's bot token starts with xoxb-", platform.ErrUnauthorized)
	}
	if !strings.HasPrefix(a.appToken, "xapp-") {
		return nil, fmt.Errorf("%w: Slack also needs an app-level token, which starts with xapp-", platform.ErrUnauthorized)
	}
	base, err := wire.Base(cmp.Or(options.BaseURL, "https://slack.com"))
	if err != nil {
		return nil, err
	}
	a.endpoint = strings.TrimSuffix(base, "/api") + "/api/"
	a.api = slackapi.New(a.token, slackapi.OptionAppLevelToken(a.appToken), slackapi.OptionAPIURL(a.endpoint), slackapi.OptionHTTPClient(wire.Client()))
	return a, nil
}

// Traits allow for the 50 edits a minute that Slack gives an app.
func (*Adapter) Traits() platform.Traits {
	return platform.Traits{Name: "slack", Gap: 1200 * time.Millisecond, GroupGap: 1200 * time.Millisecond, MaxFileBytes: maxUpload}
}

// Identify tries the app-level token too, by asking for the address of a socket that it leaves unused.
func (a *Adapter) Identify(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, wire.CallTimeout)
	defer cancel()
	me, err := a.identity(ctx)
	if err != nil {
		return "", err
	}
	if _, _, err := a.api.StartSocketModeContext(ctx); err != nil {
		return "", a.cannotOpen(err)
	}
	return me.User, nil
}

func (a *Adapter) identity(ctx context.Context) (*slackapi.AuthTestResponse, error) {
	ctx, cancel := context.WithTimeout(ctx, wire.CallTimeout)
	defer cancel()
	me, err := a.api.AuthTestContext(ctx)
	return me, a.explain(err)
}

// explain turns the library's error into the gateway's.
func (a *Adapter) explain(err error) error {
	if err == nil {
		return nil
	}
	if limit, ok := errors.AsType[*slackapi.RateLimitedError](err); ok {
		return &platform.RateLimit{Wait: max(limit.RetryAfter, time.Second)}
	}
	refusal, refused := errors.AsType[slackapi.SlackErrorResponse](err)
	status, _ := errors.AsType[slackapi.StatusCodeError](err)
	switch {
	case status.Code == http.StatusTooManyRequests, says(err, "ratelimited", "rate_limited"):
		return &platform.RateLimit{Wait: time.Minute}
	case says(err, "invalid_auth", "not_authed", "account_inactive", "token_revoked", "token_expired", "not_allowed_token_type"):
		err = fmt.Errorf("%w: %w", platform.ErrUnauthorized, err)
	case says(err, "channel_not_found", "not_in_channel", "is_archived", "is_inactive", "invalid_channel", "message_not_found", "thread_not_found",
		"invalid_thread_ts", "cannot_reply_to_message", "messages_tab_disabled", "restricted_action", "restricted_action_read_only_channel", "restricted_action_thread_locked"):
		err = fmt.Errorf("%w: %w", platform.ErrGone, err)
	case says(err, "missing_scope"):
		err = fmt.Errorf("%w: the app lacks the scope %s", platform.ErrRefused, refusal.Needed)
	case says(err, "service_unavailable", "request_timeout"):
	case refused && !says(err, "internal_error", "fatal_error"), status.Code != 0: // After those two, Slack may have done it.
		err = fmt.Errorf("%w: %w", platform.ErrRefused, err)
	default:
		err = wire.Unanswered(err)
	}
	return wire.Hide(err, a.token, a.appToken)
}

// says reports whether Slack answered with one of the codes.
func says(err error, codes ...string) bool {
	refusal, ok := errors.AsType[slackapi.SlackErrorResponse](err)
	return ok && slices.Contains(codes, refusal.Err)
}

// isDirect goes by the first letter of a conversation's id, since only some events state its type.
func isDirect(channel string) bool { return strings.HasPrefix(channel, "D") }
