// Package testsite is a library catalogue whose right answers are known, for
// end-to-end tests and benchmarks.
//
// Every page is a function of the Options and its URL. The shelves, the API
// and the sitemap lead to the same books, and a crawl that retries gets all of
// them whatever the faults.
//
//	/shelf/1            20 links to books, and links to further shelves
//	/stock/1            the same 20 books as a table, with a pager
//	/book/7             one book
//	/api/books?cursor=  the books as JSON, 50 at a time
//	/sitemap.xml        an index of sitemaps of 1,000 books each
//	/robots.txt         forbids /loans/, which every page links to
//	/_answers           what a crawl must give, as JSON Lines
//	/_stats             Stats as JSON, without Hits
//
// The last two are never counted, delayed or refused.
package testsite

import (
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

// FullPage is the PageSize of a typical page on the web.
const FullPage = 37_000

const forbiddenPath = "/loans/"

// Options say how large the site is and how badly it behaves.
type Options struct {
	// Books is the number of books, which have the ids 1 to Books.
	Books int
	// PageSize is about how many bytes a book's page has. Zero is the least, about 600.
	PageSize int
	// Latency delays each answer but a 429.
	Latency time.Duration
	// Rate is the number of requests in one second above which the answer
	// is 429 with Retry-After. Zero is no limit.
	Rate int
	// Faults makes the first visit to 4 books in 50 go wrong; see Site.Fault.
	Faults bool
	// MissingEvery makes a 404 of each book whose id it divides. Such a book is
	// still on its shelf and in the sitemap, but not in the API or the answers.
	MissingEvery int
	// Design changes the markup of the shelves, the stock lists and the books.
	Design Design
	// SaleEvery takes a tenth off the price of each book whose id it divides. Its page
	// still shows the old price: struck out, and as that of another edition.
	SaleEvery int
}

// Site is the catalogue's http.Handler.
type Site struct {
	opts       Options
	layout     layout
	routes     *http.ServeMux
	meter      meter
	redesigned atomic.Bool
}

// New returns a site that has had no visit.
func New(opts Options) *Site {
	s := &Site{opts: opts, layout: newLayout(opts.PageSize), routes: http.NewServeMux()}
	s.meter.hits = map[string]int{}
	s.routes.Handle("GET /{$}", http.RedirectHandler("/shelf/1", http.StatusFound))
	s.routes.HandleFunc("GET /shelf/{n}", s.serveShelf)
	s.routes.HandleFunc("GET /stock/{n}", s.serveStock)
	s.routes.HandleFunc("GET /book/{n}", s.serveBook)
	s.routes.HandleFunc("GET /api/books", s.serveAPI)
	s.routes.HandleFunc("GET /sitemap.xml", s.serveSitemapIndex)
	s.routes.HandleFunc("GET /sitemap/{n}", s.serveSitemap)
	s.routes.HandleFunc("GET /robots.txt", func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, "User-agent: *\nDisallow: "+forbiddenPath+"\n\nSitemap: "+origin(r)+"/sitemap.xml\n")
	})
	s.routes.HandleFunc("GET "+forbiddenPath, func(w http.ResponseWriter, _ *http.Request) {
		s.layout.serve(w, "Your loans", "<p>Nothing is on loan.</p>")
	})
	return s
}

// Redesign renames the class of the price element, or gives it its name back.
func (s *Site) Redesign(on bool) { s.redesigned.Store(on) }

func (s *Site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch r.URL.Path {
	case "/_answers":
		w.Header().Set("Content-Type", "application/jsonl")
		_ = s.WriteAnswers(w) // it fails only if the client has gone
	case "/_stats":
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(s.meter.totals())
	default:
		s.visit(w, r)
	}
}

func (s *Site) visit(w http.ResponseWriter, r *http.Request) {
	if !s.meter.enter(r.URL.RequestURI(), strings.HasPrefix(r.URL.Path, forbiddenPath), s.opts.Rate) {
		w.Header().Set("Retry-After", "1")
		http.Error(w, "Too many requests.", http.StatusTooManyRequests)
		return
	}
	if s.opts.Latency > 0 {
		select {
		case <-time.After(s.opts.Latency):
		case <-r.Context().Done():
		}
	}
	// A client may send its next request as soon as it has the last byte, which
	// is before a handler returns. So the request is counted out first, or PeakInFlight would be too high.
	s.meter.leave()
	s.routes.ServeHTTP(w, r)
}

// number reads the path's last segment, and answers 404 unless it is from 1 to last.
func number(w http.ResponseWriter, r *http.Request, last int) (n int, ok bool) {
	n, err := strconv.Atoi(r.PathValue("n"))
	if err != nil || n < 1 || n > last {
		http.NotFound(w, r)
		return 0, false
	}
	return n, true
}

// parts is how many lists of size books the catalogue fills. The first exists even if empty.
func (s *Site) parts(size int) int { return max(1, (s.opts.Books+size-1)/size) }

// span gives the first and last id of the nth list of size books.
func (s *Site) span(n, size int) (first, last int) {
	return (n-1)*size + 1, min(n*size, s.opts.Books)
}

func origin(r *http.Request) string {
	if r.TLS != nil {
		return "https://" + r.Host
	}
	return "http://" + r.Host
}
