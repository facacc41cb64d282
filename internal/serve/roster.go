package serve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/home"
	"github.com/herma-agent/herma/internal/keyring"
	"github.com/herma-agent/herma/internal/stack"
	"github.com/herma-agent/herma/internal/store"
)

// retryInterval is how soon a profile that could not be served is tried again, unless a client asks for it before.
const retryInterval = 30 * time.Second

var errStopping = errors.New("the daemon is stopping")

// roster serves the profiles other than the default one. Trouble in one of them stops no other.
type roster struct {
	root  *process
	stack *stack.Stack
	// opened is closed once each profile that was there at the start is served, or has failed.
	opened chan struct{}
	// rings maps a profile's home to its keys, for the log that all share.
	rings sync.Map
	// removing lets one profile be removed at a time.
	removing sync.Mutex
	running  sync.WaitGroup

	mu     sync.Mutex
	stints map[home.Home]*stint
	closed bool
	// stopOpening ends what [roster.open] does in the background.
	stopOpening context.CancelFunc
}

// stint is one attempt to serve a profile.
type stint struct {
	id   string
	stop context.CancelFunc
	// db is set while the database is open.
	db atomic.Pointer[store.Store]
	// process is set once ready is closed, and err once ended is.
	ready, ended chan struct{}
	process      *process
	err          error
}

func (s *stint) hasEnded() bool {
	select {
	case <-s.ended:
		return true
	default:
		return false
	}
}

