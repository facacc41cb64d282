package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/herma-agent/herma/e2e/rig"
	"github.com/herma-agent/herma/internal/scripted"
)

// model is the scripted server that every agent talks to. It plays each job's part, and times its own share of the work.
type model struct {
	server *scripted.Server

	mu   sync.Mutex
	jobs map[int]*job
	// shellTool is that of the agent whose turn it is to be measured.
	shellTool string
	// issued counts the jobs so far, and reported the server's refusals that a row has answered for.
	issued, reported int
}

func startModel() *model {
	m := &model{jobs: map[int]*job{}}
	m.server = scripted.Start(m.answer, scripted.WithMiddleware(timed))
	m.server.Forget()
	return m
}

// exchange is one request and its reply. From received to replied the time is the model's, and the rest is the agent's.
type exchange struct {
	received, replied time.Time
	// step counts the commands whose results the request had seen.
	step  int
	bytes int
	// request is kept only for a job that asks for it.
	request scripted.Request
	// job is nil for a request on the side, such as a review's or a summary's.
	job *job
}

type exchangeKey struct{}

// timed reads a request whole before the model sees it, and sends the reply in one piece. So the two never work at once.
func timed(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // The agent has hung up.
		}
		e := &exchange{received: time.Now(), bytes: len(body)}
		r = r.WithContext(context.WithValue(r.Context(), exchangeKey{}, e))
		r.Body = io.NopCloser(bytes.NewReader(body))
		reply := httptest.NewRecorder()
		next.ServeHTTP(reply, r)
		maps.Copy(w.Header(), reply.Header())
		w.WriteHeader(reply.Code)
		if e.replied = time.Now(); e.job != nil && r.Context().Err() == nil {
			e.job.record(*e)
		}
		_, _ = w.Write(reply.Body.Bytes()) // An agent may hang up.
	})
}

// serve makes the jobs that follow an agent's.
func (m *model) serve(a agent) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.shellTool = a.shellTool()
}

// assign makes a job of so many shell steps.
func (m *model) assign(steps int) *job {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.issued++
	j := &job{id: m.issued, steps: steps, shellTool: m.shellTool, answered: make(chan struct{})}
	m.jobs[j.id] = j
	return j
}

var (
	promptMarker = regexp.MustCompile(`Do job (\d+)\.`)
	outputMarker = regexp.MustCompile(`job (\d+) step (\d+) ran`)
)

// place tells from the newest prompt or output which job a request belongs to, and how far that has come.
// Going by the request alone, the model answers one that is repeated as it did the first time.
func (m *model) place(request scripted.Request) (j *job, step int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, message := range slices.Backward(request.Messages) {
		if match := outputMarker.FindStringSubmatch(message.Content); match != nil && message.Role == "tool" {
			return m.jobs[number(match[1])], number(match[2])
		}
		if match := promptMarker.FindStringSubmatch(message.Content); match != nil && message.Role == "user" {
			return m.jobs[number(match[1])], 0
		}
	}
	return nil, 0
}

func number(digits string) int {
	n, _ := strconv.Atoi(digits) // Too many digits are no job's.
	return n
}

func (m *model) answer(request scripted.Request) scripted.Response {
	j, step := m.place(request)
	if j == nil || rig.IsReview(request) || rig.IsSummary(request) {
		return scripted.Say("Nothing to note.")
	}
	e := request.Context.Value(exchangeKey{}).(*exchange)
	e.job, e.step = j, step
	if j.keepRequests {
		e.request = request
	}
	if j.hold != nil {
		j.hold(request.Context, step)
	}
	if last := request.Last(); last.Role == "tool" && !outputMarker.MatchString(last.Content) {
		e.step = j.steps
		j.fail(fmt.Errorf("a command did not run: %s", last.Content))
	}
	if e.step >= j.steps {
		return scripted.Say(j.answer())
	}
	// It writes to the workspace, so that no agent may take it for a read. Only running it puts the marker together.
	command := fmt.Sprintf(`echo %d >>steps.txt; printf 'job %%d step %%d ran\n' %d %[1]d`, step+1, j.id)
	return scripted.Use(scripted.Tool(j.shellTool, map[string]any{"command": command}))
}

// refusals returns an error if the server has refused a request since the last call, as a retry would spoil a figure.
func (m *model) refusals() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	fresh := m.server.Violations()[m.reported:]
	m.reported += len(fresh)
	if len(fresh) > 0 {
		return fmt.Errorf("the model refused %d requests, the first with: %s", len(fresh), fresh[0])
	}
	return nil
}
