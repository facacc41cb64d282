// Package policy says what a task may do, by where it comes from. A policy is worked out once,
// when the task is accepted, so nothing that the task does can widen it.
package policy

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/herma-agent/herma/internal/checkpoint"
	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/hook"
	"github.com/herma-agent/herma/internal/sandbox"
	"github.com/herma-agent/herma/internal/shell"
)

// Policy is stored with a task as JSON, and holds no secret. Its zero value
// is every tool, on this machine, in the default sandbox, with nobody to ask.
type Policy struct {
	// Toolsets is nil for all.
	Toolsets []string `json:"toolsets"`
	// Disabled names toolsets, and single tools, that are left out of those.
	Disabled []string `json:"disabled,omitempty"`
	// Audience is whose memory and past conversations the task has. Empty is the owner.
	Audience string `json:"audience,omitempty"`
	// Confined keeps the file tools from reading on this machine what they may not write, but for the task's output and any skills that it may use.
	// It also keeps the web tools to public addresses, and hooks out of the task's folder.
	Confined bool `json:"confined,omitempty"`
	// Folders may be written as the workspace may.
	Folders []string    `json:"folders,omitempty"`
	Place   shell.Place `json:"place,omitzero"`
	// MountWorkdir makes the task's folder on this machine the container's workspace.
	MountWorkdir bool     `json:"mount_workdir,omitempty"`
	Sandbox      Sandbox  `json:"sandbox,omitzero"`
	Approval     Approval `json:"approval,omitzero"`
	Grants       Grants   `json:"grants,omitzero"`
	Hooks        hook.Set `json:"hooks,omitzero"`
	// Checkpoints is nil where none are taken.
	Checkpoints *checkpoint.Limits `json:"checkpoints,omitempty"`
}

// Sandbox is how commands on this machine are confined.
type Sandbox struct {
	// Level is the default one if it is empty, and Engine the best there is.
	Level     sandbox.Level  `json:"level,omitempty"`
	Engine    sandbox.Engine `json:"engine,omitempty"`
	NoNetwork bool           `json:"no_network,omitempty"`
	// Private names Herma's secret files outside its home.
	Private []string `json:"private,omitempty"`
	// Sealed hides all of the home, and with it the skills and their cases. ReadOnly names what may be read there all the same.
	Sealed   bool     `json:"sealed,omitempty"`
	ReadOnly []string `json:"read_only,omitempty"`
}

// Approval is what happens to a dangerous command.
type Approval struct {
	// GrantedBy names the flag or setting that approves without asking, if one does.
	GrantedBy string `json:"granted_by,omitempty"`
	// Wait is how long an answer is waited for. With zero there is nobody to ask.
	Wait time.Duration `json:"wait,omitempty"`
	// Deny holds globs of commands that never run, and Allow exact commands that never ask.
	Deny  []string `json:"deny,omitempty"`
	Allow []string `json:"allow,omitempty"`
}

// Grants name the variables that the user has handed to commands.
type Grants struct {
	Everywhere []string            `json:"everywhere,omitempty"`
	BySkill    map[string][]string `json:"by_skill,omitempty"`
}

// For returns the names that are granted while these skills are in use.
func (g Grants) For(skills ...string) []string {
	names := slices.Clone(g.Everywhere)
	for grantee, granted := range g.BySkill {
		if slices.ContainsFunc(skills, func(skill string) bool { return strings.EqualFold(skill, grantee) }) {
			names = append(names, granted...)
		}
	}
	// These open the database and Temporal, and with them a command could approve itself.
	return slices.DeleteFunc(names, func(name string) bool { return strings.HasPrefix(name, "HERMA_") })
}

// Origin is where a task comes from, and what its caller asked for.
type Origin struct {
	// Source is a kind, such as "cli", or a kind and a name, such as "webhook:deploys".
	Source string
	// Yes approves what can be approved without a person.
	Yes bool
	// Present says that a person is there to answer, and Wait how long to wait for one regardless.
	Present bool
	Wait    time.Duration
	// FromChat says that the task comes from a chat app, and InGroup that others read the replies.
	FromChat, InGroup bool
}

// strictSources act on text that nobody has vouched for.
var strictSources = []string{"webhook", "batch", TrialSource}

// chatSources are other people, unless a policy says that one is the owner.
var chatSources = []string{"telegram", "discord", "slack", "whatsapp", "signal", "matrix", "email"}

