package dashboard

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"html/template"
	"io/fs"
	"log/slog"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/skill"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/starter"
)

//go:embed templates static
var files embed.FS

var errNoPage = errors.New("there is no page at this address")

// visit is a request for a page.
type visit struct {
	*http.Request
	// settings are nil if they cannot be read, and unreadable then says why. Most pages do without.
	settings   *config.Config
	unreadable error
}

// page is what a handler hands to its template.
type page struct {
	// Template is a file in templates/, and Section the entry of the navigation that it belongs to.
	Template, Section, Title string
	// Live pages follow what happens, and with TaskID also that task's reply as it is written.
	Live   bool
	TaskID string
	Body   any
}

// frame is a page with what surrounds every one.
type frame struct {
	page
	Profile    string
	Navigation []section
	// Pulse is from before the page was read, so that no later change goes unnoticed.
	Pulse         string
	Done, Warning string
}

type section struct {
	Name, Address string
	// Waiting counts what waits there for the user.
	Waiting int
}

func navigation(waiting store.WaitingCountsRow) []section {
	return []section{
		{"Tasks", "/", waiting.Asks}, {"Conversations", "/conversations", 0}, {"Learned", "/learned", waiting.Proposals},
		{"Skills", "/skills", 0}, {"Memory", "/memory", 0}, {"Routines", "/routines", 0}, {"Usage", "/usage", 0},
	}
}

// parseTemplates gives each page a set of its own, in which it defines "main" for the layout.
func (d *dashboard) parseTemplates() (map[string]*template.Template, error) {
	shared, err := template.New("").Funcs(d.functions()).ParseFS(files, "templates/shared/*.html")
	if err != nil {
		return nil, err
	}
	names, err := fs.Glob(files, "templates/*.html")
	if err != nil {
		return nil, err
	}
	sets := map[string]*template.Template{}
	for _, name := range names {
		set, err := shared.Clone()
		if err == nil {
			sets[strings.TrimSuffix(path.Base(name), ".html")], err = set.ParseFS(files, name)
		}
		if err != nil {
			return nil, err
		}
	}
	return sets, nil
}

// page serves what read returns, in the layout.
func (d *dashboard) page(read func(visit) (page, error)) http.Handler {
	return d.plain(func(w http.ResponseWriter, r *http.Request) (err error) {
		v, f := visit{Request: r}, frame{Done: outcomes[outcome(r.URL.Query().Get(outcomeParameter))]}
		if settings, err := config.Load(d.Home); err != nil {
			v.unreadable, f.Warning = err, err.Error()
		} else {
			v.settings = settings
			d.zone.Store(settings.Location())
		}
		if f.Pulse, err = d.DB.Pulse(r.Context()); err != nil {
			return err
		}
		if f.page, err = read(v); err != nil {
			return err
		}
		waiting, err := d.DB.WaitingCounts(r.Context())
		if err != nil {
			return err
		}
		f.Navigation = navigation(waiting)
		return d.render(w, http.StatusOK, f)
	})
}

// plain shows the error of a handler, which has then written nothing.
func (d *dashboard) plain(serve func(http.ResponseWriter, *http.Request) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := serve(w, r); err != nil && r.Context().Err() == nil {
			d.showError(w, r, err)
		}
	})
}

// render sends nothing unless the whole page could be made.
func (d *dashboard) render(w http.ResponseWriter, status int, f frame) error {
	sets, err := d.templates()
	if err != nil {
		return err
	}
	if d.Home.IsProfile() {
		f.Profile = d.Home.Profile()
	}
	var body bytes.Buffer
	if err := sets[f.Template].ExecuteTemplate(&body, "layout", f); err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = body.WriteTo(w) // The browser has gone.
	return nil
}

// failure is the body of an error page. Typed is what the user had written, so that it is not lost.
type failure struct{ Title, Reason, Typed, Back string }

func (d *dashboard) showError(w http.ResponseWriter, r *http.Request, err error) {
	_, misconfigured := errors.AsType[*config.Error](err)
	_, malformed := errors.AsType[*badRequest](err)
	refused := starter.IsInvalid(err) || skill.IsRefusal(err) || errors.Is(err, errNoPage)
	status, title := http.StatusInternalServerError, "Something went wrong"
	switch {
	case misconfigured:
		title = "The settings cannot be read"
	case malformed:
		status, title = http.StatusBadRequest, "That cannot be read"
	case refused && r.Method == http.MethodPost:
		status, title = http.StatusConflict, "Nothing was changed"
	case refused:
		status, title = http.StatusNotFound, "Not found"
	case store.IsUnavailable(err):
		status, title = http.StatusServiceUnavailable, "The database is away"
	default:
		slog.Error("serve the dashboard", "route", r.Pattern, "error", err)
	}
	body := failure{Title: title, Reason: d.Keys.Redact(err.Error()), Typed: r.PostForm.Get("text"), Back: cameFrom(r).String()}
	f := frame{page: page{Template: "error", Title: title, Body: body}, Navigation: navigation(store.WaitingCountsRow{})}
	if unshown := d.render(w, status, f); unshown != nil {
		http.Error(w, unshown.Error(), http.StatusInternalServerError)
	}
}

func serveStatic(w http.ResponseWriter, r *http.Request) error {
	name := r.PathValue("file")
	content, err := files.ReadFile("static/" + name)
	if err != nil {
		return errNoPage
	}
	w.Header().Set("Cache-Control", "private, no-cache")
	w.Header().Set("ETag", fmt.Sprintf("%q", store.Hash(content)[:16]))
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
	return nil
}
