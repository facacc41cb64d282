// Package jobsfile reads cron/jobs.json: scheduled jobs in Hermes Agent's format, as an import leaves them in a home.
package jobsfile

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/herma-agent/herma/internal/home"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/text"
)

// Name is the file's path in a home.
const Name = "cron/jobs.json"

// Job is one entry. A field of an unexpected type reads as empty.
type Job struct {
	ID, Name, Prompt, State string
	Schedule                Schedule
	Repeat                  struct{ Times, Completed int }
	Deliver, Skills, Skill  list
	Origin                  struct {
		Platform string
		Chat     ID `json:"chat_id"`
		Thread   ID `json:"thread_id"`
	}
	Script, Workdir, Model, Provider string
	BaseURL                          string `json:"base_url"`
	NextRunAt                        string `json:"next_run_at"`
	NoAgent                          bool   `json:"no_agent"`
	ContextFrom                      list   `json:"context_from"`
	Toolsets                         list   `json:"enabled_toolsets"`
}

// Schedule is of the kind once, interval or cron, each with one of the other fields.
type Schedule struct {
	Kind       string
	RunAt      string `json:"run_at"`
	Minutes    float64
	Expression string `json:"expr"`
}

// AllSkills returns the job's skills, in both spellings.
func (j Job) AllSkills() []string { return append(append([]string{}, j.Skills...), j.Skill...) }

// list is some strings, or just one.
type list []string

func (l *list) UnmarshalJSON(data []byte) error {
	var one string
	if json.Unmarshal(data, &one) == nil && one != "" {
		*l = list{one}
	} else {
		_ = json.Unmarshal(data, (*[]string)(l))
	}
	return nil
}

// ID is a chat's or a thread's, which may be written as a number.
type ID string

// UnmarshalJSON implements [json.Unmarshaler].
func (id *ID) UnmarshalJSON(data []byte) error {
	if written := string(data); written != "null" {
		*id = ID(strings.Trim(written, `"`))
	}
	return nil
}

// Decode reads one entry. One without an id is given one.
func Decode(entry json.RawMessage) (job Job) {
	_ = json.Unmarshal(entry, &job) // It reads all the fields that it can.
	job.ID = text.Clean(cmp.Or(job.ID, store.Hash(entry)[:12]))
	return job
}

// Read returns the jobs in a home's file, which may be missing, or be a bare list.
func Read(h home.Home) ([]Job, error) {
	data, err := os.ReadFile(h.Path(Name))
	content := []byte(strings.TrimSpace(text.Decode(data)))
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(content) == 0 {
		return nil, nil
	}
	var file struct{ Jobs []json.RawMessage }
	if err == nil && content[0] == '[' {
		err = json.Unmarshal(content, &file.Jobs)
	} else if err == nil {
		err = json.Unmarshal(content, &file)
	}
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read: %w", Name, err)
	}
	jobs := make([]Job, len(file.Jobs))
	for i, entry := range file.Jobs {
		jobs[i] = Decode(entry)
	}
	return jobs, nil
}
