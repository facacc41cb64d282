package guard

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzJudge checks that any text gets a verdict that holds together. Nothing is run.
func FuzzJudge(f *testing.F) {
	for action := range tables {
		for some := range slices.Chunk(commands(f, action), 40) {
			f.Add(some[0])
		}
	}
	f.Fuzz(func(t *testing.T, command string) {
		verdict := Judge(command, project)
		require.Equal(t, verdict.Action == Allow, verdict.Reason == "")
		require.False(t, verdict.Action == Allow && verdict.Privileged)
		require.False(t, verdict.Action != Allow && verdict.OnlyReads)
	})
}
