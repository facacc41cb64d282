package provider

import (
	"context"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/internal/provider/providertest"
)

func answering(status int, body string) providertest.Fault {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func TestTurnsOutlastAnythingThatCanBePutRight(t *testing.T) {
	elsewhere := providertest.Mem0SelfHosted(t)
	faults := []providertest.Fault{
		providertest.Status(500), providertest.Status(429), providertest.Status(401), providertest.Status(402), providertest.Status(404),
		providertest.Status(307, "Location", elsewhere.URL+"/memories"), answering(200, "<html>Sign in</html>"),
		func(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) },
	}
	for name, start := range standIns {
		t.Run(name, func(t *testing.T) {
			s := start(t)
			f := on(t, s)
			f.turn("s", "first", "")
			f.turn("s", "second", "")
			for _, fault := range faults {
				s.Break(fault)
				f.drainAfter(time.Hour)
				require.Len(t, f.backlog(), 1)
				assert.Contains(t, f.backlog()[0], "wait for another attempt: 2")
			}
			s.Break(nil)
			f.Service = f.worker()
			f.drain()
			assert.Empty(t, s.Stored(), "it is backing off")
			f.drainAfter(maxBackOff)
			require.Len(t, s.Stored(), 2)
			assert.Contains(t, s.Stored()[0], "first")
			assert.Zero(t, f.queued())
		})
	}
	assert.Empty(t, elsewhere.Requests())
}

func TestRetryAfterHoldsEveryConversationAndWorker(t *testing.T) {
	for _, header := range []string{"3600", time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)} {
		s := providertest.Hindsight(t)
		f := on(t, s)
		s.Break(providertest.Status(429, "Retry-After", header))
		f.turn("a", "one", "")
		f.drain()
		s.Break(nil)
		_, problem := f.prefetch("", "one")
		assert.Contains(t, problem, "429")

		f.Service = f.worker()
		f.turn("b", "two", "")
		f.drainAfter(40 * time.Minute)
		assert.Len(t, s.Requests(), 1)
		f.drainAfter(21 * time.Minute)
		assert.Len(t, s.Stored(), 2)
	}
}

func TestWaitsAreBounded(t *testing.T) {
	assert.Equal(t, []time.Duration{2 * time.Second, 4 * time.Second, maxBackOff}, []time.Duration{backOff(1), backOff(2), backOff(1e6)})
	assert.Equal(t, maxRetryAfter, askedWait(failureOf(&http.Response{StatusCode: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {"1e30"}}}, nil)))
}

func TestARefusedTurnIsGivenUpVisiblyAndTheNextGoesOn(t *testing.T) {
	s := providertest.Mem0SelfHosted(t)
	f := on(t, s)
	refused := f.turn("s", "private", "")
	f.turn("s", "next", "")
	s.Break(answering(422, `{"detail": [{"msg": "no use for `+providertest.Key+`", "input": "private"}]}`))
	f.drain()
	s.Break(nil)
	f.drainAfter(time.Hour)
	assert.Equal(t, []string{"next"}, s.Stored())

	const reason = "HTTP 422: no use for [redacted:MEM0_API_KEY]"
	task, err := f.DB.GetTask(t.Context(), refused)
	require.NoError(t, err)
	assert.Equal(t, []string{"the sync step at mem0 was given up: " + reason}, task.Notices)
	assert.Equal(t, []string{"sync steps for mem0 given up in the last week: 1 (" + reason + ")"}, f.backlog())
}

