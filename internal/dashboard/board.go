package dashboard

import (
	"context"
	"log/slog"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"crawlrun/internal/report"
	"crawlrun/internal/specset"
	"crawlrun/internal/store"
	"crawlrun/internal/xslices"
	"crawlrun/runner/crawl"
)

// Board shows several specs. It is safe for concurrent use.
type Board struct {
	specs  func() []specset.Spec
	stores Stores

	mu sync.Mutex
	// members is nil once the board is closed.
	members map[*crawl.Plan]*member
	leaving sync.WaitGroup
}

// A member is one version of a spec, from the first look at it until it changes or goes.
type member struct {
	*watcher
	lender *lender
	cancel context.CancelFunc
	// pages is made when first asked for, since most are never opened.
	pages    func() http.Handler
	sampling atomic.Bool
}

// A seat is a spec's place on the board. Its name is unique there, and its member is nil if it has no plan.
type seat struct {
	specset.Spec
	name string
	*member
}

// NewBoard calls specs at each look, so it shows whichever there are by then.
func NewBoard(specs func() []specset.Spec, stores Stores) *Board {
	return &Board{specs: specs, stores: stores, members: map[*crawl.Plan]*member{}}
}

// Lines reads the status of every spec.
func (b *Board) Lines() report.Lines {
	return xslices.Map(b.look(), func(s sight) report.Line { return s.line })
}

// Serve serves the board, and logs where.
func (b *Board) Serve(address Address, log *slog.Logger) (stop func(), err error) {
	return serve(address, b.routes(), log)
}

// Close returns once no store is open.
func (b *Board) Close() {
	b.mu.Lock()
	b.replace(nil)
	b.mu.Unlock()
	b.leaving.Wait()
}

func (b *Board) routes() http.Handler {
	mux := commonRoutes(b.look)
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		render(w, http.StatusOK, boardPage(), newBoardView(b.look()))
	})
	mux.HandleFunc("GET /specs/{name}/{rest...}", func(w http.ResponseWriter, r *http.Request) {
		for _, s := range b.seats() {
			if s.name == r.PathValue("name") && s.member != nil {
				inner := r.Clone(r.Context())
				inner.URL.Path, inner.URL.RawPath = "/"+r.PathValue("rest"), ""
				s.pages().ServeHTTP(w, inner)
				return
			}
		}
		http.Error(w, "no spec of this name is loaded; the front page lists them", http.StatusNotFound)
	})
	return mux
}

// look reads all the stores at once, so that those which are down delay it only once.
func (b *Board) look() []sight {
	seats := b.seats()
	sights := make([]sight, len(seats))
	var reading sync.WaitGroup
	for i, s := range seats {
		reading.Go(func() { sights[i] = s.look() })
	}
	reading.Wait()
	return sights
}

// look also begins to sample a run that it finds under way, until that ends.
func (s seat) look() sight {
	if s.member == nil {
		return see(s.Spec, s.name, nil)
	}
	now := see(s.Spec, s.name, s.watcher)
	if now.line.State == report.Running && s.sampling.CompareAndSwap(false, true) {
		go func() {
			s.sample(func(snap store.Snapshot) bool { return snap.Run.Open && snap.HasLeader })
			s.sampling.Store(false)
		}()
	}
	return now
}

// seats brings the members up to date with the specs.
func (b *Board) seats() []seat {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.members == nil {
		return nil
	}
	specs := b.specs()
	seats, members := make([]seat, len(specs)), map[*crawl.Plan]*member{}
	for i, name := range namesOf(specs) {
		seats[i] = seat{Spec: specs[i], name: name}
		if plan := specs[i].Plan; plan != nil {
			if members[plan] = b.members[plan]; members[plan] == nil {
				members[plan] = b.newMember(plan)
			}
			seats[i].member = members[plan]
		}
	}
	b.replace(members)
	return seats
}

func (b *Board) replace(members map[*crawl.Plan]*member) {
	for plan, m := range b.members {
		if members[plan] == nil {
			m.cancel()
			b.leaving.Go(m.lender.close)
		}
	}
	b.members = members
}

func (b *Board) newMember(plan *crawl.Plan) *member {
	ctx, cancel := context.WithCancel(context.Background())
	m := &member{lender: &lender{Stores: b.stores, plan: plan}, cancel: cancel}
	m.watcher = &watcher{plan: plan, store: m.lender.lend, ctx: ctx}
	m.pages = sync.OnceValue(func() http.Handler {
		return routes(m.watcher, func() sight {
			for _, s := range b.seats() {
				if s.member == m {
					return s.look()
				}
			}
			return see(specset.Spec{Plan: plan}, plan.Spec.Name, m.watcher) // it has just been replaced
		})
	})
	return m
}

// namesOf gives each spec its name or, if another has that, its path. One that has not loaded goes by its
// file's stem, and takes no name from one that has.
func namesOf(specs []specset.Spec) []string {
	names, taken := make([]string, len(specs)), map[string]bool{}
	give := func(i int, name string) {
		if taken[name] {
			name = filepath.ToSlash(specs[i].Path)
		}
		names[i], taken[name] = name, true
	}
	for i, s := range specs {
		if s.Plan != nil {
			give(i, s.Plan.Spec.Name)
		}
	}
	for i, s := range specs {
		if s.Plan == nil {
			give(i, strings.TrimSuffix(filepath.Base(s.Path), filepath.Ext(s.Path)))
		}
	}
	return names
}
