package unidiff

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"github.com/stretchr/testify/assert"
)

func TestTextThatLooksLikeAHeaderIsAChange(t *testing.T) {
	const diff = "--- a/q\n+++ b/q\n@@ -9,2 +9,3 @@\n keep\n--- a/old\n+++ b/new\n+§\n@@ -40 +41 @@\n x\n\\ No newline at end of file\nlogo.png is binary\n"
	assert.Equal(t, []Line{
		{File, 0, "b/q"}, {Kept, 9, "keep"}, {Removed, 10, "-- a/old"}, {Added, 10, "++ b/new"}, {Added, 11, "§"},
		{Gap, 0, ""}, {Kept, 41, "x"}, {Note, 0, "logo.png is binary"},
	}, slices.Collect(Lines(diff)))
	assert.Equal(t, map[Kind]string{Removed: "-- a/old", Added: "++ b/new"}, maps.Collect(Changes(diff)))
}

// FuzzLines checks that each line of a real diff is the one that its number names.
func FuzzLines(f *testing.F) {
	f.Add("a\n-- b\n@@ -1 +1 @@\n\\\n", "++ c\n\n\\")
	f.Add("x"+strings.Repeat("\n", 20)+"y\r\n", "z"+strings.Repeat("\n", 21))
	f.Fuzz(func(t *testing.T, before, after string) {
		for line := range Lines(udiff.Unified("a", "b", before, after)) {
			switch line.Kind {
			case Removed:
				assert.Equal(t, strings.Split(before, "\n")[line.Number-1], line.Text)
			case Added, Kept:
				assert.Equal(t, strings.Split(after, "\n")[line.Number-1], line.Text)
			case Note:
				t.Errorf("%q is outside its hunk", line.Text)
			}
		}
	})
}