// For returns the policy of a new task.
func For(cfg *config.Config, origin Origin) (Policy, error) {
	kind, _, _ := strings.Cut(origin.Source, ":")
	rule := config.Policy{Folders: cfg.Sandbox.Folders, Backend: cfg.Terminal.Backend, Sandbox: cfg.Sandbox.Level, Network: &cfg.Sandbox.Network}
	isOwner := IsOwner(cfg, origin)
	if !isOwner && origin.FromChat {
		rule = guestRule(rule)
	}
	var compartment string
	if slices.Contains(strictSources, kind) {
		rule.Sandbox, rule.Folders, compartment = string(sandbox.Strict), nil, kind
	}
	for _, name := range []string{kind, origin.Source} {
		if stated, ok := cfg.Policies[name]; ok {
			rule, compartment = overlay(rule, stated), name
		}
	}

	p := Policy{
		Toolsets: rule.Toolsets, Disabled: cfg.Agent.DisabledToolsets, Folders: rule.Folders,
		Sandbox:  Sandbox{Level: sandbox.Level(rule.Sandbox), NoNetwork: !*rule.Network},
		Approval: approvalFor(cfg, kind, origin),
		Grants:   Grants{Everywhere: cfg.Terminal.EnvPassthrough, BySkill: cfg.Terminal.SkillEnv},
		Hooks:    hook.Set(cfg.Hooks),
	}
	if !isOwner && origin.FromChat {
		p = p.forGuest()
	}
	if !isOwner {
		// Skills are shared, so one written here would carry this audience's words to every other.
		p = p.Without("skill_manage")
		p.Audience, compartment = origin.Source, origin.Source
	}
	if cfg.Sandbox.Engine != "auto" {
		p.Sandbox.Engine = sandbox.Engine(cfg.Sandbox.Engine)
	}
	if file := cfg.Temporal.TLS.KeyFile; file != "" {
		p.Sandbox.Private = []string{file}
	}
	if cfg.Checkpoints.Enabled {
		p.Checkpoints = new(CheckpointLimits(cfg))
	}
	if kind == TrialSource {
		return p.sealed(cfg.Policies[TrialSource]), nil
	}
	p.settle(cfg.Terminal, rule.Backend, compartment)
	if err := p.enforceable(); err != nil {
		return Policy{}, fmt.Errorf("tasks from %s cannot run: %w", origin.Source, err)
	}
	return p, p.Hooks.Validate()
}

// overlay puts what a policy states over what holds without it.
func overlay(base, stated config.Policy) config.Policy {
	if stated.Toolsets != nil {
		base.Toolsets = stated.Toolsets
	}
	if stated.Folders != nil {
		base.Folders = stated.Folders
	}
	if stated.Backend != "" {
		base.Backend = stated.Backend
	}
	if stated.Sandbox != "" {
		base.Sandbox = stated.Sandbox
	}
	if stated.Network != nil {
		base.Network = stated.Network
	}
	return base
}

func approvalFor(cfg *config.Config, kind string, origin Origin) Approval {
	approval := Approval{Wait: origin.Wait, Deny: cfg.Approvals.Deny, Allow: cfg.CommandAllowlist}
	if approval.Wait == 0 && origin.Present {
		approval.Wait = cfg.Approvals.Timeout
	}
	setting, alone := "approvals.unattended_mode", cfg.Approvals.UnattendedMode
	switch kind {
	case "cli":
		setting, alone = "approvals.single_query_mode", cfg.Approvals.SingleQueryMode
	case "cron":
		setting, alone = "approvals.cron_mode", cfg.Approvals.CronMode
	}
	switch {
	case origin.Yes:
		approval.GrantedBy = "--yes"
	case cfg.Approvals.Mode == "off":
		approval.GrantedBy = "approvals.mode"
	case approval.Wait == 0 && alone == "approve":
		approval.GrantedBy = setting
	}
	return approval
}

// Allows reports whether the task may use a toolset.
func (p Policy) Allows(toolset string) bool {
	isMCP := strings.HasPrefix(toolset, "mcp-")
	switch {
	case slices.Contains(p.Disabled, toolset), p.Sandbox.NoNetwork && (toolset == "web" || toolset == "browser"):
		return false
	case toolset == "code_execution" && slices.Contains(p.Disabled, "terminal"):
		return false // A script is a command.
	case p.Toolsets != nil:
		return slices.Contains(p.Toolsets, toolset)
	}
	// A server acts with the user's own logins, outside the task's sandbox, so a strict task must be given it by name.
	return !isMCP || p.Sandbox.Level != sandbox.Strict
}

// AllowsTool reports whether the task may use one tool of a toolset.
func (p Policy) AllowsTool(toolset, name string) bool {
	return p.Allows(toolset) && !slices.Contains(p.Disabled, name)
}

// Without returns the policy of a child task that also lacks these toolsets or tools.
func (p Policy) Without(names ...string) Policy {
	p.Disabled = slices.Concat(p.Disabled, names)
	return p
}

// Narrow returns the policy of a child task that wants these toolsets. It gets none that its parent lacks.
func (p Policy) Narrow(toolsets ...string) Policy {
	p.Toolsets = slices.DeleteFunc(append([]string{}, toolsets...), func(name string) bool { return !p.Allows(name) })
	return p
}
