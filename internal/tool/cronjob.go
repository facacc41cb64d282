package tool

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/schedule"
	"github.com/herma-agent/herma/internal/text"
)

// Jobs are the user's cron jobs, as far as one task may handle them. What it may not is a [*Refusal].
type Jobs interface {
	List(ctx context.Context) ([]api.Routine, error)
	// Add and Trigger act once for each key.
	Add(ctx context.Context, key string, spec api.RoutineSpec) (api.Routine, error)
	Trigger(ctx context.Context, key, job string) (api.Routine, error)
	Edit(ctx context.Context, job string, change func(*api.RoutineSpec)) (api.Routine, error)
	SetPaused(ctx context.Context, job string, paused bool) (api.Routine, error)
	Remove(ctx context.Context, job string) (api.Routine, error)
}

type cronjobParams struct {
	Action      string   `json:"action"`
	JobID       string   `json:"job_id,omitempty" jsonschema:"An id or a name, for every action but create and list."`
	Prompt      string   `json:"prompt,omitempty" jsonschema:"What one run does. It sees nothing of this conversation, so say all that it needs."`
	Schedule    string   `json:"schedule,omitempty"`
	Name        string   `json:"name,omitempty"`
	Repeat      *int     `json:"repeat,omitempty" jsonschema:"End after so many runs."`
	Deliver     string   `json:"deliver,omitempty" jsonschema:"origin (this chat, the default), local (only stored) or APP[:CHAT[:THREAD]]."`
	Skills      []string `json:"skills,omitempty"`
	Script      *string  `json:"script,omitempty" jsonschema:"A file in the user's scripts folder, whose output comes with the prompt."`
	NoAgent     *bool    `json:"no_agent,omitempty" jsonschema:"Call no model: deliver the script's output, or else the prompt as it is."`
	ContextFrom []string `json:"context_from,omitempty" jsonschema:"Jobs whose latest output comes with the prompt."`
	Continuity  *bool    `json:"continuity,omitempty" jsonschema:"Give each run the output of the one before."`
	Toolsets    []string `json:"enabled_toolsets,omitempty"`
	Workdir     string   `json:"workdir,omitempty"`
}

// jobSummary is what a model is told of a job.
type jobSummary struct {
	ID       string           `json:"job_id"`
	Name     string           `json:"name"`
	Prompt   string           `json:"prompt"`
	Schedule string           `json:"schedule"`
	Timezone string           `json:"timezone"`
	State    api.RoutineState `json:"state"`
	NextRuns []time.Time      `json:"next_runs"`
	Deliver  string           `json:"deliver"`
	LastRun  string           `json:"last_run,omitempty"`
	Warnings []string         `json:"warnings,omitempty"`
}

func cronjobTool() Tool {
	return define(spec[cronjobParams]{
		name: "cronjob", aliases: []string{"cronjob_manage"}, set: CronSet,
		hint: "reminders and scheduled tasks",
		description: "Have a task run later, or again and again, and its result delivered to the user. A schedule is in the user's time zone, like " +
			schedule.Examples + ". Tell the user the next runs, and any warning. A job has no more rights than this task.",
		needs: func(r *Reach) error {
			if r.Policy.Audience != "" || r.Policy.Sandbox.Sealed {
				return errors.New("only the owner has scheduled jobs")
			}
			return nil
		},
		choices: map[string][]any{"action": {"create", "list", "update", "pause", "resume", "remove", "run"}},
		subject: func(p cronjobParams) string { return p.Action + " " + cmp.Or(p.JobID, p.Name, p.Schedule) },
		run:     manageJobs,
	})
}

func manageJobs(ctx context.Context, call *Call, p cronjobParams) (Result, error) {
	jobs, name := call.Jobs(), cmp.Or(p.JobID, p.Name)
	var job api.Routine
	var err error
	switch p.Action {
	case "list":
		all, err := jobs.List(ctx)
		summaries := make([]jobSummary, len(all))
		for i, job := range all {
			summaries[i] = summarizeJob(job)
		}
		return success(map[string][]jobSummary{"jobs": summaries}), err
	case "create":
		var spec api.RoutineSpec
		p.applyTo(&spec)
		job, err = jobs.Add(ctx, call.ID, spec)
	case "run":
		job, err = jobs.Trigger(ctx, call.ID, name)
	case "pause", "resume":
		job, err = jobs.SetPaused(ctx, name, p.Action == "pause")
	case "update":
		return call.atMostOnce(ctx, func() (Result, error) { return p.done(jobs.Edit(ctx, name, p.applyTo)) })
	case "remove":
		return call.atMostOnce(ctx, func() (Result, error) { return p.done(jobs.Remove(ctx, name)) })
	}
	return p.done(job, err)
}

func (p cronjobParams) done(job api.Routine, err error) (Result, error) {
	if p.Action == "remove" {
		return success(map[string]string{"removed": job.ID, "name": job.Name}), err
	}
	return success(map[string]any{"success": true, "job": summarizeJob(job)}), err
}

// applyTo sets what the call has given.
func (p cronjobParams) applyTo(spec *api.RoutineSpec) {
	spec.Name, spec.Prompt, spec.Schedule = cmp.Or(p.Name, spec.Name), cmp.Or(p.Prompt, spec.Prompt), cmp.Or(p.Schedule, spec.Schedule)
	spec.Deliver, spec.Workdir = cmp.Or(p.Deliver, spec.Deliver), cmp.Or(p.Workdir, spec.Workdir)
	spec.Repeat, spec.Script, spec.NoAgent = *cmp.Or(p.Repeat, &spec.Repeat), *cmp.Or(p.Script, &spec.Script), *cmp.Or(p.NoAgent, &spec.NoAgent)
	for list, given := range map[*[]string][]string{&spec.Skills: p.Skills, &spec.ContextFrom: p.ContextFrom, &spec.Toolsets: p.Toolsets} {
		if given != nil {
			*list = given
		}
	}
	if p.Continuity != nil {
		spec.ContextFrom = slices.DeleteFunc(slices.Clone(spec.ContextFrom), func(job string) bool { return job == "self" })
		if *p.Continuity {
			spec.ContextFrom = append(spec.ContextFrom, "self")
		}
	}
}

func summarizeJob(job api.Routine) jobSummary {
	summary := jobSummary{
		ID: job.ID, Name: job.Name, Prompt: text.Preview(job.Prompt, 300), Schedule: job.Schedule, Timezone: job.Timezone,
		State: job.State, NextRuns: job.NextRuns, Deliver: job.Deliver, Warnings: job.Warnings,
	}
	if last := job.LastRun; last != nil {
		summary.LastRun = strings.TrimSpace(last.DueAt.Format(time.RFC3339) + " " + string(last.Status) + " " + text.Preview(cmp.Or(last.Error, last.DeliveryError), 200))
	}
	return summary
}
