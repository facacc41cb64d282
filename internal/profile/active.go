package profile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/herma-agent/herma/internal/atomicfile"
	"github.com/herma-agent/herma/internal/home"
)

// activeFile is in the state folder, so that no backup brings the name of a profile that it lacks.
func activeFile(root home.Home) string { return root.State("active_profile") }

// Active returns the name of the profile that commands use when they name none.
func Active(root home.Home) string {
	data, _ := os.ReadFile(activeFile(root))
	if name := strings.TrimSpace(string(data)); name != "" {
		return name
	}
	return home.DefaultProfile
}

// Use makes a checked name the active one.
func Use(root home.Home, name string) error {
	if name != home.DefaultProfile {
		return atomicfile.Write(activeFile(root), []byte(name+"\n"), 0o600)
	}
	if err := os.Remove(activeFile(root)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Choose returns the home that a command works on: the profile that it names, else h if that is a profile, else the active one.
func Choose(h home.Home, name string) (home.Home, error) {
	if name != "" {
		return h.OfProfile(name)
	}
	if h.IsProfile() {
		return h.OfProfile(h.Profile())
	}
	chosen, err := h.OfProfile(Active(h))
	if err != nil {
		return "", fmt.Errorf("%w. It is the active profile, and `herma profile use default` changes that", err)
	}
	return chosen, nil
}
