package routine

import (
	"cmp"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/home"
	"github.com/herma-agent/herma/internal/task"
	"github.com/herma-agent/herma/internal/text"
	"github.com/herma-agent/herma/internal/tool"
)

const (
	maxRoutines    = 1000
	maxPromptBytes = 100_000
	maxNameBytes   = 200
	// maxItems bounds each list of a routine, and maxItemBytes what is in it.
	maxItems     = 20
	maxItemBytes = 4096

	// self stands for a job's own last output.
	self = "self"
)

// ScriptsFolder is the folder, in the home, of the only files that a routine runs. The agent cannot write there.
const ScriptsFolder = "scripts"

// tidy makes the user's text fit to store.
func (r *Routine) tidy() {
	r.Kind = cmp.Or(r.Kind, api.CronJob)
	r.Name, r.Prompt = strings.TrimSpace(r.Name), strings.TrimSpace(text.Decode([]byte(r.Prompt)))
	if r.Kind == api.Heartbeat {
		r.Name, r.Prompt = string(api.Heartbeat), cmp.Or(r.Prompt, heartbeatPrompt)
	}
	for _, list := range r.lists() {
		var kept []string
		for _, item := range *list {
			if item = strings.TrimSpace(text.Clean(item)); item != "" && !slices.Contains(kept, item) {
				kept = append(kept, item)
			}
		}
		*list = kept
	}
}

func (r *Routine) lists() []*[]string {
	return []*[]string{&r.Skills, &r.ContextFrom, &r.Toolsets, &r.Events, &r.Filters}
}

// check refuses what is wrong with a routine by itself.
func (r *Routine) check() error {
	for _, list := range r.lists() {
		if len(*list) > maxItems || slices.ContainsFunc(*list, func(item string) bool { return len(item) > maxItemBytes }) {
			return task.Invalid("a routine has at most %d each of skills, inputs, toolsets, events and filters, of at most %d bytes", maxItems, maxItemBytes)
		}
	}
	for _, name := range r.Toolsets {
		if tools := tool.Builtin(); !tools.IsSet(name) {
			return task.Invalid("there is no toolset %q; there are %s and mcp-SERVER", text.Preview(name, 60), tools.Sets())
		}
	}
	counts := []int{r.Repeat, r.MaxSteps, r.MaxSeconds, r.WaitApprovalSeconds, r.RatePerMinute, r.MaxBodyBytes, r.Parallel}
	switch {
	case !slices.Contains([]api.RoutineKind{api.CronJob, api.Webhook, api.Heartbeat}, r.Kind):
		return task.Invalid("a routine's kind is cron, webhook or heartbeat")
	case !isLine(r.Name):
		return task.Invalid("a name is one line of at most %d bytes", maxNameBytes)
	case !isLine(r.Model) || strings.ContainsFunc(r.Model, unicode.IsSpace):
		return task.Invalid("a model's name is one word of at most %d bytes", maxNameBytes)
	case len(r.Prompt) > maxPromptBytes:
		return task.Invalid("a routine's prompt has at most %d bytes: save the text to a file, and name the file", maxPromptBytes)
	case r.Prompt == "" && r.Script == "" && (len(r.Skills) == 0 || r.NoAgent) && !r.isRoute():
		return task.Invalid("the prompt is empty")
	case slices.Min(counts) < 0 || slices.Max(counts) > math.MaxInt32 || r.MaxUSD < 0 || math.IsNaN(r.MaxUSD) || math.IsInf(r.MaxUSD, 0):
		return task.Invalid("a count or a limit must be from 0 to %d", math.MaxInt32)
	}
	return nil
}

func isLine(s string) bool {
	return len(s) <= maxNameBytes && text.Clean(s) == s && !strings.ContainsFunc(s, unicode.IsControl)
}

// checkAmong refuses a name that is taken, and jobs that would wait for each other. It turns the names of inputs into ids.
func (r *Routine) checkAmong(all []Routine) error {
	for _, other := range all {
		switch {
		case other.ID == r.ID || other.isRoute() != r.isRoute() || r.Name == "":
		case strings.EqualFold(other.Name, r.Name):
			return task.Invalid("the name %q is taken by %s: edit or remove that, or choose another", r.Name, other.ID)
		case r.isRoute() && SecretVariable(other.Name) == SecretVariable(r.Name):
			return task.Invalid("the name %q is too like %q, whose secret it would replace: choose another", r.Name, other.Name)
		}
	}
	feeds := map[string][]string{}
	for _, other := range all {
		feeds[other.ID] = other.ContextFrom
	}
	for i, name := range r.ContextFrom {
		if strings.EqualFold(name, self) || name == r.ID {
			r.ContextFrom[i] = self
			continue
		}
		input, err := Ref{Name: name}.among(all)
		if err != nil {
			return err
		}
		if r.ContextFrom[i] = input.ID; input.ID == r.ID {
			r.ContextFrom[i] = self
		} else if leadsTo(feeds, input.ID, r.ID) {
			return task.Invalid("%s takes its context from this job, so each would wait for the other", input.Title())
		}
	}
	return nil
}

// leadsTo reports whether a job is fed by another, at any remove. It uses feeds up.
func leadsTo(feeds map[string][]string, from, to string) bool {
	inputs := feeds[from]
	delete(feeds, from)
	return slices.ContainsFunc(inputs, func(id string) bool { return id == to || leadsTo(feeds, id, to) })
}

// checkFiles refuses a folder or a script that is not there.
func (r *Routine) checkFiles(h home.Home) error {
	if r.NoAgent && r.Script == "" {
		return nil // A reminder outlives the folder that it was made in.
	}
	// The folder must be one that a turn would accept.
	if err := (task.Turn{Prompt: "-", Settings: task.Settings{Workdir: r.Workdir}}).Validate(); err != nil || r.Script == "" {
		return err
	}
	if inside, err := filepath.Rel(h.Path(ScriptsFolder), r.Script); err == nil && filepath.IsLocal(inside) {
		r.Script = inside
	}
	if info, err := os.Stat(h.Path(ScriptsFolder, r.Script)); err != nil || !info.Mode().IsRegular() || !filepath.IsLocal(r.Script) || !isLine(r.Script) {
		return task.Invalid("the script %q must be a file in %s", text.Preview(r.Script, 200), h.Path(ScriptsFolder))
	}
	return nil
}
