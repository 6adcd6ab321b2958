package e2e

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
)

// Each case begins after a good run on 6 stories, with 12 new ones, at 3 to a page.
func TestUntilSeenLeavesNoHole(t *testing.T) {
	for name, upset := range map[string]func(*project, *newsSite){
		"a list page fails": func(p *project, site *newsSite) {
			site.fail("/latest?page=3", http.StatusForbidden)
			p.run(3, "run", "spec.yaml")
			p.run(0, "accept", "spec.yaml")
		},
		"a deep story fails, and reset deletes the failure": func(p *project, site *newsSite) {
			site.fail("/story/8", http.StatusForbidden)
			p.run(3, "run", "spec.yaml")
			p.run(0, "reset", "spec.yaml", "--queue", "--failed", "--yes")
		},
		"a deep story is listed before it is served": func(p *project, site *newsSite) {
			site.fail("/story/8", http.StatusNotFound)
			p.run(3, "run", "spec.yaml").says("and passed")
		},
		"the site cuts its list short": func(p *project, site *newsSite) {
			site.change(func() { site.lastPage = 2 })
			p.run(0, "run", "spec.yaml")
		},
		"the site cuts its list short for longer, and a check fails": func(p *project, site *newsSite) {
			site.change(func() { site.lastPage = 2 })
			p.edit("sinks:", "checks: [pages > 100]\nsinks:")
			p.run(3, "run", "spec.yaml")
			p.run(3, "run", "spec.yaml")
			p.edit("checks: [pages > 100]\n", "")
		},
		"max is lifted": func(p *project, _ *newsSite) {
			p.edit("until_seen", "max: 2, until_seen")
			p.run(0, "run", "spec.yaml")
			p.run(0, "run", "spec.yaml")
			p.edit("max: 2, ", "")
		},
		"another list has stored the first page": func(p *project, site *newsSite) {
			site.change(func() { site.perPage = 1 })
			p.edit("/latest", "/even")
			p.run(0, "run", "spec.yaml")
			p.edit("/even", "/latest")
		},
	} {
		t.Run(name, func(t *testing.T) {
			onBothStores(t, func(t *testing.T, use func(*project) *project) {
				site := newNewsSite(t, 6, 3)
				p := use(newProject(t, site.base, newsSpec))
				p.run(0, "run", "spec.yaml")
				site.publish(12)
				upset(p, site)
				site.change(func() { site.statuses, site.lastPage = map[string]int{}, 0 })
				p.run(0, "run", "spec.yaml")
				sameRows(t, p.firstColumn("out.csv"), site.titles())
				equal(t, "requests with nothing new", site.cost(p, "/", 0), 1)
			})
		})
	}
}

func TestUntilSeenLooksPastPinnedAndShiftedStories(t *testing.T) {
	onBothStores(t, func(t *testing.T, use func(*project) *project) {
		site := newNewsSite(t, 30, 3)
		p := use(newProject(t, site.base, newsSpec))
		p.run(0, "run", "spec.yaml")
		site.change(func() { site.stories, site.pinned = 31, 31 })
		equal(t, "list pages, with a new story pinned to each", site.cost(p, "/latest", 0), 2)

		// The second page comes with nothing but the stories of the first.
		site.publish(7)
		var once atomic.Bool
		site.change(func() {
			site.before = func(uri string) {
				if uri == "/latest?page=2" && !once.Swap(true) {
					site.publish(3)
				}
			}
		})
		p.run(0, "run", "spec.yaml")
		sameRows(t, p.firstColumn("out.csv"), site.titles()[:38])
	})
}

func TestUntilSeenAfterAFirstPageWithNoPager(t *testing.T) {
	t.Parallel()
	site := newNewsSite(t, 9, 3)
	p := newProject(t, site.base, newsSpec)
	for _, last := range []int{1, 1, 0} {
		site.change(func() { site.lastPage = last })
		p.run(0, "run", "spec.yaml")
	}
	sameRows(t, p.firstColumn("out.csv"), site.titles())
}

func TestUntilSeenEndsALongChainThatWraps(t *testing.T) {
	onBothStores(t, func(t *testing.T, use func(*project) *project) {
		const last, again = 560, 280
		site := pages(t, func(w http.ResponseWriter, r *http.Request, _ int) {
			n, _ := strconv.Atoi(r.URL.Path[1:])
			if n > last {
				n = again
			}
			fmt.Fprintf(w, "<li>%d", n)
		})
		p := use(newProject(t, site.base, `
start: BASE/1
dedup: {items: forever}
parsers: {list: {items: {row: {each: li, fields: {n: .}}}, next: {url: '/${{ pageno + 1 }}', max: 600, until_seen: true}}}
sinks: [{file: out.csv}]
`))
		p.run(0, "run", "spec.yaml").says("page repeats an earlier one")
		p.run(0, "run", "spec.yaml").says("the rest was read by earlier runs")
		equal(t, "rows", len(p.firstColumn("out.csv")), last)
	})
}

