package mend

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"crawlrun/internal/testsite"
)

// librarySpec has selectors of the kinds that people write, so that each redesign breaks some.
const librarySpec = `
start: https://shop.example/shelf/1
parsers:
  shelf:
    follow:
      - select: ol.shelf > li > a   # one for each book
        parse: book
        with: {listed: .}
      - {select: nav.shelves a, parse: stock}
  stock:
    items:
      line:
        each: main > table.stock tbody tr
        fields:
          title: td.name > a
          link: {select: .name a, type: url}
          price: {select: td.cost > .price, type: decimal}
          copies: {select: "td:nth-child(3)", type: int}
          barcode: {select: column=Barcode, type: int}
    next: main > .pages a.on
  book:
    items:
      book:
        each: main > article.book
        fields:
          id: {select: "@data-id", type: int}
          title: "> h1"
          price: {select: "p:first-of-type > .price", type: decimal, required: true}
          copies: {select: p.copies, regex: '(\d+) of', type: int, default: 0}
          binding: {select: "dl > dd:nth-of-type(1)", expr: lower(value)}
          code: {select: ".//dt[.='Barcode']/following-sibling::dd", hidden: true}
          barcode: {expr: int(item.code)}
          subjects: {select: .subjects > li, all: true}
`

func libraryPages(opts testsite.Options, urls ...string) (pages []saved) {
	opts.Books = 70
	site := testsite.New(opts)
	for _, url := range urls {
		w := httptest.NewRecorder()
		site.ServeHTTP(w, httptest.NewRequest(http.MethodGet, url, nil))
		pages = append(pages, saved{strings.Split(url, "/")[1], url, w.Body.String()})
	}
	return pages
}

var designs = map[string]testsite.Design{
	"renamed": testsite.Renamed, "generated": testsite.Generated, "wrapped": testsite.Wrapped, "reordered": testsite.Reordered, "cards": testsite.Cards,
	"all at once": testsite.Generated | testsite.Wrapped | testsite.Reordered | testsite.Cards,
}

// A score counts the keys that a redesign broke, by what they give on pages that are not among the tests.
// A wrong key is one that nothing warns of. doubted counts those that are called unsure, and are right.
type score struct{ broken, restored, reported, wrong, doubted int }

// count compares what the old and the mended spec give with the right values.
func (s *score) count(t *testing.T, r *Result, right, old, mended map[string][]string) {
	for _, key := range slices.Sorted(maps.Keys(right)) {
		isMended := slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Key == key && (f.Kind == Mended || f.Kind == Inferred) })
		isUnsure := slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Key == key && f.Kind == Unsure })
		if isUnsure && slices.Equal(right[key], mended[key]) {
			s.doubted++
		}
		switch {
		case slices.Equal(right[key], old[key]) && slices.Equal(right[key], mended[key]):
			continue
		case slices.Equal(right[key], mended[key]):
			s.restored++
		case !isUnsure && (isMended || len(r.Failures) == 0):
			s.wrong++
			t.Logf("WRONG %s\n got %.400q\nwant %.400q", key, mended[key], right[key])
		default:
			s.reported++
			t.Logf("not restored: %s", key)
		}
		s.broken++
	}
}

func TestRedesignsOfTheTestSite(t *testing.T) {
	tested := []string{"/shelf/1", "/stock/1", "/book/7", "/book/12", "/book/26"}
	others := []string{"/shelf/2", "/shelf/4", "/stock/2", "/stock/4"}
	for id := 30; id < 45; id++ {
		others = append(others, fmt.Sprint("/book/", id))
	}
	// With a sale, the old price is still on the page: struck out, and in a box of other editions.
	for _, sale := range []int{0, 2, 1} {
		var total score
		for _, name := range slices.Sorted(maps.Keys(designs)) {
			t.Run(fmt.Sprintf("%s, sale %d", name, sale), func(t *testing.T) {
				before := testsite.Options{PageSize: 5000}
				after := testsite.Options{PageSize: 5000, Design: designs[name], SaleEvery: sale}
				p := newProject(t, librarySpec, libraryPages(before, tested...))
				p.record(libraryPages(after, tested...))
				r := p.mend()
				t.Log(describe(r))
				before.SaleEvery = sale
				known, pages := total.broken, libraryPages(after, others...)
				total.count(t, r, outcomes(t, librarySpec, libraryPages(before, others...)), outcomes(t, librarySpec, pages), outcomes(t, specOf(r), pages))
				if total.broken == known {
					t.Error("the redesign broke nothing")
				}
				if sale > 0 && !r.Has(Inferred) && !r.Has(Changed) && !r.Has(Broken) {
					t.Error("nothing is said of the new prices")
				}
			})
		}
		t.Logf("sale %d: %+v", sale, total)
		if total.wrong > 0 || 10*total.restored < 9*total.broken {
			t.Errorf("sale %d: %+v", sale, total)
		}
	}
}

func BenchmarkMend(b *testing.B) {
	tested := []string{"/shelf/1", "/stock/1", "/book/7", "/book/12", "/book/26"}
	p := newProject(b, librarySpec, libraryPages(testsite.Options{PageSize: 300_000}, tested...))
	p.record(libraryPages(testsite.Options{PageSize: 300_000, Design: designs["all at once"], SaleEvery: 2}, tested...))
	for b.Loop() {
		p.mend()
	}
}
