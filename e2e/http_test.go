package e2e

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
)

// thirtyPages starts from /1 to /30, and stores each one's heading.
const thirtyPages = `name: tides
start: [{url: "BASE/${{ task.n }}", for: {n: 1..30}}]
parsers: {page: {items: {row: {fields: {name: h1}}}}}
`

func TestARetryCarriesTheCookiesOfItsAnswer(t *testing.T) {
	onBothStores(t, func(t *testing.T, use func(*project) *project) {
		site := pages(t, func(w http.ResponseWriter, r *http.Request, _ int) {
			if c, err := r.Cookie("pass"); err != nil || c.Value != r.URL.Path {
				w.Header().Set("Set-Cookie", "pass="+r.URL.Path)
				w.WriteHeader(http.StatusForbidden)
			}
			heading(w, r.URL.Path)
		})
		p := use(newProject(t, site.base, thirtyPages+"retry: {retries: 1, backoff: 1ms}\nrules: [{when: status == 403, then: retry}]"))
		p.run(0, "run", "spec.yaml", "-o", "out.csv")
		equal(t, "requests", site.hits("/"), 60)
	})
}

func TestASitemapsRetryCarriesCookies(t *testing.T) {
	t.Parallel()
	site := pages(t, func(w http.ResponseWriter, r *http.Request, _ int) {
		switch {
		case r.URL.Path != "/sitemap.xml":
			heading(w, "Tern")
		case r.Header.Get("Cookie") == "":
			w.Header().Set("Set-Cookie", "pass=1")
			w.WriteHeader(http.StatusServiceUnavailable)
		default:
			fmt.Fprintf(w, "<urlset><url><loc>http://%s/a</loc></url></urlset>", r.Host)
		}
	})
	p := newProject(t, site.base, "start: {sitemap: BASE/sitemap.xml}\nretry: {retries: 1, backoff: 1ms}\nparsers: {page: {items: {row: {fields: {name: h1}}}}}")
	p.run(0, "run", "spec.yaml", "-o", "out.csv")
	holds(t, p.read("out.csv"), "Tern")
}

func TestARenewedSessionCookieIsShared(t *testing.T) {
	onBothStores(t, func(t *testing.T, use func(*project) *project) {
		var mu sync.Mutex
		token := 0
		site := pages(t, func(w http.ResponseWriter, r *http.Request, _ int) {
			mu.Lock()
			defer mu.Unlock()
			if r.URL.Path != "/signin" && r.Header.Get("Cookie") != fmt.Sprint("sid=", token) {
				w.WriteHeader(http.StatusUnauthorized)
				return
			}
			token++
			w.Header().Set("Set-Cookie", fmt.Sprint("sid=", token))
			heading(w, r.URL.Path)
		})
		p := use(newProject(t, site.base, thirtyPages+"login: {steps: [{url: "+site.base+"/signin}]}\nrules: [{when: status == 401, then: login}]"))
		p.run(0, "run", "spec.yaml", "-o", "out.csv")
		equal(t, "logins", site.hits("/signin"), 1)
		equal(t, "pages served", token, 31)
	})
}

func TestAHostOfOnly429sIsAnOutage(t *testing.T) {
	t.Parallel()
	site := pages(t, func(w http.ResponseWriter, _ *http.Request, _ int) { w.WriteHeader(http.StatusTooManyRequests) })
	p := newProject(t, site.base, thirtyPages+"http: {max_outage: 1s}")
	p.run(3, "run", "spec.yaml", "-o", "out.csv").says("host is down", "every page gets status 429")
	if hits := site.hits("/"); hits >= 30 {
		t.Errorf("the host got %d requests", hits)
	}
}

func TestSecretsStayOutOfRowsFailuresAndReferer(t *testing.T) {
	t.Parallel()
	const key = "north-harbour"
	site := pages(t, func(w http.ResponseWriter, r *http.Request, _ int) {
		if r.URL.Path == "/echo" {
			http.Error(w, fmt.Sprint(r.Header["A"], r.Header["B"], " from ", r.Referer(), "."), http.StatusForbidden)
			return
		}
		fmt.Fprint(w, `<a href="/echo">a</a>`)
	})
	p := newProject(t, site.base, `start: BASE/list?key=${{ env.KEY }}&p=1
http:
  headers: {A: "${{ toBase64(env.KEY) }}", B: "${{ md5(env.KEY + string(now())) }}"}
parsers:
  list:
    items: {row: {fields: {at: {expr: url}, link: {select: a, type: url}}}}
    follow: {select: a, parse: list}
`).setenv("KEY", key)
	p.run(3, "run", "spec.yaml", "-o", "out.csv")
	holds(t, p.read("out.csv"), site.base+"/list?p=1,")
	stored := p.everything(".")
	holds(t, stored, "[[secret]] [[secret]] from "+site.base+"/.")
	lacks(t, stored, key, strings.TrimRight(base64.StdEncoding.EncodeToString([]byte(key)), "="))
}

func TestTheCacheKeepsLanguagesApartAndIsCounted(t *testing.T) {
	t.Parallel()
	site := pages(t, func(w http.ResponseWriter, r *http.Request, _ int) { heading(w, "in "+r.Header.Get("Accept-Language")) })
	p := newProject(t, site.base, thirtyPages+`vars: {lang: en}
http: {cache: .cache, headers: {Accept-Language: "${{ vars.lang }}"}}`)
	p.run(0, "run", "spec.yaml", "-o", "out.csv")
	p.run(0, "run", "spec.yaml", "-o", "out.csv").says("from http.cache (30)")
	p.run(0, "run", "spec.yaml", "-o", "out.csv", "--var", "lang=de")
	holds(t, p.read("out.csv"), "in de")
}
