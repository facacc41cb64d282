package prompt

// ChatMessage is what someone has sent from a chat app.
type ChatMessage struct {
	// Speaker is set in a group.
	Speaker, Text string
	Files         []ChatFile
	// RepliesTo is the agent's message that this one answers. News are others that the chat got from elsewhere, oldest first.
	RepliesTo string
	News      []string
}

// ChatFile is a file that came with a message.
type ChatFile struct {
	// Path is only a name where Fault says why the file is missing.
	Path, Fault string
	// Shown marks a picture that goes with the message.
	Shown, Voice bool
}

func (m ChatMessage) String() string {
	news := make([]string, len(m.News))
	for i, message := range m.News {
		news[i] = quoted(message)
	}
	m.Speaker, m.RepliesTo, m.News = quoted(m.Speaker), quoted(m.RepliesTo), news
	return render("chat_message.md", m)
}
