package tool

import (
	"context"
	"encoding/hex"
	"errors"
	"regexp"
	"strings"

	"github.com/herma-agent/herma/internal/netguard"
	"github.com/herma-agent/herma/internal/web"
)

var percentEscape = regexp.MustCompile(`%[[:xdigit:]]{2}`)

// maySend refuses text that is bound for someone else's server and holds a secret, plainly or in a URL's escapes.
// It stops an accident, or a page's plain request. A secret in any other disguise gets through.
func (c *Call) maySend(texts ...string) error {
	all := strings.Join(texts, "\n")
	if mask := c.Secrets.AddedMask("", all); mask != "" {
		return &Refusal{Reason: "refused: " + mask + " stands for a secret, and secrets are not sent out"}
	}
	// An address inside an address is escaped once more. Case is ignored, since a host's is.
	for range 4 {
		for _, key := range c.Secrets.All() {
			if key.Distinctive() && strings.Contains(strings.ToLower(all), strings.ToLower(key.Secret)) {
				return &Refusal{Reason: "refused: this holds the secret " + key.Name + ", and secrets are not sent out"}
			}
		}
		all = percentEscape.ReplaceAllStringFunc(all, func(escape string) string {
			b, _ := hex.DecodeString(escape[1:]) // The pattern matched only digits.
			return string(b)
		})
	}
	return nil
}

// addressGuard keeps a guest to public addresses: the private ones that the owner has allowed are the owner's own.
func (c *Call) addressGuard() netguard.Guard {
	if c.Policy.Confined {
		return netguard.Guard{}
	}
	return netguard.From(c.Config())
}

func (c *Call) fetcher() web.Fetcher {
	return web.Fetcher{Guard: c.addressGuard(), Timeout: c.Config().Web.Timeout}
}

// fetchFile downloads for a tool that, unlike the web tools, is also there in a task with no network.
func (c *Call) fetchFile(ctx context.Context, address string) ([]byte, error) {
	if c.Policy.Sandbox.NoNetwork {
		return nil, errors.New("refused: this task has no network, so it can use only files")
	}
	if err := c.maySend(address); err != nil {
		return nil, err
	}
	return c.fetcher().File(ctx, address)
}
