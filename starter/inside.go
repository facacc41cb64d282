package starter

import (
	"context"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/daemon"
	"github.com/herma-agent/herma/internal/dispatch"
	"github.com/herma-agent/herma/internal/home"
	"github.com/herma-agent/herma/internal/keyring"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/task"
)

// Inside returns the client of the daemon's own surfaces: the API, the dashboard and the chat apps. It borrows the
// worker's connections, and gives keys straight to its ring. Other programs use [New].
func Inside(h home.Home, services daemon.Services, dispatcher dispatch.Dispatcher, keys *keyring.Ring) *Client {
	return &Client{
		options:    Options{Home: string(h), Source: "starter"},
		connection: &connection{home: h, daemonKeys: keys, link: &link{services: services, Dispatcher: dispatcher}},
	}
}

func (c *connection) isInside() bool { return c.daemonKeys != nil }

// StartWith is [Client.Start] for a surface of the daemon that stores more together with the turn.
// accept must store the turn with [task.Accept], and may be called again after a fault of the database.
func (c *Client) StartWith(ctx context.Context, request Request, accept func(task.Turn) error) (api.Task, error) {
	turn, err := c.prepare(request)
	if err != nil {
		return api.Task{}, err
	}
	return c.submit(ctx, turn, func(_ *store.Queries, turn task.Turn) error { return accept(turn) })
}
