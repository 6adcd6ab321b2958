package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// A newsSite lists numbered stories, newest first, at /latest, and the even ones at /even too.
// Its first list page is /latest, and its second /latest?page=2.
type newsSite struct {
	*smallSite
	perPage int

	state   sync.Mutex
	stories int
	// pinned, if not zero, is a story that heads every list page.
	pinned int
	// edits counts the corrections of each story. It is shown as the story's lastmod.
	edits map[int]int
	// statuses has the URLs that fail, and lastPage, if not zero, is a list page that has lost its next link.
	statuses map[string]int
	lastPage int
	// before, if set, is called before each answer, with no lock held.
	before func(uri string)
}

func newNewsSite(t *testing.T, stories, perPage int) *newsSite {
	s := &newsSite{perPage: perPage, stories: stories, edits: map[int]int{}, statuses: map[string]int{}}
	s.smallSite = pages(t, func(w http.ResponseWriter, r *http.Request, _ int) {
		var before func(string)
		if s.change(func() { before = s.before }); before != nil {
			before(r.RequestURI)
		}
		s.change(func() { s.answer(w, r) })
	})
	return s
}

func (s *newsSite) change(do func()) {
	s.state.Lock()
	defer s.state.Unlock()
	do()
}

func (s *newsSite) publish(n int)               { s.change(func() { s.stories += n }) }
func (s *newsSite) edit(story, edits int)       { s.change(func() { s.edits[story] = edits }) }
func (s *newsSite) fail(uri string, status int) { s.change(func() { s.statuses[uri] = status }) }

func (s *newsSite) answer(w http.ResponseWriter, r *http.Request) {
	number, isStory := strings.CutPrefix(r.URL.Path, "/story/")
	switch n, _ := strconv.Atoi(number); {
	case s.statuses[r.RequestURI] != 0:
		w.WriteHeader(s.statuses[r.RequestURI])
	case isStory:
		fmt.Fprintf(w, "<article><h1>%s</h1><p>Text</p></article>", s.title(n))
	case r.URL.Path == "/sitemap.xml":
		fmt.Fprintf(w, "<sitemapindex><sitemap><loc>%s/stories.xml</loc></sitemap></sitemapindex>", s.base)
	case r.URL.Path == "/stories.xml":
		fmt.Fprint(w, "<urlset>")
		for n := range s.stories {
			fmt.Fprintf(w, "<url><loc>%s/story/%d</loc><lastmod>2026-03-%02d</lastmod></url>", s.base, n+1, 1+s.edits[n+1])
		}
		fmt.Fprint(w, "</urlset>")
	default:
		page, _ := strconv.Atoi(r.FormValue("page"))
		s.list(w, r.URL.Path, max(page, 1))
	}
}

func (s *newsSite) list(w http.ResponseWriter, path string, page int) {
	var all []int
	for n := s.stories; n > 0; n-- {
		if path != "/even" || n%2 == 0 {
			all = append(all, n)
		}
	}
	shown := all[min((page-1)*s.perPage, len(all)):min(page*s.perPage, len(all))]
	if s.pinned != 0 {
		shown = slices.Concat([]int{s.pinned}, shown)
	}
	for _, n := range shown {
		fmt.Fprintf(w, `<div class=teaser><a href="/story/%d">%s</a><time>%d</time></div>`, n, s.title(n), s.edits[n])
	}
	if page*s.perPage < len(all) && page != s.lastPage {
		fmt.Fprintf(w, `<a class=older href="%s?page=%d">Older</a>`, path, page+1)
	}
}

// title is "7" for a story, and "7.2" after two corrections.
func (s *newsSite) title(n int) string {
	return strings.TrimSuffix(fmt.Sprintf("%d.%d", n, s.edits[n]), ".0")
}

func (s *newsSite) titles() (all []string) {
	s.change(func() {
		for n := range s.stories {
			all = append(all, s.title(n+1))
		}
	})
	return all
}

// cost runs the spec, and gives the number of requests that it made for URLs with this prefix, robots.txt aside.
func (s *newsSite) cost(p *project, prefix string, code int) int {
	p.t.Helper()
	before := s.hits(prefix)
	p.run(code, "run", "spec.yaml")
	return s.hits(prefix) - before
}

const newsSpec = `
start: [BASE/latest]
queue: {lease: 1s}
parsers:
  list:
    follow: [{each: .teaser, select: a, parse: story, dedup: forever}]
    next: {select: a.older, until_seen: true}
  story:
    items: {story: {fields: {title: h1}}}
sinks: [{file: out.csv}]
`

func TestGalleryNews(t *testing.T) {
	onBothStores(t, func(t *testing.T, use func(*project) *project) {
		site := newNewsSite(t, 400, 4)
		spec := (&project{t: t, dir: ".."}).read("specs/news.yaml")
		// The sitemap is named without its index, which would be one more request.
		p := use(newProject(t, site.base, strings.NewReplacer("https://news.example.com", "BASE", "sitemap.xml", "stories.xml").Replace(spec)))
		equal(t, "requests of the first run", site.cost(p, "/", 0), 1+100+400)

		site.publish(3)
		const robots = 1
		equal(t, "requests for three new stories", robots+site.cost(p, "/", 0), 7)

		site.edit(17, 1)
		p.run(0, "run", "spec.yaml").says("the rest was read by earlier runs")
		sameRows(t, p.sqlite("news.db").rows("select title from story"), site.titles())
		equal(t, "requests for stories", site.hits("/story/"), 400+3+1)
		equal(t, "requests with nothing new", site.cost(p, "/", 0), 2)
	})
}
