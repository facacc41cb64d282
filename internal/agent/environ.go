package agent

import (
	"context"

	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/keyring"
	"github.com/herma-agent/herma/internal/site"
)

// commandEnv grants a skill's keys from when the conversation has opened the skill.
func (a *Agent) commandEnv(ctx context.Context, r *run, s *site.Site) (env []string, err error) {
	var skills []string
	if len(r.settings.Policy.Grants.BySkill) > 0 {
		if skills, err = a.DB.SkillsUsedInSession(ctx, r.SessionID); err != nil {
			return nil, err
		}
	}
	return s.Env(a.variables(r, skills...)), nil
}

func (a *Agent) variables(r *run, skills ...string) site.Variables {
	variables := site.Variables{Home: a.Home, Config: a.learnSecrets(), Path: r.settings.Path, Granted: r.settings.Policy.Grants.For(skills...)}
	variables.Keys = a.Keys.All()
	for _, m := range r.settings.Models {
		variables.Withheld = append(variables.Withheld, m.KeySource)
	}
	return variables
}

// learnSecrets reads the settings anew, so that a secret added since the worker started is masked too.
func (a *Agent) learnSecrets() *config.Config {
	cfg, err := a.settings.Load(a.Home)
	if err != nil {
		return config.Default()
	}
	if a.learned.Load() != cfg {
		a.Keys.Learn(keyring.Of(cfg)...)
		a.learned.Store(cfg)
	}
	return cfg
}
