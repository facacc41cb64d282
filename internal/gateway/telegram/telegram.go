// Package telegram is the gateway's adapter for Telegram's Bot API, by long polling.
package telegram

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/go-telegram/bot"

	"github.com/herma-agent/herma/internal/gateway/platform"
	"github.com/herma-agent/herma/internal/gateway/platform/wire"
)

// The Bot API's limits.
const (
	maxText     = 4096
	maxEntities = 100
	maxUpload   = 50 << 20
	maxDownload = 20 << 20
)

// Options say which bot to be.
type Options struct {
	// Token is from @BotFather.
	Token string
	// BaseURL is Telegram's own, if empty.
	BaseURL string
}

// Adapter is one Telegram bot.
type Adapter struct {
	api         *bot.Bot
	client      *http.Client
	base, token string
	// pollGrace is how late a poll's answer may be before the connection counts as dead.
	pollGrace time.Duration
}

var _ platform.Adapter = (*Adapter)(nil)

var tokenForm = regexp.MustCompile(`^[0-9]+:[\w-]+$`)

// New makes no request.
func New(options Options) (*Adapter, error) {
	token := strings.TrimSpace(options.Token)
	if !tokenForm.MatchString(token) {
		return nil, fmt.Errorf("%w: a Telegram token is digits, a colon and letters, as @BotFather gives it", platform.ErrUnauthorized)
	}
	base, err := wire.Base(cmp.Or(options.BaseURL, "https://api.telegram.org"))
	if err != nil {
		return nil, err
	}
	client := wire.Client()
	api, err := bot.New(token, bot.WithSkipGetMe(), bot.WithServerURL(base), bot.WithHTTPClient(pollTimeout, client), bot.WithErrorsHandler(func(error) {}))
	if err != nil {
		return nil, err
	}
	return &Adapter{api: api, client: client, base: base, token: token, pollGrace: 15 * time.Second}, nil
}

// Traits allow one message a second in a chat, and 20 a minute in a group.
func (*Adapter) Traits() platform.Traits {
	return platform.Traits{Name: "telegram", Gap: time.Second, GroupGap: 3 * time.Second, TypingLasts: 5 * time.Second, MaxFileBytes: maxUpload}
}

// Identify returns the bot's username, without the @.
func (a *Adapter) Identify(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, wire.CallTimeout)
	defer cancel()
	me, err := a.api.GetMe(ctx)
	if err != nil {
		return "", a.explain(err)
	}
	return me.Username, nil
}

// explain turns the library's error into the gateway's.
func (a *Adapter) explain(err error) error {
	if err == nil {
		return nil
	}
	if limit, ok := errors.AsType[*bot.TooManyRequestsError](err); ok {
		return &platform.RateLimit{Wait: time.Duration(max(limit.RetryAfter, 1)) * time.Second}
	}
	if moved, ok := errors.AsType[*bot.MigrateError](err); ok {
		return fmt.Errorf("%w: the group has become a supergroup, whose id is %d", platform.ErrGone, moved.MigrateToChatID)
	}
	switch {
	case errors.Is(err, bot.ErrorUnauthorized), errors.Is(err, bot.ErrorNotFound): // The token is part of the path.
		err = fmt.Errorf("%w: it is mistyped, or was revoked", platform.ErrUnauthorized)
	case errors.Is(err, bot.ErrorForbidden), says(err, "not found", "topic_closed", "topic_deleted", "not enough rights", "no rights", "peer_id_invalid", "message_id_invalid"):
		err = fmt.Errorf("%w: %w", platform.ErrGone, err)
	case says(err, "file is too big"):
		err = fmt.Errorf("%w: Telegram gives a bot no file over 20 MB", platform.ErrTooLarge)
	case errors.Is(err, bot.ErrorBadRequest):
		err = fmt.Errorf("%w: %w", platform.ErrRefused, err)
	default:
		err = wire.Unanswered(err)
	}
	return wire.Hide(err, a.token)
}

// says reports whether err is a 400 with one of the phrases. The Bot API has no finer codes.
func says(err error, phrases ...string) bool {
	if !errors.Is(err, bot.ErrorBadRequest) {
		return false
	}
	for _, phrase := range phrases {
		if strings.Contains(strings.ToLower(err.Error()), phrase) {
			return true
		}
	}
	return false
}
