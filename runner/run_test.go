package runner

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"go.uber.org/goleak"

	"crawlrun/internal/store"
	"crawlrun/internal/testsite"
	"crawlrun/runner/crawl"
	"crawlrun/schema"
)

// These tests run real crawls in this process, so that the race detector and
// goleak see the worker and the coordinator.

const books = 60

// A project is a spec, its embedded store, and the site that it crawls.
type project struct {
	t    *testing.T
	dir  string
	site *testsite.Site
	url  string
	// onBook, if set, is called for each request of a book, and may answer it.
	onBook atomic.Pointer[func(http.ResponseWriter, *http.Request) (answered bool)]
}

// newProject fails the test if any goroutine is left at its end.
func newProject(t *testing.T, extra string) *project {
	t.Cleanup(func() { goleak.VerifyNone(t) })
	p := &project{t: t, dir: t.TempDir(), site: testsite.New(testsite.Options{Books: books})}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if on := p.onBook.Load(); on == nil || !strings.HasPrefix(r.URL.Path, "/book/") || !(*on)(w, r) {
			p.site.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	p.url = server.URL
	spec := strings.Replace(testsite.ShelvesSpec, "    rules:\n", "    rules:\n      - {when: status == 402, then: stop}\n", 1)
	if err := os.WriteFile(filepath.Join(p.dir, "spec.yaml"), []byte(spec+extra), 0o600); err != nil {
		t.Fatal(err)
	}
	return p
}

func (p *project) open() (*crawl.Plan, *crawl.Store) {
	p.t.Helper()
	plan, diags := crawl.Load(filepath.Join(p.dir, "spec.yaml"), schema.Options{Vars: map[string]string{"base": p.url, "concurrency": "4"}}, crawl.Connections{})
	if diags.Failed() {
		p.t.Fatal(diags.List)
	}
	if err := plan.SetOutput(filepath.Join(p.dir, "books.jsonl")); err != nil {
		p.t.Fatal(err)
	}
	st, err := plan.OpenStore(p.t.Context(), "", true)
	if err != nil {
		p.t.Fatal(err)
	}
	return plan, st
}

func (p *project) options(role crawl.Role) crawl.Options {
	return crawl.Options{Role: role, Log: slog.New(slog.NewTextHandler(p.t.Output(), nil))}
}

func (p *project) run(ctx context.Context, opts crawl.Options) (End, error) {
	plan, st := p.open()
	defer st.Close()
	return Run(ctx, plan, st, opts)
}

func (p *project) runTo(ctx context.Context, want End, opts crawl.Options) {
	p.t.Helper()
	if end, err := p.run(ctx, opts); err != nil || end != want {
		p.t.Fatalf("Run gave %v, %v; want %v", end, err, want)
	}
}

// fromBook has answer take the nth request for a book, and all later ones.
func (p *project) fromBook(n int64, answer http.HandlerFunc) {
	var seen atomic.Int64
	p.onBook.Store(new(func(w http.ResponseWriter, r *http.Request) bool {
		taken := seen.Add(1) >= n
		if taken {
			answer(w, r)
		}
		return taken
	}))
}

// stored counts the books in the output, and fails the test if one is there twice.
func (p *project) stored() int {
	p.t.Helper()
	text, err := os.ReadFile(filepath.Join(p.dir, "books.jsonl"))
	if err != nil {
		p.t.Fatal(err)
	}
	ids := map[int]bool{}
	for line := range bytes.Lines(text) {
		var book struct{ ID int }
		if err := json.Unmarshal(line, &book); err != nil || ids[book.ID] {
			p.t.Fatalf("%s is repeated or unreadable: %v", line, err)
		}
		ids[book.ID] = true
	}
	return len(ids)
}

func (p *project) wantStored(want int) {
	p.t.Helper()
	if got := p.stored(); got != want {
		p.t.Fatalf("%d books are stored, want %d", got, want)
	}
}

// finishes runs the crawl, or what is left of it, on a site that works.
func (p *project) finishes() {
	p.t.Helper()
	p.onBook.Store(nil)
	p.runTo(p.t.Context(), Finished, p.options(crawl.RoleAll))
	p.wantStored(books)
}

func TestRunFinishes(t *testing.T) { newProject(t, "").finishes() }

func TestWorkersAndACoordinatorFinishInTheirOwnRoles(t *testing.T) {
	p := newProject(t, "")
	plan, st := p.open()
	defer st.Close()
	// A worker exits only for a run that it saw open, so none ends until both have had a book.
	agents, both := sync.Map{}, make(chan struct{})
	var count atomic.Int64
	p.onBook.Store(new(func(_ http.ResponseWriter, r *http.Request) bool {
		if _, known := agents.LoadOrStore(r.UserAgent(), true); !known && count.Add(1) == 2 {
			close(both)
		}
		select {
		case <-both:
		case <-r.Context().Done():
		}
		return false
	}))
	var running sync.WaitGroup
	for i, role := range []crawl.Role{crawl.RoleWorker, crawl.RoleWorker, crawl.RoleCoordinator} {
		opts := p.options(role)
		opts.Version, opts.Concurrency = strconv.Itoa(i), 1
		running.Go(func() {
			if end, err := Run(t.Context(), plan, st, opts); err != nil || end != Finished {
				t.Errorf("the %s gave %v, %v", role, end, err)
			}
		})
	}
	running.Wait()
	p.wantStored(books)
}

func TestRunCancelledWithFetchesOpenStoresWhatEndedAndResumes(t *testing.T) {
	p := newProject(t, "")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	p.fromBook(21, func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	})
	p.runTo(ctx, Interrupted, p.options(crawl.RoleAll))
	p.wantStored(20)
	p.finishes()
}

