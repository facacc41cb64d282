package entryfile_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/internal/memory/entryfile"
)

// FuzzEntries checks that a file which is written again keeps its entries, whichever of them comes first.
func FuzzEntries(f *testing.F) {
	for _, seed := range []string{"a\n§\nb", "\uFEFFa\r\n §\u00a0\r\n\r\nb § c\r\n§\r\na", "caf\xe9\n§\n§§\n", "\xff\xfea\x00\n\x00\xa7\x00\n\x00b\x00", "a\n§\n\xff\xfeb", "a\n§\n\uFEFFb"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		entries := entryfile.Parse(data)
		require.Equal(t, entries, entryfile.Parse(entryfile.Encode(entries, data)))
		slices.Reverse(entries)
		require.Equal(t, entries, entryfile.Parse(entryfile.Encode(entries, data)))
	})
}
