// Package access guards HTTP and gRPC with the home's token.
package access

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Token is the secret whose holder may do anything that the owner can.
type Token string

const (
	signInPath     = "/herma/sign-in"
	linkLifetime   = 5 * time.Minute
	cookieLifetime = 24 * time.Hour
)

// Bearer is the value of an Authorization header.
func (t Token) Bearer() string { return "Bearer " + string(t) }

// Accepts reports whether an Authorization header carries the token.
func (t Token) Accepts(header string) bool {
	scheme, given, _ := strings.Cut(header, " ")
	return t != "" && strings.EqualFold(scheme, "Bearer") &&
		subtle.ConstantTimeCompare([]byte(strings.TrimSpace(given)), []byte(t)) == 1
}

// Require passes on only the requests that carry the token.
func (t Token) Require(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !t.Accepts(r.Header.Get("Authorization")) {
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, "Not signed in. In a browser, use the link from `herma dashboard` or `herma ui`. "+
				"From a program, send the token_file in `herma status` as a bearer token.", http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// SignInLink returns an address that signs one browser in to the server at base, and leads it to page.
func (t Token) SignInLink(base, page string) string {
	return base + signInPath + "?" + url.Values{"code": {t.issue("link", linkLifetime)}, "to": {page}}.Encode()
}

// ForBrowsers is [Token.Require], and also admits a browser that has followed a sign-in link.
// The browser never holds the token itself.
func (t Token) ForBrowsers(next http.Handler) http.Handler {
	var spent sync.Map
	// A restart forgets which links were spent, so those from before it count as spent.
	firstExpiry := time.Now().Add(linkLifetime)
	// Cookies ignore ports, so each home needs a name of its own.
	cookieName := "herma_" + t.sign("cookie name")[:8]
	signedIn, others := http.NewCrossOriginProtection().Handler(next), t.Require(next)

	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != signInPath {
			if cookie, err := r.Cookie(cookieName); err == nil && time.Now().Before(t.expiry("cookie", cookie.Value)) {
				signedIn.ServeHTTP(w, r)
			} else {
				others.ServeHTTP(w, r)
			}
			return
		}
		code := r.URL.Query().Get("code")
		expiry := t.expiry("link", code)
		admit := time.Now().Before(expiry) && !expiry.Before(firstExpiry)
		if admit {
			_, used := spent.LoadOrStore(code, true)
			admit = !used
		}
		if !admit {
			http.Error(w, "This link was used or has expired. `herma dashboard` or `herma ui` makes a new one.", http.StatusUnauthorized)
			return
		}
		http.SetCookie(w, &http.Cookie{
			Name: cookieName, Value: t.issue("cookie", cookieLifetime), Path: "/",
			MaxAge: int(cookieLifetime.Seconds()), HttpOnly: true, SameSite: http.SameSiteLaxMode,
		})
		// As a bare path with one leading slash, the target cannot name another site.
		page := url.URL{Path: "/" + strings.TrimLeft(r.URL.Query().Get("to"), `/\`)}
		http.Redirect(w, r, page.String(), http.StatusSeeOther)
	})
}

// issue makes a ticket, "expiry.nonce.signature", that is good for one purpose.
func (t Token) issue(purpose string, lifetime time.Duration) string {
	claim := strconv.FormatInt(time.Now().Add(lifetime).UnixNano(), 10) + "." + rand.Text()
	return claim + "." + t.sign(purpose+claim)
}

// expiry is the zero time for a ticket that this token did not issue for this purpose.
func (t Token) expiry(purpose, ticket string) time.Time {
	parts := strings.Split(ticket, ".")
	if t == "" || len(parts) != 3 || !hmac.Equal([]byte(parts[2]), []byte(t.sign(purpose+parts[0]+"."+parts[1]))) {
		return time.Time{}
	}
	nanoseconds, _ := strconv.ParseInt(parts[0], 10, 64)
	return time.Unix(0, nanoseconds)
}

func (t Token) sign(message string) string {
	mac := hmac.New(sha256.New, []byte(t))
	mac.Write([]byte(message))
	return hex.EncodeToString(mac.Sum(nil))
}
