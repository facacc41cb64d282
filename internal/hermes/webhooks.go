package hermes

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/outbox"
	"github.com/herma-agent/herma/internal/routine"
	"github.com/herma-agent/herma/internal/routine/jobsfile"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/task"
)

const (
	subscriptionsFile = "webhook_subscriptions.json"
	// sharedSecret is the variable of the routes that have no secret of their own.
	sharedSecret = "WEBHOOK_SECRET"
)

// webhookSettings is platforms.webhook.extra.
type webhookSettings struct {
	Secret       string
	RateLimit    int `yaml:"rate_limit"`
	MaxBodyBytes int `yaml:"max_body_bytes"`
	Routes       map[string]route
}

// route is a webhook, in config.yaml or in the subscriptions file.
type route struct {
	Secret, Prompt, Script, Deliver string
	Events, Skills, Toolsets        []string
	Filters                         any
	DeliverOnly                     bool `yaml:"deliver_only" json:"deliver_only"`
	Extra                           struct {
		Chat   jobsfile.ID `yaml:"chat_id" json:"chat_id"`
		Thread jobsfile.ID `yaml:"thread_id" json:"thread_id"`
	} `yaml:"deliver_extra" json:"deliver_extra"`
}

// takeWebhooks takes the routes out of the settings, since here they are no settings.
func (m *mover) takeWebhooks(top section) {
	platforms := top.get("platforms")
	if extra := platforms.take("webhook").get("extra"); extra.is(yaml.MappingNode) && extra.Decode(&m.webhookSettings) != nil {
		// The decoder's own words could quote a secret.
		m.note(api.ImportWebhook, "platforms.webhook", api.ImportFailed, "a setting in it is not of the type that Hermes expects")
		m.webhookSettings = webhookSettings{}
	}
	if platforms.is(yaml.MappingNode) && platforms.isBlank() {
		top.take("platforms")
	}
}

// webhooks makes a routine of each route. They are active, since nothing calls them until a sender is given the new address.
func (m *mover) webhooks(ctx context.Context) error {
	routes := map[string]route{}
	m.failed(api.ImportWebhook, subscriptionsFile, readJSON(m.source.path(subscriptionsFile), &routes))
	maps.Copy(routes, m.webhookSettings.Routes)
	for _, name := range slices.Sorted(maps.Keys(routes)) {
		t := thing{kind: api.ImportWebhook, name: name}
		if m.broughtBefore(t) {
			continue
		}
		spec, secret, err := m.routeSpec(name, routes[name])
		if err == nil {
			err = m.withRoutines(ctx, func(book routine.Book) error {
				if secret != "" {
					book.Vet = func(r routine.Routine) error { return config.SetEnv(m.To, r.SecretEnv, secret) }
				}
				_, err := book.Add(ctx, routine.IDFrom(cause+name), spec)
				return err
			})
		}
		if invalid, ok := errors.AsType[*task.InvalidError](err); ok {
			m.note(api.ImportWebhook, name, api.ImportLeftOut, "%s", invalid.Reason)
		} else if err != nil {
			return err
		} else if err := m.settle(t, true); err != nil {
			return err
		}
	}
	return nil
}

var wholeReference = regexp.MustCompile(`^\$\{(?:env:)?(\w+)\}$`)

// routeSpec also returns the secret, unless that is in a variable already.
func (m *mover) routeSpec(name string, r route) (spec api.RoutineSpec, secret string, err error) {
	spec = api.RoutineSpec{Kind: api.Webhook, Name: name, Prompt: r.Prompt}
	spec.Events, spec.Skills, spec.Script, spec.NoAgent = r.Events, r.Skills, r.Script, r.DeliverOnly
	spec.RatePerMinute, spec.MaxBodyBytes = m.webhookSettings.RateLimit, m.webhookSettings.MaxBodyBytes

	secret = cmp.Or(r.Secret, m.webhookSettings.Secret, "${"+sharedSecret+"}")
	if variable := wholeReference.FindStringSubmatch(secret); variable != nil {
		spec.SecretEnv, secret = variable[1], ""
	}
	if known := cmp.Or(secret, m.config.Getenv(spec.SecretEnv)); known == "" || known == "INSECURE_NO_AUTH" {
		return spec, "", task.Invalid("it has no secret, and Herma serves no webhook without one")
	}
	if filters, ok := r.Filters.([]any); r.Filters != nil && (!ok || len(filters) > 0) {
		return spec, "", task.Invalid("Herma cannot read its filters: make it with `herma webhook add --filter`")
	}

	if len(r.Toolsets) == 0 {
		r.Toolsets = []string{"web", "vision", "clarify"} // All that Hermes gives a route by default.
	}
	var unknown []string
	if spec.Toolsets, unknown = routine.KnownToolsets(r.Toolsets); unknown != nil {
		m.note(api.ImportWebhook, name, api.ImportRemark, "it comes without the toolsets %s", strings.Join(unknown, ", "))
	}
	if r.Deliver != "" && r.Deliver != "log" {
		to := strings.TrimRight(strings.Join([]string{r.Deliver, string(r.Extra.Chat), string(r.Extra.Thread)}, ":"), ":")
		if _, err := outbox.Parse(to); err == nil {
			spec.Deliver = to
		} else {
			m.note(api.ImportWebhook, name, api.ImportRemark, "Herma cannot deliver to %s, so its results are only stored", to)
		}
	}
	return spec, secret, nil
}

// withRoutines does nothing in a dry run.
func (m *mover) withRoutines(ctx context.Context, do func(routine.Book) error) error {
	if m.DryRun {
		return nil
	}
	return m.Database(ctx, func(db *store.Store) error {
		return do(routine.Book{DB: db.Queries, Home: m.To, Config: m.config, Maker: routine.MakerHere(m.config)})
	})
}
