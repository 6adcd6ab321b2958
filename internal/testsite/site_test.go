package testsite

import (
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/PuerkitoBio/goquery"
)

func get(s *Site, target string) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	s.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "http://127.0.0.1"+target, nil))
	return w
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func readBook(body io.Reader) Book {
	doc := must(goquery.NewDocumentFromReader(body))
	return Book{
		ID:       must(strconv.Atoi(doc.Find("article.book").AttrOr("data-id", ""))),
		Title:    doc.Find("h1").Text(),
		Price:    json.Number(strings.NewReplacer("$", "", ",", "").Replace(doc.Find(".price").Text())),
		Copies:   must(strconv.Atoi(strings.Fields(doc.Find(".copies").Text())[3])),
		Barcode:  must(strconv.ParseInt(doc.Find("dd").Last().Text(), 10, 64)),
		Subjects: doc.Find(".subjects li").Map(text),
	}
}

func text(_ int, s *goquery.Selection) string { return s.Text() }

func TestPagesHoldTheAnswers(t *testing.T) {
	for _, size := range []int{0, FullPage} {
		s := New(Options{Books: 40, PageSize: size, MissingEvery: 9})
		var got []Book
		for id := range 42 {
			if w := get(s, fmt.Sprint("/book/", id)); w.Code != http.StatusNotFound {
				got = append(got, readBook(w.Body))
			}
		}
		if len(got) != 36 || !reflect.DeepEqual(got, s.Answers()) {
			t.Errorf("size %d: got %v, want %v", size, got, s.Answers())
		}
	}
}

func TestAnswersAsLines(t *testing.T) {
	lines := strings.Split(get(New(Options{Books: 14}), "/_answers").Body.String(), "\n")
	want := `{"id":14,"title":"Salt & Cedar, vol. 14","price":1111.70,"copies":5,"barcode":9007199254741019,"subjects":["travel","poésie","maps, old"]}`
	if len(lines) != 15 || lines[13] != want {
		t.Errorf("got %q", lines)
	}
}

func TestPageSize(t *testing.T) {
	for _, size := range []int{barePage, 5000, FullPage} {
		if got := get(New(Options{Books: 1, PageSize: size}), "/book/1").Body.Len(); got < size-800 || got > size+100 {
			t.Errorf("asked for %d bytes, got %d", size, got)
		}
	}
}

func TestShelvesWidenToEveryBook(t *testing.T) {
	s := New(Options{Books: 2205})
	books, seen, depth := map[string]bool{}, map[string]bool{"/shelf/1": true}, 0
	for level := []string{"/shelf/1"}; len(level) > 0; depth++ {
		var next []string
		for _, shelf := range level {
			doc := must(goquery.NewDocumentFromReader(get(s, shelf).Body))
			for _, a := range doc.Find(".spine a").EachIter() {
				books[a.AttrOr("href", "")] = true
			}
			for _, a := range doc.Find("nav.shelves a").EachIter() {
				if link := must((&url.URL{Path: shelf}).Parse(a.AttrOr("href", ""))).Path; !seen[link] {
					seen[link] = true
					next = append(next, link)
				}
			}
		}
		level = next
	}
	if len(books) != 2205 || len(seen) != s.Shelves() || depth != 3 {
		t.Errorf("%d books on %d shelves in %d levels", len(books), len(seen), depth)
	}
}

func TestAPIHoldsTheAnswers(t *testing.T) {
	s := New(Options{Books: 120, MissingEvery: 7})
	var got []Book
	for cursor := new(""); cursor != nil; {
		var p apiPage
		if err := json.NewDecoder(get(s, "/api/books?cursor="+url.QueryEscape(*cursor)).Body).Decode(&p); err != nil {
			t.Fatal(err)
		}
		got, cursor = append(got, p.Books...), p.Next
	}
	if !reflect.DeepEqual(got, s.Answers()) {
		t.Errorf("got %v", got)
	}
	if w := get(s, "/api/books?cursor="+cursorPrefix+"2"); w.Code != http.StatusBadRequest {
		t.Errorf("a cursor that was not escaped got %d", w.Code)
	}
}

