package gateway

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/gateway/bots"
	"github.com/herma-agent/herma/internal/gateway/courier"
	"github.com/herma-agent/herma/internal/gateway/lane"
	"github.com/herma-agent/herma/internal/gateway/platform"
	"github.com/herma-agent/herma/internal/outbox"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/text"
)

const (
	// retryPause follows a fault of the database, and lies between two tries at a lock that another holds.
	retryPause = 2 * time.Second
	// maxReconnectPause bounds the pause between attempts to reach an app, and is the pause after a refused token.
	maxReconnectPause = time.Minute
	pruneInterval     = 24 * time.Hour
)

// bot is one app's connection, for as long as this process holds its lock.
type bot struct {
	*gateway
	app     string
	adapter platform.Adapter
	courier *courier.Courier
	// handlers has a lane for each chat or thread with events that wait.
	handlers *lane.Set[platform.Chat]
	workers  sync.WaitGroup

	mu sync.Mutex
	// lastInLine is closed when the newest turn of a conversation has been answered.
	lastInLine map[string]chan struct{}
}

// serve keeps an app served by this process, or stands by while another serves it.
func (g *gateway) serve(ctx context.Context, settings config.Bot) {
	for ; ctx.Err() == nil; pause(ctx, retryPause) {
		if err := g.hold(ctx, settings); err != nil && ctx.Err() == nil {
			slog.Warn("a bot has lost the database", "app", settings.App, "error", err)
		}
	}
}

// hold serves an app until the connection that holds its lock is lost. That connection also hears of the outbox.
func (g *gateway) hold(ctx context.Context, settings config.Bot) error {
	conn, err := pgx.ConnectConfig(ctx, g.DB.Pool().Config().ConnConfig)
	if err != nil {
		return err
	}
	defer conn.Close(context.WithoutCancel(ctx))
	for {
		held, err := store.New(conn).TryBotLock(ctx, settings.App)
		if err != nil {
			return err
		} else if held {
			break
		}
		pause(ctx, retryPause)
	}
	if _, err := conn.Exec(ctx, "LISTEN "+outbox.Channel); err != nil {
		return err
	}
	if err := g.claim(ctx, settings); err != nil {
		return err
	}
	state := store.SetBotParams{App: settings.App}
	adapter, unfit := bots.New(settings)
	if unfit != nil {
		state.Fault = g.describe(unfit)
		slog.Warn("a bot is not connected", "app", settings.App, "error", state.Fault)
	}
	if err := g.DB.SetBot(ctx, state); err != nil {
		return err
	}
	for unfit != nil {
		// Only other settings mend that. Until then the lock shows that the fault is current.
		if _, err := conn.WaitForNotification(ctx); err != nil {
			return err
		}
	}

	ctx, cancel := context.WithCancel(ctx)
	b := &bot{gateway: g, app: settings.App, adapter: adapter, lastInLine: map[string]chan struct{}{}}
	b.courier, b.handlers = courier.New(ctx, g.DB.Queries, b.adapter, g.Keys.Redact), lane.New(ctx, b.handleNext)
	defer func() {
		cancel()
		b.handlers.Wait()
		b.workers.Wait()
		b.courier.Wait()
	}()
	if err := b.resume(ctx); err != nil {
		return err
	}
	b.workers.Go(func() { b.receive(ctx, settings) })
	b.workers.Go(func() { b.prune(ctx) })
	for {
		notification, err := conn.WaitForNotification(ctx)
		if err != nil {
			return err
		}
		if chatID, ours := strings.CutPrefix(notification.Payload, b.app+":"); ours {
			b.courier.Wake(chatID)
		}
	}
}

// resume takes up what an earlier process left. Answers that are owed come before new events, so that they stay in order.
func (b *bot) resume(ctx context.Context) error {
	if err := b.courier.Resume(ctx); err != nil {
		return err
	}
	owed, err := b.DB.OwedChatEvents(ctx, b.app)
	if err != nil {
		return err
	}
	for _, row := range owed {
		started, err := b.DB.GetTask(ctx, row.TaskID)
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return err
		}
		b.follow(ctx, row, started.SessionID)
	}
	waiting, err := b.DB.ChatsWithEvents(ctx, b.app)
	for _, chat := range waiting {
		b.handlers.Wake(platform.Chat{ID: chat.ChatID, Thread: chat.ThreadID})
	}
	return err
}

func (b *bot) receive(ctx context.Context, settings config.Bot) {
	in := &inbox{bot: b, health: make(chan string, 1)}
	defer spawn(ctx, in.recordHealth)()
	for wait := time.Second; ; wait = min(2*wait, maxReconnectPause) {
		err := b.connect(ctx, settings, in)
		if ctx.Err() != nil {
			return
		}
		if errors.Is(err, platform.ErrUnauthorized) {
			err, wait = fmt.Errorf("%w; `herma gateway setup %s` takes a new one", err, b.app), maxReconnectPause
		}
		in.Health(err)
		pause(ctx, wait)
	}
}

func (b *bot) connect(ctx context.Context, settings config.Bot, in *inbox) error {
	name, err := bots.Identify(ctx, settings)
	if err != nil {
		return err
	}
	in.name.Store(&name)
	return b.adapter.Receive(ctx, in)
}

func (b *bot) prune(ctx context.Context) {
	for ; ctx.Err() == nil; pause(ctx, pruneInterval) {
		if err := errors.Join(b.DB.PruneChatEvents(ctx, b.app), b.DB.PruneOutbox(ctx, b.app)); err != nil && ctx.Err() == nil {
			slog.Warn("drop old chat messages", "app", b.app, "error", err)
		}
	}
}

// describe is an error as it may be stored or shown.
func (g *gateway) describe(err error) string {
	return text.Preview(g.Keys.Redact(text.Clean(err.Error())), 1000)
}

// persist repeats a write until the database takes it, or ctx ends.
func persist(ctx context.Context, write func() error) {
	for ; ctx.Err() == nil; pause(ctx, retryPause) {
		err := write()
		if err == nil || ctx.Err() != nil {
			return
		}
		slog.Warn("the gateway could not write, and tries again", "error", err)
	}
}
