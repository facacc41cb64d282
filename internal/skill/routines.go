package skill

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/herma-agent/herma/internal/home"
	"github.com/herma-agent/herma/internal/routine/jobsfile"
	"github.com/herma-agent/herma/internal/store"
)

// Needed is the set of skills that routines name, paused ones too.
type Needed map[string]bool

// Has reports whether a routine names a skill, by its name or by its folder.
func (n Needed) Has(name, folder string) bool {
	return n[strings.ToLower(name)] || n[strings.ToLower(path.Base(folder))]
}

// NeededByRoutines counts imported jobs that are not routines yet. It fails if it cannot read their file, since any skill might be named in it.
func NeededByRoutines(ctx context.Context, q *store.Queries, h home.Home) (Needed, error) {
	jobs, err := jobsfile.Read(h)
	if err != nil {
		return nil, refuse("it is not known which skills routines need, since %v", err)
	}
	names, err := q.RoutineSkills(ctx)
	adopted, adoptedErr := q.AdoptedJobs(ctx)
	for _, job := range jobs {
		if !slices.Contains(adopted, job.ID) {
			names = append(names, job.AllSkills()...)
		}
	}
	needed := Needed{}
	for _, name := range names {
		needed[strings.ToLower(path.Base(strings.TrimSpace(name)))] = true
	}
	return needed, errors.Join(err, adoptedErr)
}
