package proof

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/job"
	"github.com/herma-agent/herma/internal/ledger"
	"github.com/herma-agent/herma/internal/skill"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/task"
)

// MaxTrials bounds the trials of a case in one arm.
const MaxTrials = 10

// Wish is what is asked of a proof.
type Wish struct {
	Name             string
	Trials, Parallel int
	// Previous compares any skill with its previous revision first, as is done for the agent's own.
	Previous bool
	// Proposal, if set, tests that pending change against the skill as it stands.
	Proposal int64
}

// Request is what a Prove job is stored with.
type Request struct {
	Match
	Trials   int `json:"trials"`
	Parallel int `json:"parallel"`
	// Cases are the ids of those that may judge the revision.
	Cases []string `json:"cases"`
	// Back is the ledger's revision at which the skill was what it is compared with.
	Back     int64 `json:"back,omitempty"`
	Proposal int64 `json:"proposal,omitempty"`
	// Acts says that the verdict may change the library.
	Acts bool `json:"acts,omitempty"`
}

// Matches are run in order: against the other revision if there is one, and against no skill.
func (r Request) Matches() []Match { return slices.Compact([]Match{r.Match, r.Alone()}) }

// Ends reports whether a match's tally makes the next one pointless.
func (r Request) Ends(t Tally) bool {
	return t.Verdict() == api.Hurts || r.Proposal != 0 && t.Losses > t.Wins
}

// Plan is a proof that is not started yet.
type Plan struct {
	Request
	Settings task.Settings
	cases    []Case
	skills   []Skill
}

// NewPlan works out what proving a skill takes. settings come from [NewSettings].
func NewPlan(ctx context.Context, q *store.Queries, library skill.Library, settings task.Settings, wish Wish) (Plan, error) {
	if wish.Trials < 1 || wish.Trials > MaxTrials {
		return Plan{}, task.Invalid("the number of trials must be from 1 to %d", MaxTrials)
	}
	opened, err := Open(ctx, library, wish.Name)
	if err != nil {
		return Plan{}, err
	}
	past, err := lineage(ctx, library, opened.Name)
	if err != nil {
		return Plan{}, err
	}
	current := Skill{Name: opened.Name, Files: opened.Files}
	p := Plan{Settings: Hiding(settings, opened), skills: []Skill{current}, Request: Request{
		Match:  Match{Skill: opened.Name, Revision: current.Revision(), Model: settings.Models[0].Model},
		Trials: wish.Trials, Parallel: wish.Parallel, Acts: opened.Origin == skill.OfAgent && !opened.Pinned && !opened.Archived(),
	}}
	if wish.Proposal != 0 {
		err = p.challenge(ctx, library, wish.Proposal)
	} else if p.Acts || wish.Previous {
		err = p.lookBack(ctx, q, past, wish.Previous)
	}
	if err != nil {
		return p, err
	}
	// A proposal does not get to pick its own cases.
	all, err := Cases(ctx, q, current)
	if err != nil {
		return p, err
	}
	tuning, err := tuningOf(ctx, q, p.Revision, past)
	for _, c := range all {
		if id := c.ID(); c.Origin != Mined && !slices.Contains(tuning, id) {
			p.cases, p.Cases = append(p.cases, c), append(p.Cases, id)
		}
	}
	return p, err
}

// Promotable reports whether a proposal is one that a test may let through. What evolution or the user's settings hold back waits for the user.
func Promotable(library skill.Library, proposal store.Proposal) bool {
	return !library.WriteApproval && slices.Contains([]ledger.Author{ledger.Review, ledger.Curator}, ledger.Author(proposal.Author))
}

