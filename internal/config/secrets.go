package config

import (
	"net/url"
	"slices"
	"strings"
)

// Secrets returns the values to redact, by the variable or the setting that holds each. They are Herma's
// own keys and whatever looks secret in .env. A value of .env that the process overrides is under ".env:NAME".
func (c *Config) Secrets() map[string]string {
	secrets := map[string]string{}
	add := func(name, value string) {
		if value = strings.TrimSpace(value); value != "" {
			secrets[name] = value
		}
	}
	keyVariables := c.keyVariables()
	for _, name := range keyVariables {
		add(name, c.Getenv(name))
	}
	for name, v := range c.env.file {
		secret := passwordIn(v.value)
		if slices.Contains(keyVariables, name) || (LooksSecret(name) && !isHermesVariable(name)) {
			secret = v.value
		}
		if v.value != c.Getenv(name) {
			name = ".env:" + name
		}
		add(name, secret)
	}
	for _, a := range c.stated {
		// One that is just a variable's value is there under that name.
		if value, _ := a.value.(string); a.isSecret() && secrets[a.variable()] != value {
			add(a.path.String(), value)
		}
	}
	c.addMCPSecrets(secrets)
	return secrets
}

// keyVariables is SecretNames without the parts of a DSN that are no secret, such as its host.
func (c *Config) keyVariables() []string {
	return slices.DeleteFunc(c.SecretNames(), func(name string) bool {
		return !LooksSecret(name) && !slices.ContainsFunc(c.stated, func(a assignment) bool {
			f := schema.find(a.path)
			return (f.namesKey() && a.expanded == name) || (f.name == "api_key" && a.variable() == name)
		})
	})
}

// isHermesVariable reports whether name is in the env tag of a key that is no secret: TERMINAL_SSH_KEY is a path.
func isHermesVariable(name string) bool {
	return slices.ContainsFunc(leaves, func(path keyPath) bool {
		f := schema.find(path)
		return f.tag.Get("env") == name && !f.isSecret()
	})
}

// passwordIn returns the password in an address such as DATABASE_URL holds, as it is written there.
func passwordIn(address string) string {
	parsed, err := url.Parse(address)
	if err != nil || parsed.User == nil {
		return ""
	}
	_, rest, _ := strings.Cut(address, "//")
	authority, _, _ := strings.Cut(rest, "/")
	_, password, _ := strings.Cut(authority[:strings.LastIndexByte(authority, '@')], ":")
	return password
}

// isSecret reports whether a's value is never to be shown. In a table of variables the names tell.
func (a assignment) isSecret() bool {
	if a.holdsMCPSecret() {
		return true
	}
	if schema.find(a.path.parent()).nameFormat() == "variable" {
		return LooksSecret(a.path.last()) || slices.ContainsFunc(references(a.written), LooksSecret)
	}
	return schema.find(a.path).isSecret()
}

// variable returns the variable that a's value came from, or the first one that it mentions.
func (a assignment) variable() string {
	if names := references(a.written); a.origin.Variable == "" && len(names) > 0 {
		return names[0]
	}
	return a.origin.Variable
}
