package skill

import (
	"cmp"
	"context"
	"slices"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/ledger"
)

// Selection picks a stretch of the library.
type Selection struct {
	// Query, if set, keeps the skills that fit it, the best first.
	Query    string
	Archived bool
	// Skip and Limit count skills.
	Skip, Limit int
}

// Listing is a stretch of the library.
type Listing struct {
	// Skills and Summaries are in the same order.
	Skills    []Skill
	Summaries []api.Skill
	// Total counts all that were picked, and Problems name the files that did not load.
	Total    int
	Problems []string
}

// Browse is [Library.List] for one stretch of a library of any size, since describing a skill takes several queries.
// Those that have been tested come first, then the most used, and the bundled ones last.
func (l Library) Browse(ctx context.Context, pick Selection) (listing Listing, err error) {
	err = l.with(ctx, func(desk ledger.Desk, shelf Shelf) error {
		if pick.Archived {
			shelf = scanArchive(l.Ledger.Home())
		}
		skills := shelf.Skills
		if pick.Query != "" {
			skills = shelf.Search(pick.Query, len(skills))
		} else if err := sortByInterest(ctx, desk, skills); err != nil {
			return err
		}
		listing = Listing{Total: len(skills), Problems: shelf.Problems}
		listing.Skills = skills[min(pick.Skip, len(skills)):min(pick.Skip+pick.Limit, len(skills))]
		listing.Summaries, err = l.describe(ctx, desk, listing.Skills)
		return err
	})
	return listing, err
}

func sortByInterest(ctx context.Context, desk ledger.Desk, skills []Skill) error {
	usage, err := usageOf(ctx, desk)
	if err != nil {
		return err
	}
	proven, err := desk.Verdicts(ctx)
	interest := make(map[string]int64, len(skills))
	for _, v := range proven {
		interest[v.Skill] = 1 << 40
	}
	for _, s := range skills {
		if interest[s.Name] += 2 * usage[s.Name].Uses; !s.inBundle() {
			interest[s.Name]++
		}
	}
	slices.SortStableFunc(skills, func(a, b Skill) int { return cmp.Compare(interest[b.Name], interest[a.Name]) })
	return err
}
