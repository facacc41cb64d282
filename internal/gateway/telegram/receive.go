package telegram

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"github.com/herma-agent/herma/internal/gateway/platform"
	"github.com/herma-agent/herma/internal/gateway/platform/wire"
)

const (
	// pollTimeout is how long Telegram holds a poll open.
	pollTimeout  = 50 * time.Second
	longestPause = 30 * time.Second
)

// Receive needs no cursor: Telegram keeps each update, a message for up to 24 hours, until a poll asks for those after it.
func (a *Adapter) Receive(ctx context.Context, inbox platform.Inbox) error {
	p := poller{Adapter: a, inbox: inbox}
	return wire.Reconnect(ctx, inbox, longestPause, func(ctx context.Context) error { return wire.Hide(p.run(ctx), a.token) })
}

type poller struct {
	*Adapter
	inbox platform.Inbox
	name  string
	// offset is past the last update that was accepted, until Telegram has heard so.
	offset int64
	// addressedAlbum is the latest album that was meant for the bot.
	addressedAlbum string
}

func (p *poller) run(ctx context.Context) (err error) {
	if p.name, err = p.Identify(ctx); err != nil {
		return err
	}
	// The first poll returns at once, to show that the connection is up.
	for wait := time.Duration(0); ; wait = pollTimeout {
		updates, err := p.poll(ctx, wait)
		if err != nil {
			return err
		}
		// After a quiet week ids start anew at random, so an old offset could confirm updates that were never seen.
		p.offset = 0
		for _, update := range updates {
			if err := p.take(ctx, update); err != nil {
				return err
			}
		}
		if wait == 0 {
			p.inbox.Health(nil)
		}
	}
}

func (p *poller) take(ctx context.Context, raw json.RawMessage) error {
	var update struct {
		ID int64 `json:"update_id"`
	}
	if err := json.Unmarshal(raw, &update); err != nil {
		return fmt.Errorf("reading an update: %w", err)
	}
	// An update of a form that the library can't read must not hold up those behind it.
	var whole models.Update
	if json.Unmarshal(raw, &whole) == nil {
		if event, ok := p.event(whole); ok {
			if err := p.inbox.Accept(ctx, event); err != nil {
				return fmt.Errorf("storing a message: %w", err)
			}
		}
		if press := whole.CallbackQuery; press != nil {
			p.stopSpinner(ctx, press.ID)
		}
	}
	p.offset = update.ID + 1
	return nil
}

// stopSpinner is refused for a press that has waited long, which is no reason to lose the press.
func (p *poller) stopSpinner(ctx context.Context, press string) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	_, _ = p.api.AnswerCallbackQuery(ctx, &bot.AnswerCallbackQueryParams{CallbackQueryID: press})
}

// poll calls getUpdates. The library's own loop confirms an update when its handler starts, before it is durable.
func (p *poller) poll(ctx context.Context, wait time.Duration) ([]json.RawMessage, error) {
	ctx, cancel := context.WithTimeout(ctx, wait+p.pollGrace)
	defer cancel()
	form := url.Values{
		"offset":          {strconv.FormatInt(p.offset, 10)},
		"timeout":         {strconv.Itoa(int(wait.Seconds()))},
		"allowed_updates": {`["message","callback_query"]`},
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, p.base+"/bot"+p.token+"/getUpdates", strings.NewReader(form.Encode()))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := p.client.Do(request)
	if err != nil {
		return nil, wire.Unanswered(err)
	}
	defer response.Body.Close()
	var answer struct {
		OK          bool              `json:"ok"`
		Result      []json.RawMessage `json:"result"`
		Description string            `json:"description"`
		Parameters  struct {
			RetryAfter int `json:"retry_after"`
		} `json:"parameters"`
	}
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil {
		return nil, wire.Unanswered(fmt.Errorf("%s: %w", response.Status, err))
	}
	if answer.OK {
		return answer.Result, nil
	}
	switch response.StatusCode {
	case http.StatusUnauthorized, http.StatusNotFound:
		return nil, fmt.Errorf("%w: %s", platform.ErrUnauthorized, answer.Description)
	case http.StatusConflict:
		return nil, fmt.Errorf("another program is receiving this bot's messages (409 %s)", answer.Description)
	case http.StatusTooManyRequests:
		return nil, &platform.RateLimit{Wait: time.Duration(answer.Parameters.RetryAfter) * time.Second}
	}
	return nil, fmt.Errorf("%w: %s", platform.ErrRefused, answer.Description)
}
