package config

import (
	"cmp"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	openAIKeyVariable = "OPENAI_API_KEY"
	openAIURLVariable = "OPENAI_BASE_URL"
)

// ownVariables start with HERMA_ and set no key: other packages read them from the process.
var ownVariables = []string{"HERMA_HOME", "HERMA_CRASH_POINTS"}

var (
	variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	reference    = regexp.MustCompile(`\$\{(?:env:)?([A-Za-z_]\w*)\}`)
)

type variable struct {
	value  string
	origin Origin
}

// environment is the variables of the process and of .env. An empty one counts as unset.
type environment struct {
	process, file map[string]variable
}

// Getenv returns a variable from the process environment as it was at [Load], else from .env.
func (c *Config) Getenv(name string) string { return c.env.get(name) }

// OnlyInProcess reports whether a variable is set, and will be unset for a daemon that starts without this process.
func (c *Config) OnlyInProcess(name string) bool {
	return c.env.process[name].value != "" && c.env.file[name].value == ""
}

// readEnvironment returns as much as it could read, also when there are problems.
func readEnvironment(path string) (environment, problems) {
	file, found := readTextFile(path)
	env, malformed := environmentOf(file)
	return env, append(found, malformed...)
}

func environmentOf(file *textFile) (environment, problems) {
	env := environment{process: map[string]variable{}, file: map[string]variable{}}
	for _, pair := range os.Environ() {
		if name, value, _ := strings.Cut(pair, "="); value != "" {
			env.process[name] = variable{value, Origin{Variable: name}}
		}
	}
	definitions, malformed := parseDotenv(file.path, file.text)
	for _, d := range definitions {
		if !d.verbatim {
			d.value, _ = expand(d.value, env.get)
		}
		env.file[d.name] = variable{d.value, Origin{File: file.path, Line: d.line, Variable: d.name}}
	}
	return env, malformed
}

func (e environment) lookup(name string) variable { return cmp.Or(e.process[name], e.file[name]) }

func (e environment) get(name string) string { return e.lookup(name).value }

// expand replaces ${NAME} and ${env:NAME}. Those that are unset stay as they are, and are returned.
func expand(s string, lookup func(string) string) (expanded string, unset []string) {
	expanded = reference.ReplaceAllStringFunc(s, func(match string) string {
		name := references(match)[0]
		value := lookup(name)
		if value == "" {
			unset = append(unset, name)
		}
		return cmp.Or(value, match)
	})
	return expanded, unset
}

// references returns the variables that s mentions.
func references(s string) []string {
	var names []string
	for _, match := range reference.FindAllStringSubmatch(s, -1) {
		names = append(names, match[1])
	}
	return names
}

// layer is what one source says.
type layer struct {
	assignments assignments
	// ignored is the keys or variables that set nothing.
	ignored  []string
	problems problems
}

// readVariables reads the HERMA_ variables. The entries of tables are spelled as in file.
func readVariables(variables map[string]variable, file assignments) layer {
	var l layer
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		v := variables[name]
		if !strings.HasPrefix(name, variablePrefix) || strings.TrimSpace(v.value) == "" {
			continue
		}
		if path := keyOfVariable(name, file); path != nil {
			l.add(assign(path, v.value, v.origin, noVariables))
		} else {
			l.ignored = append(l.ignored, name)
		}
	}
	return l
}

// readHermesVariables reads the variables that are named by an env tag.
func readHermesVariables(lookup func(string) variable) layer {
	var l layer
	for _, path := range leaves {
		name := schema.find(path).tag.Get("env")
		if v := lookup(name); name != "" && strings.TrimSpace(v.value) != "" {
			l.add(assign(path, v.value, v.origin, noVariables))
		}
	}
	return l
}

func (l *layer) add(a assignment, err error) {
	if err != nil {
		l.problems.add(a.origin, "%v", err)
		return
	}
	l.assignments = append(l.assignments, a)
}

// keyOfVariable returns the key that a variable sets, or nil.
func keyOfVariable(name string, file assignments) keyPath {
	if name == modelSection.variable() {
		return modelName
	}
	var best keyPath
	for i, variable := range leafVariables() {
		leaf := leaves[i]
		if variable == name {
			return leaf
		}
		// The longest key wins: X_CACHED_INPUT is not the input of an entry X_CACHED.
		if path := entryKey(leaf, variable, name, file); path != nil && (best == nil || len(path.last()) > len(best.last())) {
			best = path
		}
	}
	return best
}

// leafVariables spells each of leaves once, since settings are read anew for every command that a model runs.
var leafVariables = sync.OnceValue(func() []string {
	variables := make([]string, len(leaves))
	for i, leaf := range leaves {
		variables[i] = leaf.variable()
	}
	return variables
})

// entryKey matches a variable against a leaf of a table or list, such as prices.*.input, which pattern spells.
func entryKey(leaf keyPath, pattern, name string, file assignments) keyPath {
	prefix, suffix, isEntry := strings.Cut(pattern, anyName)
	rest, hasPrefix := strings.CutPrefix(name, prefix)
	spelled, hasSuffix := strings.CutSuffix(rest, suffix)
	if !isEntry || !hasPrefix || !hasSuffix {
		return nil
	}
	at := slices.Index(leaf, anyName)
	table := leaf[:at]
	entry := schema.find(table).nameFromVariable(spelled)
	for _, known := range file.names(table) {
		if variableSpelling(known) == spelled {
			entry = known
		}
	}
	if path := table.with(entry).with(leaf[at+1:]...); schema.find(path) != nil {
		return path
	}
	return nil
}
