package starter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/policy"
	"github.com/herma-agent/herma/internal/review"
	"github.com/herma-agent/herma/internal/sandbox"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/task"
	"github.com/herma-agent/herma/internal/text"
)

// HandOver is [Client.StartBackground] with another profile doing the work, on its own model, memory and policy, and with
// nobody to ask. Only the prompt, its images and its folder go there, and only the result comes back. The task that is
// returned stands for the other one: it ends as that does, and steering or cancelling it reaches that.
func (c *Client) HandOver(ctx context.Context, profile string, request Request) (started api.Task, reportsTo string, err error) {
	request.Attended, request.Goal, request.Check = false, "", ""
	standIn, err := c.prepare(request)
	if err != nil {
		return api.Task{}, "", err
	}
	if standIn.Settings.Policy.Audience != "" {
		return api.Task{}, "", task.Invalid("only the owner can hand a task to another profile")
	}
	other, err := c.inProfile(profile)
	if err != nil {
		return api.Task{}, "", err
	}
	defer other.Close()
	if other.home == c.home {
		return c.StartBackground(ctx, request)
	}
	handed := Request{Key: standIn.ID, Prompt: standIn.Redact(request.Prompt), Images: request.Images, Yes: request.Yes}
	// A folder in a home is that profile's alone.
	if inside, err := filepath.Rel(string(c.home.Root()), standIn.Settings.Workdir); err == nil && !filepath.IsLocal(inside) {
		handed.Workdir = standIn.Settings.Workdir
	}
	there, err := other.Start(ctx, handed)
	if err != nil {
		return api.Task{}, "", fmt.Errorf("in the profile %s: %w", profile, err)
	}

	// It runs nothing and learns nothing.
	settings := &standIn.Settings
	settings.Handover = &task.Handover{Profile: strings.ToLower(profile), TaskID: there.ID}
	settings.Review, settings.MemoryProvider = review.Policy{}, ""
	settings.Policy = policy.Policy{Sandbox: policy.Sandbox{Level: sandbox.Off}, Toolsets: []string{}}
	started, err = c.submit(ctx, standIn, func(q *store.Queries, turn task.Turn) (err error) {
		reportsTo, err = task.AcceptBackground(ctx, q, turn)
		return err
	})
	if IsInvalid(err) {
		err = errors.Join(err, other.Cancel(ctx, there.ID))
	}
	return started, reportsTo, err
}

// inProfile returns a client of another profile, to be closed. Its tasks have the source "profile:NAME", after this one.
func (c *Client) inProfile(name string) (*Client, error) {
	// Inside the daemon, this program is herma.
	self, _ := os.Executable()
	return New(Options{Home: string(c.home), Profile: name, Binary: cmp.Or(c.options.Binary, self), Source: "profile:" + c.home.Profile()})
}

// whereHandedOver calls do with the task of another profile that an open one stands for, if it does.
func (c *Client) whereHandedOver(ctx context.Context, id string, do func(other *Client, id string) error) (handed bool, err error) {
	if !c.home.IsProfile() && len(c.home.Members()) == 0 {
		return false, nil
	}
	there, err := call(ctx, c, func(l *link) (*task.Handover, error) {
		row, err := l.DB.GetTask(ctx, text.Clean(id))
		if errors.Is(err, store.ErrNotFound) || err == nil && row.Status.Final() {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		settings, err := task.SettingsOf(row)
		return settings.Handover, err
	})
	if there == nil {
		return false, err
	}
	other, err := c.inProfile(there.Profile)
	if err != nil {
		return true, err
	}
	defer other.Close()
	return true, do(other, there.TaskID)
}
