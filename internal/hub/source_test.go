package hub

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/internal/skill"
)

func TestSourcesAreReadAsPeopleWriteThemAndSurviveTheLock(t *testing.T) {
	for given, want := range map[string]source{
		"acme/tools":                        {onGitHub, "acme/tools", "", ""},
		"acme/tools.git/a/b/#release/2":     {onGitHub, "acme/tools", "a/b", "release/2"},
		"acme/tools/a/skill.md":             {onGitHub, "acme/tools", "a", ""},
		"https://github.com/acme/tools.git": {onGitHub, "acme/tools", "", ""},
		"https://github.com/acme/tools/blob/main/a%20b/SKILL.md?plain=1#L3": {onGitHub, "acme/tools", "a b", "main"},
		"https://github.com/acme/tools.git//a#v1":                           {inGit, "https://github.com/acme/tools.git", "a", "v1"},
		"ssh://git@example.com:22/tools//a":                                 {inGit, "ssh://git@example.com:22/tools", "a", ""},
		"git@example.com:team/tools.git//a/b#v2":                            {inGit, "git@example.com:team/tools.git", "a/b", "v2"},
		"https://github.com/acme/tools/tree/main/c%23/100%2523":             {onGitHub, "acme/tools", "c#/100%23", "main"},
		"/srv/tools//c%23/50%#v1":                                           {inGit, "/srv/tools", "c#/50%", "v1"},
		"file:///srv/tools//a":                                              {inGit, "file:///srv/tools", "a", ""},
		"/srv/tools//a#v1":                                                  {inGit, "/srv/tools", "a", "v1"},
		"/srv/tools/a/SKILL.md":                                             {onDisk, "/srv/tools/a", "", ""},
	} {
		for range 2 {
			got, err := parseSource(given)
			require.NoError(t, err, given)
			assert.Equal(t, want, got, given)
			given = got.String()
		}
	}
}

func TestASourceCannotBeAnOptionACommandOrASecret(t *testing.T) {
	for _, given := range []string{
		"", "--upload-pack=x", "-x:y", "ext::sh -c x", "fd::3", "ftp://example.com/x", "ssh://-oProxyCommand=x/y", "acme/tools#--depth", "acme/tools#a:b",
		"acme/tools/../x", "acme/..", "file:///srv/tools//../x", "acme/tools\nx", "acme/" + strings.Repeat("x", maxSourceBytes),
		"https://github.com/acme/tools/tree/main/a%00b", "acme/.git", "https://hunter2@example.com/x", "ssh://me:hunter2@example.com/x",
	} {
		_, err := parseSource(given)
		require.True(t, skill.IsRefusal(err), given)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}
