package recall

import (
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/internal/text"
)

// FuzzQuestion checks that any text has terms that can be stored, and a place to show for any question.
func FuzzQuestion(f *testing.F) {
	f.Add(`"retry policy" Zoë's 杭州`, "Why isn't ZOË’S retry  policy in parseHTTPHeader/v2.go? 明天去杭州")
	f.Add("ｶﾞ İ \"open", "ǅ e\u0301 ﬁ שָׁלוֹם a_b-c")
	f.Fuzz(func(t *testing.T, query, content string) {
		query, content = text.Clean(query), text.Clean(content)
		for token := range tokens(content) {
			require.True(t, utf8.ValidString(content[token.start:token.end]))
			require.Equal(t, text.Clean(token.word), token.word)
		}
		at := newFinder(parse(query), nil).locate(content)
		require.True(t, at >= 0 && at <= len(content), at)
		require.True(t, utf8.ValidString(cut(content, at, 20)))
	})
}
