package lab

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/job"
	"github.com/herma-agent/herma/internal/proof"
	"github.com/herma-agent/herma/internal/skill"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/task"
)

const (
	idleSource = "idle"
	// fewCases is the number below which a verdict is so unlikely that more are written first.
	fewCases = 12
)

// Idler starts proofs that nobody asked for, within the daily proof budget. It is for one goroutine.
type Idler struct {
	Lab
	// Start hands a stored job to its workflow.
	Start func(ctx context.Context, id string) error
	// barren is the state of things in which there was last nothing to do.
	barren string
}

// Look starts one job if the agent is idle, the budget allows, and one of its own skills is new or changed.
func (i *Idler) Look(ctx context.Context) error {
	cfg, err := config.Load(i.Home)
	if err != nil || cfg.Proof.DailyUSD == 0 && cfg.Proof.DailyTokens == 0 {
		return nil // Whoever uses faulty settings is told of them.
	}
	today := task.Midnight(time.Now().In(cfg.Location()))
	clock, err := i.DB.IdleClock(ctx)
	state := fmt.Sprint(clock.LastChange, clock.LastTask, today, cfg.Proof, cfg.Budget)
	if err != nil || clock.Busy || clock.QuietSeconds < cfg.Proof.Idle.Seconds() || state == i.barren {
		return err
	}
	id, err := i.accept(ctx, cfg, today)
	if err != nil {
		return err
	} else if id == "" {
		i.barren = state
		return nil
	}
	return i.Start(ctx, id)
}

func (i *Idler) accept(ctx context.Context, cfg *config.Config, today time.Time) (string, error) {
	settings, affordable, err := i.settings(ctx, cfg, today)
	if err != nil || !affordable {
		return "", err
	}
	library := i.library(settings)
	wishes, err := i.wishes(ctx, library)
	for _, wish := range wishes {
		wish.Trials, wish.Parallel = cfg.Proof.Trials, cfg.Proof.Parallel
		id, err := i.attend(ctx, library, settings, wish, cfg.Proof.Cases, today)
		if _, invalid := errors.AsType[*task.InvalidError](err); id != "" || err != nil && !invalid && !skill.IsRefusal(err) {
			return id, err
		}
	}
	return "", err
}

// settings are for the model of the latest turn, which may have come with its caller, and what is left of today's budget.
func (i *Idler) settings(ctx context.Context, cfg *config.Config, today time.Time) (settings task.Settings, affordable bool, err error) {
	latest, err := i.DB.LatestTurnSettings(ctx)
	if errors.Is(err, store.ErrNotFound) {
		settings, err = proof.NewSettings(cfg)
	} else if err == nil {
		if err = json.Unmarshal(latest, &settings); err == nil {
			settings, err = proof.Seal(cfg, settings)
		}
	}
	if err != nil {
		return settings, false, err
	}
	spent, err := i.DB.SpendingOfSource(ctx, idleSource, today)
	if err != nil {
		return settings, false, err
	}
	daily, budget := cfg.Proof, &settings.Budget
	if daily.DailyUSD > 0 {
		budget.USD = min(cmp.Or(budget.USD, daily.DailyUSD), daily.DailyUSD-spent.USD)
	}
	if daily.DailyTokens > 0 {
		budget.Tokens = min(cmp.Or(budget.Tokens, daily.DailyTokens), daily.DailyTokens-spent.Tokens)
	}
	// Money is no limit on a model whose price is unknown.
	bounded := daily.DailyTokens > 0 || settings.Models[0].Price != nil
	reason, err := settings.Exhausted(ctx, i.DB.Queries, api.KindProve, "") // No job has spent anything yet, but the day may have.
	return settings, bounded && reason == "" && (daily.DailyUSD == 0 || budget.USD > 0) && (daily.DailyTokens == 0 || budget.Tokens > 0), err
}

// wishes lists what might be tested. The skills whose turns went worst come first, and then the most used.
func (i *Idler) wishes(ctx context.Context, library skill.Library) (wishes []proof.Wish, err error) {
	skills, _, err := library.List(ctx)
	if err != nil {
		return nil, err
	}
	skills = slices.DeleteFunc(skills, func(s api.Skill) bool {
		return s.Origin != string(skill.OfAgent) || s.Pinned || s.State != skill.Active || s.Hidden != ""
	})
	trouble := map[string]int{}
	for _, s := range skills {
		observed, err := proof.Observe(ctx, i.DB.Queries, s.Name)
		if err != nil {
			return nil, err
		}
		trouble[s.Name] = observed.Unfinished + observed.Corrected
	}
	slices.SortStableFunc(skills, func(a, b api.Skill) int {
		return cmp.Or(cmp.Compare(trouble[b.Name], trouble[a.Name]), cmp.Compare(b.Uses, a.Uses))
	})
	proposals, err := i.DB.Proposals(ctx)
	for _, s := range skills {
		for _, proposal := range proposals {
			if proposal.Skill == s.Name && proof.Promotable(library, proposal) {
				wishes = append(wishes, proof.Wish{Name: s.Name, Proposal: proposal.ID})
			}
		}
		wishes = append(wishes, proof.Wish{Name: s.Name})
	}
	return wishes, err
}

// attend accepts the job that a wish calls for, if any: one that writes cases, or else the proof.
func (i *Idler) attend(ctx context.Context, library skill.Library, settings task.Settings, wish proof.Wish, cases int, today time.Time) (string, error) {
	plan, err := proof.NewPlan(ctx, i.DB.Queries, library, settings, wish)
	if err != nil {
		return "", err
	}
	// Each job is tried once a day at most, so one that fails, or is canceled, does not come straight back.
	idOf := func(kind api.Kind) string {
		return task.IDFrom(fmt.Sprint(kind, plan.Match, today.Format(time.DateOnly)))
	}
	written, err := i.DB.HasCompletedJob(ctx, api.KindCases, plan.Skill)
	if err != nil {
		return "", err
	}
	if len(plan.Cases) < min(cases, fewCases) && !written {
		opened, err := library.Open(ctx, plan.Skill)
		if err != nil {
			return "", err
		}
		wanted, fill := proof.CasesJob(ctx, idOf(api.KindCases), opened.Skill, cases-len(plan.Cases), settings)
		if id, err := i.acceptOnce(ctx, wanted, fill); id != "" || err != nil {
			return id, err
		}
	}
	estimate, err := plan.Estimate(ctx, i.DB.Queries)
	if err != nil {
		return "", err
	}
	if owed, err := plan.Owed(ctx, i.DB.Queries); err != nil || estimate.Trials == 0 && !owed {
		return "", err
	}
	wanted, fill := plan.Job(ctx, idOf(api.KindProve))
	return i.acceptOnce(ctx, wanted, fill)
}

func (i *Idler) acceptOnce(ctx context.Context, wanted job.New, fill func(*store.Queries) error) (string, error) {
	if _, err := i.DB.GetJob(ctx, wanted.ID); !errors.Is(err, store.ErrNotFound) {
		return "", err
	}
	wanted.Source, wanted.Host = idleSource, i.Host
	return job.Accept(ctx, i.DB.Queries, wanted, fill)
}
