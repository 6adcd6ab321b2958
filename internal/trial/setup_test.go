package trial

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"crawlrun/runner/crawl"
	"crawlrun/schema"
)

const token = "tk-0123456789"

// shopParsers reads the pages of newShop.
const shopParsers = `
parsers:
  list:
    follow: [{select: a.book, parse: book, with: {shelf: {expr: '"poetry"'}}}]
  book:
    items:
      book:
        fields:
          title: {select: h1, required: true}
          price: {select: .price, type: decimal}
`

// shop is a loopback site that records its requests.
type shop struct {
	*httptest.Server
	mu       sync.Mutex
	requests []*http.Request
}

func newShop(t *testing.T) *shop {
	s := new(shop)
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.requests = append(s.requests, r)
		s.mu.Unlock()
		w.Header().Set("Content-Type", "text/html")
		switch r.URL.Path {
		case "/robots.txt":
			fmt.Fprint(w, "User-agent: *\nDisallow: /cart")
		case "/sitemap.xml":
			fmt.Fprintf(w, "<urlset><url><loc>http://%s/book/2</loc></url></urlset>", r.Host)
		case "/signin":
			http.SetCookie(w, &http.Cookie{Name: "sid", Value: "session-4711"})
		case "/refuse":
			w.WriteHeader(http.StatusForbidden)
		case "/old":
			http.Redirect(w, r, "/book/1", http.StatusFound)
		case "/echo":
			w.Header().Set("X-Unread", "1")
			fmt.Fprintf(w, "<h1>%s %s</h1>", r.Header.Get("X-Token"), r.Header.Get("Cookie"))
		case "/":
			fmt.Fprint(w, `<a class=book href=/book/1>one</a> <a class=book href=/book/2>two</a>`)
		default:
			fmt.Fprint(w, `<h1>Odes</h1><p class=price>12.50</p>`)
		}
	}))
	t.Cleanup(s.Close)
	return s
}

// paths lists what was requested, in order.
func (s *shop) paths() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var paths []string
	for _, r := range s.requests {
		paths = append(paths, r.URL.Path)
	}
	return strings.Join(paths, " ")
}

func (s *shop) lastHeader(name string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests[len(s.requests)-1].Header.Get(name)
}

// load compiles a spec in which SITE stands for the shop's URL, and every variable holds token.
func load(t *testing.T, s *shop, spec string) (*Trial, *Fetcher) {
	t.Helper()
	path := writeFile(t, t.TempDir(), "spec.yaml", strings.ReplaceAll(spec, "SITE", s.URL))
	plan, diags := crawl.Load(path, schema.Options{LookupEnv: func(string) (string, bool) { return token, true }}, crawl.Connections{})
	if diags.Failed() {
		t.Fatal(diags.List)
	}
	trial := New(plan, "try", time.Now())
	fetcher := trial.Fetcher("test")
	t.Cleanup(fetcher.Close)
	return trial, fetcher
}

func writeFile(t *testing.T, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func try(t *testing.T, f *Fetcher, to Target) Report {
	t.Helper()
	report, err := f.Try(t.Context(), to, nil)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func want[T comparable](t *testing.T, what string, got, wanted T) {
	t.Helper()
	if got != wanted {
		t.Errorf("%s: got %v, want %v", what, got, wanted)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got %v, want an error with %q", err, part)
	}
}
