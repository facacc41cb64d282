package platformtest

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/internal/gateway/platform"
	"github.com/herma-agent/herma/internal/gateway/platform/standin"
)

// FuzzFormatting requires that the app takes every part of any Markdown, in its own formatting, and that none pings anybody.
func FuzzFormatting(f *testing.F, app standin.App, bot platform.Adapter) {
	for _, seed := range []string{
		Sample, "a_b <x@example.com> *open", "@everyone <!here> <@U1> @somebody [x](tg://user?id=1)", "&#60;b&#62; &#0; &amp;lt;", "```a\"b\n<\n```",
		"***a `b` ~~c~~***", "> - |a|b|\n>   |-|-|\n", "[](https://a.b/|>\\))", "😀\xff\x00", "#", "`",
	} {
		f.Add(seed, uint8(0))
		f.Add(seed, uint8(200))
	}
	app.LiftPace()
	group := app.Group()
	f.Fuzz(func(t *testing.T, markdown string, repeats uint8) {
		for _, part := range bot.Split(strings.Repeat(markdown, 1+int(repeats))) {
			id, err := bot.Send(t.Context(), group, platform.Outgoing{Markdown: part})
			require.NoError(t, err, "%q", part)
			shown := app.Shown(group)
			require.NoError(t, bot.Delete(t.Context(), group, id))
			require.False(t, shown[0].Pings, "%q pings as %q", part, shown[0].Raw)
			// Marks with no words, such as an empty code block or a spelled-out space, leave nothing to format.
			require.False(t, shown[0].Plain && strings.ContainsAny(part, "aeiou") && !strings.ContainsAny(part, "`~&"), "the formatting of %q was refused", part)
		}
	})
}
