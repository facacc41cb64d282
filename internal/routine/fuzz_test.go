package routine

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/routine/jobsfile"
	"github.com/herma-agent/herma/internal/text"
)

func FuzzTemplate(f *testing.F) {
	f.Add("{a.0.b} {__event__} {__raw__} {c", `{"a": [{"b": "{a}\u0000"}]}`, "application/json", "a.0.b!=x|y")
	f.Add("{a.-1}{a.99999999999999999999}", "payload=%7B%22a%22%3A%5B1e999%5D%7D", "application/x-www-form-urlencoded", "a=")
	f.Add("", "\xff\xfe{\x00}\x00", "", "=")
	f.Fuzz(func(t *testing.T, template, body, contentType, filter string) {
		p, err := readPayload(http.Header{"Content-Type": {contentType}}, []byte(body))
		if err != nil {
			return
		}
		template = text.Clean(template)
		filled := fill(template, p.event, p.text)
		require.Equal(t, text.Clean(p.text+p.event+filled), p.text+p.event+filled, "PostgreSQL takes all of it")
		if template != "" && !strings.Contains(template, "{") {
			require.Equal(t, template, filled)
		}
		if len(p.text) <= maxValueBytes {
			require.Equal(t, p.text, fill("{__raw__}", p.event, p.text), "a value is never read as a template")
		}
		r := Routine{RoutineSpec: api.RoutineSpec{Kind: api.Webhook, Name: "a", RoutineOptions: api.RoutineOptions{Filters: []string{filter}}}}
		if r.checkRoute() == nil {
			require.NotPanics(t, func() { r.ignores(p) })
		}
	})
}

func FuzzHermesJob(f *testing.F) {
	f.Add(`{"id": "a", "name": "b\u0000", "schedule": {"kind": "interval", "minutes": 1.5}, "next_run_at": "0001-01-01T00:00:00Z", "context_from": "self"}`)
	f.Add(`{"schedule": {"kind": "cron", "expr": "0 8 * * 7"}, "deliver": ["origin", "all"], "origin": {"platform": "slack", "chat_id": 1}}`)
	f.Fuzz(func(t *testing.T, entry string) {
		r, _, err := FromHermes(jobsfile.Decode([]byte(entry)), "UTC")
		if err != nil {
			return
		}
		stored := strings.Join([]string{r.ID, r.Name, r.Prompt, r.Deliver, r.Script, r.Workdir, r.Model, r.Times.Text}, " ")
		require.Equal(t, text.Clean(stored), stored)
		if now := time.Now(); r.Times.Once.IsZero() {
			require.True(t, r.Times.Next(now).After(now))
		}
	})
}
