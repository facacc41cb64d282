package starter

import (
	"github.com/herma-agent/herma/internal/daemon"
	"github.com/herma-agent/herma/internal/dispatch"
	"github.com/herma-agent/herma/internal/home"
	"github.com/herma-agent/herma/internal/keyring"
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
