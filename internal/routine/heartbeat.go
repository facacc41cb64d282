package routine

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"regexp"
	"strings"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/home"
	"github.com/herma-agent/herma/internal/text"
)

// ChecklistFile is the heartbeat's, in the home.
const ChecklistFile = "HEARTBEAT.md"

const (
	heartbeatPrompt   = "Work through this checklist, and report only what needs my attention."
	maxChecklistBytes = 100_000
)

var (
	comment = regexp.MustCompile(`(?s)<!--.*?-->`)
	// idleLine asks for nothing: it is blank, a heading, a rule, an empty item or one that is ticked.
	idleLine = regexp.MustCompile(`(?m)^[ \t]*(#+([ \t].*)?|[-*_]{3,}|([-*+]|\d+[.)])([ \t]+\[ ?\]|[ \t]+\[[xX]\].*)?)?[ \t]*$`)
)

// readChecklist returns the checklist, or the [*Ending] of a heartbeat that has nothing to do.
func readChecklist(h home.Home) (string, error) {
	data, err := readHead(h.Path(ChecklistFile), maxChecklistBytes+1)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", failure("%v", err)
	}
	if len(data) > maxChecklistBytes {
		return "", failure("%s is longer than %d bytes", ChecklistFile, maxChecklistBytes)
	}
	checklist := strings.TrimSpace(comment.ReplaceAllString(text.Decode(data), ""))
	if strings.TrimSpace(idleLine.ReplaceAllString(checklist, "")) == "" {
		return "", &Ending{Status: api.RunSilent, Reason: "The checklist is empty."}
	}
	return checklist, nil
}

// readHead returns at most so many bytes of a file.
func readHead(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit))
}
