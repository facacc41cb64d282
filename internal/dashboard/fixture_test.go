package dashboard

import (
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/access"
	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/daemon"
	"github.com/herma-agent/herma/internal/dispatch"
	"github.com/herma-agent/herma/internal/keyring"
	"github.com/herma-agent/herma/internal/ledger"
	"github.com/herma-agent/herma/internal/ledger/ledgertest"
	"github.com/herma-agent/herma/internal/model"
	"github.com/herma-agent/herma/internal/proof"
	"github.com/herma-agent/herma/internal/recall"
	"github.com/herma-agent/herma/internal/routine"
	"github.com/herma-agent/herma/internal/skill"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/store/storetest"
	"github.com/herma-agent/herma/internal/text"
	"github.com/herma-agent/herma/starter"
)

func TestMain(m *testing.M) { storetest.Main(m) }

// site is a dashboard on a real database, with no worker and no Temporal.
type site struct {
	ledgertest.Home
	Options Options
	URL     string
	t       testing.TB
}

func newSite(t testing.TB) *site {
	t.Helper()
	s := &site{Home: ledgertest.New(t), t: t}
	h, keys := s.Ledger.Home(), new(keyring.Ring)
	services := daemon.Services{Temporal: config.Temporal{Namespace: "herma", UIURL: "http://127.0.0.1:1"}}
	client := starter.Inside(h, services, dispatch.Dispatcher{DB: s.DB}, keys)
	t.Cleanup(client.Close)
	s.Options = Options{Home: h, Token: access.Token(rand.Text()), DB: s.DB, Client: client, Keys: keys, Services: services}
	server := httptest.NewServer(New(s.Options))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

type response struct {
	status int
	header http.Header
	body   string
}

// send follows no redirect. It takes headers as pairs of name and value.
func (s *site) send(method, path, form string, headers ...string) response {
	s.t.Helper()
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.URL+path, strings.NewReader(form))
	require.NoError(s.t, err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	request.Host = request.Header.Get("Host")
	got, err := http.DefaultTransport.RoundTrip(request)
	require.NoError(s.t, err)
	defer got.Body.Close()
	body, err := io.ReadAll(got.Body)
	require.NoError(s.t, err)
	return response{got.StatusCode, got.Header, string(body)}
}

func (s *site) try(path string) response {
	s.t.Helper()
	return s.send(http.MethodGet, path, "", "Authorization", s.Options.Token.Bearer())
}

func (s *site) get(path string) string {
	s.t.Helper()
	got := s.try(path)
	require.Equal(s.t, http.StatusOK, got.status, "%s: %s", path, got.body)
	return got.body
}

func (s *site) post(path string, form url.Values) response {
	s.t.Helper()
	return s.send(http.MethodPost, path, form.Encode(), "Authorization", s.Options.Token.Bearer())
}

func (s *site) exec(sql string, arguments ...any) {
	s.t.Helper()
	_, err := s.DB.Pool().Exec(s.t.Context(), sql, arguments...)
	require.NoError(s.t, err)
}

// turn stores a running task, in a conversation with the same id.
func (s *site) turn(id, title string) {
	s.t.Helper()
	require.NoError(s.t, s.DB.CreateSession(s.t.Context(), store.CreateSessionParams{ID: id, Title: title, Source: "cli"}))
	_, err := s.DB.CreateTask(s.t.Context(), store.CreateTaskParams{
		ID: id, Kind: api.KindTurn, SessionID: id, LogID: id, RootID: id, Title: title, Source: "cli", Settings: []byte("{}"),
	})
	require.NoError(s.t, err)
	require.NoError(s.t, s.DB.StartTask(s.t.Context(), store.StartTaskParams{ID: id, WorkflowID: api.TurnWorkflowID(id), RunID: "run"}))
}

func (s *site) finish(id string, status api.Status) {
	s.t.Helper()
	require.NoError(s.t, s.DB.FinishTask(s.t.Context(), store.FinishTaskParams{ID: id, Status: status}))
}

func (s *site) say(id string, step int, kind store.MessageKind, content string) {
	s.t.Helper()
	s.exec(`INSERT INTO messages (log_id, task_id, step, kind, position, content) VALUES ($1, $1, $2, $3, 0, $4)`, id, step, string(kind), content)
	require.NoError(s.t, recall.Touch(s.t.Context(), s.DB.Queries, id))
}

// call stores a reply that runs a command, and its result.
func (s *site) call(id string, step int, command, output string) {
	s.t.Helper()
	calls := text.JSON([]model.Call{{Name: "terminal", Arguments: text.JSON(map[string]string{"command": command})}})
	s.exec(`INSERT INTO messages (log_id, task_id, step, kind, position, calls, tool_name, content)
		VALUES ($1, $1, $2, 'reply', 0, $3, '', ''), ($1, $1, $2, 'result', 0, NULL, 'terminal', $4)`,
		id, step, calls, text.JSON(map[string]any{"output": output, "exit_code": 0}))
}

func (s *site) ask(id, taskID, command string) {
	s.t.Helper()
	require.NoError(s.t, s.DB.AddApproval(s.t.Context(), store.AddApprovalParams{
		ID: id, TaskID: taskID, SessionID: taskID, Command: command, Reason: command, Dir: command, Status: api.Pending, WaitSeconds: 3600,
	}))
}

// job stores a cron job with so many runs that have ended, of which the latest failed.
func (s *site) job(name, prompt string, runs int) (id string) {
	s.t.Helper()
	s.Edit("config.yaml", "model: {default: a-model, base_url: 'http://127.0.0.1:1/v1'}")
	cfg, err := config.Load(s.Options.Home)
	require.NoError(s.t, err)
	book := routine.Book{Home: s.Options.Home, DB: s.DB.Queries, Config: cfg, Maker: routine.MakerHere(cfg)}
	added, err := book.Add(s.t.Context(), routine.IDFrom(name), api.RoutineSpec{Name: name, Prompt: prompt, Schedule: "every 2h"})
	require.NoError(s.t, err)
	s.exec(`INSERT INTO routine_runs (id, routine_id, trigger, due_at, late, skipped, delivery_id, event, payload, status, workflow_id, notes, output, finished_at)
		SELECT $1 || n, $1, 'schedule', now(), false, 0, '', '', '', CASE n WHEN $2 THEN 'failed' ELSE 'ok' END, '', '{}', $3 || n, now()
		FROM generate_series(1, $2::integer) n`, added.ID, runs, prompt)
	return added.ID
}

// write changes a file as a review would.
func (s *site) write(file, content, cause string) {
	s.t.Helper()
	require.NoError(s.t, s.With(s.t.Context(), func(desk ledger.Desk) error {
		return desk.Commit(s.t.Context(), ledger.Change{Author: ledger.Review, Cause: cause}, map[string][]byte{file: []byte(content)})
	}))
}

func skillText(name, body string) string {
	return fmt.Sprintf("---\nname: %s\ndescription: %s\n---\n\n%s\n", name, text.JSON(text.Preview(body, 500)), body)
}

// prove gives a skill, as it is with this text, so many cases that pass only with it.
func (s *site) prove(name, content string, wins int) {
	s.t.Helper()
	match := proof.Match{Skill: name, Revision: skill.Files{skill.MainFile: []byte(content)}.Revision(), Model: "a-model"}
	for i := range wins {
		with, without := []api.Trial{{SessionID: "s_with", Passed: true, Tokens: 900}}, []api.Trial{{SessionID: "s_without", Tokens: 1200}}
		require.NoError(s.t, match.Sign(s.t.Context(), s.DB.Queries, proof.Case{Label: fmt.Sprint(i), Prompt: fmt.Sprint(i)}, with, without, nil))
	}
}
