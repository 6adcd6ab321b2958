package e2e

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"crawlrun/internal/store/redisstore"
	"crawlrun/internal/testserver"
)

// ownRedis gives a project a Redis, and the test a connection to it.
func (p *project) ownRedis(args ...string) redis.UniversalClient {
	url := testserver.Redis(p.t, args...).URL()
	client, err := redisstore.Dial(p.t.Context(), url)
	must(p.t, err)
	p.t.Cleanup(func() { _ = client.Close() })
	p.setenv("CRAWLRUN_REDIS", url)
	return client
}

func TestLargeItemsPassThroughASmallRedis(t *testing.T) {
	t.Parallel()
	const count, tooLarge = 32, "/7"
	site := pages(t, func(w http.ResponseWriter, r *http.Request, _ int) {
		size := 1250 << 10
		if r.URL.Path == tooLarge {
			size = 9 << 20
		}
		fmt.Fprintf(w, "<h1>%s</h1><p>%s</p>", r.URL.Path, strings.Repeat("x", size))
	})
	p := newProject(t, site.base, `
http: {concurrency: 32, per_host: 32}
start:
  - for: {n: 1..32}
    url: BASE/${{ task.n }}
parsers:
  page:
    items:
      article:
        fields: {path: h1, text: p}
sinks:
  - file: out.csv
`)
	p.ownRedis("--maxmemory", "16mb")
	p.run(3, "run", "spec.yaml").says(`the item "article", of 9.0 MB, is too large for the store`, "half of its maxmemory", site.base+tooLarge)
	var want []string
	for n := 1; n <= count; n++ {
		if path := "/" + strconv.Itoa(n); path != tooLarge {
			want = append(want, path)
		}
	}
	sameRows(t, p.firstColumn("out.csv"), want)
	equal(t, "fetches", site.hits("/"), count)
}

func TestRepeatedLinksAndCookiesAreNotSentAgain(t *testing.T) {
	t.Parallel()
	const count, navigation = 300, 100
	cookie := strings.Repeat("c", 2000)
	site := pages(t, func(w http.ResponseWriter, r *http.Request, _ int) {
		n, _ := strconv.Atoi(r.URL.Path[1:])
		if sent, err := r.Cookie("basket"); n > 0 && (err != nil || sent.Value != cookie) {
			http.Error(w, "no cookie", http.StatusBadRequest)
			return
		}
		http.SetCookie(w, &http.Cookie{Name: "basket", Value: cookie})
		fmt.Fprintf(w, `<h1>%d</h1><a href="/%d">more</a>`, n, min(n+navigation, count-1))
		for to := range navigation {
			fmt.Fprintf(w, `<a href="/%d">section</a>`, to)
		}
	})
	p := newProject(t, site.base, `
http: {concurrency: 4, per_host: 4}
start:
  - url: BASE/0
parsers:
  page:
    follow:
      - select: a
    items:
      page:
        fields: {n: h1}
sinks:
  - file: out.csv
`)
	client := p.ownRedis()
	p.run(0, "run", "spec.yaml")
	equal(t, "rows", len(p.firstColumn("out.csv")), count)
	// The start page is not found by a link, and every other page by one.
	equal(t, "duplicates", client.HGet(t.Context(), "crawlrun:spec:h_tallies", "cleft out:duplicate request").Val(), strconv.Itoa(count*(navigation+1)-(count-1)))
	received, err := strconv.Atoi(client.InfoMap(t.Context(), "stats").Item("Stats", "total_net_input_bytes"))
	must(t, err)
	if perPage := received / count; perPage > 10<<10 {
		t.Errorf("Redis was sent %d bytes a page", perPage)
	}
}

func TestSIGTERMDoesNotWaitForAFrozenRedis(t *testing.T) {
	t.Parallel()
	site := pages(t, func(_ http.ResponseWriter, r *http.Request, _ int) { <-r.Context().Done() })
	p := newProject(t, site.base, `
start:
  - url: BASE/
parsers:
  page:
    items:
      page:
        fields: {title: h1}
`)
	client := p.ownRedis()
	c := p.start("run", "spec.yaml")
	c.await("a fetch", func() bool { return site.hits("/") > 0 })
	must(t, client.Do(t.Context(), "client", "pause", time.Hour.Milliseconds(), "all").Err())
	c.signal(syscall.SIGTERM)
	c.exits(130)
	// A call that is left to time out is logged as an outage, or as the reason that there are no closing figures.
	if log := c.stderr.String(); strings.Contains(log, "outage") {
		t.Errorf("a call was waited out:\n%s", log)
	}
}
