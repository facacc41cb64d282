package slack

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	slackapi "github.com/slack-go/slack"
	"github.com/slack-go/slack/socketmode"

	"github.com/herma-agent/herma/internal/gateway/platform"
	"github.com/herma-agent/herma/internal/gateway/platform/catchup"
	"github.com/herma-agent/herma/internal/gateway/platform/wire"
)

const longestPause = time.Minute

// Receive acknowledges an event once it is durable. Slack gives up on one after three retries within minutes,
// so each new connection first reads the chats' history.
func (a *Adapter) Receive(ctx context.Context, inbox platform.Inbox) error {
	reader, err := catchup.Open(ctx, inbox)
	if err != nil {
		return err
	}
	// The library opens a socket with no deadline of its own.
	client := wire.Client()
	client.Timeout = wire.CallTimeout
	opener := slackapi.New(a.token, slackapi.OptionAppLevelToken(a.appToken), slackapi.OptionAPIURL(a.endpoint), slackapi.OptionHTTPClient(client))
	l := listener{Adapter: a, inbox: inbox, reader: reader, names: map[string]string{}}
	return wire.Reconnect(ctx, inbox, longestPause, func(ctx context.Context) error { return l.run(ctx, socketmode.New(opener)) })
}

type listener struct {
	*Adapter
	inbox  platform.Inbox
	reader *catchup.Reader
	// self is the bot's user id, and names are people's by theirs.
	self  string
	names map[string]string
}

// run lasts until a socket can't be opened. The library replaces one that is lost, or that Slack asks to refresh.
func (l *listener) run(ctx context.Context, socket *socketmode.Client) error {
	me, err := l.identity(ctx)
	if err != nil {
		return err
	}
	l.self = me.UserID
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	ended := make(chan error, 1)
	go func() { ended <- socket.RunContext(ctx) }()
	for {
		select {
		case err := <-ended:
			return l.cannotOpen(err)
		case event := <-socket.Events:
			request := event.Request
			switch data := event.Data.(type) {
			case *slackapi.ConnectionErrorEvent:
				return l.cannotOpen(data.ErrorObj)
			case *socketmode.ErrorBadMessage: // Of a kind that the library doesn't know. It still needs its answer.
				_ = json.Unmarshal(data.Message, &request)
			}
			if request == nil {
				continue
			}
			if err := l.take(ctx, request); err != nil {
				return err
			}
			if request.EnvelopeID != "" {
				if err := socket.AckCtx(ctx, request.EnvelopeID, nil); err != nil {
					return err
				}
			}
		}
	}
}

func (a *Adapter) cannotOpen(err error) error {
	return fmt.Errorf("opening a socket with the app-level token: %w", a.explain(err))
}

// take passes over what it can't read, which no retry would change.
func (l *listener) take(ctx context.Context, request *socketmode.Request) error {
	switch request.Type {
	case socketmode.RequestTypeHello:
		if err := l.reader.CatchUp(ctx, l.history); err != nil {
			return err
		}
		l.inbox.Health(nil)
	case socketmode.RequestTypeEventsAPI:
		var payload struct {
			Event struct {
				slackapi.Msg
				// These stay unread, so that a kind that is newer than the library can't cost the message.
				Blocks      json.RawMessage `json:"blocks"`
				Attachments json.RawMessage `json:"attachments"`
			} `json:"event"`
		}
		if json.Unmarshal(request.Payload, &payload) != nil {
			return nil
		}
		m := payload.Event.Msg
		if event, ok := l.messageEvent(ctx, m); ok {
			return l.reader.Accept(ctx, event)
		}
		if m.Type == "message" && m.User == l.self {
			return l.reader.Follow(ctx, catchup.Place{Chat: chatOf(m), Direct: isDirect(m.Channel)}, m.Timestamp)
		}
	case socketmode.RequestTypeInteractive:
		if event, ok := pressEvent(request.Payload); ok {
			return l.reader.Accept(ctx, event)
		}
	case socketmode.RequestTypeSlashCommands:
		if event, ok := commandEvent(request.Payload); ok {
			return l.reader.Accept(ctx, event)
		}
	}
	return nil
}
