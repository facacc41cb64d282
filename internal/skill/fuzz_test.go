package skill

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/internal/text"
)

// FuzzFrontmatter checks that how a SKILL.md was saved changes nothing, and that a rewrite keeps its own name and description.
func FuzzFrontmatter(f *testing.F) {
	const rewrite = "---\nname: new\ndescription: New.\n---\nBody.\n"
	for _, seed := range []string{
		rewrite,
		"<!-- a -->\n---\nName: a\ndescription: Use when: deploying #12\ntags: [a, b]\nplatforms:\n- linux\n---\n",
		"---\ndescription: >\n  two\n  lines\nmetadata:\n  hermes: {tags: &t [x], requires_tools: *t}\n---",
		"---\n\"description\": 'it''s'\nrequired_environment_variables:\n  - name: KEY\nlicense: |\n  MIT\n\n# end\n---\n",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		content = strings.TrimLeft(text.Decode([]byte(content)), "\uFEFF")
		plain, err := parse([]byte(content))
		saved, savedErr := parse([]byte("\uFEFF" + strings.ReplaceAll(content, "\n", "\r\n")))
		require.Equal(t, err, savedErr)
		require.Equal(t, plain, saved)
		if err != nil {
			return
		}
		shown := plain.name + plain.description + strings.Join(plain.tags, "")
		require.Equal(t, text.Clean(shown), shown)
		require.NotContains(t, shown, "\n")

		merged := keepFields([]byte(content), rewrite)
		after, err := parse([]byte(merged))
		require.NoError(t, err, merged)
		require.Equal(t, []string{"new", "New."}, []string{after.name, after.description}, merged)
		_, body, _ := split([]byte(merged))
		require.Equal(t, "Body.\n", body, merged)
	})
}
