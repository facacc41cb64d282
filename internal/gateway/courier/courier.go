// Package courier makes every request by which a bot speaks: the outbox's messages, drafts and typing.
// A chat has one lane for all three, so one pause holds them all, and none overtakes another.
package courier

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/herma-agent/herma/internal/gateway/lane"
	"github.com/herma-agent/herma/internal/gateway/platform"
	"github.com/herma-agent/herma/internal/store"
)

const (
	// botGap keeps a bot under the 30 messages a second that Telegram allows it, which is less than Discord does.
	botGap         = 40 * time.Millisecond
	requestTimeout = 5 * time.Minute
	// grace lets a request that is under way at a shutdown end and be noted, so that it is not in doubt afterwards.
	grace         = 3 * time.Second
	databasePause = time.Second
)

// Courier speaks for one bot.
type Courier struct {
	db      *store.Queries
	adapter platform.Adapter
	traits  platform.Traits
	redact  func(string) string
	lanes   *lane.Set[string]

	mu    sync.Mutex
	chats map[string]*chat
	// pausedUntil holds every chat, and nextSlot is the earliest that the next request may go out.
	pausedUntil, nextSlot time.Time
}

// chat is what a lane remembers. Only the lane touches it, but for drafts, which the courier's lock guards.
type chat struct {
	id     string
	drafts []*Draft
	// gap is zero until it has been looked up.
	gap       time.Duration
	notBefore time.Time
	// lastPosted is the newest of the bot's messages, and drafted says when each of those that is a draft was posted.
	lastPosted string
	drafted    map[string]time.Time
	// announced is the repeat that a message of its own has warned of.
	announced string
}

// New returns a courier that works until ctx ends. redact masks secrets in what it records of errors.
func New(ctx context.Context, db *store.Queries, adapter platform.Adapter, redact func(string) string) *Courier {
	c := &Courier{db: db, adapter: adapter, traits: adapter.Traits(), redact: redact, chats: map[string]*chat{}}
	c.lanes = lane.New(ctx, c.step)
	return c
}

// Resume takes up all that waits in the outbox.
func (c *Courier) Resume(ctx context.Context) error {
	waiting, err := c.db.ChatsWithOutgoing(ctx, c.traits.Name)
	for _, id := range waiting {
		c.Wake(id)
	}
	return err
}

// Wake says that the outbox has something new for a chat.
func (c *Courier) Wake(chatID string) { c.lanes.Wake(chatID) }

// Wait returns once the courier has stopped. Call it after its context has ended.
func (c *Courier) Wait() { c.lanes.Wait() }

// chatWith needs the lock.
func (c *Courier) chatWith(id string) *chat {
	if c.chats[id] == nil {
		c.chats[id] = &chat{id: id, drafted: map[string]time.Time{}}
	}
	return c.chats[id]
}

// step makes at most one send or edit in a chat.
func (c *Courier) step(ctx context.Context, chatID string) time.Duration {
	c.mu.Lock()
	in := c.chatWith(chatID)
	pause := max(time.Until(in.notBefore), time.Until(c.pausedUntil))
	c.mu.Unlock()
	if pause > 0 {
		return pause
	}
	graceful, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestTimeout)
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })()
	wait, err := c.speak(graceful, in)
	if err != nil {
		slog.Warn("read the outbox", "app", c.traits.Name, "error", err)
		return databasePause
	}
	return wait
}

func (c *Courier) speak(ctx context.Context, in *chat) (time.Duration, error) {
	// Someone may yet turn out to be alone in a chat that the bot has only sent to.
	if in.gap != c.traits.Gap {
		direct, err := c.db.IsDirectChat(ctx, c.traits.Name, in.id)
		if err != nil {
			return 0, err
		}
		if in.gap = c.traits.GroupGap; direct {
			in.gap = c.traits.Gap
		}
	}
	next, err := c.db.NextOutgoing(ctx, c.traits.Name, in.id)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return c.tend(ctx, in), nil
	case err != nil:
		return 0, err
	case next.DueIn > 0:
		return seconds(next.DueIn), nil
	}
	return 0, c.deliver(ctx, in, next.Outbox, seconds(next.DoubtedFor))
}

// request makes one paced request, and takes note of a pause that the app asks for.
func (c *Courier) request(in *chat, do func() error) error {
	c.mu.Lock()
	wait := max(time.Until(c.nextSlot), 0)
	c.nextSlot = time.Now().Add(wait + botGap)
	c.mu.Unlock()
	time.Sleep(wait)
	err := do()
	in.notBefore = time.Now().Add(in.gap)
	c.heed(in, err)
	return err
}

func (c *Courier) heed(in *chat, err error) {
	limit, ok := errors.AsType[*platform.RateLimit](err)
	if !ok {
		return
	}
	in.notBefore = time.Now().Add(max(limit.Wait, in.gap))
	c.mu.Lock()
	defer c.mu.Unlock()
	if limit.Global && in.notBefore.After(c.pausedUntil) {
		c.pausedUntil = in.notBefore
	}
}

// note records what a request has done. It waits for a database that is away, since forgetting would repeat the request.
func note(ctx context.Context, write func() error) error {
	for {
		if err := write(); !store.IsUnavailable(err) || ctx.Err() != nil {
			return err
		}
		time.Sleep(databasePause)
	}
}

func seconds(n float64) time.Duration { return time.Duration(n * float64(time.Second)) }
