package policy

import (
	"slices"
	"strings"

	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/sandbox"
)

// guestToolsets run no command, and use none of the owner's logins. Skills are left out, since they hold what the
// owner's conversations taught. It is a list of what is allowed, so a new toolset is not in it.
var guestToolsets = []string{"file", "memory", "session_search", "todo", "clarify", "web", "vision", "stt", "messaging"}

// IsOwner reports whether tasks from origin share the owner's memory and past conversations.
func IsOwner(cfg *config.Config, origin Origin) bool {
	kind, _, _ := strings.Cut(origin.Source, ":")
	if owner := cfg.Policies[origin.Source].Owner; owner != nil {
		return *owner
	}
	// Others read what is said in a group, so only a policy for that very group makes it the owner's.
	if owner := cfg.Policies[kind].Owner; owner != nil && !origin.InGroup {
		return *owner
	}
	return !slices.Contains(chatSources, kind)
}

// guestRule is what holds for a guest in a chat app, as far as no policy says otherwise.
func guestRule(rule config.Policy) config.Policy {
	rule.Toolsets, rule.Folders, rule.Backend, rule.Sandbox = guestToolsets, nil, "local", string(sandbox.Strict)
	return rule
}

// forGuest takes away what the owner's settings grant to every task.
func (p Policy) forGuest() Policy {
	p.Confined, p.Grants, p.Approval.GrantedBy = true, Grants{}, ""
	return p
}

// Owners returns, sorted, the policies of a kind of source that make someone the owner.
func Owners(cfg *config.Config, kind string) []string {
	owners := []string{}
	for name, stated := range cfg.Policies {
		if strings.HasPrefix(name+":", kind+":") && stated.Owner != nil && *stated.Owner {
			owners = append(owners, name)
		}
	}
	slices.Sort(owners)
	return owners
}
