package dashboard

import (
	"slices"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/routine"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/task"
	"github.com/herma-agent/herma/internal/text"
)

type routinesBody struct {
	Routines []api.Routine
	Pager    pager
}

func (d *dashboard) routines(v visit) (page, error) {
	skip, err := v.skip()
	if err != nil {
		return page{}, err
	}
	all, err := routine.All(v.Context(), d.DB.Queries)
	if err != nil {
		return page{}, err
	}
	body := routinesBody{Pager: v.pageByNumber(skip, skip+pageSize < len(all))}
	body.Routines, err = routine.Reports(v.Context(), d.DB.Queries, all[min(skip, len(all)):min(skip+pageSize, len(all))]...)
	return page{Template: "routines", Section: "Routines", Title: "Routines", Live: true, Body: body}, err
}

type routineBody struct {
	api.Routine
	Runs  []api.RoutineRun
	Pager pager
}

func (d *dashboard) routine(v visit) (page, error) {
	ctx := v.Context()
	skip, err := v.skip()
	if err != nil {
		return page{}, err
	}
	all, err := routine.All(ctx, d.DB.Queries)
	if err != nil {
		return page{}, err
	}
	index := slices.IndexFunc(all, func(r routine.Routine) bool { return r.ID == v.PathValue("id") })
	if index < 0 {
		return page{}, task.Invalid("there is no routine %q", text.Preview(v.PathValue("id"), 80))
	}
	reports, err := routine.Reports(ctx, d.DB.Queries, all[index])
	if err != nil {
		return page{}, err
	}
	body := routineBody{Routine: reports[0]}
	body.Prompt, _ = d.shorten(body.Prompt, maxTextBytes)
	if v.settings != nil {
		body.Warnings = routine.Book{Home: d.Home, DB: d.DB.Queries, Config: v.settings}.Faults(ctx, all[index])
	}
	ids, err := d.DB.RoutineRunPage(ctx, store.RoutineRunPageParams{RoutineID: body.ID, Skip: skip, AtMost: pageSize + 1})
	if err != nil {
		return page{}, err
	}
	body.Pager = v.pageByNumber(skip, len(ids) > pageSize)
	for _, id := range ids[:min(len(ids), pageSize)] {
		run, err := routine.Run(ctx, d.DB.Queries, id)
		if err != nil {
			return page{}, err
		}
		run.Output, _ = d.shorten(run.Output, maxValueBytes)
		body.Runs = append(body.Runs, run)
	}
	return page{Template: "routine", Section: "Routines", Title: body.Name, Live: true, Body: body}, nil
}
