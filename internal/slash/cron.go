package slash

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/task"
	"github.com/herma-agent/herma/internal/text"
)

const runLayout = "Mon 2006-01-02 15:04 MST"

func cron(ctx context.Context, s *State, args string) (Outcome, error) {
	jobs := s.Client.Cron().WithKey(s.Request.Key)
	switch verb, rest := firstWord(args); strings.ToLower(verb) {
	case "", "list":
		all, err := jobs.List(ctx)
		if err != nil {
			return Outcome{}, err
		}
		return listJobs(all)
	case "add", "create":
		spec, err := parseJob(rest)
		if err != nil {
			return Outcome{}, err
		}
		spec.Model, spec.Workdir = s.Request.Model, s.Request.Workdir
		return describeJob(jobs.Add(ctx, spec))
	case "show":
		return describeJob(jobs.Get(ctx, rest))
	case "pause":
		return describeJob(jobs.SetPaused(ctx, rest, true))
	case "resume":
		return describeJob(jobs.SetPaused(ctx, rest, false))
	case "run":
		if _, err := jobs.Trigger(ctx, rest); err != nil {
			return Outcome{}, err
		}
		return say("The run is accepted. %s will have its result.", code("/cron show "+rest))
	case "remove":
		removed, err := jobs.Remove(ctx, rest)
		if err != nil {
			return Outcome{}, err
		}
		return say("Removed %s.", plain(removed.Name))
	}
	return Outcome{}, misused("cron")
}

// colonHead ends at a colon that is no part of a time.
var colonHead = regexp.MustCompile(`(?s)^([^\n]+?):\s+(.+)$`)

// parseJob reads "SCHEDULE" PROMPT, or SCHEDULE: PROMPT.
func parseJob(args string) (spec api.RoutineSpec, err error) {
	if quoted := quotedHead.FindStringSubmatch(args); quoted != nil {
		spec.Schedule, spec.Prompt = quoted[1]+quoted[2]+quoted[3], quoted[4]
	} else if parts := colonHead.FindStringSubmatch(args); parts != nil {
		spec.Schedule, spec.Prompt = parts[1], parts[2]
	}
	if whole := quotedHead.FindStringSubmatch(spec.Prompt); whole != nil && whole[4] == "" {
		spec.Prompt = whole[1] + whole[2] + whole[3]
	}
	if spec.Prompt == "" {
		err = task.Invalid(`say when and what, as in /cron add 6:30am weekdays: sum up my inbox, or put the schedule in quotes`)
	}
	return spec, err
}

func listJobs(jobs []api.Routine) (Outcome, error) {
	if len(jobs) == 0 {
		return say("There are no jobs. `/cron add 6:30am weekdays: sum up my inbox` makes one.")
	}
	var list []string
	for _, job := range jobs {
		next := string(job.State)
		if job.NextRunAt != nil {
			next = "next " + job.NextRunAt.Format(runLayout)
		}
		if job.LastRun != nil {
			next += ", last run " + plain(string(job.LastRun.Status))
		}
		list = append(list, fmt.Sprintf("%s %s: %s, %s", code(job.ID), plain(job.Name), code(job.Schedule), next))
	}
	return say("%s", bullets(list))
}

func describeJob(job api.Routine, err error) (Outcome, error) {
	if err != nil {
		return Outcome{}, err
	}
	parts := []string{fmt.Sprintf("**%s** (%s) is %s: %s in %s, to %s.", plain(job.Name), code(job.ID), job.State, code(job.Schedule), plain(job.Timezone), code(job.Deliver))}
	var next []string
	for _, at := range job.NextRuns {
		next = append(next, at.Format(runLayout))
	}
	if len(next) > 0 {
		parts = append(parts, "Next:", bullets(next))
	}
	if run := job.LastRun; run != nil {
		parts = append(parts, fmt.Sprintf("Last run, %s: %s", plain(string(run.Status)), plain(text.Preview(cmp.Or(run.Error, run.DeliveryError, run.Output), 1000))))
	}
	for _, warning := range job.Warnings {
		parts = append(parts, "Warning: "+plain(warning))
	}
	return say("%s", strings.Join(parts, "\n\n"))
}
