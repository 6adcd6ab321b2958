package e2e

import (
	"encoding/csv"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"crawlrun/internal/sqldb"
	"crawlrun/internal/testserver"
	"crawlrun/internal/testsite"
	"crawlrun/internal/value"
)

// A project is a user's folder, with spec.yaml in it.
type project struct {
	t     *testing.T
	dir   string
	env   []string
	stdin io.Reader
	// wrapper is a command to run crawlrun under.
	wrapper []string
}

// newProject writes the spec, with base in the place of BASE and of the
// address that the test site's own specs have.
func newProject(t *testing.T, base, spec string) *project {
	p := &project{t: t, dir: t.TempDir()}
	p.write("spec.yaml", strings.NewReplacer("BASE", base, "http://127.0.0.1:8700", base).Replace(spec))
	return p
}

// onBothStores runs a test on the embedded store and on a Redis of its own.
// The test passes each of its projects through use.
func onBothStores(t *testing.T, test func(t *testing.T, use func(*project) *project)) {
	t.Parallel()
	t.Run("embedded", func(t *testing.T) {
		t.Parallel()
		test(t, func(p *project) *project { return p })
	})
	t.Run("redis", func(t *testing.T) {
		t.Parallel()
		url := testserver.Redis(t).URL()
		test(t, func(p *project) *project { return p.setenv("CRAWLRUN_REDIS", url) })
	})
}

func (p *project) setenv(name, value string) *project {
	p.env = append(p.env, name+"="+value)
	return p
}

func (p *project) path(name string) string { return filepath.Join(p.dir, name) }

func (p *project) write(name, content string) {
	p.t.Helper()
	must(p.t, os.MkdirAll(filepath.Dir(p.path(name)), 0o755))
	must(p.t, os.WriteFile(p.path(name), []byte(content), 0o644))
}

func (p *project) read(name string) string {
	p.t.Helper()
	data, err := os.ReadFile(p.path(name))
	must(p.t, err)
	return string(data)
}

// edit replaces text in the spec.
func (p *project) edit(old, with string) {
	p.t.Helper()
	spec := p.read("spec.yaml")
	holds(p.t, spec, old)
	p.write("spec.yaml", strings.Replace(spec, old, with, 1))
}

// firstColumn reads the first column of a CSV file, without its header.
func (p *project) firstColumn(name string) (cells []string) {
	p.t.Helper()
	records, err := csv.NewReader(strings.NewReader(p.read(name))).ReadAll()
	must(p.t, err)
	for _, record := range records[1:] {
		cells = append(cells, record[0])
	}
	return cells
}

// A database is one that the test and crawlrun both use.
type database struct {
	t   *testing.T
	db  *sqldb.DB
	url string
}

func openDatabase(t *testing.T, url string) *database {
	t.Helper()
	db, err := sqldb.Open(t.Context(), url, "", sqldb.Options{})
	must(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return &database{t, db, url}
}

func (p *project) sqlite(name string) *database { return openDatabase(p.t, "sqlite:"+p.path(name)) }

func (d *database) exec(statements ...string) {
	d.t.Helper()
	for _, statement := range statements {
		_, err := d.db.ExecContext(d.t.Context(), statement)
		must(d.t, err)
	}
}

// rows gives each row of a query as its values, with a bar between them.
func (d *database) rows(query string) (lines []string) {
	d.t.Helper()
	rows, err := d.db.QueryContext(d.t.Context(), query)
	must(d.t, err)
	defer rows.Close()
	scanner, err := d.db.Scanner(rows)
	must(d.t, err)
	for rows.Next() {
		row, err := scanner.Row()
		must(d.t, err)
		var cells []string
		for _, name := range scanner.Names {
			cells = append(cells, value.Text(row[name]))
		}
		lines = append(lines, strings.Join(cells, "|"))
	}
	must(d.t, rows.Err())
	return lines
}

// serve puts a handler on loopback until the test ends, and returns its URL.
func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server.URL
}

func catalogue(t *testing.T, opts testsite.Options) (site *testsite.Site, base string) {
	site = testsite.New(opts)
	return site, serve(t, site)
}

// answers is what a crawl of the site must give, as lines of JSON.
func answers(t *testing.T, site *testsite.Site) []string {
	var all strings.Builder
	must(t, site.WriteAnswers(&all))
	return lines(all.String())
}

func answerIDs(site *testsite.Site) (ids []string) {
	for _, book := range site.Answers() {
		ids = append(ids, fmt.Sprint(book.ID))
	}
	return ids
}

// A smallSite is a test's own pages. It has no robots.txt, and counts visits.
type smallSite struct {
	base   string
	mu     sync.Mutex
	visits map[string]int
}

// pages serves a function that is told which visit to its URL this is, from 1.
func pages(t *testing.T, page func(w http.ResponseWriter, r *http.Request, visit int)) *smallSite {
	s := &smallSite{visits: map[string]int{}}
	s.base = serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/robots.txt" {
			http.NotFound(w, r)
			return
		}
		s.mu.Lock()
		s.visits[r.RequestURI]++
		visit := s.visits[r.RequestURI]
		s.mu.Unlock()
		page(w, r, visit)
	}))
	return s
}

// hits counts the visits to the URLs that begin with prefix.
func (s *smallSite) hits(prefix string) (n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for uri, visits := range s.visits {
		if strings.HasPrefix(uri, prefix) {
			n += visits
		}
	}
	return n
}

func lines(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })
}

// sameRows checks that got holds each of want as often as want does, in any order.
func sameRows(t *testing.T, got, want []string) {
	t.Helper()
	surplus := map[string]int{}
	for _, row := range got {
		surplus[row]++
	}
	for _, row := range want {
		surplus[row]--
	}
	var wrong []string
	for row, n := range surplus {
		if n != 0 {
			wrong = append(wrong, fmt.Sprintf("%+d %s", n, row))
		}
	}
	if len(wrong) > 0 {
		slices.Sort(wrong)
		t.Errorf("got %d rows, want %d; %d differ, such as:\n%s", len(got), len(want), len(wrong), strings.Join(wrong[:min(len(wrong), 10)], "\n"))
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
