package routine

import (
	"cmp"
	"os"
	"slices"
	"time"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/policy"
	"github.com/herma-agent/herma/internal/task"
	"github.com/herma-agent/herma/internal/tool"
)

// Maker is what a routine keeps of the shell or the task that made it. Everything else is read from the settings at each run.
type Maker struct {
	Path string `json:"path,omitempty"`
	// Models serve if the settings then name none. Pinned ones serve regardless, since they were not the files' choice.
	Models    []task.Model `json:"models,omitempty"`
	Auxiliary *task.Model  `json:"auxiliary,omitempty"`
	Vision    *task.Model  `json:"vision,omitempty"`
	Pinned    bool         `json:"pinned,omitempty"`
	// Ceiling is the policy of the task or the chat that made or changed it.
	Ceiling *policy.Policy `json:"ceiling,omitempty"`
}

// MakerHere is this process as the maker of a routine, with the models of cfg if it has any.
func MakerHere(cfg *config.Config) Maker {
	settings, err := task.NewSettings(cfg, policy.Origin{Source: string(api.CronJob)})
	if err != nil {
		return Maker{Path: os.Getenv("PATH")}
	}
	return makerWith(settings, os.Getenv("HERMA_MODEL") != "")
}

func makerWith(settings task.Settings, pinned bool) Maker {
	return Maker{Path: settings.Path, Models: settings.Models, Auxiliary: settings.Auxiliary, Vision: settings.Vision, Pinned: pinned}
}

// lower brings the routine under one more ceiling.
func (m *Maker) lower(ceiling *policy.Policy) error {
	if m.Ceiling == nil || ceiling == nil {
		m.Ceiling = cmp.Or(m.Ceiling, ceiling)
		return nil
	}
	lowest, err := ceiling.Within(*m.Ceiling)
	if err != nil {
		return task.Invalid("%v", err)
	}
	m.Ceiling = &lowest
	return nil
}

// settings returns those of a run that begins now. A fault is for the routine's owner to read.
func (r Routine) settings(cfg config.Config) (task.Settings, error) {
	if r.Model != "" && r.Model != cfg.Model.Default {
		// The stated window is the configured model's.
		cfg.Model.Default, cfg.Model.ContextLength = r.Model, 0
	}
	models, unusable := cfg.Models()
	kept := len(r.Maker.Models) > 0 && (r.Maker.Pinned || unusable != nil)
	if unusable != nil && !kept && !r.NoAgent {
		return task.Settings{}, unusable
	}
	s, err := task.NewSettingsWith(&cfg, policy.Origin{Source: r.Source(), Yes: r.Yes, Wait: seconds(r.WaitApprovalSeconds)}, models)
	if err != nil {
		return s, err
	}
	if kept {
		s.Models, s.Auxiliary, s.Vision, s.Skills.Model = r.Maker.Models, r.Maker.Auxiliary, r.Maker.Vision, r.Maker.Models[0].Model
	}
	s.Path, s.Workdir, s.Timezone = cmp.Or(r.Maker.Path, s.Path), r.Workdir, r.Timezone
	s.Budget.Steps, s.Budget.USD, s.Budget.Time = cmp.Or(r.MaxSteps, s.Budget.Steps), cmp.Or(r.MaxUSD, s.Budget.USD), cmp.Or(seconds(r.MaxSeconds), s.Budget.Time)
	for _, m := range s.Models {
		if m.Price == nil && s.Budget.USD+s.Budget.DailyUSD > 0 && !r.NoAgent {
			return s, task.Invalid("a budget in dollars needs the price of %s: set prices.%[1]s.input and prices.%[1]s.output", m.Model)
		}
	}
	s.Review.Enabled, s.Review.Asked = false, r.Learn
	s.Policy, err = r.confine(s.Policy)
	return s, err
}

// confine takes from the policy of the routine's source what this routine may not do.
func (r Routine) confine(p policy.Policy) (policy.Policy, error) {
	p = p.Without(string(tool.CronSet))
	if r.isRoute() && !r.Learn {
		// A stranger's words would otherwise reach every later conversation.
		p = p.Without(string(tool.MemorySet), "skill_manage")
	}
	if r.isRoute() && !slices.Contains(r.Toolsets, string(tool.RecallSet)) {
		// Nor may they ask for what the owner has said.
		p = p.Without(string(tool.RecallSet))
	}
	if len(r.Toolsets) > 0 {
		p = p.Narrow(r.Toolsets...)
	}
	if r.Maker.Ceiling == nil {
		return p, nil
	}
	return p.Within(*r.Maker.Ceiling)
}

func seconds(n int) time.Duration { return time.Duration(n) * time.Second }
