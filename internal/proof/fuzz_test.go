package proof

import (
	"io/fs"
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzEvals checks that a case which is read holds no file outside its folder, and never the file with its check.
func FuzzEvals(f *testing.F) {
	f.Add(`{"evals": [{"id": 1, "prompt": "a", "files": ["evals\\files", "./SKILL.md"], "check": "true"}]}`)
	f.Add("\uFEFF" + `{"labelled_by": "model", "evals": [{"prompt": "a", "files": ["evals/files/../evals.json"], "assertions": ["b", {"c": 1}]}]}`)
	f.Fuzz(func(t *testing.T, evals string) {
		cases, _ := ReadEvals(Skill{Name: "s", Files: map[string][]byte{evalsFile: []byte(evals), filesFolder + "in/a": {'a'}, "SKILL.md": {'s'}}})
		for _, c := range cases {
			require.NoError(t, c.Validate())
			for name, content := range c.Files {
				require.True(t, fs.ValidPath(name), name)
				require.NotEqual(t, evals, string(content))
			}
		}
	})
}
