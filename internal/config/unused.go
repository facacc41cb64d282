package config

import (
	"path"
	"slices"
	"strings"

	"github.com/herma-agent/herma/internal/text"
)

// unusedKeys are the keys of Hermes Agent that Herma accepts, with whatever is under
// them, and does not act on. A glob covers only the keys that [Config] lacks.
var unusedKeys = []keyPath{
	{"_config_version"},
	{"approvals", "*"},
	{"auxiliary", "approval"},
	{"auxiliary", "background_review"},
	{"auxiliary", "curator"},
	{"browser", "*"},
	{"compression", "in_place"},
	{"compression", "protect_first_n"},
	{"compression", "target_ratio"},
	{"curator", "*"},
	{"custom_providers"},
	{"delegation", "*"},
	{"discord", "*"},
	{"hooks", "*"},
	{"hooks_auto_accept"},
	{"image_gen", "*"},
	{"mcp_servers", "*", "*"},
	{"memory", "write_approval"},
	{"platform_toolsets"},
	{"platforms", "*"},
	{"platforms", "*", "*"},
	{"providers", "*", "extra_headers"},
	{"providers", "*", "key_cmd"},
	{"security", "*"},
	{"skills", "*"},
	{"slack", "*"},
	{"stt", "*"},
	{"telegram", "*"},
	{"terminal", "*_image"},
	{"terminal", "container_*"},
	{"terminal", "docker_*"},
	{"terminal", "persistent_shell"},
	{"toolsets"},
	{"tts", "*"},
	{"web", "*"},
}

// Unused returns, sorted, what the user has set to no effect: Hermes keys that Herma
// accepts but does not act on, and HERMA_ variables of the process that set no key.
func (c *Config) Unused() []string { return slices.Clone(c.unused) }

// isUnused reports whether key is one of unusedKeys, or lies under one.
func isUnused(key keyPath) bool {
	return slices.ContainsFunc(unusedKeys, func(pattern keyPath) bool {
		return len(key) >= len(pattern) && matches(pattern, key[:len(pattern)]) && !meansSetting(key[:len(pattern)])
	})
}

// meansSetting reports whether key is a setting or a slip for one. To pass
// over approvals.denny as one of Hermes's keys would drop a guard without a word.
func meansSetting(key keyPath) bool {
	section := schema.find(key.parent())
	if section == nil {
		return false
	}
	match, ok := text.Nearest(key.last(), section.childNames())
	return ok && text.EditDistance(strings.ToLower(key.last()), match) <= 2
}

// isUnusedSection reports whether every key in the section at key is unused.
func isUnusedSection(key keyPath) bool { return isUnused(key.with(anyName)) }

// unusedNamesIn returns the plain names that unusedKeys has directly in section.
func unusedNamesIn(section keyPath) []string {
	var names []string
	for _, pattern := range unusedKeys {
		depth := len(section)
		if len(pattern) > depth && matches(pattern[:depth], section) && !strings.Contains(pattern[depth], "*") {
			names = append(names, pattern[depth])
		}
	}
	return names
}

func matches(pattern, key keyPath) bool {
	return slices.EqualFunc(pattern, key, func(glob, name string) bool {
		matched, err := path.Match(glob, strings.ToLower(name))
		return glob == anyName || (matched && err == nil)
	})
}