func TestRunStopsAtItsLimitAndResumes(t *testing.T) {
	p := newProject(t, "")
	opts := p.options(crawl.RoleAll)
	opts.Limit = 25
	p.runTo(t.Context(), Limited, opts)
	if n := p.stored(); n < opts.Limit-p.site.Shelves() || n >= opts.Limit {
		t.Fatalf("%d pages gave %d books", opts.Limit, n)
	}
	p.finishes()
}

func TestRunStoppedByARuleResumes(t *testing.T) {
	p := newProject(t, "")
	p.fromBook(21, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusPaymentRequired) })
	_, err := p.run(t.Context(), p.options(crawl.RoleAll))
	if _, stopped := errors.AsType[*crawl.StoppedError](err); !stopped {
		t.Fatalf("Run gave %v, want a stop", err)
	}
	p.wantStored(20)
	p.finishes()
}

func TestFailedPagesAreRetriedIntoTheSameRun(t *testing.T) {
	p := newProject(t, "retry: {retries: 0}\n")
	p.fromBook(51, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadRequest) })
	opts := p.options(crawl.RoleAll)
	p.runTo(t.Context(), Finished, opts)
	p.wantStored(50)
	p.onBook.Store(nil)
	opts.Retry = &crawl.Retry{}
	p.runTo(t.Context(), Finished, opts)
	p.wantStored(books)
}

func TestCoordinatorThatFailsEndsTheWorker(t *testing.T) {
	for hook, wantRequests := range map[string]bool{"begin": false, "end": true} {
		t.Run(hook, func(t *testing.T) {
			p := newProject(t, "hooks: {"+hook+": [{run: [./no-such-program]}]}\n")
			if _, err := p.run(t.Context(), p.options(crawl.RoleAll)); err == nil || !strings.Contains(err.Error(), "the hook failed") {
				t.Fatalf("Run gave %v, want the hook's failure", err)
			}
			if n := p.site.Requests(); n > 0 != wantRequests {
				t.Errorf("the site got %d requests", n)
			}
		})
	}
}

// failingQueue is a store on which every turn of a worker fails once broken is set.
type failingQueue struct {
	store.Store
	broken *atomic.Bool
}

var errDisk = errors.New("the disk is broken")

func (q failingQueue) Exchange(ctx context.Context, turn store.Turn) (store.Reply, error) {
	if q.broken.Load() {
		return store.Reply{}, errDisk
	}
	return q.Store.Exchange(ctx, turn)
}

func TestWorkerThatFailsEndsTheCoordinator(t *testing.T) {
	p := newProject(t, "")
	var broken atomic.Bool
	p.fromBook(21, func(w http.ResponseWriter, r *http.Request) {
		broken.Store(true)
		p.site.ServeHTTP(w, r)
	})
	plan, st := p.open()
	st.Store = failingQueue{st.Store, &broken}
	_, err := Run(t.Context(), plan, st, p.options(crawl.RoleAll))
	if closed := st.Close(); !errors.Is(err, errDisk) || closed != nil {
		t.Fatalf("Run gave %v, and Close %v", err, closed)
	}
	p.finishes()
}
