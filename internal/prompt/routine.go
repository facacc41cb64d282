package prompt

// Routine is the message with which a routine's turn begins.
type Routine struct {
	Prompt string
	// Webhook says that the prompt holds values from a payload, and Checklist is the heartbeat's.
	Webhook   bool
	Checklist string
	// Notes are facts about the run, such as that it is late.
	Notes  []string
	Skills []Excerpt
	// Inputs are the outputs of its script and of other jobs.
	Inputs []Excerpt
}

// Excerpt is a text, and what it is.
type Excerpt struct{ Label, Text string }

func (r Routine) String() string {
	inputs, notes := make([]Excerpt, len(r.Inputs)), make([]string, len(r.Notes))
	for i, input := range r.Inputs {
		inputs[i] = Excerpt{quoted(input.Label), quoted(input.Text)}
	}
	for i, note := range r.Notes {
		notes[i] = quoted(note)
	}
	if r.Inputs, r.Notes = inputs, notes; r.Webhook {
		r.Prompt = quoted(r.Prompt)
	}
	return render("routine.md", r)
}