func TestUntilSeenByItems(t *testing.T) {
	onBothStores(t, func(t *testing.T, use func(*project) *project) {
		site := newNewsSite(t, 30, 3)
		p := use(newProject(t, site.base, `
start: [BASE/latest]
dedup: {items: forever}
database: sqlite:out.db
parsers:
  list:
    items: {story: {each: .teaser, key: link, fields: {title: a, link: a::attr(href)}}}
    next: {select: a.older, until_seen: true}
sinks: [{table: story}]
`))
		db := p.sqlite("out.db")
		db.exec("create table story (title text, link text primary key)",
			"create trigger picky before insert on story when new.title = '14' begin select raise(abort, 'no'); end")
		p.run(3, "run", "spec.yaml")
		db.exec("drop trigger picky")
		p.run(0, "run", "spec.yaml")
		site.edit(30, 1)
		site.edit(26, 1)
		equal(t, "list pages, with a change on each of the first two", site.cost(p, "/latest", 0), 3)
		sameRows(t, db.rows("select title from story"), site.titles())
	})
}

func TestUntilSeenReadsOnOnceItsMarksExpire(t *testing.T) {
	onBothStores(t, func(t *testing.T, use func(*project) *project) {
		site := newNewsSite(t, 6, 2)
		p := use(newProject(t, site.base, strings.Replace(newsSpec, "forever", "1s", 1)))
		eventually(t, "a second visit to the oldest story", func() bool {
			p.run(0, "run", "spec.yaml")
			return site.hits("/story/1") > 1
		})
	})
}

func TestUntilSeenInARunThatNeverEnds(t *testing.T) {
	t.Parallel()
	site := newNewsSite(t, 9, 3)
	p := newProject(t, site.base, strings.Replace(newsSpec, "[BASE/latest]", "[{sql: select * from wanted, repeat: true}]\ndatabase: sqlite:in.db", 1))
	db := p.sqlite("in.db")
	db.exec("create table wanted (id integer primary key, url text)")
	crawl := p.start("run", "spec.yaml", "--keep-alive").awaitLog("waiting for start rows")
	crawl.await("a round that reads only the first page", func() bool {
		// A new round begins when the run is idle, and a row that comes before then is a repeat within the last.
		if first, rows := site.hits("/latest")-site.hits("/latest?"), len(db.rows("select 1 from wanted")); first == rows {
			db.exec(fmt.Sprintf("insert into wanted (url) values ('%s/latest')", site.base))
		}
		return strings.Contains(p.run(0, "status", "spec.yaml", "--json").stdout.String(), "the rest was read by earlier runs")
	})
}

func TestDeadLinkIsLetGoOnceTwoRunsHaveFoundIt(t *testing.T) {
	onBothStores(t, func(t *testing.T, use func(*project) *project) {
		site := newNewsSite(t, 120, 20)
		site.fail("/story/50", http.StatusNotFound)
		p := use(newProject(t, site.base, `
start: [BASE/even]
parsers:
  home: {follow: [{url: /latest, parse: list, dedup: forever}]}
  list: {follow: [{select: .teaser a, parse: story, dedup: forever}], next: a.older}
  story: {items: {story: {fields: {title: h1}}}}
sinks: [{file: out.csv}]
`))
		for run, want := range []struct{ code, pages int }{{3, 6}, {3, 6}, {0, 0}} {
			equal(t, fmt.Sprint("list pages of run ", run+1), site.cost(p, "/latest", want.code), want.pages)
		}
	})
}

// Two lists share their stories, which come while runs fail, are cut short and are killed.
func TestUntilSeenStoresEveryStoryOnceARunHasPassed(t *testing.T) {
	for seed := range uint64(2) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			onBothStores(t, func(t *testing.T, use func(*project) *project) {
				random, site := rand.New(rand.NewPCG(seed, 16)), newNewsSite(t, 12, 3)
				p := use(newProject(t, site.base, strings.Replace(newsSpec, "BASE/latest", "BASE/even, BASE/latest", 1)))
				for range 3 {
					for range 1 + random.IntN(3) {
						site.publish(random.IntN(12))
						upsetNews(p, site, random)
					}
					site.change(func() { site.statuses, site.before = map[string]int{}, nil })
					p.run(0, "run", "spec.yaml", "--fresh")
					sameRows(t, p.firstColumn("out.csv"), site.titles())
				}
				p.run(0, "run", "spec.yaml")
				equal(t, "requests with nothing new", site.cost(p, "/", 0), 2)
			})
		})
	}
}

// upsetNews makes one run, which may resume the last, and which something may keep from passing.
func upsetNews(p *project, site *newsSite, random *rand.Rand) {
	args := []string{"run", "spec.yaml", "--fresh"}[:2+random.IntN(2)]
	kind, at := random.IntN(5), int64(1+random.IntN(10))
	var requests atomic.Int64
	reached := make(chan struct{})
	site.change(func() {
		site.statuses, site.pinned = map[string]int{}, random.IntN(2)*(1+random.IntN(site.stories))
		site.before = func(string) {
			switch n := requests.Add(1); {
			case n == at && kind == 0:
				close(reached)
			case n == at:
				site.publish(int(at % 5))
			}
		}
		switch kind {
		case 1:
			site.statuses[fmt.Sprint("/latest?page=", 2+at%3)] = http.StatusForbidden
		case 2:
			site.statuses[fmt.Sprint("/story/", site.stories-int(at))] = http.StatusForbidden
		case 3:
			args = append(args, "--limit", fmt.Sprint(at))
		}
	})
	crawl := p.start(args...)
	select {
	case <-reached:
		crawl.kill()
		if len(p.env) > 0 {
			// On Redis, --fresh is refused for as long as the dead process holds the lead.
			eventually(p.t, "the end of the lease", func() bool {
				c := p.start("run", "spec.yaml", "--fresh", "--limit", "1")
				<-c.done
				return !strings.Contains(c.stderr.String(), "live coordinator")
			})
		}
	case <-crawl.done:
	}
}