func TestSitemapListsEveryBook(t *testing.T) {
	s := New(Options{Books: 2001})
	var found struct {
		Maps  []string `xml:"sitemap>loc"`
		Books []string `xml:"url>loc"`
	}
	read := func(target string) {
		if err := xml.NewDecoder(get(s, target).Body).Decode(&found); err != nil {
			t.Fatal(err)
		}
	}
	read("/sitemap.xml")
	for _, link := range found.Maps {
		read(must(url.Parse(link)).Path)
	}
	if len(found.Books) != 2001 || found.Books[2000] != "http://127.0.0.1/book/2001" {
		t.Errorf("%d books in %v", len(found.Books), found.Maps)
	}
}

func TestFaultsHappenOnce(t *testing.T) {
	s := New(Options{Books: faultCycle, Faults: true})
	server := httptest.NewServer(s)
	defer server.Close()
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	visit := func(id int) Fault {
		resp, err := client.Get(fmt.Sprint(server.URL, "/book/", id))
		if err != nil {
			return Dropped
		}
		defer resp.Body.Close()
		body, err := io.ReadAll(resp.Body)
		switch {
		case errors.Is(err, io.ErrUnexpectedEOF):
			return Cut
		case resp.StatusCode == http.StatusServiceUnavailable:
			return Unavailable
		case !strings.Contains(string(body), "<article"):
			return Blocked
		}
		return NoFault
	}
	kinds := map[Fault]bool{}
	for id := 1; id <= faultCycle; id++ {
		first, second := visit(id), visit(id)
		if first != s.Fault(id) || second != NoFault {
			t.Errorf("book %d: faults %d and %d, want %d and none", id, first, second, s.Fault(id))
		}
		kinds[first] = true
	}
	if len(kinds) != 5 {
		t.Errorf("saw only %v", kinds)
	}
}

func TestRedesignHidesThePrice(t *testing.T) {
	s := New(Options{Books: 1})
	s.Redesign(true)
	if book := readBook(get(s, "/book/1").Body); book.Price != "" || book.Title != title(1) {
		t.Errorf("got %v", book)
	}
}

func TestRateAndStats(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := New(Options{Books: 1, Rate: 3, Latency: time.Second})
		var visits sync.WaitGroup
		for range 5 {
			visits.Go(func() {
				if w := get(s, "/book/1"); (w.Code == http.StatusTooManyRequests) != (w.Header().Get("Retry-After") == "1") {
					t.Errorf("status %d with headers %v", w.Code, w.Header())
				}
			})
		}
		visits.Wait()
		if robots := get(s, "/robots.txt").Body.String(); !strings.Contains(robots, "Disallow: /loans/\n") {
			t.Errorf("robots.txt is %q", robots)
		}
		get(s, "/loans/?all")

		want := Stats{Requests: 7, Throttled: 2, Forbidden: 1, URLs: 3, PeakInFlight: 3, PeakPerSecond: 5}
		var served Stats
		if err := json.NewDecoder(get(s, "/_stats").Body).Decode(&served); err != nil || !reflect.DeepEqual(served, want) {
			t.Errorf("served %+v, %v", served, err)
		}
		want.Hits = map[string]int{"/book/1": 3, "/robots.txt": 1, "/loans/?all": 1}
		if got := s.Stats(); !reflect.DeepEqual(got, want) || s.Requests() != 7 {
			t.Errorf("got %+v", got)
		}
	})
}

func BenchmarkBook(b *testing.B) {
	s := New(Options{Books: 1000, PageSize: FullPage})
	r := httptest.NewRequest(http.MethodGet, "/book/14", nil)
	b.ReportAllocs()
	for b.Loop() {
		s.ServeHTTP(&httptest.ResponseRecorder{}, r)
	}
}
