// Package starter is Herma's Go client: start a task, follow it, steer it, cancel it, and
// read what the agent has kept. It does what the herma command does, and like that
// starts the home's daemon when it is needed.
//
// Every method rides out a crash of the daemon or a short loss of the database.
package starter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"google.golang.org/grpc/codes"

	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/daemon"
	"github.com/herma-agent/herma/internal/dispatch"
	"github.com/herma-agent/herma/internal/home"
	"github.com/herma-agent/herma/internal/keyring"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/task"
	"github.com/herma-agent/herma/internal/wait"
)

const (
	maxConnections = 4
	// patience is how long a call that does not wait by nature waits for the services to come back.
	patience      = 45 * time.Second
	retryInterval = 200 * time.Millisecond
)

// Options say which Herma to use.
type Options struct {
	// Home is the home folder. The default is $HERMA_HOME, else ~/.herma.
	Home string
	// Profile names a profile of that home. The default is the home's own, whatever `herma profile use` has chosen.
	Profile string
	// Binary is the herma program that serves the home. The default is the one on the PATH.
	Binary string
	// Source labels the tasks that this client starts, and picks their policy. The default is "starter".
	Source string
}

// Client talks to one home's Herma. It is safe for concurrent use.
type Client struct {
	options Options
	*connection
}

// connection is what the clients made by [Client.As] share.
type connection struct {
	home home.Home
	// ofProfile says that the home was a profile when the client was made.
	ofProfile bool
	signals   hub
	// daemonKeys is the worker's own ring, for a client inside the daemon.
	daemonKeys *keyring.Ring
	// greeted is the process id of the daemon that last got this client's keys.
	greeted atomic.Int64
	// offered maps a provider's address to the names of its models.
	offered sync.Map

	mu   sync.Mutex
	link *link
}

// link is the connections to one set of services, whose ports may change when the daemon restarts.
type link struct {
	services daemon.Services
	dispatch.Dispatcher
}

// IsInvalid reports whether err refuses a request or the configuration as it stands, so that nothing was started.
func IsInvalid(err error) bool {
	_, request := errors.AsType[*task.InvalidError](err)
	_, settings := errors.AsType[*config.Error](err)
	return request || settings
}

// New returns a client. It connects, and starts the daemon, on first use.
func New(options Options) (*Client, error) {
	h, err := home.Find(options.Home)
	if err == nil && options.Profile != "" {
		if h, err = h.OfProfile(options.Profile); err != nil {
			return nil, task.Invalid("%v", err)
		}
	}
	options.Binary, options.Source = cmp.Or(options.Binary, "herma"), cmp.Or(options.Source, "starter")
	return &Client{options: options, connection: &connection{home: h, ofProfile: h.IsProfile()}}, err
}

// As returns a client on the same connections whose tasks have another [Options.Source]. Closing either closes both.
func (c *Client) As(source string) *Client {
	other := *c
	other.options.Source = source
	return &other
}

// Close releases the connections. Tasks go on.
func (c *Client) Close() {
	c.signals.close()
	if c.isInside() {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.link.close()
	c.link = nil
}

func (l *link) close() {
	if l != nil {
		l.Temporal.Close()
		l.DB.Close()
	}
}

// greet brings the daemon the keys of this process, and returns the link to its services.
// With revive it first starts the daemon, if there is none.
func (c *Client) greet(ctx context.Context, revive bool) (*link, error) {
	if c.isInside() {
		return c.link, nil
	}
	if err := c.checkHome(); err != nil {
		return nil, err
	}
	var info daemon.Info
	var err error
	if revive {
		info, err = daemon.Ensure(ctx, c.home, c.options.Binary, daemon.Quick)
	} else {
		info, err = daemon.Attach(ctx, c.home, daemon.Quick)
	}
	if err != nil {
		return nil, err
	}
	c.greeted.Store(int64(info.PID))

	c.mu.Lock()
	defer c.mu.Unlock()
	if c.link == nil || !reflect.DeepEqual(c.link.services, info.Services) {
		fresh, err := dial(ctx, info.Services, c.home.Profile())
		if err != nil {
			return nil, err
		}
		go c.link.close() // This waits for calls that still use it.
		c.link = fresh
	}
	return c.link, nil
}

// checkHome refuses a profile that has been deleted, whose path would pass for a new home.
func (c *Client) checkHome() error {
	if c.ofProfile && (c.home.IsDeleted() || !c.home.IsProfile()) {
		return task.Invalid("the profile %s has been deleted", filepath.Base(string(c.home)))
	}
	return nil
}

func dial(ctx context.Context, services daemon.Services, profile string) (*link, error) {
	options, err := services.TemporalOptions(slog.New(slog.DiscardHandler))
	if err != nil {
		return nil, err
	}
	temporal, err := client.NewLazyClient(options)
	if err != nil {
		return nil, err
	}
	db, err := store.Open(context.WithoutCancel(ctx), services.PostgresDSN, maxConnections)
	if err != nil {
		temporal.Close()
		return nil, err
	}
	return &link{services: services, Dispatcher: dispatch.Dispatcher{DB: db, Temporal: temporal, TaskQueue: services.Temporal.TaskQueue, Profile: profile}}, nil
}

// current returns the link, if there has been one.
func (c *Client) current() *link {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.link
}

// call runs an idempotent operation, again and again if the services are away.
func call[T any](ctx context.Context, c *Client, do func(*link) (T, error)) (result T, err error) {
	for until := time.Now().Add(patience); ; {
		l, err := c.greet(ctx, true)
		if err != nil {
			return result, err
		}
		if result, err = do(l); !isPassing(err) || ctx.Err() != nil {
			return result, err
		}
		if time.Now().After(until) {
			return result, fmt.Errorf("a service is unreachable (`herma status` says more): %w", err)
		}
		if err := wait.For(ctx, retryInterval); err != nil {
			return result, err
		}
	}
}

// act is [call] for an operation without a result.
func act(ctx context.Context, c *Client, do func(*link) error) error {
	_, err := call(ctx, c, func(l *link) (struct{}, error) { return struct{}{}, do(l) })
	return err
}

func isPassing(err error) bool {
	code := serviceerror.ToStatus(err).Code()
	return store.IsUnavailable(err) || code == codes.Unavailable || code == codes.DeadlineExceeded
}
