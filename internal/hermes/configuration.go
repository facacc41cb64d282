package hermes

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/policy"
)

// configuration merges .env and config.yaml.
func (m *mover) configuration(context.Context) error {
	offer := config.Offer{Declined: func(name string) bool {
		return m.receipts.has(thing{kind: api.ImportVariable, name: name}) || m.receipts.has(thing{kind: api.ImportSetting, name: name})
	}}
	if _, err := readFile(m.source.path(".env")); !m.failed(api.ImportVariable, ".env", err) {
		offer.Env = m.source.path(".env")
	}
	_, err := readFile(m.source.path("config.yaml"))
	if err == nil {
		offer.Settings, err = config.ReadYAML(m.source.path("config.yaml"))
	}
	if !m.failed(api.ImportSetting, "config.yaml", err) && offer.Settings != nil {
		m.takeWebhooks(section{offer.Settings})
		m.respell(section{offer.Settings})
	}
	merged, err := config.Merge(m.To, offer, m.DryRun)
	if err != nil {
		return err
	}
	m.config = merged.Config
	if err := errors.Join(m.account(api.ImportVariable, merged.Variables), m.account(api.ImportSetting, merged.Settings)); err != nil {
		return err
	}
	m.remarkOnModel()
	m.remarkOnBots()
	if backend := m.config.Getenv("TERMINAL_ENV"); backend != "" && !strings.EqualFold(backend, m.config.Terminal.Backend) {
		m.note(api.ImportVariable, "TERMINAL_ENV", api.ImportRemark, "Herma does not read it, and terminal.backend is %s", m.config.Terminal.Backend)
	}
	return nil
}

func (m *mover) account(kind api.ImportKind, verdicts []config.Verdict) error {
	for _, v := range verdicts {
		switch v.Fate {
		case config.Overruled:
			m.note(kind, v.Name, api.ImportKept, "it has another value here")
		case config.Unfit:
			m.note(kind, v.Name, api.ImportLeftOut, "%s", v.Reason)
		case config.Unreadable:
			m.note(kind, v.Name, api.ImportFailed, "%s", v.Reason)
		default:
			if v.Fate == config.Inert {
				m.note(kind, v.Name, api.ImportRemark, "copied to config.yaml, where Herma does not act on it")
			} else if v.Fate == config.Added && strings.HasPrefix(v.Name, "hooks.") {
				m.note(kind, v.Name, api.ImportRemark, "Herma runs these commands without asking first")
			}
			if err := m.settle(thing{kind: kind, name: v.Name}, v.Fate != config.Present); err != nil {
				return err
			}
		}
	}
	return nil
}

// remarkOnModel says what stands between the home and its first turn.
func (m *mover) remarkOnModel() {
	switch models, err := m.config.Models(); {
	case err != nil:
		m.note(api.ImportSetting, "model", api.ImportRemark, "%v", err)
	case models.Main.KeySource == "" && m.config.Model.BaseURL != "" && m.config.Getenv("OPENAI_API_KEY") != "":
		m.note(api.ImportSetting, "model", api.ImportRemark,
			"Herma sends model.base_url no key unless one is named: if it needs OPENAI_API_KEY, run `herma config set model.key_env OPENAI_API_KEY`")
	}
}

func (m *mover) remarkOnBots() {
	profile := cmp.Or(m.report.Profile, m.To.Profile())
	for _, bot := range m.config.Bots() {
		if first, shared := m.bots[bot.Token]; shared {
			m.note(api.ImportSetting, "platforms."+bot.App, api.ImportRemark,
				"the profile %s has the same token, and a bot serves only one: `herma -p %s gateway setup %s` takes another", first, profile, bot.App)
			continue
		}
		if m.bots[bot.Token] = profile; len(policy.Owners(m.config, bot.App)) == 0 {
			m.note(api.ImportSetting, "platforms."+bot.App, api.ImportRemark,
				"Herma's daemon connects this bot, so stop Hermes's gateway. Everyone there is a guest until `herma -p %s gateway setup %s --owner ID` names you", profile, bot.App)
		}
	}
}
