package starter

import (
	"context"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/keyring"
	"github.com/herma-agent/herma/internal/model"
	"github.com/herma-agent/herma/internal/task"
	"github.com/herma-agent/herma/internal/text"
)

const (
	maxModelNameBytes = 200
	listTimeout       = 5 * time.Second
)

// configFor loads the settings, with another main model if one is named.
func (c *Client) configFor(name string) (*config.Config, error) {
	if len(name) > maxModelNameBytes || strings.ContainsFunc(name, unicode.IsSpace) || text.Printable(name) != name {
		return nil, task.Invalid("a model's name is one word of at most %d bytes", maxModelNameBytes)
	}
	cfg, err := config.Load(c.home)
	if err == nil && c.isInside() {
		c.daemonKeys.Learn(keyring.Of(cfg)...)
	}
	if err == nil && name != "" && name != cfg.Model.Default {
		// The stated window is the configured model's.
		cfg.Model.Default, cfg.Model.ContextLength = name, 0
	}
	return cfg, err
}

func (c *Client) endpoint(name string) (model.Endpoint, error) {
	cfg, err := c.configFor(name)
	if err != nil {
		return model.Endpoint{}, err
	}
	models, err := cfg.Models()
	return models.Main, err
}

// Model returns the model that a request with this [Request.Model] would use.
func (c *Client) Model(name string) (api.Model, error) {
	main, err := c.endpoint(name)
	return api.Model{Name: main.Model, Provider: main.Provider, Window: main.Window()}, err
}

// Models returns the names of the configured provider's models. A client keeps the first list that it gets.
func (c *Client) Models(ctx context.Context) ([]string, error) {
	main, err := c.endpoint("")
	if err != nil {
		return nil, err
	}
	kept, _ := c.offered.Load(main.BaseURL)
	if names, ok := kept.([]string); ok {
		return slices.Clone(names), nil
	}
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	names, err := model.NewClient().Models(ctx, main)
	if err == nil {
		c.offered.Store(main.BaseURL, slices.Clone(names))
	}
	return names, err
}
