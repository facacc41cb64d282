package policy

import (
	"slices"

	"github.com/herma-agent/herma/internal/sandbox"
	"github.com/herma-agent/herma/internal/shell"
)

// Within returns the policy less whatever ceiling lacks. It is for work that a task leaves behind, and that runs under another source.
func (p Policy) Within(ceiling Policy) (Policy, error) {
	p.Sandbox.NoNetwork = p.Sandbox.NoNetwork || ceiling.Sandbox.NoNetwork
	if strictness(ceiling.Sandbox.Level) > strictness(p.Sandbox.Level) {
		p.Sandbox.Level, p.Sandbox.Engine = ceiling.Sandbox.Level, ceiling.Sandbox.Engine
	}
	if p.Toolsets != nil {
		p.Toolsets = ceiling.Narrow(p.Toolsets...).Toolsets
	} else if ceiling.Toolsets != nil {
		p = p.Narrow(ceiling.Toolsets...)
	}
	p = p.Without(ceiling.Disabled...)
	p.Folders = common(p.Folders, ceiling.Folders)
	if ceiling.Audience != "" {
		p.Audience = ceiling.Audience
	}

	// A container may stand in for this machine, without its volumes. No other place stands in for another.
	if ceiling.Place.Kind != shell.OnThisMachine || p.Place.Kind == shell.SSH {
		p.Place, p.MountWorkdir = ceiling.Place, ceiling.MountWorkdir
	}
	if p.Place.Kind != shell.OnThisMachine && p.Place.Kind != shell.SSH {
		p.Place.NoNetwork = p.Place.NoNetwork || p.Sandbox.NoNetwork
		if p.Sandbox.Level == sandbox.Strict {
			p.Place.Volumes = nil
		}
	}

	if ceiling.Approval.GrantedBy == "" {
		p.Approval.GrantedBy = ""
	}
	p.Approval.Allow, p.Approval.Deny = common(p.Approval.Allow, ceiling.Approval.Allow), slices.Concat(p.Approval.Deny, ceiling.Approval.Deny)
	grants := Grants{Everywhere: common(p.Grants.Everywhere, ceiling.Grants.Everywhere), BySkill: map[string][]string{}}
	for skill, names := range p.Grants.BySkill {
		grants.BySkill[skill] = common(names, ceiling.Grants.For(skill))
	}
	p.Grants = grants
	return p, p.enforceable()
}

func strictness(level sandbox.Level) int {
	return map[sandbox.Level]int{sandbox.Off: -1, sandbox.Strict: 1}[level]
}

func common(ours, theirs []string) []string {
	return slices.DeleteFunc(slices.Clone(ours), func(item string) bool { return !slices.Contains(theirs, item) })
}
