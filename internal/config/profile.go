package config

import (
	"slices"
	"sync"
)

var (
	// botSections say which bots a home has, and who may talk to them.
	botSections = []keyPath{{"platforms"}, {"gateway"}, {"telegram"}, {"discord"}, {"slack"}}
	outsideUser = keyPath{"memory", "outside", "user"}
)

// botVariables set a key in one of botSections, in Herma's spelling or Hermes's.
var botVariables = sync.OnceValue(func() (names []string) {
	for _, leaf := range leaves {
		if slices.ContainsFunc(botSections, func(section keyPath) bool { return section.contains(leaf) }) {
			names = append(names, leaf.variable(), schema.find(leaf).tag.Get("env"))
		}
	}
	return names
})

// loadProfile is [loadFrom] for a profile, which shares the daemon's environment and the defaults with all the others.
func loadProfile(name string, text *textFile, env environment, unreadable problems) (*Config, error) {
	for _, variable := range botVariables() {
		delete(env.process, variable)
	}
	c, err := loadFrom(text, env, unreadable)
	if err != nil || c.stated.text(outsideUser) != "" {
		return c, err
	}
	c.Memory.Outside.User = "herma-" + name + "-user"
	own, err := assign(outsideUser, c.Memory.Outside.User, Origin{}, noVariables)
	c.stated = append(c.stated, own)
	return c, err
}
