package e2e

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"crawlrun/internal/testserver"
)

// gallery is a copy of specs/ and the site beside it, so that runs write nothing in the checkout.
func gallery(t *testing.T) *project {
	t.Parallel()
	p := &project{t: t, dir: t.TempDir()}
	for _, dir := range []string{"specs", "testdata"} {
		must(t, os.CopyFS(p.path(dir), os.DirFS("../"+dir)))
	}
	return p
}

// fixtures is a site that answers each URL with a file of specs/tests/NAME.
func fixtures(name string, files map[string]string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		file, ok := files[r.RequestURI]
		if !ok {
			http.NotFound(w, r)
			return
		}
		w.Header()["Content-Type"] = nil // no guess at a charset
		http.ServeFile(w, r, filepath.Join("../specs/tests", name, file))
	}
}

// crawl runs a spec of the gallery on a site, and gives the items that it prints.
func (p *project) crawl(code int, name, base string) []string {
	p.t.Helper()
	out := p.run(code, "run", "specs/"+name+".yaml", "--var", "base="+base).stdout.String()
	return lines(strings.ReplaceAll(out, base, ""))
}

func TestGalleryIsValidTestedAndListed(t *testing.T) {
	p := gallery(t)
	recipes, err := os.ReadFile("../docs/recipes.md")
	must(t, err)
	specs, err := filepath.Glob("../specs/*.yaml")
	must(t, err)
	for _, path := range specs {
		spec := "specs/" + filepath.Base(path)
		equal(t, "validate", p.run(0, "validate", spec).stderr.String(), spec+": ok\n")
		holds(t, p.read(spec), "\ntests:\n")
		p.run(0, "test", spec)
		holds(t, string(recipes), "(../"+spec+")")
	}
}

func TestGalleryQuickstart(t *testing.T) {
	got := gallery(t).run(0, "run", "specs/quickstart.yaml").prints(
		`{"id":3,"name":"Spearmint","price":2.95,"stock":0,"plant_from":"2026-04-01","tags":["perennial","shade"]}`,
		`{"id":12,"name":"Olive, 80 years old","price":1250.00,"stock":1,"plant_from":"2026-05-20","tags":["tree"]}`)
	equal(t, "plants", len(lines(got.stdout.String())), 12)
}

func TestGalleryListDetail(t *testing.T) {
	site := fixtures("list-detail", map[string]string{
		"/jobs": "list.html", "/jobs?page=2": "no-jobs.html", "/jobs/17": "job.html", "/jobs/18": "negotiable.html",
	})
	sameRows(t, gallery(t).crawl(0, "list-detail", serve(t, site)), []string{
		`{"url":"/jobs/17","title":"Lock keeper","city":"Utrecht","salary":41500,"posted":"2026-02-09"}`,
		`{"url":"/jobs/18","title":"Bell founder","city":"Innsbruck","salary":null,"posted":"2026-02-02"}`,
	})
}

func TestGalleryCursorAPI(t *testing.T) {
	p := gallery(t)
	site := fixtures("cursor-api", map[string]string{
		"/v1/orders?limit=100": "first.json", "/v1/orders?limit=100&cursor=b2Zm%2BMg%3D%3D": "last.json",
	})
	base := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer the-right-one" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		site(w, r)
	}))
	p.setenv("ORDERS_TOKEN", "an-old-one").run(1, "run", "specs/cursor-api.yaml", "--var", "base="+base).says("the token was refused")
	sameRows(t, p.setenv("ORDERS_TOKEN", "the-right-one").crawl(0, "cursor-api", base), []string{
		`{"id":9007199254740993,"total":19.90,"placed":"2026-02-02T02:40:00Z","skus":["A-1","B-7"]}`,
		`{"id":9007199254740994,"total":5.00,"placed":"2026-02-02T03:40:00Z","skus":["C-2"]}`,
		`{"id":9007199254740995,"total":0.00,"placed":"2026-02-02T04:40:00Z","skus":[]}`,
	})
}

func TestGallerySignedPost(t *testing.T) {
	p := gallery(t).setenv("TENDERS_KEY", "signing-key")
	var calls atomic.Int32
	site := pages(t, func(w http.ResponseWriter, r *http.Request, _ int) {
		mac := hmac.New(sha256.New, []byte("signing-key"))
		fmt.Fprintf(mac, "%s|%s|%s", r.PostFormValue("q"), r.PostFormValue("page"), r.URL.Query().Get("ts"))
		switch {
		case r.Header.Get("X-Signature") != fmt.Sprintf("%x", mac.Sum(nil)):
			w.WriteHeader(http.StatusForbidden)
		case calls.Add(1) == 2:
			fmt.Fprint(w, `{"error": "busy"}`)
		default:
			fmt.Fprintf(w, `{"total": 45, "rows": [{"ref": "T-%s"}]}`, r.PostFormValue("page"))
		}
	})
	sameRows(t, p.crawl(0, "signed-post", site.base), []string{
		`{"ref":"T-1","title":null,"closes":null}`, `{"ref":"T-2","title":null,"closes":null}`, `{"ref":"T-3","title":null,"closes":null}`,
	})
	equal(t, "requests", site.hits("/"), 4)
}

