package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/e2e/drill"
	"github.com/herma-agent/herma/e2e/rig"
	"github.com/herma-agent/herma/internal/scripted"
)

const (
	// window is the model's, in tokens. Three rambles pass the threshold of compression.
	window      = 32_000
	rambleBytes = 32_000
	// streamPause keeps streams open for long enough that random kills land in them.
	streamPause = 100 * time.Millisecond
)

// stamp opens every reply. It names the request, and tells this reply from any other to the same.
type stamp struct {
	request
	serial int
}

// request is a step of a job. For a summary it is the digest of what was to be summed up, at step 0.
type request struct {
	job  string
	step int
}

var stampPattern = regexp.MustCompile(`^\[(\w+) step (\d+) serial (\d+)\]`)

func (s stamp) String() string { return fmt.Sprintf("[%s step %d serial %d]", s.job, s.step, s.serial) }

func stampOf(reply string) (s stamp, found bool) {
	match := stampPattern.FindStringSubmatch(reply)
	if match == nil {
		return stamp{}, false
	}
	s.job = match[1]
	s.step, _ = strconv.Atoi(match[2])
	s.serial, _ = strconv.Atoi(match[3])
	return s, true
}

// traffic is what the model has seen.
type traffic struct {
	// served counts the replies begun for each request, which makes it the serial of the last.
	served map[request]int
	// echoed are the replies that came back in a later request, and so had been stored.
	echoed map[stamp]bool
}

// model plays the jobs. Apart from the serial, its replies depend on the request alone.
type model struct {
	mu sync.Mutex
	traffic
	gate *gate
}

// gate holds the replies to one kind of task in mid-stream.
type gate struct {
	kind   api.Kind
	held   map[string]bool
	opened chan struct{}
}

func newModel() *model {
	return &model{traffic: traffic{served: map[request]int{}, echoed: map[stamp]bool{}}}
}

func (m *model) script(r scripted.Request) scripted.Response {
	if response, played := playSearch(r); played {
		return response
	}
	if response, played := playGoal(r); played {
		return response
	}
	if response, played := playRoutine(r); played {
		return response
	}
	if drill.Plays(r) {
		return drill.Script(r)
	}
	if rig.IsSummary(r) {
		digest := sha256.Sum256([]byte(r.Last().Content))
		return scripted.Say(m.serve(request{job: fmt.Sprintf("%x", digest[:8])}).String() + " The job is under way.")
	}
	j, previous := m.read(r)
	kind := api.KindTurn
	if rig.IsReview(r) {
		j, kind = j.review(), api.KindReview
	}
	// Counting replies would not do, since a compression takes some away.
	step := 1
	if previous.job == j.name {
		step = previous.step + 1
	}
	response := scripted.Say(m.serve(request{j.name, step}).String())
	if step > len(j.acts) {
		return response // The checker reports a step that is not in the plan.
	}
	if j.acts[step-1] == ramble {
		response.Text += strings.Repeat(" so", rambleBytes/3)
	}
	response.Calls, _ = j.step(step)
	response.Midway = func() { m.pause(r.Context, kind, j.name) }
	return response
}

// read finds the newest job and the newest reply in a request.
func (m *model) read(r scripted.Request) (newest job, previous stamp) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, message := range r.Messages {
		switch message.Role {
		case "user":
			if j, found := lastJob(message.Content); found {
				newest = j
			}
		case "assistant":
			previous, _ = stampOf(message.Content)
			m.echoed[previous] = true
		}
	}
	return newest, previous
}

func (m *model) serve(r request) stamp {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.served[r]++
	return stamp{r, m.served[r]}
}

func (m *model) pause(ctx context.Context, kind api.Kind, name string) {
	var opened <-chan struct{}
	elapsed := time.After(streamPause)
	m.mu.Lock()
	if m.gate != nil && m.gate.kind == kind {
		m.gate.held[name] = true
		opened, elapsed = m.gate.opened, nil
	}
	m.mu.Unlock()
	select {
	case <-opened:
	case <-elapsed:
	case <-ctx.Done():
	}
}

// hold stops the replies to one kind of task midway, until release is called.
func (m *model) hold(kind api.Kind) (release func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.gate = &gate{kind: kind, held: map[string]bool{}, opened: make(chan struct{})}
	return func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		close(m.gate.opened)
		m.gate = nil
	}
}

// holding counts the tasks that [model.hold] has stopped.
func (m *model) holding() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.gate.held)
}

func (m *model) seen() traffic {
	m.mu.Lock()
	defer m.mu.Unlock()
	return traffic{served: maps.Clone(m.served), echoed: maps.Clone(m.echoed)}
}