func TestARefusedLookDoesNotLoseTheTurn(t *testing.T) {
	s := providertest.Mem0SelfHosted(t)
	f := on(t, s)
	f.turn("s", "kept", "")
	s.Break(providertest.Status(503))
	f.drain()
	s.Break(func(w http.ResponseWriter, r *http.Request, standIn http.Handler) {
		if r.URL.Path == "/search" {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		standIn.ServeHTTP(w, r)
	})
	f.drainAfter(time.Minute)
	assert.Equal(t, []string{"kept"}, s.Stored())
}

func TestAWorkerThatStopsGivesItsLeaseBack(t *testing.T) {
	s := providertest.Hindsight(t)
	f := on(t, s)
	f.turn("s", "words", "")
	ctx, stop := context.WithCancel(t.Context())
	s.Break(func(_ http.ResponseWriter, r *http.Request, _ http.Handler) { stop(); <-r.Context().Done() })
	require.NoError(t, f.Drain(ctx))
	s.Break(nil)
	f.drainAfter(firstBackOff)
	assert.Len(t, s.Stored(), 1)
}

func TestExtractRunsOnceAConversationIsQuiet(t *testing.T) {
	for _, name := range []string{"honcho", "hindsight"} {
		t.Run(name, func(t *testing.T) {
			s := standIns[name](t)
			f := on(t, s)
			f.turn("s", "one", "")
			f.drainAfter(20 * time.Minute)
			f.turn("s", "two", "")
			f.drainAfter(20 * time.Minute)
			open := f.begin("s", "three")
			f.drainAfter(time.Hour)
			assert.Empty(t, s.Extracted())

			f.end("s", open, "")
			f.drain()
			s.Break(providertest.Status(503))
			f.drainAfter(time.Hour)
			s.Break(nil)
			f.drainAfter(time.Hour)
			f.drainAfter(time.Hour)
			assert.Equal(t, []string{"herma-user"}, s.Extracted())

			f.configure(s.Settings+"    extract_after: 0\n", s.Env)
			f.turn("s", "four", "")
			f.drain()
			assert.Len(t, s.Extracted(), 1)
			assert.Zero(t, f.queued())
		})
	}
}

func TestWhatHindsightHasConsolidatedIsRecalledInPlaceOfItsFacts(t *testing.T) {
	f := on(t, providertest.Hindsight(t))
	f.turn("s", "tea", "")
	f.drain()
	assert.Equal(t, []string{"User: tea"}, f.recalled("", "tea"))
	f.drainAfter(time.Hour)
	assert.Equal(t, []string{"Observed: User: tea"}, f.recalled("", "tea"))
}

func TestHonchoWithoutDreamsIsNoProblem(t *testing.T) {
	s := providertest.Honcho(t)
	f := on(t, s)
	f.turn("s", "one", "")
	f.drain()
	s.Break(answering(400, `{"detail": "Dreams are not enabled in the system configuration"}`))
	f.drainAfter(time.Hour)
	assert.Zero(t, f.queued())
}

func TestRowsWaitForTheirOwnProvider(t *testing.T) {
	first, second := providertest.Honcho(t), providertest.Hindsight(t)
	f := on(t, first)
	f.turn("s", "for the first", "")
	f.configure(second.Settings, second.Env)
	f.turn("s", "for the second", "")
	f.drain()
	assert.Equal(t, []string{"User: for the second"}, second.Stored())
	assert.Equal(t, []string{"sync steps for honcho that wait until it is the provider again: 1"}, f.backlog())

	f.configure("", "")
	f.drainAfter(time.Hour)
	assert.Empty(t, first.Requests())
	f.configure(first.Settings, first.Env)
	f.drain()
	assert.Equal(t, []string{"for the first"}, first.Stored())
}

func TestOnlyWhatTheUserStillStandsByIsSent(t *testing.T) {
	s := providertest.Mem0SelfHosted(t)
	f := on(t, s)
	f.turn("forgotten", "no", "")
	require.NoError(t, Forget(t.Context(), f.DB.Queries, "forgotten"))
	f.turn("deleted", "no", "")
	f.exec(`DELETE FROM sessions WHERE id = 'deleted'`)
	require.NoError(t, f.DB.WithdrawTask(t.Context(), f.turn("s", "withdrawn", "")))
	require.NoError(t, f.DB.SetTurnAside(t.Context(), f.turn("s", "undone", "")))
	steered := f.turn("s", "go left", "Went right.")
	f.exec(`INSERT INTO messages (log_id, task_id, step, kind, position, content) VALUES ('s', $1, 2, 'steer', 0, 'no, right')`, steered)
	f.end("s", steered, "Went right.")
	f.drainAfter(time.Hour)
	assert.Equal(t, "go left\n\nno, right|Went right.", strings.Join(s.Stored(), "|"))
	assert.Zero(t, f.queued())
}
