package guard

import "slices"

// hermaReports are the subcommands that only show something. Any other may change what the agent is allowed.
var hermaReports = [][]string{
	{"status help version doctor usage completion learned"},
	{"tasks sessions skills memory model models approvals cron routines", "list show log diff wait search"},
	{"skills", "lint pending"},
	{"curator", "status"},
	{"config", "list show get path"},
}

func (c *call) herma() {
	args := c.args
	if c.name == "go" && first(args) == "run" && oneOf(first(args[1:]), "*cmd/herma *cmd/herma/ *cmd/herma@*") {
		args = args[2:]
	} else if c.name != "herma" {
		return
	}
	if startsWith(args, []string{"approvals", "approve"}) {
		c.block("approves a command, which only a person may do")
	}
	parsed := parse(args, "--home -p --profile")
	operands := parsed.operands
	if parsed.has("-p --profile") {
		c.ask("reaches into another of Herma's profiles")
	}
	reports := func(terms []string) bool {
		return startsWith(operands, terms) || len(operands) == 1 && oneOf(operands[0], terms[0])
	}
	if !slices.ContainsFunc(hermaReports, reports) && last(args) != "--help" {
		c.ask("controls Herma itself")
	}
}

// isHermas reports whether file may be in Herma's home, other than in an editable folder that lies there.
func (p places) isHermas(file string) bool {
	return slices.ContainsFunc(p.hermaHomes, func(home string) bool {
		folder := p.workspaceOf(file)
		ordinary := folder != home && within(folder, home) && !within(file, home+"/state")
		return mayBeIn(file, home) && !ordinary
	})
}

func (p places) isHermasToRead(file string) bool {
	return slices.ContainsFunc(p.ownHomes, func(home string) bool {
		return within(file, home+"/skills") || within(file, home+"/outputs") || within(file, home+"/workspace")
	})
}
