// Package pairing lets a stranger in: a bot gives them a code, and the owner approves it.
// No list shows a code, so an approval proves that it came from the person who was meant.
package pairing

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/outbox"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/task"
	"github.com/herma-agent/herma/internal/text"
)

const (
	// alphabet has 32 signs, so that a random byte picks one evenly, and none that looks like another.
	alphabet   = "ABCDEFGHJKLMNPQRSTUVWXYZ23456789"
	codeLength = 8
	lifetime   = time.Hour
	// askInterval is the time between two codes for one user, and maxPending the codes that one app has open.
	askInterval = 10 * time.Minute
	maxPending  = 3
	// maxMisses wrong codes within the lifetime of one stop all approvals.
	maxMisses = 5
)

// Ask sends a stranger a code, unless they had one lately or too many are open.
func Ask(ctx context.Context, db *store.Queries, stranger api.Pairing) error {
	return db.InTx(ctx, func(q *store.Queries) error {
		known, err := current(ctx, q)
		if err != nil {
			return err
		}
		pending := 0
		for _, row := range known {
			switch p := row.Pairing; {
			case p.App != stranger.App:
			case p.UserID == stranger.UserID && (p.ApprovedAt != nil || row.Age < askInterval.Seconds()):
				return nil
			case p.UserID != stranger.UserID && p.ApprovedAt == nil:
				pending++
			}
		}
		if pending >= maxPending {
			return nil
		}
		code := newCode()
		if err := q.AskPairing(ctx, store.AskPairingParams{
			App: stranger.App, UserID: stranger.UserID, UserName: text.Preview(text.Clean(stranger.UserName), 80), ChatID: stranger.Chat, Code: code,
		}); err != nil {
			return err
		}
		return tell(ctx, q, stranger, "code/"+code, fmt.Sprintf(
			"I only talk to people whom my owner has let in. Within an hour, they can do that with:\n\n`herma pairing approve %s %s`", stranger.App, code))
	})
}

// Approve lets in whoever was given a code. Approving it again changes nothing.
func Approve(ctx context.Context, db *store.Queries, app, code string) (approved api.Pairing, err error) {
	if app, err = appNamed(app); err != nil {
		return approved, err
	}
	code = strings.ToUpper(strings.TrimSpace(text.Clean(code)))
	var refusal error
	err = db.InTx(ctx, func(q *store.Queries) error {
		if _, err := current(ctx, q); err != nil {
			return err
		}
		if misses, err := q.CountPairingMisses(ctx, lifetime.Seconds()); err != nil || misses >= maxMisses {
			refusal = task.Invalid("%d wrong codes were tried, so none is taken for up to an hour: platforms.%s.allowed_users lets someone in without one", misses, app)
			return err
		}
		row, err := q.ApprovePairing(ctx, app, code)
		if errors.Is(err, store.ErrNotFound) {
			refusal = task.Invalid("%s has no such code: it is mistyped or has expired, and a message to the bot gets a new one", app)
			return q.AddPairingMiss(ctx)
		} else if err != nil {
			return err
		}
		approved = report(row)
		return tell(ctx, q, approved, "approved/"+code, "You are in. What can I do for you?")
	})
	if err != nil {
		return approved, err
	}
	return approved, refusal
}

// Revoke takes back a user's pairing, or their open code.
func Revoke(ctx context.Context, q *store.Queries, app, userID string) error {
	app, err := appNamed(app)
	if err != nil {
		return err
	}
	revoked, err := q.RevokePairing(ctx, app, text.Clean(userID))
	if err == nil && revoked == 0 {
		err = task.Invalid("%s has no paired user %q: `herma pairing list` shows them", app, text.Preview(userID, 80))
	}
	return err
}

// List returns those who are paired, and those whose code is open.
func List(ctx context.Context, db *store.Queries) (pairings []api.Pairing, err error) {
	err = db.InTx(ctx, func(q *store.Queries) error {
		rows, err := current(ctx, q)
		pairings = make([]api.Pairing, len(rows))
		for i, row := range rows {
			pairings[i] = report(row.Pairing)
		}
		return err
	})
	return pairings, err
}

// current locks the pairings until the transaction ends, and returns those that have not expired.
func current(ctx context.Context, q *store.Queries) ([]store.ListPairingsRow, error) {
	if err := q.LockPairings(ctx); err != nil {
		return nil, err
	}
	if err := q.ExpirePairings(ctx, lifetime.Seconds()); err != nil {
		return nil, err
	}
	return q.ListPairings(ctx)
}

func newCode() string {
	code := make([]byte, codeLength)
	rand.Read(code)
	for i, b := range code {
		code[i] = alphabet[int(b)%len(alphabet)]
	}
	return string(code)
}

func tell(ctx context.Context, q *store.Queries, p api.Pairing, key, markdown string) error {
	return outbox.Add(ctx, q, outbox.Message{Key: "pairing/" + key, To: outbox.Address{App: p.App, Chat: p.Chat}, Text: markdown, InTurn: true})
}

func appNamed(name string) (string, error) {
	if app := strings.ToLower(name); slices.Contains(config.ChatApps(), app) {
		return app, nil
	}
	return "", task.Invalid("%q is no chat app: there are %s", text.Preview(name, 40), strings.Join(config.ChatApps(), ", "))
}

func report(row store.Pairing) api.Pairing {
	return api.Pairing{App: row.App, UserID: row.UserID, UserName: row.UserName, Chat: row.ChatID, Approved: row.ApprovedAt != nil, AskedAt: row.AskedAt}
}
