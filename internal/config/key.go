package config

import (
	"slices"
	"strconv"
	"strings"
)

// keyPath is a key cut into its names. A name may hold dots, as model names do.
type keyPath []string

// separator joins names where a dot would be ambiguous.
const separator = "\x00"

var (
	modelSection  = keyPath{"model"}
	modelName     = keyPath{"model", "default"}
	modelProvider = keyPath{"model", "provider"}
	modelBaseURL  = keyPath{"model", "base_url"}
	modelWindow   = keyPath{"model", "context_length"}
	// modelEndpoint is the keys that make sense only together, for one endpoint.
	modelEndpoint = []keyPath{modelProvider, modelBaseURL, {"model", "api_key"}, {"model", "key_env"}, {"model", "api_mode"}}
)

// parseKey cuts a dotted key into names, in their usual spelling as far as they are known.
func parseKey(key string) keyPath {
	words := strings.Split(strings.TrimSpace(key), ".")
	var path keyPath
	for f := schema; len(words) > 0; {
		taken := 1
		if f.kind == kindTable {
			// The entry's name runs to the end, or to a last word that is a key of the entry.
			taken = len(words)
			if last := words[taken-1]; taken > 1 && (f.find(keyPath{anyName, last}) != nil || isUnused(path.with(anyName, last))) {
				taken--
			}
			// Or to a section of the entry, such as a server's env.
			for i := len(words) - 2; i > 0; i-- {
				if inner := f.find(keyPath{anyName, words[i]}); inner != nil && !inner.isLeaf() {
					taken = i
				}
			}
		}
		name := strings.Join(words[:taken], ".")
		if f = f.child(name); f == nil {
			return path.with(words...)
		}
		path, words = path.with(f.spelling(name)), words[taken:]
	}
	return path
}

func (p keyPath) String() string { return strings.Join(p, ".") }

// id is the same for all spellings of a key. It is in lower case, as viper holds keys.
func (p keyPath) id() string {
	names, f := make([]string, len(p)), schema
	for i, name := range p {
		if names[i] = strings.ToLower(name); f.keepsCase() {
			names[i] = shieldName(name)
		}
		if f != nil {
			f = f.child(name)
		}
	}
	return strings.Join(names, separator)
}

func (p keyPath) with(names ...string) keyPath { return slices.Concat(p, names) }

func (p keyPath) parent() keyPath { return p[:len(p)-1] }

func (p keyPath) last() string { return p[len(p)-1] }

func (p keyPath) equal(other keyPath) bool {
	return slices.EqualFunc(p, other, strings.EqualFold) && p.id() == other.id()
}

// contains reports whether other is p or a key under it.
func (p keyPath) contains(other keyPath) bool {
	return len(other) >= len(p) && p.equal(other[:len(p)])
}

const variablePrefix = "HERMA_"

// variable returns the name of the environment variable that sets the key.
func (p keyPath) variable() string { return variablePrefix + variableSpelling(p.String()) }

func variableSpelling(name string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '*' {
			return r
		}
		return '_'
	}, strings.ToUpper(name))
}

// listIndex reads a position in a list.
func listIndex(name string) (int, bool) {
	index, err := strconv.ParseUint(name, 10, 8)
	return int(index), err == nil && name == strconv.FormatUint(index, 10)
}

// entryOf finds a name in a table. Viper has put the table's names in
// lower case, and one that came from a variable has lost its punctuation.
func entryOf[T any](table map[string]T, name string) (T, bool) {
	if entry, ok := table[strings.ToLower(name)]; ok {
		return entry, true
	}
	entry, ok := table[strings.ToLower(variableSpelling(name))]
	return entry, ok
}
