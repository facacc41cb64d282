package dashboard

import (
	"context"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/ledger"
	"github.com/herma-agent/herma/internal/memory"
	"github.com/herma-agent/herma/internal/skill"
	"github.com/herma-agent/herma/internal/store"
)

// changesPerPage is less than [pageSize], since each brings a diff.
const changesPerPage = 15

// changeRow is a change in a timeline.
type changeRow struct {
	api.Change
	Undone bool
}

// actor names the author of a change.
func actor(author string) string {
	names := map[ledger.Author]string{
		ledger.User: "you", ledger.Agent: "the agent", ledger.Review: "a review", ledger.Curator: "the curator",
		ledger.Proof: "a proof", ledger.Bundled: "Herma's bundle", ledger.Hub: "an install", ledger.Import: "an import",
	}
	if name, known := names[ledger.Author(author)]; known {
		return name
	}
	return author
}

// timeline is a stretch of the ledger.
type timeline struct {
	Changes []changeRow
	Pager   pager
}

type learnedBody struct {
	// Pending are the oldest proposals, and MorePending counts the rest.
	Pending     []api.Proposal
	MorePending int
	Tabs        []link
	timeline
}

func (d *dashboard) learned(v visit) (page, error) {
	show, tabs, err := v.choose("show", choice{"", "All"}, choice{"skills", "Skills"}, choice{"memory", "Memory"}, choice{"everyone", "With your edits"})
	if err != nil {
		return page{}, err
	}
	notBy := []string{string(ledger.Bundled)}
	if show != "everyone" {
		notBy = append(notBy, string(ledger.User), string(ledger.Hub), string(ledger.Import))
	}
	body := learnedBody{Tabs: tabs}
	if body.timeline, err = d.timeline(v, map[string]string{"skills": skill.Folder, "memory": memory.Folder}[show], notBy...); err != nil {
		return page{}, err
	}
	book, err := d.ledger()
	if err != nil {
		return page{}, err
	}
	pending, err := skill.Library{Ledger: book}.Pending(v.Context())
	body.Pending, body.MorePending = pending[:min(len(pending), changesPerPage)], max(len(pending)-changesPerPage, 0)
	return page{Template: "learned", Section: "Learned", Title: "Learned", Live: true, Body: body}, err
}

// timeline reads the changes to files under a prefix, less those of some authors.
func (d *dashboard) timeline(v visit, prefix string, notBy ...string) (t timeline, err error) {
	before, err := v.before()
	if err != nil {
		return t, err
	}
	ids, err := d.DB.ChangePage(v.Context(), store.ChangePageParams{
		Before: before, TaskIds: []string{}, NotBy: append([]string{}, notBy...), Prefix: prefix, AtMost: changesPerPage + 1,
	})
	if err != nil {
		return t, err
	}
	ids, t.Pager = pageByKey(v, ids, changesPerPage, func(id int64) int64 { return id })
	t.Changes, err = d.describeChanges(v.Context(), ids)
	return t, err
}

// describeChanges takes ids newest first.
func (d *dashboard) describeChanges(ctx context.Context, ids []int64) ([]changeRow, error) {
	book, err := d.ledger()
	if err != nil || len(ids) == 0 {
		return nil, err
	}
	changes, err := skill.Library{Ledger: book}.DescribeChanges(ctx, ids)
	if err != nil {
		return nil, err
	}
	undos, err := d.DB.UndosAfter(ctx, ids[len(ids)-1])
	// An undo that has itself been undone no longer counts.
	undone := map[int64]bool{}
	for _, undo := range undos {
		undone[undo.Reversed] = undone[undo.Reversed] || !undone[undo.ID]
	}
	rows := make([]changeRow, len(ids))
	for i, change := range changes {
		rows[i] = changeRow{change, undone[ids[i]]}
	}
	return rows, err
}
