package config

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"sync"

	"github.com/herma-agent/herma/internal/home"
)

// Cache spares the parsing of settings that have not changed. The zero value is ready, and serves one home.
type Cache struct {
	mu      sync.Mutex
	sources []string
	config  *Config
}

// Load is [Load], but returns the same Config for as long as the files and the environment hold the same.
// So callers must not change it.
func (c *Cache) Load(h home.Home) (*Config, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	before := sourcesOf(h)
	if before != nil && slices.Equal(before, c.sources) {
		return c.config, nil
	}
	config, err := Load(h)
	// A file that was saved in the meantime leaves it unknown which version was parsed.
	if err == nil && slices.Equal(before, sourcesOf(h)) {
		c.sources, c.config = before, config
	}
	return config, err
}

// sourcesOf returns all that settings are made from, or nil if a file cannot be read.
func sourcesOf(h home.Home) []string {
	sources := os.Environ()
	for _, path := range []string{h.Config(), h.Env()} {
		content, err := readLimited(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		sources = append(sources, string(content))
	}
	return sources
}