// await returns the profile's part of the daemon, once it takes tasks.
func (s *stint) await(ctx context.Context) (*process, error) {
	select {
	case <-s.ready:
	case <-s.ended:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if s.hasEnded() {
		return nil, cmp.Or(s.err, errStopping)
	}
	return s.process, nil
}

func newRoster(root *process) *roster {
	r := &roster{root: root, opened: make(chan struct{}), stints: map[home.Home]*stint{}}
	if len(root.Home.Profiles()) == 0 {
		close(r.opened)
	}
	return r
}

// open takes up every profile, and finishes the deletions that were cut short.
func (r *roster) open(ctx context.Context) {
	var stints []*stint
	for _, h := range r.root.Home.Profiles() {
		if s, err := r.takeUp(ctx, h); err == nil {
			stints = append(stints, s)
		} else if !errors.Is(err, home.ErrDeleted) {
			slog.Error("serve a profile", "profile", h.Profile(), "error", err)
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	r.stopOpening = cancel
	r.running.Go(func() {
		for _, s := range stints {
			_, _ = s.await(ctx) // It logs its own failure.
		}
		select {
		case <-r.opened:
		default:
			close(r.opened)
		}
		r.finishRemovals(ctx)
	})
}

// takeUp returns a profile's current stint, and begins one if there is none.
func (r *roster) takeUp(ctx context.Context, h home.Home) (*stint, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return nil, errStopping
	}
	id, err := h.ProfileID()
	if err != nil {
		return nil, err
	}
	last := r.stints[h]
	if last != nil && last.id == id && !last.hasEnded() {
		return last, nil
	}
	// A folder that was renamed or replaced by hand leaves a stint behind, which must end first.
	var stale []*stint
	for other, s := range r.stints {
		if other == h || s.id == id {
			s.stop()
			stale = append(stale, s)
			delete(r.stints, other)
		}
	}
	s := &stint{id: id, ready: make(chan struct{}), ended: make(chan struct{})}
	ctx, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	r.stints[h] = s
	r.running.Go(func() {
		for _, earlier := range stale {
			<-earlier.ended
		}
		err := r.run(ctx, h, s)
		if ctx.Err() != nil {
			close(s.ended)
			return
		}
		s.err = fmt.Errorf("the profile %s cannot be served: %w", h.Profile(), err)
		// A fault that lasts is logged once.
		if last == nil || last.err == nil || last.err.Error() != s.err.Error() {
			slog.Error("serve a profile", "profile", h.Profile(), "error", err)
		}
		close(s.ended)
		select {
		case <-ctx.Done():
		case <-time.After(retryInterval):
			_, _ = r.takeUp(ctx, h) // It has been deleted, or the daemon is stopping.
		}
	})
	return s, nil
}

// run serves a profile until ctx ends, or it fails.
func (r *roster) run(ctx context.Context, h home.Home, s *stint) error {
	cfg, err := config.Load(h)
	if err != nil {
		return err
	}
	p := newProcess(h, cfg)
	r.rings.Store(h, p.keys)
	token, err := p.token()
	if err != nil {
		return err
	}
	services, err := stack.Provide(ctx, r.stack.Services, h, cfg)
	if err != nil {
		return err
	}
	release, err := r.stack.Admit(&services, token)
	if err != nil {
		return err
	}
	defer release()
	p.keys.Add(keyring.Key{Name: "HERMA_MEILISEARCH_KEY", Secret: services.Meilisearch.APIKey}, keyring.Key{Name: "HERMA_TEMPORAL_API_KEY", Secret: services.Temporal.APIKey})
	if p.info.Services = services; !cfg.Search.Meilisearch.Enabled {
		p.info.NoMeilisearch = stack.ErrMeilisearchOff.Error()
	} else if services.Meilisearch.URL == "" {
		p.info.NoMeilisearch = r.root.info.NoMeilisearch
	}
	db, err := p.openDatabase(ctx, services)
	if err != nil {
		return err
	}
	defer db.Close()
	s.db.Store(db)
	defer s.db.Store(nil)
	port, err := r.stack.ProfilePort(h)
	if err != nil {
		return err
	}
	return p.serve(ctx, db, port, func(address string, routes http.Handler) error {
		if err := p.listen(ctx, address, routes); err != nil {
			return err
		}
		s.process = p
		close(s.ready)
		return nil
	})
}

// letGo stops serving a profile, and waits for that.
func (r *roster) letGo(h home.Home) {
	r.mu.Lock()
	s := r.stints[h]
	delete(r.stints, h)
	r.mu.Unlock()
	if s != nil {
		s.stop()
		<-s.ended
	}
	r.rings.Delete(h)
}

// close stops every profile, and waits for that.
func (r *roster) close() {
	r.mu.Lock()
	r.closed = true
	if r.stopOpening != nil {
		r.stopOpening()
	}
	for _, s := range r.stints {
		s.stop()
	}
	r.mu.Unlock()
	r.running.Wait()
}

// attach is [process.attach] for the profile that the request names.
func (r *roster) attach(w http.ResponseWriter, request *http.Request) {
	h, err := r.root.Home.OfProfile(request.PathValue("name"))
	var s *stint
	if err == nil {
		s, err = r.takeUp(request.Context(), h)
	}
	var p *process
	if err == nil {
		p, err = s.await(request.Context())
	}
	if err != nil {
		r.refuse(w, err)
		return
	}
	p.attach(w, request)
}

// refuse gives a reason that the client shows as it is.
func (r *roster) refuse(w http.ResponseWriter, err error) {
	status := http.StatusConflict
	if errors.Is(err, errStopping) {
		status = http.StatusServiceUnavailable
	}
	http.Error(w, r.root.keys.Redact(r.redact(err.Error())), status)
}

// searchEdition returns what changes whenever text is erased in any profile, since one private Meilisearch holds them all.
func (r *roster) searchEdition(root *store.Store) func(context.Context) (string, error) {
	// What was last seen stands in while a profile's database is away.
	seen := map[string]string{}
	return func(ctx context.Context) (string, error) {
		select {
		case <-r.opened:
		case <-ctx.Done():
			return "", ctx.Err()
		}
		edition, err := root.SearchEdition(ctx)
		for id, db := range r.databases() {
			if own, err := db.SearchEdition(ctx); err == nil && own != neverErased {
				seen[id] = own
			}
		}
		for _, id := range slices.Sorted(maps.Keys(seen)) {
			edition += ", " + id + " " + seen[id]
		}
		return edition, err
	}
}

// neverErased is the search edition of a new database. It is passed over, so that a new profile empties no index.
const neverErased = "0 "

// databases returns those that are open, by their profile's id.
func (r *roster) databases() map[string]*store.Store {
	r.mu.Lock()
	defer r.mu.Unlock()
	open := map[string]*store.Store{}
	for _, s := range r.stints {
		if db := s.db.Load(); db != nil {
			open[s.id] = db
		}
	}
	return open
}

func (r *roster) redact(s string) string {
	for _, ring := range r.rings.Range {
		s = ring.(*keyring.Ring).Redact(s)
	}
	return s
}

// masking masks every profile's secrets in each write to w.
func (r *roster) masking(w io.Writer) io.Writer { return maskingWriter{r, w} }

type maskingWriter struct {
	roster *roster
	to     io.Writer
}

func (w maskingWriter) Write(p []byte) (int, error) {
	if _, err := io.WriteString(w.to, w.roster.redact(string(p))); err != nil {
		return 0, err
	}
	return len(p), nil
}
