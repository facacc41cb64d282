// Package dashboard shows in a browser what the agent did, what it learned, whether that helps, and what it cost.
//
// The server makes every page, from templates that escape all text, and every action is a plain form. The one script
// only keeps a page current: it hears that something has changed, fetches the page again, and patches the difference in.
package dashboard

import (
	"html/template"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/herma-agent/herma/internal/access"
	"github.com/herma-agent/herma/internal/daemon"
	"github.com/herma-agent/herma/internal/home"
	"github.com/herma-agent/herma/internal/keyring"
	"github.com/herma-agent/herma/internal/ledger"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/starter"
)

// Options say whose dashboard it is.
type Options struct {
	Home  home.Home
	Token access.Token
	// Pages read DB, and actions go through Client.
	DB     *store.Store
	Client *starter.Client
	// Keys are masked in transcripts.
	Keys *keyring.Ring
	// Services say where the Temporal UI is.
	Services daemon.Services
}

type dashboard struct {
	Options
	// These are made on first use, so that a dashboard which nobody opens costs nothing.
	templates func() (map[string]*template.Template, error)
	ledger    func() (*ledger.Ledger, error)
	// zone is the configured one, as the latest request found it.
	zone atomic.Pointer[time.Location]
}

// New returns the dashboard, which admits only the token and the browsers that have signed in with it.
func New(options Options) http.Handler {
	d := newDashboard(options)
	mux := http.NewServeMux()
	for pattern, handler := range d.routes() {
		mux.Handle(pattern, handler)
	}
	return guard(options.Token.ForBrowsers(mux))
}

func newDashboard(options Options) *dashboard {
	d := &dashboard{Options: options}
	d.Client = options.Client.As("dashboard")
	d.templates = sync.OnceValues(d.parseTemplates)
	d.ledger = sync.OnceValues(func() (*ledger.Ledger, error) { return ledger.New(d.DB, d.Home) })
	d.zone.Store(time.Local)
	return d
}

func (d *dashboard) routes() map[string]http.Handler {
	return map[string]http.Handler{
		"GET /{$}":                 d.page(d.tasks),
		"GET /tasks/{id}":          d.page(d.task),
		"GET /tasks/{id}/temporal": d.plain(d.openInTemporal),
		"GET /conversations":       d.page(d.conversations),
		"GET /conversations/{id}":  d.page(d.conversation),
		"GET /messages/{id}":       d.plain(d.wholeMessage),
		"GET /learned":             d.page(d.learned),
		"GET /skills":              d.page(d.skills),
		"GET /skills/{name}":       d.page(d.skill),
		"GET /memory":              d.page(d.memory),
		"GET /routines":            d.page(d.routines),
		"GET /routines/{id}":       d.page(d.routine),
		"GET /usage":               d.page(d.usage),
		"GET /live":                d.plain(d.live),
		"GET /static/{file}":       d.plain(serveStatic),
		"GET /":                    d.plain(func(http.ResponseWriter, *http.Request) error { return errNoPage }),

		"POST /tasks/{id}/cancel":   d.action(d.cancel),
		"POST /tasks/{id}/steer":    d.action(d.steer),
		"POST /approvals/{id}":      d.action(d.answer),
		"POST /questions/{id}":      d.action(d.reply),
		"POST /revisions/{id}/undo": d.action(d.undo),
		"POST /proposals/{id}":      d.action(d.decide),
	}
}
