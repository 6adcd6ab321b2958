package e2e

import (
	"net/http"
	"strings"
	"testing"
)

const versionedFollow = `dedup: forever, version: "${{ text('time') }}"`

func TestVersionOfASitemap(t *testing.T) {
	onBothStores(t, func(t *testing.T, use func(*project) *project) {
		site := newNewsSite(t, 2, 3)
		p := use(newProject(t, site.base, `
start: [{sitemap: BASE/sitemap.xml, dedup: forever}]
parsers:
  story: {items: {story: {fields: {title: h1}}}}
sinks: [{file: out.csv}]
`))
		p.run(0, "run", "spec.yaml")
		p.edit("dedup: forever", `dedup: forever, version: "${{ task.lastmod }}"`)
		equal(t, "stories that were stored with no version", site.cost(p, "/story/", 0), 2)
		for _, edits := range []int{1, 0, 1} {
			site.edit(2, edits)
			equal(t, "stories after a change", site.cost(p, "/story/", 0), 1)
		}
		p.edit("task.lastmod", "nil")
		site.edit(1, 1)
		equal(t, "stories that have no version now", site.cost(p, "/story/", 0), 0)
		sameRows(t, p.firstColumn("out.csv"), strings.Fields("1 2 1 2 2.1 2 2.1"))
	})
}

func TestPageWithTwoVersionsIsFetchedOnceForEachChange(t *testing.T) {
	onBothStores(t, func(t *testing.T, use func(*project) *project) {
		site := newNewsSite(t, 3, 3)
		p := use(newProject(t, site.base, strings.NewReplacer("dedup: forever", versionedFollow,
			"[BASE/latest]", `[{sitemap: BASE/sitemap.xml, parse: story, dedup: forever, version: "${{ task.lastmod }}", priority: 400}, BASE/latest]`,
			"queue:", "http: {concurrency: 1}\nqueue:").Replace(newsSpec)))
		for range 2 {
			// A version that comes after its page was stored costs one more visit.
			p.run(0, "run", "spec.yaml")
			p.run(0, "run", "spec.yaml")
			equal(t, "stories with no change", site.cost(p, "/story/", 0), 0)
			site.edit(2, 1)
		}
		holds(t, p.read("out.csv"), "2.1")
	})
}

func TestChangedPageThatFailsIsNotLeftBehind(t *testing.T) {
	onBothStores(t, func(t *testing.T, use func(*project) *project) {
		site := newNewsSite(t, 12, 3)
		p := use(newProject(t, site.base, strings.Replace(newsSpec, "dedup: forever", versionedFollow, 1)))
		p.run(0, "run", "spec.yaml")
		site.edit(12, 1)
		site.edit(8, 1)
		site.fail("/story/8", http.StatusForbidden)
		p.run(3, "run", "spec.yaml")
		site.fail("/story/8", 0)
		equal(t, "stories", site.cost(p, "/story/", 0), 1)
		sameRows(t, p.firstColumn("out.csv"), append(site.titles(), "8", "12"))
	})
}

// The product is unfinished when it changes, so without its version it would be read only for its links.
func TestChangedPageIsStoredAgainWithWhatItLeadsTo(t *testing.T) {
	onBothStores(t, func(t *testing.T, use func(*project) *project) {
		site := linkedPages(t, map[string]string{"/": "1 /p-old", "/p-old": "> /p", "/p": "first /r1 /r2", "/r2": "403"})
		p := use(newProject(t, site.base, strings.Replace(reviewsSpec, "dedup: forever", `dedup: forever, version: "${{ text('h1') }}"`, 1)))
		p.run(3, "run", "spec.yaml")
		site.set("/", "2 /p-old")
		site.set("/p", "second /r1 /r2")
		site.set("/r2", "/r2")
		endsComplete(p, site, strings.Fields("first /r1 second /r1 /r2"))
	})
}

func TestChangedVersionIsNotAnsweredFromTheCache(t *testing.T) {
	t.Parallel()
	site := newNewsSite(t, 1, 3)
	p := newProject(t, site.base, `
vars: {edition: 1}
http: {cache: cache}
start: [{url: BASE/story/1, dedup: forever, version: "${{ vars.edition }}"}]
parsers:
  story: {items: {story: {fields: {title: h1}}}}
sinks: [{file: out.csv}]
`)
	p.run(0, "run", "spec.yaml")
	site.edit(1, 1)
	p.run(0, "run", "spec.yaml", "--var", "edition=2")
	sameRows(t, p.firstColumn("out.csv"), []string{"1", "1.1"})
}

func TestRecrawlKeysNeedLastingDedup(t *testing.T) {
	t.Parallel()
	for with, message := range map[string]string{
		"dedup: run":                              "`until_seen` needs lasting dedup",
		"version: v2":                             "add `dedup: forever` beside it",
		"dedup: forever, version: time":           "time would never change",
		`dedup: forever, version: "${{ now() }}"`: "give `dedup` a duration",
		"dedup: forever}]\n    items: {teaser: {fields: {title: a}}}\n    rules: [{when: status == 410, then: skip": "cannot tell whether this parser's items are new",
	} {
		newProject(t, "http://127.0.0.1", strings.Replace(newsSpec, "dedup: forever", with, 1)).run(2, "validate", "spec.yaml").says(message)
	}
}
