package dashboard

import (
	"cmp"
	"context"
	"slices"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/proof"
	"github.com/herma-agent/herma/internal/skill"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/text"
)

const (
	// maxProblems bounds the broken files that the list names, and maxSkillBytes what is shown of a SKILL.md.
	maxProblems   = 10
	maxSkillBytes = 100_000
)

type skillRow struct {
	api.Skill
	// Tested is its comparison with no skill, if there is one.
	Tested *api.Comparison
}

type skillsBody struct {
	Query, Show string
	Tabs        []link
	Skills      []skillRow
	Total       int
	Problems    []string
	Pager       pager
}

func (d *dashboard) library(v visit) (skill.Library, error) {
	if v.unreadable != nil {
		return skill.Library{}, v.unreadable
	}
	book, err := d.ledger()
	library := skill.Library{Ledger: book, Settings: skill.SettingsFrom(v.settings.Skills)}
	if models, err := v.settings.Models(); err == nil {
		library.Model = models.Main.Model
	}
	return library, err
}

func (d *dashboard) skills(v visit) (_ page, err error) {
	var body skillsBody
	if body.Show, body.Tabs, err = v.choose("show", choice{"", "In use"}, choice{skill.Archived, "Archived"}); err != nil {
		return page{}, err
	}
	if body.Query, err = v.search(); err != nil {
		return page{}, err
	}
	skip, err := v.skip()
	if err != nil {
		return page{}, err
	}
	library, err := d.library(v)
	if err != nil {
		return page{}, err
	}
	listing, err := library.Browse(v.Context(), skill.Selection{Query: body.Query, Archived: body.Show == skill.Archived, Skip: skip, Limit: pageSize})
	if err != nil {
		return page{}, err
	}
	body.Total, body.Problems = listing.Total, listing.Problems[:min(len(listing.Problems), maxProblems)]
	body.Pager = v.pageByNumber(skip, skip+pageSize < listing.Total)
	body.Skills, err = d.withEvidence(v.Context(), listing, library.Model)
	return page{Template: "skills", Section: "Skills", Title: "Skills", Body: body}, err
}

func (d *dashboard) withEvidence(ctx context.Context, listing skill.Listing, model string) ([]skillRow, error) {
	rows, names := make([]skillRow, len(listing.Skills)), make([]string, len(listing.Skills))
	for i, summary := range listing.Summaries {
		rows[i].Skill, names[i] = summary, summary.Name
	}
	tested, err := d.DB.TestedRevisions(ctx, names)
	if err != nil {
		return nil, err
	}
	for i, s := range listing.Skills {
		if !slices.ContainsFunc(tested, func(t store.TestedRevisionsRow) bool { return t.Skill == s.Name }) {
			continue
		}
		files, _ := skill.ReadFiles(d.Home, s) // What cannot be read is no revision that was tested.
		if found := matches(tested, s.Name, files.Revision(), cmp.Or(rows[i].VerdictModel, model)); len(found) > 0 {
			standing, err := found[0].Standing(ctx, d.DB.Queries)
			if err != nil {
				return nil, err
			}
			if len(standing.Cases) > 0 {
				rows[i].Tested = &standing.Comparison
			}
		}
	}
	return rows, nil
}

// matches returns one for each model that a revision was tested with: the preferred model first, then the latest.
func matches(tested []store.TestedRevisionsRow, name, revision, preferred string) (found []proof.Match) {
	for _, t := range tested {
		if t.Skill != name || t.Revision != revision {
			continue
		}
		at := len(found)
		if t.Model == preferred {
			at = 0
		}
		found = slices.Insert(found, at, proof.Match{Skill: name, Revision: revision, Model: t.Model})
	}
	return found
}

// evidence is a comparison, with the model that it was made with.
type evidence struct {
	api.Comparison
	Model string
	Found api.Share
}

// ModelLabelled counts the cases that a model wrote.
func (e evidence) ModelLabelled() (count int) {
	for _, c := range e.Cases {
		if c.ModelLabelled {
			count++
		}
	}
	return count
}

type skillBody struct {
	api.Skill
	Evidence []evidence
	// TestedEarlier says that another revision has evidence, which says nothing of this one.
	TestedEarlier bool
	Observed      api.Observation
	timeline
}

func (d *dashboard) skill(v visit) (page, error) {
	ctx := v.Context()
	library, err := d.library(v)
	if err != nil {
		return page{}, err
	}
	opened, err := library.Open(ctx, v.PathValue("name"))
	if skill.IsRefusal(err) {
		return d.formerSkill(v, library, err)
	} else if err != nil {
		return page{}, err
	}
	body := skillBody{Skill: opened.Summary}
	_, content := opened.Files.Main()
	body.Content = text.Ends(text.Decode(content), maxSkillBytes)
	tested, err := d.DB.TestedRevisions(ctx, []string{opened.Name})
	if err != nil {
		return page{}, err
	}
	for _, match := range matches(tested, opened.Name, opened.Files.Revision(), cmp.Or(body.VerdictModel, library.Model)) {
		report, err := match.Report(ctx, d.DB.Queries)
		if err != nil {
			return page{}, err
		}
		if len(report.Cases) > 0 {
			body.Evidence = append(body.Evidence, evidence{report.Comparison, match.Model, report.Found})
		}
		if report.Previous != nil && report.Previous.Against != report.Against {
			body.Evidence = append(body.Evidence, evidence{Comparison: *report.Previous, Model: match.Model})
		}
	}
	body.TestedEarlier = len(tested) > 0 && len(body.Evidence) == 0
	if body.Observed, err = proof.Observe(ctx, d.DB.Queries, opened.Name); err != nil {
		return page{}, err
	}
	// The ledger knows nothing of a folder that Herma only reads.
	if opened.External == "" {
		body.timeline, err = d.timeline(v, opened.Dir())
	}
	return page{Template: "skill", Section: "Skills", Title: opened.Name, Body: body}, err
}

type formerSkillBody struct {
	Name string
	timeline
}

// formerSkill is the page of one that has been deleted, from which it can be brought back. Without a past, the answer is missing.
func (d *dashboard) formerSkill(v visit, library skill.Library, missing error) (page, error) {
	body := formerSkillBody{Name: v.PathValue("name")}
	versions, err := library.History(v.Context(), body.Name, 1)
	if err != nil || len(versions) == 0 || len(versions[0].Files) > 0 {
		return page{}, cmp.Or(err, missing)
	}
	body.timeline, err = d.timeline(v, versions[0].Dir)
	return page{Template: "former-skill", Section: "Skills", Title: body.Name, Body: body}, err
}
