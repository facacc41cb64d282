package config

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"

	"github.com/herma-agent/herma/internal/text"
)

func fileOf(data string) (*textFile, error) {
	file := &textFile{path: "file", charset: encoding.Nop}
	return file, file.decode([]byte(data))
}

// FuzzDotenv checks that any value can be written in place of any other, and that no neighbour changes.
func FuzzDotenv(f *testing.F) {
	f.Add("A=1\nexport B = 'two # 2' # c\n\n# d\nC=\"x\\\"\ny\"\n", "it's $HOME")
	f.Add("\uFEFFA=\r\nB=a#b\r\n", "")
	f.Add("A= # nothing\nexport A\nB=${A}", `"\n#`)
	f.Fuzz(func(t *testing.T, data, value string) {
		file, err := fileOf(data)
		if value = strings.TrimSpace(text.Clean(value)); err != nil || checkDefinition("A", value) != nil {
			return
		}
		before, problems := parseDotenv(file.path, file.text)
		if len(problems) > 0 || len(before) == 0 {
			return
		}
		file.splice(before[0].written, quoteDotenv(value))
		after, problems := parseDotenv(file.path, file.text)
		require.Empty(t, problems, file.text)
		require.Len(t, after, len(before), file.text)
		before[0].value = value
		for i, want := range before {
			require.Equal(t, want.name+"="+want.value, after[i].name+"="+after[i].value, file.text)
		}
	})
}

// FuzzSettings checks that any config.yaml loads or is refused, and that an edit which is accepted has its effect.
func FuzzSettings(f *testing.F) {
	for _, seed := range []string{
		"",
		"# mine\nagent:\n  max_turns: 4 # few\ntimezone: UTC\n",
		"x-a: &a {max_turns: 3}\nagent:\n  <<: *a\nmodel: m\n",
		"---\r\n{agent: {\"max_turns\": !!int 2}, fallback_providers: [{model: a}]}\r\n...\r\n",
		"agent:\napprovals:\n  deny:\n  - |\n    git push*\nhooks:\n  pre_tool_call:\n  - command: ${A}\n",
	} {
		f.Add(seed)
	}
	path := parseKey("agent.max_turns")
	f.Fuzz(func(t *testing.T, data string) {
		file, err := fileOf(data)
		if err != nil {
			return
		}
		_, unloadable := loadFrom(file, environment{}, nil)
		e := &editor{file: file, settings: readSettings(file, environment{})}
		if e.set(path, "77") != nil || unloadable != nil || len(e.settings.problems) > 0 {
			return
		}
		edited, err := loadFrom(file, environment{}, nil)
		require.NoError(t, err, file.text)
		require.EqualValues(t, 77, edited.Agent.MaxTurns, file.text)
		if e.unset(path) == nil {
			_, isSet := e.settings.assignments.find(path)
			require.False(t, isSet && strings.Contains(file.text, "max_turns: 77") && !strings.Contains(data, "77"), file.text)
		}
	})
}
