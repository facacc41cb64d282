package config

// FromShell names the variables that give a setting or a key only through this process's environment.
// A daemon that a service manager starts lacks them.
func (c *Config) FromShell() []string {
	var names []string
	for _, name := range append(c.keyVariables(), referredVariables(c.stated)...) {
		if c.env.process[name].value != "" && c.env.file[name].value == "" && name != "HOME" && name != "USER" && name != "PATH" {
			names = append(names, name)
		}
	}
	for _, a := range c.stated {
		if name := a.origin.Variable; a.origin.File == "" && name != "" && c.env.file[name].value != c.env.process[name].value {
			names = append(names, name)
		}
	}
	return sortedSet(names)
}
