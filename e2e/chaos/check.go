package main

import (
	"fmt"
	"maps"
	"slices"

	"github.com/herma-agent/herma/api"
)

// breach is a kind of violation.
type breach string

const (
	taskLost          breach = "tasks lost"
	effectRepeated    breach = "effects repeated"
	effectLost        breach = "effects lost or out of order"
	resultWrong       breach = "wrong tool results"
	replyRequested    breach = "stored replies requested again"
	transcriptInvalid breach = "invalid transcripts"
	reviewLeaked      breach = "review text in conversations"
	ledgerWrong       breach = "wrong ledger changes"
	resumedLate       breach = "late resumptions"
	campaignBroken    breach = "faults of the campaign"
)

var breaches = []breach{
	taskLost, effectRepeated, effectLost, resultWrong, replyRequested,
	transcriptInvalid, reviewLeaked, ledgerWrong, resumedLate, campaignBroken,
}

type violation struct {
	breach breach
	detail string
}

// findings are what the checker went through, and what it found wrong.
type findings struct {
	turns, subagents, reviews, replies, summaries, effects, revisions, archived, jobs int
	// repeats are requests for a reply that was never stored, and unknowns are killed commands reported as such.
	repeats, unknowns int
	violations        []violation
}

func (f *findings) violate(b breach, format string, args ...any) {
	f.violations = append(f.violations, violation{b, fmt.Sprintf(format, args...)})
}

type checker struct {
	evidence
	findings
	// stored are the replies in transcripts and contexts.
	stored []stamp
	// unknown are the killed commands whose result says that their outcome is unknown.
	unknown map[commandKey]bool
}

// check holds the evidence against what the accepted jobs should have done.
func check(e evidence) findings {
	c := checker{evidence: e, unknown: map[commandKey]bool{}}
	c.checkGoals()
	c.checkRoutines()
	c.checkJobs()
	c.checkCurator()
	jobs := c.checkTasks()
	logs := map[string][]accepted{}
	for _, a := range jobs {
		logs[a.logID] = append(logs[a.logID], a)
	}
	for _, id := range slices.Sorted(maps.Keys(logs)) {
		c.checkTranscript(id, logs[id])
		c.checkEffects(logs[id])
	}
	for _, refusal := range e.refusals {
		c.violate(transcriptInvalid, "the model refused a request: %s", refusal)
	}
	c.checkReplies()
	c.checkLedger(jobs)
	c.unknowns = len(c.unknown)
	return c.findings
}

// checkTasks returns the accepted turns, their subagents, and the reviews that followed them.
func (c *checker) checkTasks() (jobs []accepted) {
	unclaimed := map[string]api.Task{}
	for _, task := range c.tasks {
		if task.Kind != api.KindCurator || task.Status != api.Completed {
			unclaimed[task.ID] = task
		}
	}
	claim := func(a accepted) api.Task {
		task, found := unclaimed[a.taskID]
		delete(unclaimed, a.taskID)
		if !found {
			c.violate(taskLost, "job %s has no task", a.name)
			return task
		}
		jobs = append(jobs, a)
		if last, _ := stampOf(task.Answer); task.Status != api.Completed || last.request != (request{a.name, len(a.acts)}) {
			c.violate(taskLost, "job %s (%s) is %s, with the answer %.80q and the error %q", a.name, task.ID, task.Status, task.Answer, task.Error)
		}
		return task
	}
	for _, a := range c.accepted {
		c.turns++
		if task := claim(a); a.learns {
			c.reviews++
			claim(accepted{job: a.review(), taskID: task.ReviewID, logID: task.ReviewID, isReview: true})
		}
		for step := range a.acts {
			for _, subagent := range a.subagents(step + 1) {
				c.subagents++
				found := accepted{job: subagent}
				if i := slices.IndexFunc(c.tasks, func(t api.Task) bool { return t.Title == subagent.prompt() }); i >= 0 {
					found.taskID, found.logID = c.tasks[i].ID, c.tasks[i].SessionID
				}
				claim(found)
			}
		}
	}
	for _, id := range slices.Sorted(maps.Keys(unclaimed)) {
		c.violate(effectRepeated, "nobody asked for the %s %s", unclaimed[id].Kind, id)
	}
	return jobs
}

// checkReplies requires that a stored reply is the last that was served for its request, and
// that none was stored before it: a reply that came back to the model is still there.
func (c *checker) checkReplies() {
	c.replies = len(c.stored)
	for _, summary := range c.evidence.summaries {
		s, _ := stampOf(summary)
		c.stored = append(c.stored, s)
		c.findings.summaries++
	}
	for _, s := range c.stored {
		if last := c.served[s.request]; last != s.serial {
			c.violate(replyRequested, "%s was stored, but the last one served was %d", s, last)
		}
		c.repeats += s.serial - 1
	}
	for s := range c.echoed {
		if !slices.Contains(c.stored, s) {
			c.violate(replyRequested, "%s was stored once, and is gone", s)
		}
	}
}
