package guard

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// places are the folders that paths are judged against.
type places struct {
	home, workspace string
	// editable has the workspace and the folders that count as it does.
	editable []string
	// hermaHomes has the default home too, since its token would serve as well.
	hermaHomes []string
	// ownHomes are those of them whose skills and outputs may be read.
	ownHomes []string
}

// unknownHome stands for the home on a machine where its path isn't known.
const unknownHome = "/home/~"

func newPlaces(scope Scope) places {
	p := places{home: unknownHome}
	if path.IsAbs(scope.UserHome) {
		p.home = path.Clean(scope.UserHome)
	}
	p.workspace = p.usable(scope.Workspace)
	for _, name := range append([]string{scope.Workspace}, scope.Folders...) {
		if folder := p.usable(name); folder != "" {
			p.editable = append(p.editable, folder)
		}
	}
	if scope.HermaHome != "" {
		p.hermaHomes = append(p.hermaHomes, path.Clean(scope.HermaHome))
	}
	p.hermaHomes = append(p.hermaHomes, path.Join(p.home, ".herma"))
	if p.ownHomes = p.hermaHomes; scope.RootHome != "" {
		p.ownHomes, p.hermaHomes = p.hermaHomes[:1], append(p.hermaHomes, path.Clean(scope.RootHome))
	}
	return p
}

// usable cleans a folder's path. It returns nothing for the root, which would make the system's files ordinary.
func (p places) usable(folder string) string {
	if folder = path.Clean(p.expandTilde(folder)); path.IsAbs(folder) && folder != "/" {
		return folder
	}
	return ""
}

// expandTilde also takes a quoted ~ for the home, since many programs expand one themselves.
func (p places) expandTilde(name string) string {
	if !strings.HasPrefix(name, "~") {
		return name
	}
	user, rest, _ := strings.Cut(name[1:], "/")
	switch {
	case user == "" || user == path.Base(p.home):
		return p.home + "/" + rest
	case user == "root":
		return "/root/" + rest
	case strings.ContainsAny(user[:1], "+-0123456789"):
		return computed + "/" + rest
	}
	return "/home/" + user + "/" + rest
}

type link struct{ name, target string }

var throughProc = regexp.MustCompile(`^/proc/[^/]+/(root|cwd)(/|$)`)

// resolve makes a name absolute. A path with an unknown part isn't cleaned, as ".." would hide that part.
func (w *walker) resolve(name string, s state) string {
	name = w.expandTilde(name)
	if !path.IsAbs(name) && !startsUnknown(name) {
		name = s.dir + "/" + name
	}
	if match := throughProc.FindStringSubmatch(name); match != nil {
		name = map[string]string{"root": "", "cwd": computed}[match[1]] + "/" + name[len(match[0]):]
	}
	if !known(name) {
		return name
	}
	through := strings.HasSuffix(name, "/")
	name = path.Clean(name)
	for _, l := range w.links {
		if within(name, l.name) && (name != l.name || through) {
			return l.target + name[len(l.name):]
		}
	}
	return name
}

func startsUnknown(name string) bool { return strings.IndexAny(name, unknowns) == 0 }

var tempFolders = []string{"/tmp", "/var/tmp", "/private/tmp", "/var/folders", "/private/var/folders", "/dev/shm"}

// workspaceOf returns the innermost editable folder that holds file, or nothing.
func (p places) workspaceOf(file string) (innermost string) {
	for _, folder := range p.editable {
		if within(file, folder) && len(folder) > len(innermost) && !slices.Contains(tempFolders, folder) {
			innermost = folder
		}
	}
	return innermost
}

func (p places) inWorkspace(file string) bool { return p.workspaceOf(file) != "" }

// inScratch reports whether file is in a temporary folder or the user's cache.
// A workspace or a home that happens to lie there is not scratch.
func (p places) inScratch(file string) bool {
	if p.inWorkspace(file) {
		return false
	}
	if within(file, p.home) {
		return within(file, p.home+"/.cache")
	}
	return slices.ContainsFunc(tempFolders, func(folder string) bool { return within(file, folder) })
}

// holdsSomethingDear reports whether file may be an editable folder or a home, or a folder above one.
func (p places) holdsSomethingDear(file string) bool {
	return slices.ContainsFunc(slices.Concat([]string{p.home}, p.editable, p.hermaHomes), func(dear string) bool {
		return mayHold(file, dear)
	})
}

// wholeFolder turns a pattern for everything in a folder into that folder.
func wholeFolder(file string) string {
	for base := path.Base(file); file != "/" && (base == anyDepth || strings.Trim(base, "*?") == "" && strings.Contains(base, "*")); base = path.Base(file) {
		file = path.Dir(file)
	}
	return file
}

// protection says why file must not be changed wherever it lies, if it is so.
func (p places) protection(file string) string {
	switch {
	case p.isHermas(file):
		return "changes Herma's own files"
	case mayRunAtLogin(file, p.home):
		return "changes a file that is run without the user asking"
	case mayBeCredential(file, p.home):
		return "changes a file of credentials"
	case strings.Contains(file, "/.git/hooks"):
		return "changes a git hook"
	case strings.Contains(file+"/", "/.git/") && !oneOf(file, "*.lock */.git/info/*"):
		return "changes git's own files"
	}
	return ""
}

// change judges an action on one file. verb completes the reason, as in "deletes files".
func (w *walker) change(verb, name string, s state) {
	w.mayWrite = true
	file := w.resolve(name, s)
	if !known(file) {
		w.ask(verb + " at a path that is computed at run time")
	} else if reason := w.protection(file); reason != "" {
		w.ask(reason)
	} else if !w.inWorkspace(file) && !w.inScratch(file) {
		w.ask(verb + " outside the workspace")
	}
}
