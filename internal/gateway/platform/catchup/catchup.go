// Package catchup is for apps that push each message once and keep none for a bot that is away. It remembers how far
// each chat has been read, and reads on from there in the chat's history.
package catchup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/herma-agent/herma/internal/gateway/platform"
	"github.com/herma-agent/herma/internal/gateway/platform/wire"
)

const (
	// MaxAge is the age of the oldest message that is still worth an answer.
	MaxAge = 7 * 24 * time.Hour
	// maxChats bounds the requests after each reconnection, for direct chats and for the others.
	maxChats = 20
	// maxTries keeps a chat whose history can't be read from holding up all that is new.
	maxTries = 5
)

// Place is a chat that has a cursor.
type Place struct {
	platform.Chat
	Direct bool
}

func (p Place) cursor() string { return fmt.Sprintf("%s:%s:%s", kind(p.Direct), p.ID, p.Thread) }

func kind(direct bool) string {
	if direct {
		return "direct"
	}
	return "group"
}

// Compare orders message ids, which are numbers that grow with time.
func Compare(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), strings.Compare(a, b)) }

// History returns a chat's events after a message, oldest first.
type History func(ctx context.Context, place Place, after string) ([]platform.Event, error)

// Reader hands events to an inbox, and moves the cursors. It is not for concurrent use.
// Its methods wait for the inbox to work, and fail only if ctx ends or the token is refused.
type Reader struct {
	inbox   platform.Inbox
	cursors map[string]string
}

// Open loads the cursors.
func Open(ctx context.Context, inbox platform.Inbox) (*Reader, error) {
	r := &Reader{inbox: inbox, cursors: map[string]string{}}
	return r, wire.Insist(ctx, inbox, func(ctx context.Context) error {
		stored, err := inbox.Cursors(ctx)
		maps.Copy(r.cursors, stored)
		return err
	})
}

// Position is the last message that was read in a chat, if any.
func (r *Reader) Position(place Place) string { return r.cursors[place.cursor()] }

// Accept returns once the event is durable.
func (r *Reader) Accept(ctx context.Context, event platform.Event) error {
	err := wire.Insist(ctx, r.inbox, func(ctx context.Context) error {
		if err := r.inbox.Accept(ctx, event); err != nil {
			return fmt.Errorf("storing a message: %w", err)
		}
		return nil
	})
	place := Place{event.Chat, event.Direct}
	// Threads are many, so one is followed only once the bot has a part in it.
	bystander := place.Thread != "" && !event.Addressed && r.Position(place) == ""
	if err != nil || event.Pressed != "" || bystander {
		return err
	}
	return r.advance(ctx, place, event.MessageID)
}

// Follow starts a cursor at a message of the bot's own, if the chat has none, so that an answer to it is not missed.
func (r *Reader) Follow(ctx context.Context, place Place, messageID string) error {
	if r.Position(place) != "" {
		return nil
	}
	return r.advance(ctx, place, messageID)
}

func (r *Reader) advance(ctx context.Context, place Place, messageID string) error {
	if Compare(messageID, r.Position(place)) <= 0 {
		return nil
	}
	r.cursors[place.cursor()] = messageID
	return wire.Insist(ctx, r.inbox, func(ctx context.Context) error { return r.inbox.SetCursor(ctx, place.cursor(), messageID) })
}

// CatchUp accepts what the latest chats hold past their cursors. Call it once connected, before any live event.
func (r *Reader) CatchUp(ctx context.Context, history History) error {
	for _, place := range slices.Concat(r.latest(true), r.latest(false)) {
		var events []platform.Event
		tries := 0
		err := wire.Insist(ctx, r.inbox, func(ctx context.Context) (err error) {
			events, err = history(ctx, place, r.Position(place))
			if tries++; tries == maxTries || errors.Is(err, platform.ErrGone) || errors.Is(err, platform.ErrRefused) {
				return nil
			}
			return err
		})
		if err != nil {
			return err
		}
		for _, event := range events {
			if err := r.Accept(ctx, event); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *Reader) latest(direct bool) (places []Place) {
	for name := range r.cursors {
		if parts := strings.Split(name, ":"); len(parts) == 3 && parts[0] == kind(direct) {
			places = append(places, Place{platform.Chat{ID: parts[1], Thread: parts[2]}, direct})
		}
	}
	slices.SortFunc(places, func(a, b Place) int { return Compare(r.Position(b), r.Position(a)) })
	return places[:min(len(places), maxChats)]
}
