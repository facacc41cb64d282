package prompt_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/herma-agent/herma/internal/memory"
	"github.com/herma-agent/herma/internal/prompt"
)

func TestEveryNoteCarriesItsData(t *testing.T) {
	files := []prompt.MemoryFile{{Target: memory.Profile, File: memory.File{Entries: memory.Entries{"a", "b"}, Limit: 9}}}
	for want, note := range map[string]string{
		"It is Tuesday 2030-01-01 09:05 UTC. The working folder is /project":                       prompt.Stamp(time.Date(2030, 1, 1, 9, 5, 0, 0, time.UTC), "/project"),
		`because it erred\..*at most 16 steps.*<user usage="5 of 9 characters">\na\n§\nb\n</user>`: prompt.Review("it erred", 16, files),
		"stops here: out of steps":        prompt.Closing("out of steps"),
		"3 times in a row":                prompt.Repeating(3),
		"the summary.*\n- never <push>\n": prompt.Recap("the summary", []string{"never <push>"}),
		"only a summary\n":                prompt.Recap("only a summary", nil),
	} {
		assert.Regexp(t, "(?s)^<runtime>.*"+want+".*</runtime>$", note)
	}
	assert.Contains(t, prompt.Summarize(400), "at most 400 words")
}

func TestAReviewIsToldToKeepNoPassingFaultAndThatSavingNothingIsGood(t *testing.T) {
	note := prompt.Review("it erred", 16, nil)
	assert.Regexp(t, `a missing program.* is not a rule`, note)
	assert.Contains(t, note, `"Nothing to save." is a good outcome`)
}
