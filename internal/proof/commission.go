package proof

import (
	"context"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/job"
	"github.com/herma-agent/herma/internal/skill"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/task"
)

// Commission is what a Cases job is stored with.
type Commission struct {
	Count int `json:"count"`
}

// PurposeNote is where a Cases job has the skill's description. It is not given the text, so that the cases cannot echo that.
const PurposeNote = "purpose"

// MaxCommission bounds the cases that one job writes.
const MaxCommission = 200

// CasesJob returns the job that writes so many more cases for a skill, and what fills its notes.
func CasesJob(ctx context.Context, id string, s skill.Skill, count int, settings task.Settings) (job.New, func(*store.Queries) error) {
	wanted := job.New{ID: id, Kind: api.KindCases, Subject: s.Name, Title: "write cases for " + s.Name, Settings: settings, Request: Commission{Count: count}}
	return wanted, func(q *store.Queries) error { return job.Put(ctx, q, id, PurposeNote, s.Description) }
}
