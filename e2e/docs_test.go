package e2e

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	fencedCode   = regexp.MustCompile("(?ms)^```.*?^```")
	markdownLink = regexp.MustCompile(`\]\(([^):#\s]*)(?:#([^)]+))?\)`)
	heading      = regexp.MustCompile(`(?m)^#+ (.+)$`)
	notInAnchor  = regexp.MustCompile(`[^\pL\pN _-]`)

	// A command starts a line, a span of code or a part of a shell's line, and ends where that does.
	hermaCommand = regexp.MustCompile("(?m)(?:^|`|\\$ |\\(|\\| |&& )herma ((?:\"[^\"]*\"|\\S\\||[^`#;&|)>\n])*)")
	quotedWord   = regexp.MustCompile(`"[^"]*"|'[^']*'`)
	profileFlag  = regexp.MustCompile(`(^| )(-p|--profile) \S+`)
	commandName  = regexp.MustCompile(`^[a-z][a-z-]*$`)
	longFlag     = regexp.MustCompile(`--[a-z][a-z-]*`)
	// In a message a command stands between backticks, and on a page it is code.
	advisedCommand = regexp.MustCompile("(?:`|<code>|<pre>)(herma [^`<\"\n]*)")
	listedMember   = regexp.MustCompile(`(?m)^  ([a-z][a-z-]*) +[A-Z]`)
)

// pages returns the README and the docs by their paths.
func pages(t *testing.T) map[string]string {
	paths, err := filepath.Glob("../docs/*.md")
	require.NoError(t, err)
	all := map[string]string{}
	for _, path := range append(paths, "../README.md") {
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		all[path] = string(content)
	}
	return all
}

// advice returns the commands that the program's own messages and pages name, by the paths of their sources.
func advice(t *testing.T) map[string]string {
	all := map[string]string{}
	for _, root := range []string{"../internal", "../starter"} {
		require.NoError(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Name() == "node_modules" {
				return fs.SkipDir
			}
			if err != nil || !slices.Contains([]string{".go", ".html", ".md"}, filepath.Ext(path)) || strings.HasSuffix(path, "_test.go") {
				return err
			}
			content, err := os.ReadFile(path)
			all[path] = strings.Join(captures(advisedCommand, string(content)), "\n")
			return err
		}))
	}
	return all
}

// captures returns the first group of each match.
func captures(pattern *regexp.Regexp, s string) (found []string) {
	for _, match := range pattern.FindAllStringSubmatch(s, -1) {
		found = append(found, match[1])
	}
	return found
}

func TestTheDocsLinkToWhatExists(t *testing.T) {
	t.Parallel()
	all := pages(t)
	for path, content := range all {
		if page := strings.TrimPrefix(path, "../"); page != "README.md" {
			assert.True(t, strings.Contains(all["../README.md"], "("+page), "the README does not lead to %s", page)
		}
		for _, link := range markdownLink.FindAllStringSubmatch(fencedCode.ReplaceAllString(content, ""), -1) {
			target := path
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(path), link[1])
			}
			_, err := os.Stat(target)
			anchored := slices.ContainsFunc(captures(heading, fencedCode.ReplaceAllString(all[target], "")), func(title string) bool {
				return strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(title), ""), " ", "-") == link[2]
			})
			assert.True(t, err == nil && (link[2] == "" || anchored), "%s has a dead link to %s#%s", path, link[1], link[2])
		}
	}
}

func TestTheDocsAndMessagesNameCommandsAndFlagsThatExist(t *testing.T) {
	u := onNewHome(t)
	helps := map[string]string{}
	help := func(command string) string {
		if helps[command] == "" {
			helps[command] = u.must(append(strings.Fields(command), "--help")...)
		}
		return helps[command]
	}
	texts := pages(t)
	maps.Copy(texts, advice(t))
	for path, content := range texts {
		for _, written := range captures(hermaCommand, content) {
			line, _, _ := strings.Cut(profileFlag.ReplaceAllString(quotedWord.ReplaceAllString(written, "TEXT"), ""), " -- ")
			var command string
			for word := range strings.FieldsSeq(line) {
				members := captures(listedMember, help(command))
				if len(members) == 0 || !commandName.MatchString(word) {
					break
				}
				if assert.Contains(t, members, word, "%s: herma %s", path, written) {
					command += " " + word
				}
			}
			for _, flag := range longFlag.FindAllString(line, -1) {
				assert.True(t, slices.Contains(longFlag.FindAllString(help(command), -1), flag), "%s: herma%s has no %s", path, command, flag)
			}
		}
	}
}
