package hub

import (
	"cmp"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"unicode"

	"github.com/herma-agent/herma/internal/skill"
	"github.com/herma-agent/herma/internal/text"
)

const maxSourceBytes = 4096

// kind is how a source is reached. The lock file holds it as "source".
type kind string

const (
	onGitHub kind = "github"
	inGit    kind = "git"
	onDisk   kind = "local"
)

var (
	shorthand = regexp.MustCompile(`^([A-Za-z0-9][\w-]*/[\w.-]+)(?:/(.*))?$`)
	// The address of a page on GitHub, as a browser shows it.
	webPage = regexp.MustCompile(`^https://(?:www\.)?github\.com/([\w-]+/[\w.-]+)(?:/|/(?:tree|blob)/([^/]+)(?:/([^?]*))?)?(?:\?.*)?$`)
	// An address, and the folder after its //.
	gitURL = regexp.MustCompile(`^((?:(?:https?|ssh|git)://(?:[^/@-][^/@]*@)?[\w\[]|file:///|(?:\w[\w.-]*@)?\w[\w.-]*:/?[\w~.]).*?)(?://(.*))?$`)
	// A user in a web address is often a token.
	credentials = regexp.MustCompile(`^(?:https?://[^/]*|\w+://[^/]*:[^/]*)@`)
	legalRef    = regexp.MustCompile(`^[\pL\pN_][\pL\pN_./@+-]*$`)

	// A # in a folder's name, as in c#, would be taken for the start of a ref.
	escapeDir   = strings.NewReplacer("#", "%23", "%23", "%2523", "%25", "%2525")
	unescapeDir = strings.NewReplacer("%23", "#", "%25", "%")
)

// source is a folder in a repository, or on this machine.
type source struct {
	kind kind
	// repo is owner/name, a git URL, or an absolute path.
	repo string
	// dir is empty for the top, and ref for the default branch.
	dir, ref string
}

// parseTyped reads a source from a command line, where a folder that exists comes before a repository of that name.
func parseTyped(typed string) (source, error) {
	typed = strings.TrimSpace(typed)
	if user, err := os.UserHomeDir(); err == nil && strings.HasPrefix(typed+"/", "~/") {
		typed = user + typed[1:]
	}
	if _, err := os.Stat(typed); err == nil || strings.HasPrefix(typed, ".") {
		here, err := os.Getwd()
		if err != nil {
			return source{}, err
		}
		if !filepath.IsAbs(typed) {
			typed = strings.TrimSuffix(here, "/") + "/" + typed
		}
	}
	return parseSource(typed)
}

// parseSource reads what [source.String] writes, and the addresses of pages on GitHub.
func parseSource(given string) (source, error) {
	s, err := readSource(given)
	if err != nil {
		return s, err
	}
	// An update goes by what the lock file says.
	if again, err := readSource(s.String()); err != nil || again != s {
		return s, refuse("%q cannot be the name of a repository and a folder in it", text.Preview(given, 80))
	}
	return s, nil
}

func readSource(given string) (s source, err error) {
	if credentials.MatchString(given) {
		return s, refuse("the URL holds a user or a password, which would be stored: give them to git's credential helper")
	}
	if len(given) > maxSourceBytes || strings.ContainsFunc(given, unicode.IsControl) {
		return s, refuse("a source is one line of at most %d bytes", maxSourceBytes)
	}
	rest, ref, _ := strings.Cut(given, "#")
	if filepath.IsAbs(given) {
		s = localSource(given)
	} else if m := webPage.FindStringSubmatch(rest); m != nil {
		dir, _ := url.PathUnescape(m[3])
		s = source{onGitHub, m[1], cmp.Or(dir, m[3]), cmp.Or(m[2], ref)}
	} else if m := shorthand.FindStringSubmatch(rest); m != nil {
		s = source{onGitHub, m[1], unescapeDir.Replace(m[2]), ref}
	} else if m := gitURL.FindStringSubmatch(rest); m != nil {
		s = source{inGit, strings.TrimSuffix(m[1], "/"), unescapeDir.Replace(m[2]), ref}
	} else {
		return s, refuse("%q is not owner/repo, a folder, or a git URL over https, http, ssh, git or file", text.Preview(given, 80))
	}
	if s.kind == onGitHub {
		s.repo = strings.TrimSuffix(s.repo, ".git")
	}
	if s.ref != "" && !legalRef.MatchString(s.ref) {
		return s, refuse("%q cannot be a branch, a tag or a commit", text.Preview(s.ref, 80))
	}
	dir := withoutMain(path.Clean(strings.Trim(s.dir, "/")))
	if !fs.ValidPath(dir) || path.Base(s.repo) == ".." {
		return s, refuse("%q leads out of the repository", text.Preview(given, 80))
	}
	return s.at(dir), nil
}

// localSource is a folder as it stands, unless a ref is asked for or the folder is a bare repository.
func localSource(given string) source {
	rest, ref := given, ""
	if _, err := os.Stat(given); err != nil {
		rest, ref, _ = strings.Cut(given, "#")
	}
	repo, dir, _ := strings.Cut(rest, "//")
	if ref != "" || exists(repo, "HEAD") && exists(repo, "objects") {
		return source{inGit, filepath.Clean(repo), unescapeDir.Replace(dir), ref}
	}
	return source{kind: onDisk, repo: withoutMain(filepath.Clean(rest))}
}

func exists(names ...string) bool {
	_, err := os.Stat(filepath.Join(names...))
	return err == nil
}

func isMain(file string) bool { return strings.EqualFold(path.Base(file), skill.MainFile) }

func withoutMain(name string) string {
	if isMain(name) {
		return path.Dir(name)
	}
	return name
}

// at is another folder of the same repository.
func (s source) at(dir string) source {
	if s.dir = dir; dir == "." {
		s.dir = ""
	}
	return s
}

// String is the source as commands take it.
func (s source) String() string {
	written := s.repo
	switch {
	case s.dir == "":
	case s.kind == inGit:
		written += "//" + escapeDir.Replace(s.dir)
	case s.kind == onGitHub:
		written += "/" + escapeDir.Replace(s.dir)
	default:
		written += "/" + s.dir
	}
	if s.ref != "" {
		written += "#" + s.ref
	}
	return written
}

// place is the same for one folder at any ref.
func (s source) place() string {
	if s.ref = ""; s.kind == onGitHub {
		s.repo = strings.ToLower(s.repo)
	}
	return s.String()
}

// base is the name of the source's folder.
func (s source) base() string {
	return path.Base(cmp.Or(s.dir, strings.TrimSuffix(strings.ReplaceAll(s.repo, ":", "/"), ".git")))
}

func (s source) url() string {
	if s.kind == onGitHub {
		return "https://github.com/" + s.repo
	}
	return s.repo
}

// isName tells the name of a skill from a source.
func isName(typed string) bool {
	return typed != "" && !strings.ContainsAny(typed, "/:") && !strings.HasPrefix(typed, ".") && typed != "~" && !isMain(typed) && !exists(typed, skill.MainFile)
}
