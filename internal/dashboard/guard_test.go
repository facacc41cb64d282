package dashboard

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (s *site) signIn() (cookie string) {
	s.t.Helper()
	got := s.send(http.MethodGet, s.Options.Token.SignInLink("", "/"), "")
	require.Equal(s.t, http.StatusSeeOther, got.status)
	cookie, _, _ = strings.Cut(got.header.Get("Set-Cookie"), ";")
	return cookie
}

func TestEveryRouteIsRefusedWithoutTheToken(t *testing.T) {
	s, other := newSite(t), newSite(t)
	name, _, _ := strings.Cut(s.signIn(), "=")
	otherName, otherValue, _ := strings.Cut(other.signIn(), "=")
	assert.NotEqual(t, name, otherName, "cookies ignore ports, so two profiles must not share a name")

	patterns := []string{"GET /static/style.css", "GET /no/such/page", "DELETE /"}
	for pattern := range newDashboard(s.Options).routes() {
		patterns = append(patterns, pattern)
	}
	for _, pattern := range patterns {
		method, path, _ := strings.Cut(regexp.MustCompile(`\{\w+\}`).ReplaceAllString(strings.ReplaceAll(pattern, "{$}", ""), "1"), " ")
		for _, credentials := range [][]string{
			nil, {"Authorization", other.Options.Token.Bearer()}, {"Cookie", otherName + "=" + otherValue}, {"Cookie", name + "=" + otherValue},
		} {
			assert.Equal(t, http.StatusUnauthorized, s.send(method, path, "", credentials...).status, "%s with %q", pattern, credentials)
		}
	}
}

func TestOtherHostsAndOriginsAreRefusedWhateverTheyHold(t *testing.T) {
	s := newSite(t)
	s.turn("t_1", "A task")
	for _, credentials := range [][]string{{"Cookie", s.signIn()}, {"Authorization", s.Options.Token.Bearer()}} {
		for _, c := range []struct {
			headers       []string
			read, written int
		}{
			{[]string{"Origin", s.URL, "Sec-Fetch-Site", "same-origin"}, 200, 303},
			{[]string{"Host", "LocalHost:9000"}, 200, 303},
			{[]string{"Host", "[::1]:9000"}, 200, 303},
			{[]string{"Host", "rebound.test"}, 421, 421},
			{[]string{"Host", "127.0.0.1.rebound.test:80"}, 421, 421},
			{[]string{"Origin", "http://127.0.0.1:1"}, 403, 403},
			{[]string{"Origin", "null"}, 403, 403},
			{[]string{"Sec-Fetch-Site", "same-site", "Sec-Fetch-Dest", "iframe"}, 403, 403},
			{[]string{"Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "document"}, 200, 403},
		} {
			headers := append(c.headers, credentials...)
			read := s.send(http.MethodGet, "/", "", headers...)
			assert.Equal(t, c.read, read.status, c.headers)
			assert.Equal(t, contentPolicy, read.header.Get("Content-Security-Policy"))
			assert.Equal(t, c.written, s.send(http.MethodPost, "/tasks/t_1/steer", "text=go", headers...).status, c.headers)
		}
	}
}

func TestAnActionLeadsBackOnlyToThisSite(t *testing.T) {
	s := newSite(t)
	s.turn("t_1", "A task")
	for from, want := range map[string]string{
		s.URL + "/tasks/t_1?before=9": "/tasks/t_1?before=9&done=steered",
		s.URL + `/\other.test`:        "/%5Cother.test?done=steered",
		s.URL + "//other.test":        "/?done=steered",
		"http://other.test/page":      "/?done=steered",
	} {
		got := s.send(http.MethodPost, "/tasks/t_1/steer", "text=go", "Authorization", s.Options.Token.Bearer(), "Referer", from)
		assert.Equal(t, want, got.header.Get("Location"))
	}
}