func (p *Plan) challenge(ctx context.Context, library skill.Library, id int64) error {
	proposal, files, err := library.Proposed(ctx, id)
	switch {
	case err != nil:
		return err
	case proposal.Skill != p.Skill:
		return task.Invalid("proposal %d is for %s", id, proposal.Skill)
	case len(files) == 0 || files.Revision() == p.Revision:
		return task.Invalid("proposal %d leaves no new text of %s to test", id, p.Skill)
	}
	p.skills = append(p.skills, Skill{Name: p.Skill, Files: files})
	p.Revision, p.Against, p.Proposal, p.Acts = files.Revision(), p.Revision, id, p.Acts && Promotable(library, proposal)
	return nil
}

// lookBack picks the revision to compare with: the last that was tested, so that
// a harmless edit cannot cover for a harmful one before it, or else the one just before.
func (p *Plan) lookBack(ctx context.Context, q *store.Queries, versions []skill.Version, asked bool) error {
	verdicts, err := q.Verdicts(ctx)
	if err != nil {
		return err
	}
	var chosen skill.Version
	for i, version := range versions {
		revision := version.Files.Revision()
		if revision == p.Revision && !asked && version.Author == ledger.Proof &&
			slices.ContainsFunc(versions[i+1:], func(older skill.Version) bool { return older.Files.Revision() == revision }) {
			return nil // A proof has gone back to it.
		} else if revision == "" {
			break
		}
		undone, err := q.HasChange(ctx, UndoKey(p.Skill, revision))
		if err != nil {
			return err
		}
		tested := slices.IndexFunc(verdicts, func(v store.SkillVerdict) bool { return v.Skill == p.Skill && v.Revision == revision })
		if revision == p.Revision || undone || tested >= 0 && api.Verdict(verdicts[tested].Verdict) == api.Hurts {
			continue
		}
		if chosen.Files == nil || tested >= 0 {
			chosen = version
		}
		if tested >= 0 {
			break
		}
	}
	if chosen.Files != nil {
		p.Against, p.Back, p.skills = chosen.Files.Revision(), chosen.Revision, append(p.skills, Skill{Name: p.Skill, Files: chosen.Files})
	} else if asked {
		return task.Invalid("%s has no earlier revision to compare with", p.Skill)
	}
	return nil
}

// UndoKey is the key of the change that undoes a harmful revision. That is done once, so the user can have it back for good.
func UndoKey(name, revision string) string { return "proof/undo/" + name + "/" + revision }

// Owed reports whether the evidence that is in calls for a change that has not been made, as
// when the proof that found it was canceled or ran out of money, or the skill was pinned then.
func (p Plan) Owed(ctx context.Context, q *store.Queries) (bool, error) {
	if !p.Acts {
		return false, nil
	}
	contest, err := p.Standing(ctx, q)
	if err != nil {
		return false, err
	}
	alone, err := p.Alone().Standing(ctx, q)
	hurts := contest.Verdict == api.Hurts || alone.Verdict == api.Hurts
	switch {
	case err != nil:
		return false, err
	case p.Proposal != 0:
		return !hurts && len(contest.Cases) > 0 && contest.Losses <= contest.Wins, nil
	}
	undone, err := q.HasChange(ctx, UndoKey(p.Skill, p.Revision))
	return hurts && !undone, err
}

// Job returns the job that carries the plan out, and what fills its notes.
func (p Plan) Job(ctx context.Context, id string) (job.New, func(*store.Queries) error) {
	wanted := job.New{ID: id, Kind: api.KindProve, Subject: p.Skill, Title: "prove " + p.Skill, Settings: p.Settings, Request: p.Request}
	if p.Proposal != 0 {
		wanted.Title += fmt.Sprintf(", proposal %d", p.Proposal)
	}
	return wanted, func(q *store.Queries) (err error) {
		for i, c := range p.cases {
			err = cmp.Or(err, job.Put(ctx, q, id, CaseNote(p.Cases[i]), c))
		}
		for _, s := range p.skills {
			err = cmp.Or(err, job.Put(ctx, q, id, SkillNote(s.Revision()), s.Taught()))
		}
		return err
	}
}
