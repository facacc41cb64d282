package home

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/herma-agent/herma/internal/atomicfile"
)

// DefaultProfile is the name of a root home's own profile.
const DefaultProfile = "default"

// A profile is a home at ROOT/profiles/NAME with a marker, which holds its id. The root's daemon serves it.
// A home there without a marker stands alone, with a daemon of its own.
const (
	profilesFolder = "profiles"
	markerFile     = "profile"
	// deletedFile is beside the marker, from the moment of deletion until the folder is gone.
	deletedFile = "profile.deleted"
)

var (
	profileName = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,63}$`)
	profileID   = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,39}-[a-z2-7]{6}$`)
)

// ErrDeleted means that a profile has been deleted, and is still to be removed.
var ErrDeleted = errors.New("it is being deleted")

// CheckProfileName refuses what cannot be the name of a profile other than the default one.
func CheckProfileName(name string) error {
	switch {
	case name == DefaultProfile:
		return errors.New("the default profile is the home itself: choose another name")
	case !profileName.MatchString(name):
		return fmt.Errorf("%.80q cannot name a profile: use up to 64 of a-z, 0-9, - and _, starting with a letter or a digit", name)
	}
	return nil
}

// IsProfile reports whether the home is a profile of another.
func (h Home) IsProfile() bool {
	return filepath.Base(filepath.Dir(string(h))) == profilesFolder && exists(h.State(markerFile))
}

// Root returns the home whose daemon serves this one.
func (h Home) Root() Home {
	if h.IsProfile() {
		return Home(h.Path("..", ".."))
	}
	return h
}

// Profile returns the name of the home's profile.
func (h Home) Profile() string {
	if h.IsProfile() {
		return filepath.Base(string(h))
	}
	return DefaultProfile
}

// besideItsRoot follows a link to a profile, whose root is known only by the profile's path.
func (h Home) besideItsRoot() Home {
	if exists(h.State(markerFile)) && !h.IsProfile() {
		if target, err := filepath.EvalSymlinks(string(h)); err == nil && Home(target).IsProfile() {
			return Home(target)
		}
	}
	return h
}

// ProfilesFolder holds the profiles of the home's root.
func (h Home) ProfilesFolder() string { return h.Root().Path(profilesFolder) }

// ProfileFolder is where the profile with a checked name is, or would be.
func (h Home) ProfileFolder(name string) Home { return Home(filepath.Join(h.ProfilesFolder(), name)) }

// Members returns every home in the profiles folder, by name: profiles, deleted ones and those that stand alone.
func (h Home) Members() []Home {
	entries, _ := os.ReadDir(h.ProfilesFolder())
	var members []Home
	for _, entry := range entries {
		member := h.ProfileFolder(entry.Name())
		if info, err := os.Stat(string(member)); err == nil && info.IsDir() && CheckProfileName(entry.Name()) == nil {
			members = append(members, member)
		}
	}
	return members
}

// Profiles returns the [Home.Members] that the root's daemon is in charge of.
func (h Home) Profiles() []Home {
	return slices.DeleteFunc(h.Members(), func(member Home) bool { return !member.IsProfile() })
}

// OfProfile returns the home that goes by a name, among those of this home's root.
func (h Home) OfProfile(name string) (Home, error) {
	// The names are in lower case, so no two differ only by it.
	name = strings.ToLower(strings.TrimSpace(name))
	if name == DefaultProfile {
		return h.Root(), nil
	}
	if err := CheckProfileName(name); err != nil {
		return "", err
	}
	member := h.ProfileFolder(name)
	if member.IsDeleted() {
		return "", fmt.Errorf("the profile %s cannot be used: %w; `herma profile delete %[1]s` finishes that", name, ErrDeleted)
	}
	if info, err := os.Stat(string(member)); err != nil || !info.IsDir() {
		return "", fmt.Errorf("there is no profile %s: `herma profile list` shows those there are, and `herma profile create %[1]s` makes it", name)
	}
	return member, nil
}

// MarkProfile makes the home a profile, with an id that starts with name. It is never used again,
// so a new profile cannot meet what is left of an earlier one with its name.
func (h Home) MarkProfile(name string) error {
	if err := h.Create(); err != nil {
		return err
	}
	return createOnce(h.State(markerFile), fmt.Sprintf("%.40s-%s\n", name, strings.ToLower(rand.Text()[:6])))
}

// MarkDeleted is the moment at which a profile is deleted. The daemon removes it afterwards.
func (h Home) MarkDeleted() error { return atomicfile.Write(h.State(deletedFile), nil, 0o600) }

// IsDeleted reports whether [Home.MarkDeleted] was called.
func (h Home) IsDeleted() bool { return exists(h.State(deletedFile)) }

// ProfileID returns what names a profile's database, namespace and index. With [ErrDeleted] it
// still returns the id, unless that is damaged or another profile's.
func (h Home) ProfileID() (string, error) {
	id, err := h.storedID()
	if err == nil && !isIDOf(id, h.Profile()) {
		// The folder was renamed, which is fine, or copied.
		for _, other := range h.Profiles() {
			if theirs, _ := other.storedID(); other != h && theirs == id {
				id, err = "", fmt.Errorf("%s is a copy of %s, and would share its database: delete it, and use `herma profile create --clone`", h, other)
			}
		}
	}
	if h.IsDeleted() {
		return id, ErrDeleted
	}
	return id, err
}

func isIDOf(id, name string) bool {
	return id[:strings.LastIndexByte(id, '-')] == fmt.Sprintf("%.40s", name)
}

func (h Home) storedID() (string, error) {
	data, err := os.ReadFile(h.State(markerFile))
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%s is not a profile", h)
	}
	if err != nil {
		return "", err
	}
	id := strings.TrimSpace(string(data))
	if !profileID.MatchString(id) {
		return "", fmt.Errorf("%s is damaged: it should hold the name of the profile's Temporal namespace", h.State(markerFile))
	}
	return id, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
