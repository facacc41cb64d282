package home

import (
	"net/url"
	"strings"
)

// GuestWorkspace is the folder of an audience other than the owner, such as telegram:42. Like the rest of the home, no other task can read it.
func (h Home) GuestWorkspace(audience string) string {
	return h.Path("guests", url.PathEscape(strings.Replace(audience, ":", "-", 1)))
}
