package markup_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/internal/gateway/platform/markup"
)

func TestSplit(t *testing.T) {
	words, code := strings.TrimSpace(strings.Repeat("word ", 40)), strings.Repeat("line\n", 40)
	for name, c := range map[string]struct {
		markdown string
		want     []string
	}{
		"nothing":                 {" \r\n", nil},
		"what fits is left alone": {"- a\r\n  ```\r\n  open", []string{"- a\n  ```\n  open"}},
		"between paragraphs":      {words + "\n\nand\n" + words, []string{words, "and\n" + words}},
		"a block that fits moves": {words + "\n```go\n" + code + "```", []string{words, "```go\n" + code + "```"}},
		"a block that is still open": {
			"````md\n```\n" + code + code,
			[]string{"````md\n```\n" + strings.Repeat("line\n", 56) + "````", "````md\n" + strings.Repeat("line\n", 24) + "````"},
		},
		"a block in a list": {
			"1. " + words + "\n    ```\n" + strings.Repeat("      line\n", 30) + "    ```",
			[]string{"1. " + words, "```\n" + strings.Repeat("  line\n", 30) + "```"},
		},
	} {
		require.Equal(t, c.want, markup.Split(c.markdown, 300, markup.Units), name)
	}
}

// escaped is the length in an app where an ampersand takes two.
func escaped(part string) int { return markup.Units(part) + strings.Count(part, "&") }

func TestSplitKeepsProseCodeAndCharactersWhole(t *testing.T) {
	pieces := []string{"a", "b&", "😀", "👨‍👩‍👧", "🇩🇪", "e\u0301", "漢", " ", ". ", "\n", "\n\n"}
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		var source strings.Builder
		for range 1 + random.IntN(8) {
			fence := []string{"", "```", "~~~~"}[random.IntN(3)]
			source.WriteString(fence + "\n")
			for usable, n := 1+random.IntN(len(pieces)), random.IntN(600); n > 0; n-- {
				source.WriteString(pieces[random.IntN(usable)])
			}
			source.WriteString("\n" + fence + "\n")
		}
		limit := 400 + random.IntN(800)
		wantProse, wantCode := sortOut(t, source.String())
		var prose, code string
		for _, part := range markup.Split(source.String(), limit, escaped) {
			require.LessOrEqual(t, escaped(part), limit, "seed %d", seed)
			p, c := sortOut(t, part)
			prose, code = prose+p, code+c
			for _, piece := range pieces {
				p, c = strings.ReplaceAll(p, piece, ""), strings.ReplaceAll(c, piece, "")
			}
			require.Empty(t, strings.Trim(p+c, "b&."), "seed %d: a character was cut", seed)
		}
		require.Equal(t, wantProse, prose, "seed %d", seed)
		require.Equal(t, wantCode, code, "seed %d", seed)
	}
}

// sortOut returns a text's prose without white space and its code without line ends, and requires closed fences.
func sortOut(t *testing.T, markdown string) (prose, code string) {
	open := ""
	for line := range strings.SplitSeq(markdown, "\n") {
		switch {
		case open == "" && (line == "```" || line == "~~~~"):
			open = line
		case open == "":
			prose += strings.ReplaceAll(line, " ", "")
		case line == open:
			open = ""
		default:
			code += line
		}
	}
	require.Empty(t, open, markdown)
	return prose, code
}

func TestSplitFitsAnyJumbleOfMarksAndLosesNoLetter(t *testing.T) {
	pieces := []string{"x", "😀", "\u0301", "&", " ", "\t", "\n", "\n```", "\n~~~\n", "`", "*", "> ", "- ", "|", "\n|-|\n", "[", "](", ")", "#"}
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 1))
		var source strings.Builder
		for range random.IntN(60) {
			source.WriteString(strings.Repeat(pieces[random.IntN(len(pieces))], 1+random.IntN(4)/3*random.IntN(150)))
		}
		letters := 0
		for _, part := range markup.Split(source.String(), 256, markup.Units) {
			require.LessOrEqual(t, markup.Units(part), 256, "seed %d", seed)
			require.True(t, utf8.ValidString(labelled.Render(part)), "seed %d", seed)
			letters += strings.Count(part, "x")
		}
		// A code block's language is repeated with each of its pieces.
		require.GreaterOrEqual(t, letters, strings.Count(source.String(), "x"), "seed %d", seed)
	}
}

func FuzzSplit(f *testing.F) {
	for _, seed := range []string{"`", "\u0301", "\xff\x00", "```\n", "> - ~~~ x\n", "| a |\n|-|\n", "[*a](", "```" + strings.Repeat("😀", 80) + "\n\n", " "} {
		f.Add(seed, "x")
		f.Add("```\n", seed)
	}
	f.Fuzz(func(t *testing.T, first, rest string) {
		for _, part := range markup.Split(first+strings.Repeat(rest, 700), 256, markup.Units) {
			require.True(t, utf8.ValidString(part))
			require.NotEmpty(t, strings.TrimSpace(part))
			require.LessOrEqual(t, markup.Units(part), 256)
			require.True(t, utf8.ValidString(labelled.Render(part)))
		}
	})
}

var labelled = markup.Dialect{
	Bold:   markup.Style{Open: "B(", Close: ")"},
	Italic: markup.Style{Open: "I(", Close: ")"},
	Struck: markup.Style{Open: "S(", Close: ")"},
	Text:   func(s string) string { return s },
	Code:   func(s string) string { return "C(" + s + ")" },
	Quote:  markup.Quoted,
	Block:  func(language, code string) string { return fmt.Sprintf("P(%s,%s)", language, code) },
	Link:   func(label, address string) string { return fmt.Sprintf("L(%s,%s)", label, address) },
}

func TestRender(t *testing.T) {
	wide := strings.Repeat("w", 60)
	for markdown, want := range map[string]string{
		"## A **b** *c*":                         "B(A b I(c))",
		"> a\n> > b":                             "> a\n> \n> b",
		"3. a\n4. b\n   - c":                     "3. a\n4. b\n   • c",
		"List<T> &amp; \\* `\\* &amp;`":          "List<T> & * C(\\* &amp;)",
		"[1]: https://example.com":               "[1]: https://example.com",
		"[main](src/main.go) ![](https://a.b/c)": "main (src/main.go) L(https://a.b/c,https://a.b/c)",
		"```py\nopen":                            "P(py,open)",
		"|漢|b|\n|-|-|\n|a|`c`|":                  "P(,漢  b\na   c)",
		"|a|b|\n|-|-|\n|" + wide + "|c|":         "a | b\n" + wide + " | c",
	} {
		require.Equal(t, want, labelled.Render(markdown))
	}
}

func TestLabel(t *testing.T) {
	require.Equal(t, "Allow once", markup.Label("Allow once", 10))
	require.Equal(t, "Allow 😀…", markup.Label("Allow 😀😀😀", 10))
}

func BenchmarkSplit(b *testing.B) {
	reply := strings.Repeat("Some **bold** words, and `code`. 😀\n\n```go\nfunc main() {}\n```\n\n", 1600)
	b.SetBytes(int64(len(reply)))
	for b.Loop() {
		markup.Split(reply, 4096, func(part string) int { return markup.Units(labelled.Render(part)) })
	}
}
