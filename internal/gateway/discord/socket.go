package discord

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/bwmarrin/discordgo"
	"github.com/gorilla/websocket"

	"github.com/herma-agent/herma/internal/gateway/platform"
	"github.com/herma-agent/herma/internal/gateway/platform/wire"
)

// The codes that Discord closes a socket with.
const (
	closeAuthenticationFailed = 4004
	closeDisallowedIntents    = 4014
)

// socket is one session with Discord. Opened again, it resumes, and Discord repeats the events that it missed.
type socket struct {
	session *discordgo.Session
	events  chan *discordgo.Event
	lost    chan struct{}
	// end cuts the connection for good. The library's Close sleeps, and can't interrupt its Open.
	end context.CancelFunc
}

func (a *Adapter) newSocket(ctx context.Context) (*socket, error) {
	session, err := a.newSession()
	if err != nil {
		return nil, err
	}
	ctx, end := context.WithCancel(ctx)
	s := &socket{session: session, events: make(chan *discordgo.Event, 1024), lost: make(chan struct{}, 1), end: end}
	session.Client.Timeout = wire.CallTimeout
	session.SyncEvents, session.ShouldReconnectOnError = true, false
	session.Identify.Intents = discordgo.IntentGuildMessages | discordgo.IntentDirectMessages | discordgo.IntentMessageContent
	forget := func() bool { return false }
	session.Dialer = &websocket.Dialer{
		Proxy: http.ProxyFromEnvironment, HandshakeTimeout: wire.CallTimeout,
		NetDialContext: func(dialing context.Context, network, address string) (net.Conn, error) {
			conn, err := (&net.Dialer{}).DialContext(dialing, network, address)
			if err == nil {
				forget()
				forget = context.AfterFunc(ctx, func() { conn.Close() })
			}
			return conn, err
		},
	}
	// These run in the library's reader, which must stay free to hear heartbeats.
	session.AddHandler(func(_ *discordgo.Session, event *discordgo.Event) {
		select {
		case s.events <- event:
		case <-ctx.Done():
		}
	})
	session.AddHandler(func(*discordgo.Session, *discordgo.Disconnect) {
		select {
		case s.lost <- struct{}{}:
		default:
		}
	})
	return s, nil
}

// open connects. The library's Open has no deadline, and waits forever if it is told to reconnect during the handshake.
func (s *socket) open(ctx context.Context) error {
	select {
	case <-s.lost: // Of the connection before.
	default:
	}
	opened := make(chan error, 1)
	go func() { opened <- s.session.Open() }()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(time.Minute):
		return errors.New("opening a socket: the handshake did not end")
	case err := <-opened:
		switch {
		case err == nil:
			return nil
		case websocket.IsCloseError(err, closeAuthenticationFailed):
			return fmt.Errorf("%w: %w", platform.ErrUnauthorized, err)
		case websocket.IsCloseError(err, closeDisallowedIntents):
			return errors.New("the bot may not read messages: turn on Message Content Intent, on the Bot page of Discord's developer portal")
		}
		return fmt.Errorf("opening a socket: %w", err)
	}
}
