package courier

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/herma-agent/herma/internal/gateway/platform"
	"github.com/herma-agent/herma/internal/outbox"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/text"
)

// RepeatMark comes before a message that may have arrived already.
const RepeatMark = "(Sent again, in case it did not arrive.)"

const (
	// maxDoubts bounds the copies that an app which takes messages and never answers could show.
	maxDoubts = 3
	// maxFailures is a day's worth of attempts that are maxBackoff apart.
	maxFailures = 300
	maxBackoff  = 5 * time.Minute
	// freshFor is the age up to which a draft becomes the answer. An edit makes no phone ring, so an older one is replaced.
	freshFor = time.Minute
)

// delivery is one attempt at the next part of a message. A file is the part after the text's last.
type delivery struct {
	*Courier
	in   *chat
	row  store.Outbox
	to   platform.Chat
	part int
	last bool
	// message has no text where the part is the file.
	message platform.Outgoing
}

func (c *Courier) deliver(ctx context.Context, in *chat, row store.Outbox, doubtedFor time.Duration) error {
	var parts []string
	if row.Content != "" {
		parts = c.adapter.Split(row.Content)
	}
	d := delivery{Courier: c, in: in, row: row, to: platform.Chat{ID: row.ChatID, Thread: row.ThreadID}, part: len(row.MessageIds)}
	total := len(parts)
	if row.FileName != "" {
		total++
	}
	d.last, d.message.Key = d.part == total-1, keyOf(fmt.Sprint(row.Key, "/", d.part))
	if d.part < len(parts) {
		d.message.Markdown = parts[d.part]
	}
	if d.part == len(parts)-1 {
		if err := json.Unmarshal(row.Buttons, &d.message.Buttons); err != nil {
			return d.giveUp(ctx, err)
		}
	}
	switch {
	case d.part >= total:
		return c.db.CloseOutgoing(ctx, store.CloseOutgoingParams{ID: row.ID, Status: string(outbox.Sent)})
	case row.Doubts >= maxDoubts:
		return d.giveUp(ctx, fmt.Errorf("%w %d times, so the message may or may not have arrived", platform.ErrUnsure, row.Doubts))
	case row.Replaces != "":
		return d.replace(ctx)
	case row.Doubts > 0 && (d.isFile() || doubtedFor >= c.traits.Dedupes):
		return d.repeat(ctx)
	}
	return d.post(ctx)
}

func keyOf(name string) string { return store.Hash([]byte(name))[:24] }

func (d delivery) isFile() bool { return d.message.Markdown == "" }

// replace edits a message into the first part, or clears it away so that the part can be posted. Both may be repeated.
func (d delivery) replace(ctx context.Context) error {
	old := d.row.Replaces
	posted, isDraft := d.in.drafted[old]
	inPlace := !isDraft || d.in.lastPosted == old && time.Since(posted) < freshFor
	err := d.request(d.in, func() error {
		if inPlace {
			return d.adapter.Edit(ctx, d.to, old, d.message)
		}
		return d.adapter.Delete(ctx, d.to, old)
	})
	if err != nil && !platform.IsFinal(err) {
		return d.postpone(ctx, err, d.row.Doubts)
	}
	delete(d.in.drafted, old)
	if inPlace && err == nil {
		return d.advance(ctx, old)
	}
	if inPlace && !errors.Is(err, platform.ErrGone) {
		d.in.drafted[old] = time.Time{} // It cannot be edited, so the next step deletes it.
		return nil
	}
	return d.db.DropReplaced(ctx, d.row.ID)
}