func TestGalleryFeedAndSitemap(t *testing.T) {
	p := gallery(t)
	feed := p.read("specs/tests/feed-and-sitemap/feed.xml")
	site := pages(t, func(w http.ResponseWriter, r *http.Request, visit int) {
		switch base := "http://" + r.Host; r.URL.Path {
		case "/feed.xml":
			fmt.Fprint(w, strings.ReplaceAll(feed, "https://news.example.com", base))
		case "/sitemap.xml":
			fmt.Fprint(w, "<urlset>")
			for _, path := range []string{"/about", "/story/ferry", "/story/old", "/story/new"}[:2+visit] {
				fmt.Fprintf(w, "<url><loc>%s%s</loc></url>", base, path)
			}
			fmt.Fprint(w, "</urlset>")
		default:
			http.ServeFile(w, r, "../specs/tests/feed-and-sitemap/article.html")
		}
	})
	for _, want := range []int{3, 4} {
		p.crawl(0, "feed-and-sitemap", site.base)
		equal(t, "articles stored", len(lines(p.read("specs/articles.jsonl"))), want)
		equal(t, "articles fetched", site.hits("/story/"), want)
	}
}

func TestGalleryJSONLD(t *testing.T) {
	products := fixtures("json-ld", map[string]string{"/p/kettle": "graph.html", "/p/pan": "plain.html"})
	site := pages(t, func(w http.ResponseWriter, r *http.Request, _ int) {
		if r.URL.Path != "/sitemap-products.xml" {
			products(w, r)
			return
		}
		fmt.Fprintf(w, "<urlset><url><loc>http://%s/p/kettle</loc></url><url><loc>http://%[1]s/p/pan</loc></url></urlset>", r.Host)
	})
	sameRows(t, gallery(t).crawl(0, "json-ld", site.base), []string{
		`{"sku":"K-20","name":"Copper kettle","brand":"Hob","price":64.50,"currency":"EUR","in_stock":true}`,
		`{"sku":"P-28","name":"Iron pan","brand":null,"price":39.00,"currency":"EUR","in_stock":false}`,
	})
}

func TestGalleryCSVSeeds(t *testing.T) {
	site := fixtures("csv-seeds", map[string]string{"/part/00417": "part.html", "/part/M8%2F40": "part.html"})
	sameRows(t, gallery(t).crawl(0, "csv-seeds", serve(t, site)), []string{
		`{"part_no":"00417","name":"Brass hinge","quantity":3,"price":1.10,"cost":3.30}`,
		`{"part_no":"M8/40","name":"Brass hinge","quantity":250,"price":1.10,"cost":275.00}`,
	})
}

func TestGalleryWeeklyBatch(t *testing.T) {
	p := gallery(t)
	db := p.sqlite("specs/hotels.db")
	db.exec("create table hotel_task (id int primary key, state int not null default 0, note varchar(200), rooms int)",
		"insert into hotel_task (id) values (1), (2), (3)")
	hotels := fixtures("weekly-batch", map[string]string{"/hotel/1": "open.html", "/hotel/2": "full.html"})
	site := pages(t, func(w http.ResponseWriter, r *http.Request, _ int) {
		if r.URL.Path == "/hotel/3" {
			w.WriteHeader(http.StatusGone)
			return
		}
		hotels(w, r)
	})
	p.crawl(3, "weekly-batch", site.base)
	p.crawl(0, "weekly-batch", site.base)
	equal(t, "requests in two runs of one week", site.hits("/"), 3)
	sameRows(t, db.rows("select id, state, substr(note, 1, 15) as note, rooms from hotel_task"),
		[]string{"1|1||4", "2|1|fully booked|0", "3|-1|closed for good|"})
	sameRows(t, db.rows("select hotel_id, price from hotel_price"), []string{"1|112.5"})
}

func TestGalleryGBKSite(t *testing.T) {
	site := fixtures("gbk-site", map[string]string{"/search?wd=%C2%CC%B2%E8": "search.html", "/search?wd=%C2%CC%B2%E8&p=2": "none.html"})
	holds(t, strings.Join(gallery(t).crawl(0, "gbk-site", serve(t, site)), "\n"),
		`{"url":"/t/301","title":"明前绿茶怎么保存？","views":12000,"posted":"2026-03-08T21:05:00+08:00"}`,
		`{"url":"/t/302","title":"泡绿茶的水温","views":860,"posted":"2`)
}

func TestGalleryLogin(t *testing.T) {
	p := gallery(t).setenv("PORTAL_PASSWORD", "open sesame")
	var logins atomic.Int32
	site := pages(t, func(w http.ResponseWriter, r *http.Request, _ int) {
		file := "form.html"
		if r.PostFormValue("csrf") == "4f1c9a" && r.PostFormValue("password") == "open sesame" {
			w.Header().Set("Set-Cookie", fmt.Sprint("sid=", logins.Add(1)))
			file = "invoices.html"
		} else if r.URL.Path == "/invoices" && r.Header.Get("Cookie") == "sid=2" { // the first session expires at once
			file = "invoices.html"
		}
		http.ServeFile(w, r, "../specs/tests/login/"+file)
	})
	sameRows(t, p.crawl(0, "login", site.base), []string{
		`{"number":"2026-002","amount":1480.00,"paid":false}`, `{"number":"2026-001","amount":96.20,"paid":true}`,
	})
}

func TestGalleryRendered(t *testing.T) {
	p := gallery(t).setenv("CRAWLRUN_CHROMIUM", testserver.Chromium(t))
	site := pages(t, func(w http.ResponseWriter, _ *http.Request, _ int) {
		_, _ = io.WriteString(w, `<html><main></main><button class="more" onclick="add()">More</button><script>
			let n = 0
			function add() {
				document.querySelector("main").innerHTML += "<div class=event><h2>Fair</h2><time>2026-06-0" + ++n + "</time></div>"
				if (n == 3) document.querySelector("button").remove()
			}
			add()
		</script>`)
	})
	sameRows(t, p.crawl(0, "rendered", site.base), []string{
		`{"name":"Fair","day":"2026-06-01"}`, `{"name":"Fair","day":"2026-06-02"}`, `{"name":"Fair","day":"2026-06-03"}`,
	})
}
