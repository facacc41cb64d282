package lab

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/herma-agent/herma/internal/agent"
	"github.com/herma-agent/herma/internal/crashpoint"
	"github.com/herma-agent/herma/internal/disk"
	"github.com/herma-agent/herma/internal/job"
	"github.com/herma-agent/herma/internal/proof"
	"github.com/herma-agent/herma/internal/shell"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/task"
	"github.com/herma-agent/herma/internal/text"
)

const (
	checkTimeout     = 5 * time.Minute
	maxFeedbackBytes = 4000
)

// trial is a stored trial, as one step finds it.
type trial struct {
	store.Task
	record   store.Trial
	settings task.Settings
	// subject is its case. A job that has ended has dropped it.
	subject proof.Case
	live    bool
}

func (l Lab) loadTrial(ctx context.Context, id string) (t trial, err error) {
	if t.record, err = l.DB.GetTrial(ctx, id); errors.Is(err, store.ErrNotFound) {
		return t, task.Unknown(id)
	} else if err != nil {
		return t, err
	}
	if t.Task, err = l.DB.GetTask(ctx, id); err != nil {
		return t, err
	}
	if t.settings, err = task.SettingsOf(t.Task); err != nil {
		return t, err
	}
	t.subject, t.live, err = job.Get[proof.Case](ctx, l.DB.Queries, t.RootID, proof.CaseNote(t.record.CaseID))
	return t, err
}

// Prepare lays out the folder of a trial that has not begun: its case's files, and the skill's beside them.
func (l Lab) Prepare(ctx context.Context, id string) error {
	t, err := l.loadTrial(ctx, id)
	if err != nil || t.StartedAt != nil || !t.live {
		return err
	}
	taught, _, err := job.Get[proof.Skill](ctx, l.DB.Queries, t.RootID, proof.SkillNote(t.record.Revision))
	if err == nil && len(taught.Files) > 0 {
		err = lay(l.Home.Trials(t.RootID, id, "skill"), taught.Files)
	}
	if err != nil {
		return err
	}
	return lay(t.settings.Workdir, t.subject.Files)
}

// Score gives a trial that has ended its outcome, unless it has one, and removes its folder.
func (l Lab) Score(ctx context.Context, id string) (proof.Outcome, error) {
	t, err := l.loadTrial(ctx, id)
	if err != nil {
		return "", err
	}
	outcome := proof.Outcome(t.record.Outcome)
	if outcome == "" {
		var feedback string
		if outcome, feedback, err = l.assess(ctx, t); err != nil {
			return "", err
		}
		crashpoint.Reach(crashpoint.TrialChecked)
		feedback = text.Tail(l.Keys.Redact(text.Clean(feedback)), maxFeedbackBytes)
		if err := l.DB.ScoreTrial(ctx, store.ScoreTrialParams{ID: id, Outcome: string(outcome), Feedback: feedback}); err != nil {
			return "", err
		}
	}
	_ = disk.RemoveAll(l.Home.Trials(t.RootID, id)) // What is left goes with the job's folder.
	return outcome, l.DB.Send(ctx, store.Signal{TaskID: t.RootID})
}

func (l Lab) assess(ctx context.Context, t trial) (proof.Outcome, string, error) {
	if why := agent.Hindered(t.Task, t.settings); why != "" {
		return proof.Void, why, nil
	}
	_, err := os.Stat(t.settings.Workdir)
	switch {
	case !t.live:
		return proof.Void, "its job has ended", nil
	case err != nil && t.settings.Policy.Sandbox.Sealed:
		return proof.Void, "its folder is gone", nil
	case t.subject.Check != "":
		return l.check(ctx, agent.Errand{JobID: t.RootID, Name: t.ID + ".check", Dir: t.settings.Workdir, Script: t.subject.Check})
	case t.subject.Expected != "":
		return l.judge(ctx, t)
	case t.Error != "":
		return proof.Fail, t.Error, nil
	}
	return proof.Pass, "", nil
}

// check runs a command that tells a pass. Its text reaches the shell by a descriptor, and is in no folder that a trial sees.
func (l Lab) check(ctx context.Context, errand agent.Errand) (proof.Outcome, string, error) {
	errand.Timeout = checkTimeout
	ran, err := l.Run(ctx, errand)
	if unstarted, ok := errors.AsType[*shell.StartError](err); ok {
		return proof.Void, unstarted.Error(), nil
	}
	output := text.Tail(string(ran.Output), 2*maxFeedbackBytes)
	switch {
	case err != nil:
		return "", "", err
	case ran.End == shell.Lost, ran.End == shell.Stopped:
		return proof.Void, "the check was " + string(ran.End), nil
	case ran.End != shell.Exited:
		return proof.Fail, fmt.Sprintf("%s\n(the check %s)", output, ran.End), nil
	case ran.ExitCode != 0:
		return proof.Fail, fmt.Sprintf("%s\n(exit %d)", output, ran.ExitCode), nil
	}
	return proof.Pass, output, nil
}
