package outbox

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/text"
)

// The specs that name no app.
const (
	// Local sends nothing.
	Local = "local"
	// Origin is the chat that a task came from.
	Origin = "origin"
)

// Address is a chat, or a thread in one. Its zero value is [Local].
type Address struct{ App, Chat, Thread string }

// IsLocal reports whether the address is no chat.
func (a Address) IsLocal() bool { return a.App == "" }

// String is the spec of which [Parse] makes this address again.
func (a Address) String() string {
	if a.IsLocal() {
		return Local
	}
	return strings.TrimRight(a.App+":"+a.Chat+":"+a.Thread, ":")
}

// ErrNowhere is in the error for a spec that is well formed, and leads to no chat as things stand.
var ErrNowhere = errors.New("there is no chat to send to")

var chatID = regexp.MustCompile(`^[\w.@-]{1,100}$`)

// Parse reads local or APP[:CHAT[:THREAD]]. It leaves the chat empty where the spec means the app's home chat.
func Parse(spec string) (Address, error) {
	words := strings.Split(strings.TrimSpace(spec), ":")
	app, ids := strings.ToLower(words[0]), words[1:]
	if app == Local && len(ids) == 0 {
		return Address{}, nil
	}
	if !slices.Contains(config.ChatApps(), app) || len(ids) > 2 || slices.ContainsFunc(ids, func(id string) bool { return !chatID.MatchString(id) }) {
		return Address{}, fmt.Errorf("%q is no place to send to: use %s, %s, or APP[:CHAT[:THREAD]] with ids, where APP is one of %s",
			text.Preview(spec, 80), Local, Origin, strings.Join(config.ChatApps(), ", "))
	}
	ids = append(ids, "", "")
	return Address{App: app, Chat: ids[0], Thread: ids[1]}, nil
}

// Resolve is [Parse] that also knows home chats, and [Origin] as the chat of the task with this id, which may be empty.
// A slash command from a chat counts as the task that its request's key would start.
func Resolve(ctx context.Context, q *store.Queries, cfg *config.Config, spec, taskID string) (Address, error) {
	if strings.EqualFold(strings.TrimSpace(spec), Origin) {
		return OriginOf(ctx, q, taskID)
	}
	to, err := Parse(spec)
	switch {
	case err != nil || to.IsLocal():
		return to, err
	case !cfg.Bot(to.App).On:
		return Address{}, fmt.Errorf("%w: %s is not set up, which `herma gateway setup` does", ErrNowhere, to.App)
	case to.Chat == "":
		return Home(cfg.Bot(to.App))
	}
	return to, nil
}

// Home returns a bot's home chat.
func Home(bot config.Bot) (Address, error) {
	if bot.HomeChannel == "" {
		return Address{}, fmt.Errorf("%w: set platforms.%s.home_channel, or name one as %[2]s:CHAT", ErrNowhere, bot.App)
	}
	to, err := Parse(bot.App + ":" + strings.TrimSpace(bot.HomeChannel))
	if err != nil {
		err = fmt.Errorf("%w: platforms.%s.home_channel is not CHAT or CHAT:THREAD, with ids", ErrNowhere, bot.App)
	}
	return to, err
}

// OriginOf returns the chat that a task, or the turn that it works for, came from.
func OriginOf(ctx context.Context, q *store.Queries, taskID string) (Address, error) {
	row, err := q.OriginOfTask(ctx, taskID)
	if errors.Is(err, store.ErrNotFound) {
		err = fmt.Errorf("%w: %s is the chat that a request came from, and this one came from no chat app", ErrNowhere, Origin)
	}
	return Address{App: row.App, Chat: row.ChatID, Thread: row.ThreadID}, err
}
