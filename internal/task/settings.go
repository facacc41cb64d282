package task

import (
	"encoding/json"
	"fmt"
	"os"
	"time"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/keyring"
	"github.com/herma-agent/herma/internal/memory"
	"github.com/herma-agent/herma/internal/model"
	"github.com/herma-agent/herma/internal/policy"
	"github.com/herma-agent/herma/internal/review"
	"github.com/herma-agent/herma/internal/skill"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/tool"
)

// Settings are what a task brings along from its caller, since the daemon outlives the
// shell that started it. Their JSON form is stored, and holds no secret.
type Settings struct {
	// Workdir is empty for a task that goes on wherever its conversation was.
	Workdir  string `json:"workdir"`
	Path     string `json:"path"`
	Timezone string `json:"timezone,omitempty"`

	// Models is the main model, then its fallbacks.
	Models    []Model `json:"models"`
	Auxiliary *Model  `json:"auxiliary,omitempty"`
	Vision    *Model  `json:"vision,omitempty"`
	Retries   int     `json:"retries"`
	// OutageTimeout is how long to wait for a provider that is down.
	OutageTimeout time.Duration `json:"outage_timeout"`
	// Attended says that someone waits for the task, and wants to hear soon if it cannot start.
	Attended bool `json:"attended,omitempty"`

	Budget         Budget        `json:"budget"`
	Compression    Compression   `json:"compression"`
	CommandTimeout time.Duration `json:"command_timeout"`
	Memory         memory.Limits `json:"memory"`
	// MemoryProvider names the outside memory, if there is one.
	MemoryProvider string         `json:"memory_provider,omitempty"`
	Review         review.Policy  `json:"review"`
	Skills         skill.Settings `json:"skills,omitzero"`
	Policy         policy.Policy  `json:"policy,omitzero"`
	Delegation     Delegation     `json:"delegation,omitzero"`
	Lineage        Lineage        `json:"lineage,omitzero"`
	// UsageRole, if set, is what steps are booked under in place of the task's kind.
	UsageRole string `json:"usage_role,omitempty"`
	// Handover, if set, is the task of another profile that this one only waits for.
	Handover *Handover `json:"handover,omitempty"`
	// Trigger is why a review runs.
	Trigger review.Trigger `json:"trigger,omitempty"`
}

// Delegation bounds a task's subagents. Zero steps are no limit of their own.
type Delegation struct {
	MaxSteps int `json:"max_steps"`
	MaxDepth int `json:"max_depth"`
}

// Lineage is what a subagent has from the turn that it works for.
type Lineage struct {
	// Depth is 1 for a turn's own subagent.
	Depth        int       `json:"depth"`
	Conversation string    `json:"conversation"`
	Deadline     time.Time `json:"deadline,omitzero"`
}

// Model is an endpoint, and which key opens it.
type Model struct {
	model.Endpoint
	// KeyID is empty where no key is needed.
	KeyID string `json:"key_id,omitempty"`
}

// Budget is what a task may spend. Zero is no limit.
type Budget struct {
	Steps    int           `json:"steps"`
	Tokens   int64         `json:"tokens,omitempty"`
	USD      float64       `json:"usd,omitempty"`
	Time     time.Duration `json:"time,omitempty"`
	DailyUSD float64       `json:"daily_usd,omitempty"`
}

// Compression says when a conversation is shortened, and how many messages stay whole.
type Compression struct {
	Enabled   bool    `json:"enabled"`
	Threshold float64 `json:"threshold"`
	KeepLast  int     `json:"keep_last"`
}

// NewSettings takes the settings of this process. A fault in them is a [*config.Error] or an [*InvalidError].
func NewSettings(cfg *config.Config, origin policy.Origin) (Settings, error) {
	models, err := cfg.Models()
	if err != nil {
		return Settings{}, err
	}
	return NewSettingsWith(cfg, origin, models)
}

// NewSettingsWith is [NewSettings] with models that need not be cfg's.
func NewSettingsWith(cfg *config.Config, origin policy.Origin, models config.Models) (Settings, error) {
	rules, err := NewPolicy(cfg, origin)
	if err != nil {
		return Settings{}, err
	}
	withKeyID := func(e model.Endpoint) Model { return Model{Endpoint: e, KeyID: keyring.ID(e.Key)} }
	settings := Settings{
		Path: os.Getenv("PATH"), Timezone: cfg.Timezone,
		Models: []Model{withKeyID(models.Main)}, Retries: cfg.Agent.APIMaxRetries, OutageTimeout: cfg.Agent.OutageTimeout,
		Budget: Budget{
			Steps: cfg.Agent.MaxTurns, Tokens: cfg.Budget.TaskTokens, USD: cfg.Budget.TaskUSD,
			Time: cfg.Budget.TaskTime, DailyUSD: cfg.Budget.DailyUSD,
		},
		Compression:    Compression{Enabled: cfg.Compression.Enabled, Threshold: cfg.Compression.Threshold, KeepLast: cfg.Compression.ProtectLastN},
		CommandTimeout: cfg.Terminal.Timeout,
		Policy:         rules,
		Delegation:     Delegation{MaxSteps: cfg.Delegation.MaxIterations, MaxDepth: cfg.Delegation.MaxSpawnDepth},
		Memory:         memory.LimitsFrom(cfg.Memory),
		MemoryProvider: cfg.Memory.Provider,
		Skills:         skill.SettingsFrom(cfg.Skills),
		Review: review.Policy{
			Enabled: cfg.Review.Enabled, EveryTurns: cfg.Memory.NudgeInterval, MinToolCalls: cfg.Review.MinToolCalls,
			OnRecovery: cfg.Review.OnRecovery, OnCorrection: cfg.Review.OnCorrection,
			Cooldown: cfg.Review.Cooldown, MaxSteps: cfg.Review.MaxSteps,
		},
	}
	settings.Skills.Model = models.Main.Model
	for _, fallback := range models.Fallbacks {
		settings.Models = append(settings.Models, withKeyID(fallback))
	}
	if models.Auxiliary != nil {
		settings.Auxiliary = new(withKeyID(*models.Auxiliary))
	}
	if models.Vision != nil {
		settings.Vision = new(withKeyID(*models.Vision))
	}
	return settings, nil
}

// NewPolicy returns what a task from origin may do, or an [*InvalidError].
func NewPolicy(cfg *config.Config, origin policy.Origin) (policy.Policy, error) {
	if origin.Wait < 0 || origin.Wait > api.MaxApprovalWait {
		return policy.Policy{}, Invalid("the wait for an approval must be from 0 to %.0f days", api.MaxApprovalWait.Hours()/24)
	}
	rules, err := policy.For(cfg, origin)
	if err != nil {
		return policy.Policy{}, Invalid("%v", err)
	}
	for _, name := range rules.Toolsets {
		if tools := tool.Builtin(); !tools.IsSet(name) {
			return policy.Policy{}, Invalid("the policy for %s names the toolset %q; there are %s and mcp-SERVER", origin.Source, name, tools.Sets())
		}
	}
	return rules, nil
}

// SettingsOf reads a stored task's settings.
func SettingsOf(row store.Task) (settings Settings, err error) {
	if err := json.Unmarshal(row.Settings, &settings); err != nil {
		return Settings{}, fmt.Errorf("the settings of task %s: %w", row.ID, err)
	}
	return settings, nil
}

// Now is the time in the user's zone.
func (s Settings) Now() time.Time {
	if zone, err := time.LoadLocation(s.Timezone); err == nil && s.Timezone != "" {
		return time.Now().In(zone)
	}
	return time.Now()
}
