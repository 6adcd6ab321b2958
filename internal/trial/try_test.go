package trial

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const shopSpec = "start: [{url: SITE/}]" + shopParsers

func TestTryFindsThePageAndItsParser(t *testing.T) {
	for _, c := range []struct {
		name, spec, path, parser   string
		wantParser, summary, paths string
		guessed                    bool
	}{
		{"first start request", shopSpec, "", "", "list", "0 items, 2 links", "/robots.txt /", false},
		{"first link to a parser", shopSpec, "", "book", "book", "1 item, 0 links", "/robots.txt / /book/1", false},
		{"best fit", shopSpec, "/book/2", "", "book", "1 item, 0 links", "/robots.txt /book/2", true},
		{"first row of for", "start: [{url: 'SITE/book/${{ task.id }}', for: {id: [7, 8]}, parse: book}, {url: SITE/}]" + shopParsers,
			"", "book", "book", "1 item, 0 links", "/robots.txt /book/7", false},
		{"first URL of a sitemap", "start: [{sitemap: SITE/sitemap.xml, parse: book}, {url: SITE/}]" + shopParsers,
			"", "book", "book", "1 item, 0 links", "/robots.txt /sitemap.xml /book/2", false},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newShop(t)
			_, f := load(t, s, c.spec)
			to := Target{Parser: c.parser}
			if c.path != "" {
				to.URL = s.URL + c.path
			}
			report := try(t, f, to)
			want(t, "parser", report.Request.Parser, c.wantParser)
			want(t, "summary", report.Summary(), c.summary)
			want(t, "guessed", report.Guessed, c.guessed)
			want(t, "requests", s.paths(), c.paths)
		})
	}
}

func TestTrySaysWhereTheLinksEnded(t *testing.T) {
	s := newShop(t)
	_, f := load(t, s, "start: [{url: SITE/book/1}]"+shopParsers)
	_, err := f.Try(t.Context(), Target{Parser: "book"}, nil)
	wantError(t, err, "no link led to parser book: "+s.URL+"/book/1")
}

func TestTryObeysRobotsAndTheDelayButNotTheCache(t *testing.T) {
	s := newShop(t)
	trial, f := load(t, s, "http: {delay: 50ms, cache: cache}\n"+shopSpec)
	_, err := f.Try(t.Context(), Target{URL: s.URL + "/cart"}, nil)
	wantError(t, err, "robots.txt")
	began := time.Now()
	try(t, f, Target{})
	try(t, f, Target{})
	want(t, "waited", time.Since(began) >= 50*time.Millisecond, true)
	want(t, "requests", s.paths(), "/robots.txt / /")
	_, err = os.Stat(filepath.Join(trial.Spec.Dir, "cache"))
	want(t, "no cache folder", os.IsNotExist(err), true)
}

func TestOnlyTheSpecsOriginsGetItsHeaders(t *testing.T) {
	own, other := newShop(t), newShop(t)
	_, f := load(t, own, "http: {headers: {X-Token: '${{ env.TOKEN }}'}}\n"+shopSpec)
	try(t, f, Target{URL: own.URL + "/book/1"})
	try(t, f, Target{URL: other.URL + "/book/1"})
	want(t, "the spec's origin", own.lastHeader("X-Token"), token)
	want(t, "another origin", other.lastHeader("X-Token"), "")
}

func TestLoginIsMadeOnceEvenIfRefused(t *testing.T) {
	s := newShop(t)
	_, f := load(t, s, "login: {steps: [{url: SITE/signin}]}\n"+shopSpec)
	try(t, f, Target{Parser: "book"})
	want(t, "requests", s.paths(), "/robots.txt /signin / /book/1")
	want(t, "cookie", s.lastHeader("Cookie"), "sid=session-4711")

	s = newShop(t)
	_, f = load(t, s, "login: {steps: [{url: SITE/refuse}]}\n"+shopSpec)
	for range 2 {
		_, err := f.Try(t.Context(), Target{}, nil)
		wantError(t, err, "login step 1")
	}
	want(t, "requests", s.paths(), "/robots.txt /refuse")
}

func TestTrySavesNoFile(t *testing.T) {
	trial, f := load(t, newShop(t), "start: [{url: SITE/book/1}]\nparsers: {file: {save: files/book.html}}")
	want(t, "summary", try(t, f, Target{}).Summary(), "0 items, 0 links, a file")
	left, _ := os.ReadDir(trial.Spec.Dir)
	want(t, "files beside the spec", len(left), 1)
}

func TestSavedPageHasTheSitesURLAndNeedsNoRequest(t *testing.T) {
	s := newShop(t)
	trial, f := load(t, s, "login: {steps: [{url: SITE/signin}]}\n"+shopSpec)
	file := writeFile(t, trial.Spec.Dir, "page.html", `<a class=book href=book/9>nine</a>`)
	want(t, "link", try(t, f, Target{File: file}).Follow[0].URL(), s.URL+"/book/9")
	want(t, "requests", s.paths(), "")
}

func TestNoOutputHoldsASecret(t *testing.T) {
	s := newShop(t)
	trial, f := load(t, s, "http: {headers: {X-Token: '${{ env.TOKEN }}'}, cookies: {pref: cookie-0815}}\nlogin: {steps: [{url: SITE/signin}]}\n"+shopSpec)
	report := try(t, f, Target{URL: s.URL + "/echo", Parser: "book"})
	body, meta := trial.Recording(report.Request, report.Response)
	shown := trial.Show(report, Style{All: true}) + string(JSON(trial.Detail(report))) + string(body) + string(meta)
	for _, secret := range []string{token, "session-4711", "cookie-0815"} {
		want(t, secret+" in the page", strings.Contains(string(report.Response.Body), secret), true)
		want(t, secret+" in the output", strings.Contains(shown, secret), false)
	}
	want(t, "a header that the spec does not read", strings.Contains(string(meta), "X-Unread"), false)
}
