package testsite

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

const (
	apiSize     = 50
	sitemapSize = 1000

	// cursorPrefix has characters that a client must escape in a query.
	cursorPrefix = "at+/="
	sitemapSpace = "http://www.sitemaps.org/schemas/sitemap/0.9"
)

type apiPage struct {
	Books []Book  `json:"books"`
	Next  *string `json:"next"`
}

func (s *Site) serveAPI(w http.ResponseWriter, r *http.Request) {
	n := 1
	if cursor := r.URL.Query().Get("cursor"); cursor != "" {
		var err error
		if n, err = strconv.Atoi(strings.TrimPrefix(cursor, cursorPrefix)); err != nil || n < 1 || n > s.parts(apiSize) {
			http.Error(w, "Unknown cursor.", http.StatusBadRequest)
			return
		}
	}
	answer := apiPage{Books: slices.AppendSeq([]Book{}, s.books(s.span(n, apiSize)))}
	if n < s.parts(apiSize) {
		answer.Next = new(cursorPrefix + strconv.Itoa(n+1))
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(answer) // it fails only if the client has gone
}

func (s *Site) serveSitemapIndex(w http.ResponseWriter, r *http.Request) {
	writeSitemap(w, "sitemapindex", "sitemap", origin(r)+"/sitemap/", 1, s.parts(sitemapSize))
}

func (s *Site) serveSitemap(w http.ResponseWriter, r *http.Request) {
	if n, ok := number(w, r, s.parts(sitemapSize)); ok {
		first, last := s.span(n, sitemapSize)
		writeSitemap(w, "urlset", "url", origin(r)+"/book/", first, last)
	}
}

func writeSitemap(w http.ResponseWriter, root, entry, prefix string, first, last int) {
	w.Header().Set("Content-Type", "application/xml")
	fmt.Fprintf(w, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<%s xmlns=%q>\n", root, sitemapSpace)
	for n := first; n <= last; n++ {
		fmt.Fprintf(w, "<%s><loc>%s%d</loc><lastmod>2024-05-%02d</lastmod></%[1]s>\n", entry, prefix, n, 1+n%28)
	}
	fmt.Fprintf(w, "</%s>\n", root)
}
