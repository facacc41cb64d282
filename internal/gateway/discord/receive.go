package discord

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/bwmarrin/discordgo"

	"github.com/herma-agent/herma/internal/gateway/platform"
	"github.com/herma-agent/herma/internal/gateway/platform/catchup"
	"github.com/herma-agent/herma/internal/gateway/platform/wire"
)

// longestPause keeps a bot that can't connect under 1,000 new sessions a day, past which Discord resets its token.
const longestPause = 2 * time.Minute

// Receive resumes a lost session where it can. Discord takes no acknowledgement and keeps nothing for a new session,
// so each of those first reads the chats' history.
func (a *Adapter) Receive(ctx context.Context, inbox platform.Inbox) error {
	reader, err := catchup.Open(ctx, inbox)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	l := listener{Adapter: a, inbox: inbox, reader: reader, chats: map[string]platform.Chat{}}
	return wire.Reconnect(ctx, inbox, longestPause, func(ctx context.Context) error { return wire.Hide(l.run(ctx), a.token) })
}

type listener struct {
	*Adapter
	inbox  platform.Inbox
	reader *catchup.Reader
	socket *socket
	// ready says that Discord took the session on this connection.
	ready bool
	// self is the bot's user id, and chats are what the channels of servers turned out to be.
	self  string
	chats map[string]platform.Chat
}

func (l *listener) run(ctx context.Context) error {
	me, err := l.identity(ctx)
	if err != nil {
		return err
	}
	l.self, l.ready = me.ID, false
	if l.socket == nil {
		if l.socket, err = l.newSocket(ctx); err != nil {
			return err
		}
	}
	if err = l.socket.open(ctx); err == nil {
		err = l.listen(ctx)
	}
	// Only in a new session's handshake does the library tell why Discord closes a socket.
	if !l.ready {
		l.socket.end()
		l.socket = nil
	}
	return err
}

func (l *listener) listen(ctx context.Context) error {
	for lost := false; !lost || len(l.socket.events) > 0; {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-l.socket.lost:
			lost = true
		case event := <-l.socket.events:
			if err := l.take(ctx, event); err != nil {
				return err
			}
		}
	}
	return errors.New("the connection to Discord was lost")
}

// take passes over what it can't read.
func (l *listener) take(ctx context.Context, event *discordgo.Event) error {
	switch event.Type {
	case "READY":
		if err := l.reader.CatchUp(ctx, l.history); err != nil {
			return err
		}
		fallthrough
	case "RESUMED":
		l.ready = true
		l.inbox.Health(nil)
	case "MESSAGE_CREATE":
		if m := (message{}); json.Unmarshal(event.RawData, &m) == nil {
			return l.takeMessage(ctx, m)
		}
	case "INTERACTION_CREATE":
		if i := (interaction{}); json.Unmarshal(event.RawData, &i) == nil && i.Type == discordgo.InteractionMessageComponent {
			return l.takePress(ctx, i)
		}
	}
	return nil
}
