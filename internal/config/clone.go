package config

import (
	"slices"
	"strings"

	"github.com/herma-agent/herma/internal/home"
)

var (
	// unsharedKeys name a home's storage and its bots, which no second home may use.
	unsharedKeys = append([]keyPath{
		{"postgres"}, {"temporal"}, {"search", "meilisearch", "url"}, {"search", "meilisearch", "api_key"}, {"search", "meilisearch", "index"},
		outsideUser,
	}, botSections...)
	// unsharedPrefixes start the variables that do the same, as Hermes spells them.
	unsharedPrefixes = strings.Fields("TELEGRAM_ DISCORD_ SLACK_ MATRIX_ MATTERMOST_ WHATSAPP_ SIGNAL_ GATEWAY_ API_SERVER_ WEBHOOK_SECRET")
)

// Clone copies config.yaml and .env to a home that has neither, without the bots and the storage.
// It returns the keys and variables that it left out.
func Clone(from, to home.Home) (leftOut []string, err error) {
	for _, file := range [][2]string{{from.Config(), to.Config()}, {from.Env(), to.Env()}} {
		source, found := readTextFile(file[0])
		if err := found.err(); err != nil {
			return nil, err
		}
		if source.path = file[1]; source.text != "" {
			if err := source.save(); err != nil {
				return nil, err
			}
		}
	}
	// A variable goes with the last setting that mentions it.
	var orphans []string
	err = edit(to, func(e *editor) error {
		mentioned := references(e.file.text)
		for _, path := range unsharedKeys {
			before := e.file.text
			if err := e.unset(path); err != nil {
				return err
			}
			if e.file.text != before {
				leftOut = append(leftOut, path.String())
			}
		}
		still := references(e.file.text)
		orphans = slices.DeleteFunc(mentioned, func(name string) bool { return slices.Contains(still, name) })
		return nil
	})
	if err != nil {
		return nil, err
	}
	err = update(to, to.Env(), func(file *textFile) error {
		definitions, found := parseDotenv(from.Env(), file.text)
		for _, d := range slices.Backward(definitions) {
			if isUnshared(d.name) || slices.Contains(orphans, d.name) {
				file.splice(span{lineStart(file.text, d.written.start), lineEnd(file.text, d.written.end)}, "")
				leftOut = append(leftOut, d.name)
			}
		}
		return found.err()
	})
	return sortedSet(leftOut), err
}

func isUnshared(variable string) bool {
	return slices.ContainsFunc(unsharedPrefixes, func(prefix string) bool { return strings.HasPrefix(variable, prefix) }) ||
		slices.ContainsFunc(unsharedKeys, func(path keyPath) bool { return strings.HasPrefix(variable+"_", path.variable()+"_") })
}