// repeat posts a part with a mark, which goes ahead by itself where the part has no room for it.
func (d delivery) repeat(ctx context.Context) error {
	if marked := d.adapter.Split(RepeatMark + "\n\n" + d.message.Markdown); len(marked) == 1 && !d.isFile() {
		d.message.Markdown = marked[0]
		return d.post(ctx)
	}
	repeat := fmt.Sprint(d.message.Key, "/", d.row.Doubts)
	if d.in.announced == repeat {
		return d.post(ctx)
	}
	err := d.request(d.in, func() (err error) {
		d.in.lastPosted, err = d.adapter.Send(ctx, d.to, platform.Outgoing{Key: keyOf(repeat), Markdown: RepeatMark})
		return err
	})
	if err != nil && !errors.Is(err, platform.ErrUnsure) {
		return d.postpone(ctx, err, d.row.Doubts)
	}
	d.in.announced = repeat
	return nil
}

// post counts the send as in doubt until its outcome is known, which a crash would leave it.
func (d delivery) post(ctx context.Context) error {
	if d.isFile() && int64(len(d.row.File)) > d.traits.MaxFileBytes {
		return d.giveUp(ctx, fmt.Errorf("%w: %s takes %d MiB", platform.ErrTooLarge, d.traits.Name, d.traits.MaxFileBytes>>20))
	}
	if err := d.db.DoubtOutgoing(ctx, d.row.ID); err != nil {
		return err
	}
	var id string
	err := d.request(d.in, func() (err error) {
		if d.isFile() {
			return d.adapter.SendFile(ctx, d.to, platform.File{Name: d.row.FileName, Content: d.row.File})
		}
		id, err = d.adapter.Send(ctx, d.to, d.message)
		return err
	})
	switch {
	case err == nil:
		d.in.lastPosted = id
		return d.advance(ctx, id)
	case errors.Is(err, platform.ErrUnsure):
		return d.postpone(ctx, err, d.row.Doubts+1)
	}
	return d.postpone(ctx, err, d.row.Doubts)
}

func (d delivery) advance(ctx context.Context, messageID string) error {
	return note(ctx, func() error {
		return d.db.InTx(ctx, func(q *store.Queries) error {
			if err := q.NotePartSent(ctx, store.NotePartSentParams{ID: d.row.ID, MessageID: messageID, Part: d.part}); err != nil || !d.last {
				return err
			}
			return q.CloseOutgoing(ctx, store.CloseOutgoingParams{ID: d.row.ID, Status: string(outbox.Sent)})
		})
	})
}

// postpone stores when to try again, so that a pause which the app has asked for outlasts a restart.
func (d delivery) postpone(ctx context.Context, cause error, doubts int) error {
	failures, wait := d.row.Failures+1, min(time.Second<<min(d.row.Failures, 10), maxBackoff)
	if limit, ok := errors.AsType[*platform.RateLimit](cause); ok {
		wait = limit.Wait
	}
	if platform.IsFinal(cause) || failures >= maxFailures {
		return d.giveUp(ctx, cause)
	}
	return note(ctx, func() error {
		return d.db.PostponeOutgoing(ctx, store.PostponeOutgoingParams{
			ID: d.row.ID, Doubts: doubts, Failures: failures, Error: d.describe(cause), WaitSeconds: wait.Seconds(),
		})
	})
}

func (d delivery) giveUp(ctx context.Context, cause error) error {
	why := d.describe(cause)
	slog.Warn("a message was not sent", "app", d.row.App, "chat", d.row.ChatID, "error", why)
	return note(ctx, func() error {
		return d.db.InTx(ctx, func(q *store.Queries) error {
			if err := q.CloseOutgoing(ctx, store.CloseOutgoingParams{ID: d.row.ID, Status: string(outbox.Failed), Error: why}); err != nil {
				return err
			}
			if !d.isFile() || errors.Is(cause, platform.ErrGone) {
				return nil
			}
			// The chat has been told to expect the file.
			return outbox.Add(ctx, q, outbox.Message{
				Key: d.row.Key + "/failed", To: outbox.Address{App: d.row.App, Chat: d.to.ID, Thread: d.to.Thread},
				Text: fmt.Sprintf("The file %s could not be sent: %s", d.row.FileName, why),
			})
		})
	})
}

func (d delivery) describe(cause error) string {
	return text.Preview(d.redact(text.Clean(cause.Error())), 500)
}
