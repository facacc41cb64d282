package lab

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/internal/text"
)

// FuzzCases checks that the cases in any reply can be stored.
func FuzzCases(f *testing.F) {
	f.Add("See [1].\n```json\n" + `[{"prompt": "a\u0000", "check": "b", "solution": "\ud800", "files": {"./c": "d"}}, {"prompt": "cut`)
	f.Fuzz(func(t *testing.T, reply string) {
		for _, c := range parseCases(reply) {
			stored := c.Prompt + c.Check + c.Solution
			for name, content := range c.Files {
				if c.Validate() == nil {
					stored += name + string(content)
				}
			}
			require.Equal(t, text.Clean(stored), stored)
		}
	})
}
