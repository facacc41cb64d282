package courier

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/herma-agent/herma/internal/gateway/lane"
	"github.com/herma-agent/herma/internal/gateway/platform"
	"github.com/herma-agent/herma/internal/outbox"
	"github.com/herma-agent/herma/internal/text"
)

const (
	// DraftMark ends a draft, so that one which a crash has left is not taken for the answer.
	DraftMark = " …"
	// draftDelay is how long text waits for its first send. An answer that is done by then comes as one message.
	draftDelay = 700 * time.Millisecond
	// draftTimeout bounds a request for a draft, which the answer waits behind.
	draftTimeout = 15 * time.Second
)

// Draft is a reply in the making: a message that is edited as the text grows, and the sign of typing.
type Draft struct {
	courier *Courier
	to      platform.Chat
	key     string
	keep    func(ctx context.Context, messageID string) error

	// These are the courier's lock's.
	text   string
	since  time.Time
	typing bool

	// busy is held during a request, and guards the rest.
	busy      sync.Mutex
	messageID string
	shown     string
	typedAt   time.Time
	// stuck says that the message can be neither edited nor safely sent.
	stuck, closed bool
}

// Draft begins one. keep must store the message's id: it gets an empty one before the first send, and the real one after it.
// kept is what it was last given for this key, if anything.
func (c *Courier) Draft(to platform.Chat, key string, kept *string, keep func(ctx context.Context, messageID string) error) *Draft {
	d := &Draft{courier: c, to: to, key: keyOf(key), keep: keep, typing: true}
	if kept != nil {
		d.messageID, d.stuck = *kept, *kept == ""
	}
	c.mu.Lock()
	in := c.chatWith(to.ID)
	in.drafts = append(in.drafts, d)
	c.mu.Unlock()
	c.Wake(to.ID)
	return d
}

// Set replaces the text, and says whether work goes on. The chat gets the latest text whenever its pace allows.
func (d *Draft) Set(markdown string, typing bool) {
	d.courier.mu.Lock()
	// A lane that has text to show comes back by itself.
	wake := d.since.IsZero() || typing != d.typing
	d.text, d.typing = strings.TrimSpace(markdown), typing
	if d.text != "" && d.since.IsZero() {
		d.since = time.Now()
	}
	d.courier.mu.Unlock()
	if wake {
		d.courier.Wake(d.to.ID)
	}
}

// Close returns once no request for the draft is under way, and none will follow.
func (d *Draft) Close() {
	d.courier.mu.Lock()
	in := d.courier.chatWith(d.to.ID)
	in.drafts = slices.DeleteFunc(in.drafts, func(other *Draft) bool { return other == d })
	d.courier.mu.Unlock()
	d.busy.Lock()
	defer d.busy.Unlock()
	d.closed = true
}

// tend brings a chat's drafts up to date, and returns when to look again.
func (c *Courier) tend(ctx context.Context, in *chat) time.Duration {
	c.mu.Lock()
	drafts := slices.Clone(in.drafts)
	if len(drafts) > 1 {
		in.drafts = append(in.drafts[1:], in.drafts[0]) // Threads take turns.
	}
	c.mu.Unlock()
	if len(drafts) == 0 {
		return lane.Idle
	}
	ctx, cancel := context.WithTimeout(ctx, draftTimeout)
	defer cancel()
	for _, d := range drafts {
		if d.refresh(ctx, in); time.Now().Before(in.notBefore) {
			return 0
		}
	}
	return draftDelay
}

func (d *Draft) refresh(ctx context.Context, in *chat) {
	c := d.courier
	c.mu.Lock()
	latest, typing, ripe := d.text, d.typing, time.Since(d.since) >= draftDelay
	c.mu.Unlock()
	d.busy.Lock()
	defer d.busy.Unlock()
	if d.closed {
		return
	}
	// The sign is renewed a little before it would fade.
	if lasts := c.traits.TypingLasts; typing && lasts > 0 && time.Since(d.typedAt) > lasts*3/4 {
		d.typedAt = time.Now()
		if c.heed(in, c.adapter.Typing(ctx, d.to)); time.Now().Before(in.notBefore) {
			return
		}
	}
	if latest == "" || !ripe || d.stuck {
		return
	}
	// Only the first part streams: it is the one that the answer's first replaces.
	if parts := c.adapter.Split(text.Head(latest, outbox.MaxTextBytes) + DraftMark); len(parts) > 0 && parts[0] != d.shown {
		d.show(ctx, in, parts[0])
	}
}

// show passes over a failure, since the answer does not depend on its draft.
func (d *Draft) show(ctx context.Context, in *chat, part string) {
	c, message, isNew := d.courier, platform.Outgoing{Key: d.key, Markdown: part}, d.messageID == ""
	if isNew && d.keep(ctx, "") != nil {
		return
	}
	err := c.request(in, func() (err error) {
		if isNew {
			d.messageID, err = c.adapter.Send(ctx, d.to, message)
			return err
		}
		return c.adapter.Edit(ctx, d.to, d.messageID, message)
	})
	if err != nil {
		d.stuck = platform.IsFinal(err) || isNew && errors.Is(err, platform.ErrUnsure)
		return
	}
	if d.shown = part; isNew {
		in.lastPosted, in.drafted[d.messageID] = d.messageID, time.Now()
		d.stuck = note(ctx, func() error { return d.keep(ctx, d.messageID) }) != nil
	}
}
