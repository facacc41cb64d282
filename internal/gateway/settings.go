package gateway

import (
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/home"
	"github.com/herma-agent/herma/internal/keyring"
)

// clockGrain is the coarsest that a file system's times are. A file that young may change again, and look the same.
const clockGrain = 2 * time.Second

// settings reads a home's files again when they have changed.
type settings struct {
	home home.Home
	keys *keyring.Ring

	mu      sync.Mutex
	loaded  *config.Config
	read    [2]version
	settled bool
}

type version struct{ modified, size int64 }

// current returns the last settings that could be read, so that a slip in the file disconnects nobody.
func (s *settings) current() *config.Config {
	s.mu.Lock()
	defer s.mu.Unlock()
	var found [2]version
	settled := true
	for i, path := range []string{s.home.Config(), s.home.Env()} {
		if info, err := os.Stat(path); err == nil {
			found[i] = version{info.ModTime().UnixNano(), info.Size()}
			settled = settled && time.Since(info.ModTime()).Abs() > clockGrain
		}
	}
	if s.settled && found == s.read {
		return s.loaded
	}
	s.read, s.settled = found, settled
	cfg, err := config.Load(s.home)
	if err == nil {
		s.keys.Learn(keyring.Of(cfg)...)
		s.loaded = cfg
	} else if settled {
		slog.Warn("the gateway keeps the settings that it had", "error", err)
	}
	if s.loaded == nil {
		s.loaded = config.Default()
	}
	return s.loaded
}
