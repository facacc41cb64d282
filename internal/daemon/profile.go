package daemon

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/home"
)

// StoreName names the database and the search index of the profile with an id.
func StoreName(id string) string { return "herma_" + strings.ReplaceAll(id, "-", "_") }

// OfProfile returns a profile's services, given its root's. It has a database, a namespace and an index of its own on the
// same servers, except where its settings name others. A setting that equals the root's, as one from the environment does, names no other.
func (s Services) OfProfile(id string, cfg *config.Config) Services {
	root, own := s, Configured(cfg)

	if own.PostgresDSN != "" && own.PostgresDSN != root.PostgresDSN {
		s.PostgresDSN = own.PostgresDSN
	} else if root.PostgresDSN != "" {
		s.PostgresDSN = WithDatabase(root.PostgresDSN, StoreName(id))
	}

	if own.Temporal.Address != "" && own.Temporal.Address != root.Temporal.Address {
		s.Temporal, s.Host = own.Temporal, own.Host
	}
	s.Temporal.Namespace = id
	if named := own.Temporal.Namespace; s.Host != "" && named != home.DefaultProfile && named != root.Temporal.Namespace {
		s.Temporal.Namespace = named
		s.Temporal.APIKey = cmp.Or(own.Temporal.APIKey, s.Temporal.APIKey)
	}

	if !cfg.Search.Meilisearch.Enabled {
		s.Meilisearch = config.Meilisearch{}
	} else if own.Meilisearch.URL != "" && own.Meilisearch.URL != root.Meilisearch.URL {
		s.Meilisearch = own.Meilisearch
	}
	if s.Meilisearch.URL != "" {
		s.Meilisearch.Index = StoreName(id)
	}
	return s
}

// WithDatabase returns a connection string, in either form, for another database of the same server. The name needs no quoting.
func WithDatabase(dsn, name string) string {
	scheme, rest, _ := strings.Cut(dsn, "://")
	if scheme != "postgres" && scheme != "postgresql" {
		// The last of a repeated keyword counts.
		return dsn + " dbname=" + name
	}
	// By hand, since net/url refuses a list of hosts.
	rest, query, _ := strings.Cut(rest, "?")
	hosts, _, _ := strings.Cut(rest, "/")
	kept := slices.DeleteFunc(strings.Split(query, "&"), func(pair string) bool {
		return pair == "" || strings.HasPrefix(pair, "dbname=") || strings.HasPrefix(pair, "database=")
	})
	return strings.TrimSuffix(scheme+"://"+hosts+"/"+name+"?"+strings.Join(kept, "&"), "?")
}

// Expected returns the outside services that a home's settings name, while no daemon says which it uses.
func Expected(h home.Home, cfg *config.Config) (Services, error) {
	if !h.IsProfile() {
		return Configured(cfg), nil
	}
	root, err := config.Load(h.Root())
	if err != nil {
		return Services{}, err
	}
	id, err := h.ProfileID()
	return Configured(root).OfProfile(id, cfg), err
}

// NamedBy describes the outside database and namespace that a home's own settings name, as against those that Herma has made for it.
func NamedBy(h home.Home, cfg *config.Config) (named []string) {
	services, err := Expected(h, cfg)
	if err != nil && !errors.Is(err, home.ErrDeleted) {
		return nil
	}
	if cfg.Postgres.DSN != "" && services.PostgresDSN == cfg.Postgres.DSN {
		named = append(named, "the database in its postgres.dsn")
	}
	if id, _ := h.ProfileID(); services.Host != "" && (services.Temporal.Namespace != id || !onRootsTemporal(h, services)) {
		named = append(named, "the Temporal namespace "+services.Temporal.Namespace)
	}
	return named
}

func onRootsTemporal(h home.Home, services Services) bool {
	root, err := config.Load(h.Root())
	return err == nil && root.Temporal.Address == services.Temporal.Address
}
