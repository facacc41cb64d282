package api

// HermesImport is the report of moving one Hermes Agent home into a Herma home.
type HermesImport struct {
	// Profile is empty for the main home.
	Profile string `json:"profile,omitempty"`
	Source  string `json:"source"`
	Home    string `json:"home"`
	DryRun  bool   `json:"dry_run,omitempty"`
	// Imported counts what this run added, and Present what the home has, or has had, already.
	Imported map[ImportKind]int `json:"imported"`
	Present  map[ImportKind]int `json:"present"`
	// Notes name whatever did not simply come over.
	Notes    []ImportNote   `json:"notes"`
	Profiles []HermesImport `json:"profiles,omitempty"`
}

// Failures counts the notes, also of profiles, on what could not be read or written.
func (h HermesImport) Failures() (n int) {
	for _, note := range h.Notes {
		if note.Outcome == ImportFailed {
			n++
		}
	}
	for _, profile := range h.Profiles {
		n += profile.Failures()
	}
	return n
}

// ImportKind is a sort of thing that is imported.
type ImportKind string

// The kinds.
const (
	ImportSetting       ImportKind = "setting"
	ImportVariable      ImportKind = "variable"
	ImportSoul          ImportKind = "soul"
	ImportMemory        ImportKind = "memory"
	ImportSkill         ImportKind = "skill"
	ImportArchivedSkill ImportKind = "archived_skill"
	ImportTap           ImportKind = "tap"
	ImportConversation  ImportKind = "conversation"
	ImportJob           ImportKind = "job"
	ImportWebhook       ImportKind = "webhook"
	ImportScript        ImportKind = "script"
	ImportProfile       ImportKind = "profile"
	// ImportFile is anything else in the source. It is only in notes.
	ImportFile ImportKind = "file"
)

// ImportOutcome is what became of the thing that a note names.
type ImportOutcome string

// The outcomes.
const (
	// ImportRemark is about something that did come over.
	ImportRemark ImportOutcome = "imported"
	// ImportKept says that the home has its own, which stays.
	ImportKept    ImportOutcome = "kept"
	ImportLeftOut ImportOutcome = "left_out"
	// ImportFailed could not be read or written. Once that is mended, another run brings it.
	ImportFailed ImportOutcome = "failed"
)

// ImportNote says what became of one thing, and why. It never holds a secret.
type ImportNote struct {
	Kind    ImportKind    `json:"kind"`
	Name    string        `json:"name"`
	Outcome ImportOutcome `json:"outcome"`
	Reason  string        `json:"reason"`
}
