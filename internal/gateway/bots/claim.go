package bots

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/herma-agent/herma/internal/atomicfile"
	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/home"
	"github.com/herma-agent/herma/internal/keyring"
	"github.com/herma-agent/herma/internal/lockfile"
)

// Claim makes a bot this profile's, unless another has had it first and still has its token.
// The claim is a file, so that a restart cannot hand the bot, and its chats, to the other profile.
func Claim(ctx context.Context, h home.Home, bot config.Bot) error {
	folder := h.Root().State("bots")
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	lock, err := lockfile.Wait(ctx, h.Root().State("bots", "lock"))
	if err != nil {
		return err
	}
	defer lock.Close()
	path := h.Root().State("bots", keyring.ID(bot.Token))
	holder, _ := os.ReadFile(path) // Without one there is no claim.
	if string(holder) == h.Profile() {
		return nil
	}
	for _, other := range othersThan(h) {
		if other.Profile() != string(holder) {
			continue
		}
		// A slip in the holder's settings gives nothing up.
		if has, err := hasBot(other, bot); has || err != nil {
			return shared(other, bot)
		}
	}
	return atomicfile.Write(path, []byte(h.Profile()), 0o600)
}

// CheckUnshared returns an error if another profile has the bot's token.
func CheckUnshared(h home.Home, bot config.Bot) error {
	for _, other := range othersThan(h) {
		if has, _ := hasBot(other, bot); has {
			return shared(other, bot)
		}
	}
	return nil
}

func othersThan(h home.Home) []home.Home {
	return slices.DeleteFunc(append([]home.Home{h.Root()}, h.Profiles()...), func(other home.Home) bool {
		return other.Profile() == h.Profile() || other.IsDeleted()
	})
}

func hasBot(h home.Home, bot config.Bot) (bool, error) {
	cfg, err := config.Load(h)
	return err == nil && cfg.Bot(bot.App).On && cfg.Bot(bot.App).Token == bot.Token, err
}

func shared(other home.Home, bot config.Bot) error {
	return fmt.Errorf("the profile %s has the same %s token, and a bot can serve only one: give each profile a bot of its own, or set platforms.%[2]s.enabled to false in one",
		other.Profile(), bot.App)
}
