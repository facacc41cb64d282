package prompt

// ClientInstructions passes on a chat front end's system messages. With none, it voids the earlier ones.
func ClientInstructions(instructions string) string {
	return render("client_instructions.md", quoted(instructions))
}
