package slash

import "slices"

// guestCommands reach nothing but the guest's own conversation and memory. It is a list of what is allowed, so a new command is not in it.
var guestCommands = []string{"new", "steer", "stop", "retry", "undo", "compress", "memory", "help"}

// offers reports whether a built-in command may be used in this chat.
func (s State) offers(command Command) bool {
	return s.Audience == "" || slices.Contains(guestCommands, command.Name)
}
