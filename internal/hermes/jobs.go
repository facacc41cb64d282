package hermes

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"path/filepath"
	"slices"
	"time"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/routine"
	"github.com/herma-agent/herma/internal/routine/jobsfile"
)

const (
	jobsFile      = jobsfile.Name
	scriptsFolder = routine.ScriptsFolder
)

// object is a JSON object whose unknown fields stay as they are.
type object map[string]json.RawMessage

// objectOf returns nil for any other value.
func objectOf(raw json.RawMessage) (o object) {
	_ = json.Unmarshal(raw, &o)
	return o
}

// field is the zero value if the object lacks it, or has another type there.
func field[T any](o object, name string) (value T) {
	_ = json.Unmarshal(o[name], &value)
	return value
}

func (o object) text(name string) string { return field[string](o, name) }

func (o object) set(name string, value any) { o[name] = encodeJSON(value) }

// jobList is a jobs.json, which may also be a bare list.
type jobList struct {
	jobs []json.RawMessage
	rest object
}

func (l *jobList) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte("[")) {
		return json.Unmarshal(data, &l.jobs)
	}
	if err := json.Unmarshal(data, &l.rest); err != nil || l.rest["jobs"] == nil {
		return err
	}
	return json.Unmarshal(l.rest["jobs"], &l.jobs)
}

// jobs adds the source's cron jobs to the home's, paused, so that nothing fires in both places.
func (m *mover) jobs(context.Context) error {
	theirs, ours := jobList{}, jobList{rest: object{}}
	if m.failed(api.ImportJob, jobsFile, readJSON(m.source.path(jobsFile), &theirs)) || len(theirs.jobs) == 0 ||
		m.failed(api.ImportJob, jobsFile, readJSON(m.To.Path(jobsFile), &ours)) {
		return nil
	}
	now := time.Now().Format("2006-01-02T15:04:05-07:00")
	var added []thing
	for i, raw := range theirs.jobs {
		job := objectOf(raw)
		if job == nil {
			m.note(api.ImportJob, jobsFile, api.ImportFailed, "entry %d is not a job", i+1)
			continue
		}
		t := thing{kind: api.ImportJob, name: cmp.Or(job.text("id"), digest(job.text("name"), job.text("prompt"), job.text("script"), string(job["schedule"]))[:12])}
		if m.receipts.has(t) || slices.ContainsFunc(ours.jobs, func(own json.RawMessage) bool { return objectOf(own).text("id") == t.name }) {
			if err := m.settle(t, false); err != nil {
				return err
			}
			continue
		}
		job.set("id", t.name)
		pause(job, now)
		m.relocateScript(job)
		m.remarkOnJob(job)
		ours.jobs, added = append(ours.jobs, encodeJSON(job)), append(added, t)
	}
	ours.rest.set("jobs", ours.jobs)
	ours.rest.set("updated_at", now)
	if len(added) == 0 || m.failed(api.ImportJob, jobsFile, m.write(jobsFile, encodeJSON(ours.rest), 0o600)) {
		return nil
	}
	return m.settleAll(added)
}

// remarkOnJob says what a job loses as it becomes a routine.
func (m *mover) remarkOnJob(job object) {
	name := cmp.Or(job.text("name"), job.text("id"))
	_, lost, err := routine.FromHermes(jobsfile.Decode(encodeJSON(job)), "UTC")
	if err != nil && job["schedule"] != nil {
		m.note(api.ImportJob, name, api.ImportRemark, "it is only copied to %s: %v", jobsFile, err)
	}
	for _, what := range lost {
		m.note(api.ImportJob, name, api.ImportRemark, "it comes without %s", what)
	}
}

// adoptJobs makes routines of the jobs that are in the home's file now.
func (m *mover) adoptJobs(ctx context.Context) error {
	// A file that cannot be read has its note already, if the source has jobs.
	if jobs, _ := jobsfile.Read(m.To); len(jobs) == 0 {
		return nil
	}
	return m.withRoutines(ctx, func(book routine.Book) error { return book.Adopt(ctx) })
}

func pause(job object, now string) {
	job.set("enabled", false)
	if state := job.text("state"); state != "completed" && state != "paused" {
		job.set("state", "paused")
		job.set("paused_at", now)
		job.set("paused_reason", cause)
	}
}

// relocateScript makes a job name the copy of its script.
func (m *mover) relocateScript(job object) {
	script, folder := job.text("script"), m.source.path(scriptsFolder)
	if filepath.IsAbs(script) && within(script, folder) {
		script, _ = filepath.Rel(folder, script)
		job.set("script", script)
	}
	if script != "" && (!filepath.IsLocal(script) || !m.source.has(filepath.Join(scriptsFolder, script))) {
		m.note(api.ImportJob, cmp.Or(job.text("name"), job.text("id")), api.ImportRemark, "its script, %s, is not in %s", script, folder)
	}
}
