package tool

import (
	"fmt"
	"slices"
	"strings"
)

// Set is a group of tools that a policy may name. The names are Hermes Agent's toolsets.
type Set string

// The sets. Each MCP server has one more, named mcp-SERVER.
const (
	TerminalSet   Set = "terminal"
	FileSet       Set = "file"
	MemorySet     Set = "memory"
	SkillsSet     Set = "skills"
	RecallSet     Set = "session_search"
	TodoSet       Set = "todo"
	ClarifySet    Set = "clarify"
	DelegationSet Set = "delegation"
	CodeSet       Set = "code_execution"
	WebSet        Set = "web"
	BrowserSet    Set = "browser"
	VisionSet     Set = "vision"
	ImageSet      Set = "image_gen"
	SpeechSet     Set = "tts"
	ListeningSet  Set = "stt"
	MessagingSet  Set = "messaging"
	CronSet       Set = "cronjob"
)

// Sets lists the sets of the tools, in their order.
func (r Registry) Sets() (sets []Set) {
	for _, t := range r {
		if t.Set != "" && !slices.Contains(sets, t.Set) {
			sets = append(sets, t.Set)
		}
	}
	return sets
}

// IsSet reports whether name is a set of these tools, or has the form of an MCP server's.
func (r Registry) IsSet(name string) bool {
	return strings.HasPrefix(name, mcpSetPrefix) || slices.Contains(r.Sets(), Set(name))
}

// Catalogue tells the model which tools there are besides the declared ones, a line for each set.
func (r Registry) Catalogue(reach *Reach) (lines []string) {
	deferred := r.Deferred(reach)
	for _, set := range deferred.Sets() {
		var entries []string
		for _, t := range deferred.where(func(t Tool) bool { return t.Set == set }) {
			entries = append(entries, strings.TrimSuffix(fmt.Sprintf("%s (%s)", t.Name, t.hint), " ()"))
		}
		lines = append(lines, fmt.Sprintf("%s: %s", set, strings.Join(entries, ", ")))
	}
	return append(lines, mcpCatalogue(reach)...)
}

// Offered returns a test of whether a task has the tool, or any of the toolset, with a name.
func (r Registry) Offered(reach *Reach) func(name string) bool {
	return func(name string) bool {
		if strings.HasPrefix(name, mcpSetPrefix) || strings.HasPrefix(name, mcpPrefix) {
			return true // Only starting the server would tell.
		}
		return slices.ContainsFunc(r, func(t Tool) bool {
			return (t.Name == name || t.Set == Set(name) || slices.Contains(t.aliases, name)) && reach.allows(t) && reach.Lacks(t) == nil
		})
	}
}
