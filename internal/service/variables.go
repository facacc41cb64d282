package service

import (
	"os"
	"strings"
)

// The only variables of the installing shell that go in the file. The first find programs, the time zone and certificates.
var (
	plainVariables = []string{"PATH", "XDG_DATA_HOME", "LANG", "TZ", "SSL_CERT_FILE", "SSL_CERT_DIR"}
	proxyVariables = []string{"HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY", "https_proxy", "http_proxy", "no_proxy"}
)

type variable struct{ name, value string }

// shellVariables withholds the address of a proxy that has a login in it.
func shellVariables() (passed []variable, withheld []string) {
	for _, name := range plainVariables {
		if value := os.Getenv(name); value != "" {
			passed = append(passed, variable{name, value})
		}
	}
	for _, name := range proxyVariables {
		if value := os.Getenv(name); strings.Contains(value, "@") {
			withheld = append(withheld, name)
		} else if value != "" {
			passed = append(passed, variable{name, value})
		}
	}
	return passed, withheld
}

// Withheld names the variables that a service's file would have, did they not hold a password.
func Withheld() []string {
	_, withheld := shellVariables()
	return withheld
}
