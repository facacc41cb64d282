package serve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/daemon"
	"github.com/herma-agent/herma/internal/home"
	"github.com/herma-agent/herma/internal/keyring"
	"github.com/herma-agent/herma/internal/stack"
	"github.com/herma-agent/herma/internal/store"
)

var errStopping = errors.New("the daemon is stopping")

// roster serves the profiles other than the default one. Trouble in one of them stops no other.
type roster struct {
	root  *process
	stack *stack.Stack
	// opened is closed once each profile that was there at the start is served, or has failed.
	opened     chan struct{}
	markOpened func()
	// rings maps a profile's home to its keys, for the log that all share.
	rings sync.Map
	// faults maps a profile's home to the fault that was logged last.
	faults  sync.Map
	running sync.WaitGroup

	// removing lets one profile be removed at a time, and guards removed: the daemon may be done before the client asks.
	removing sync.Mutex
	removed  map[home.Home]daemon.Removal

	mu     sync.Mutex
	stints map[home.Home]*stint
	closed bool
	// stopWatching ends what [roster.open] does in the background.
	stopWatching context.CancelFunc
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
	r := &roster{root: root, opened: make(chan struct{}), stints: map[home.Home]*stint{}, removed: map[home.Home]daemon.Removal{}}
	r.markOpened = sync.OnceFunc(func() { close(r.opened) })
	if len(root.Home.Profiles()) == 0 {
		r.markOpened()
	}
	return r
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
	if last := r.stints[h]; last != nil && last.id == id && !last.hasEnded() {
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
		defer close(s.ended)
		defer s.stop()
		if err := r.run(ctx, h, s); ctx.Err() == nil {
			s.err = fmt.Errorf("the profile %s cannot be served: %w", h.Profile(), err)
			r.logFault(h, s.err)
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
		r.faults.Delete(h)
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
	if r.stopWatching != nil {
		r.stopWatching()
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
