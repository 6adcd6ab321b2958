package request

import (
	"bytes"
	"crypto/md5"
	"errors"
	"fmt"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"crawlrun/internal/eval"
	"crawlrun/internal/secret"
	"crawlrun/internal/value"
	"crawlrun/internal/web"
	"crawlrun/schema"
)

func hash(s string) string { return fmt.Sprintf("%x", md5.Sum([]byte(s))) }

func TestQueryAndBodies(t *testing.T) {
	for keys, sent := range map[string]string{
		`query: {zip: 01234, ok: no, v: 1.10, tag: [a, b c], none: [], b: 2}`:    "GET /s?a=%252F&flag&zip=01234&ok=no&v=1.10&tag=a&tag=b+c&b=2  ",
		`query: {k: 茶}, encoding: gbk`:                                           "GET /s?a=%252F&b=1&flag&k=%B2%E8  ",
		`form: {n: '${{ task.n }}', t: 'a&b'}`:                                   "POST /s?a=%252F&b=1&flag application/x-www-form-urlencoded n=9007199254740993&t=a%26b",
		`form: '${{ {z: 1, y: [2, 3]} }}'`:                                       "POST /s?a=%252F&b=1&flag application/x-www-form-urlencoded y=2&y=3&z=1",
		`form: '{z: env.KEY, n: task.n}'`:                                        "POST /s?a=%252F&b=1&flag application/x-www-form-urlencoded n=9007199254740993&z=k-one",
		`method: get, form: {b: 3}`:                                              "GET /s?a=%252F&flag&b=3  ",
		`method: PUT, json: {z: '${{ task.n }}', a: [1.10, null, 'n${{ 1 }}"']}`: `PUT /s?a=%252F&b=1&flag application/json {"z":9007199254740993,"a":[1.10,null,"n1\""]}`,
		`body: '<n>${{ task.n }}</n>', headers: {content-type: text/xml}`:        "POST /s?a=%252F&b=1&flag text/xml <n>9007199254740993</n>",
	} {
		p := load(t, "start: [{file: a.csv, url: 'http://books.test/s?a=%252F&b=1&flag', "+keys+"}]", "KEY=k-one")
		out := p.send(p.start(values{"n": 9007199254740993}))
		want(t, keys, fmt.Sprintf("%s %s %s %s", out.Method, web.Split(out.URL).Target, out.ContentType, out.Body), sent)
	}
}

const signed = `
	start: [http://books.test/]
	http: {cache: pages}
	parsers:
	  list:
	    follow:
	      - url: /api/${{ page.id }}?k=${{ env.KEY }}
	        query:
	          ts: ${{ now().Unix() }}
	          sign: ${{ md5(page.id + request.query.ts + request.form.n + env.KEY) }}
	        form:
	          n: ${{ page.n + 1 }}
	        headers:
	          X-Sign: v1 ${{ request.query.sign }}`

func TestSignedRequestIsFreshAtEachAttempt(t *testing.T) {
	maker, worker := load(t, signed, "KEY=old key"), load(t, signed, "KEY=new key")
	page := values{"id": "b7", "n": 1}
	r := maker.follow(0, maker.start(nil), "", page)
	want(t, "shown", r.URL(), "http://books.test/api/b7?k=[env.KEY]&ts=~&sign=~")

	back, err := worker.Decode(maker.Queued(r).Payload)
	if err != nil {
		t.Fatal(err)
	}
	for _, at := range []time.Time{noon, noon.Add(time.Hour)} {
		out, err := worker.Prepare(back, at, value.Run{}, nil)
		if err != nil {
			t.Fatal(err)
		}
		sign := hash(fmt.Sprint("b7", at.Unix(), "2new key"))
		want(t, "url", out.URL, fmt.Sprintf("http://books.test/api/b7?k=new%%20key&ts=%d&sign=%s", at.Unix(), sign))
		want(t, "header", out.Header.Get("X-Sign"), "v1 "+sign)
		want(t, "cache key", out.CacheKey, worker.send(back).CacheKey)
	}
	want(t, "mark under another key", worker.follow(0, worker.start(nil), "", page).Mark, r.Mark)
}

func TestCapturedValuesCountInTheKey(t *testing.T) {
	p := load(t, "start: [http://books.test/]\nparsers: {list: {follow: [{url: /x, query: {s: '${{ md5(page.id + env.KEY) }}'}}]}}", "KEY=k-one")
	up := p.start(nil)
	a, b := p.follow(0, up, "", values{"id": "a"}), p.follow(0, up, "", values{"id": "b"})
	want(t, "same mark", a.Mark == b.Mark, false)
	want(t, "mark with an unread field", p.follow(0, up, "", values{"id": "a", "other": 1}).Mark, a.Mark)
}

func TestEnvNeverReachesTheQueue(t *testing.T) {
	const key, password = "t0p s/cr+t", "hunter-22"
	p := load(t, `
		start: [{url: '${{ env.BASE }}/list', query: {key: '${{ env.KEY }}'}, headers: {X-Key: '${{ env.KEY }}'}}]`,
		"KEY="+key, "BASE=http://me:"+password+"@books.test/app")
	first := p.start(nil)
	link := "http://me:" + password + "@books.test/other?key=" + url.QueryEscape(key)
	from := p.from(first, link)
	from.Jar, from.With = web.Jar{{Name: "k", Value: key, Domain: "books.test", Path: "/"}}, []value.Field{{Name: "seen", Value: []any{"a " + key}}}
	echo, err := p.follows[0].Follow(new(eval.Scope), from)
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range []*Request{first, echo} {
		q := p.Queued(r)
		for _, part := range []string{"t0p", password} {
			if bytes.Contains(q.Payload, []byte(part)) || strings.Contains(r.URL()+q.Host, part) {
				t.Errorf("%q is in %q or %s", part, q.Payload, r.URL())
			}
		}
	}
	want(t, "header", p.send(first).Header.Get("X-Key"), key)
	want(t, "link", p.send(echo).URL, link)
	want(t, "cookie", p.send(echo).Jar[0], from.Jar[0])
	want(t, "parent", value.Text(p.stored(echo).Parent["seen"]), `["a `+key+`"]`)
	back, bare := p.follow(0, first, p.send(first).URL, nil), *first
	bare.headers = nil // the link has none
	want(t, "a link back to the start is the same page", p.Landed(&bare, back.Target(), schema.Scope{Kind: schema.ScopeRun}) == nil, true)
}

func TestOnlyWorkersNeedAKey(t *testing.T) {
	const spec = "start: [{url: http://books.test/, query: {key: '${{ env.KEY }}'}}]"
	coordinator := load(t, spec)
	r := coordinator.start(nil)
	want(t, "url", load(t, spec, "KEY=k").send(r).URL, "http://books.test/?key=k")
	_, err := coordinator.Prepare(r, noon, value.Run{}, nil)
	if _, ok := errors.AsType[*secret.UnsetError](err); !ok {
		t.Errorf("got %v", err)
	}
}

func TestQueuedRequestOutlivesItsExpression(t *testing.T) {
	old := load(t, "start: [{url: http://books.test/, query: {s: '${{ md5(env.KEY) }}'}}]", "KEY=k-one")
	mended := load(t, "start: [{url: http://books.test/, query: {s: '${{ sha256(env.KEY) }}'}}]", "KEY=k-one")
	want(t, "url", mended.send(old.start(nil)).URL, "http://books.test/?s="+hash("k-one"))
	_, err := load(t, "start: [http://books.test/]", "KEY=k-one").Decode(old.Queued(old.start(nil)).Payload)
	wantError(t, err, "no longer reads env.KEY")
}

func TestTrustedOrigins(t *testing.T) {
	p := load(t, `
		vars: {api: 'https://api.books.test'}
		start: [{file: a.csv}, {sitemap: 'https://maps.test/s.xml'}]
		parsers:
		  list:
		    follow:
		      - a
		      - url: ${{ vars.api }}/x/${{ page.id }}
		      - url: https://${{ page.id }}.books.test/
		      - url: https://cdn.test${{ raw(page.id) }}`)
	child := p.follow(0, p.start(values{"url": "http://row.test:81/a"}), "http://elsewhere.test/", nil)
	want(t, "from a row", fmt.Sprint(p.send(child).Trusted), "[https://maps.test https://api.books.test http://row.test:81]")

	listed, _ := p.starts.Requests(1, values{"url": "http://elsewhere.test/"}, value.Run{})
	out := p.send(listed[0])
	want(t, "a sitemap's row is trusted", slices.Contains(out.Trusted, "http://elsewhere.test"), false)
	want(t, "start", out.Start, "https://maps.test/")
}

func TestPageCannotChooseWhereASecretGoes(t *testing.T) {
	p := load(t, `
		start: [http://books.test/]
		http: {allow: [pay.test]}
		parsers: {list: {follow: [{select: a, query: {key: '${{ env.KEY }}'}}]}}`, "KEY=k-one")
	for _, link := range []string{"http://www.books.test/", "http://pay.test/"} {
		want(t, "url", p.send(p.follow(0, p.start(nil), link, nil)).URL, link+"?key=k-one")
	}
	_, err := p.Prepare(p.follow(0, p.start(nil), "http://elsewhere.test/", nil), noon, value.Run{}, nil)
	wantError(t, err, "add elsewhere.test to http.allow")
}

func TestHeadersAndCookies(t *testing.T) {
	p := load(t, `
		login: {steps: [{url: 'http://books.test/in', page: {token: $.t}}], ok: status == 200}
		http:
		  headers: {Authorization: 'Bearer ${{ session.token }}', X-A: spec, X-Zip: 01234}
		  cookies: {city: '${{ task.city }}'}
		start: [{file: a.csv, url: http://books.test/, headers: {x-a: '${{ task.a }}'}}]`)
	out := p.send(p.start(values{"city": "Oslo", "a": "own"}))
	want(t, "headers", fmt.Sprint(out.Header), "map[Authorization:[Bearer tk-1] X-A:[own] X-Zip:[01234]]")
	want(t, "cookies", fmt.Sprint(out.SpecCookies), "[{city Oslo}]")
	want(t, "columns", len(p.starts.NeedsColumns(0)), 2)

	step, _ := p.Direct("http://books.test/in", "", nil)
	out, _ = p.Prepare(step, noon, value.Run{}, nil)
	want(t, "before there is a session", fmt.Sprint(out.Header, out.SpecCookies), "map[X-A:[spec] X-Zip:[01234]] []")

	for part, row := range map[string]values{"line break": {"city": "x", "a": "1\r\nX-B: 2"}, "holds a ;": {"city": "x; admin=1", "a": "1"}} {
		_, err := p.Prepare(p.start(row), noon, value.Run{}, nil)
		wantError(t, err, part)
	}
}

const rendered = `
	start:
	  - url: http://books.test/
	    for: {q: [tea]}
	    timeout: 5s
	    priority: 7
	    render:
	      wait_for: .done
	      steps: [{fill: '#q', with: '${{ task.q }} ${{ env.KEY }}'}, {click: .more, times: 3}, {scroll: 2}]`

func TestRenderSurvivesTheQueue(t *testing.T) {
	p := load(t, rendered, "KEY=k-one")
	r := p.start(values{"q": "tea"})
	out := p.send(r)
	steps := []web.RenderStep{{Fill: "#q", With: "tea k-one", Times: 1}, {Click: ".more", Times: 3}, {Scroll: 2, Times: 1}}
	if !reflect.DeepEqual(out.Render, &web.Render{WaitFor: ".done", Steps: steps}) {
		t.Errorf("got %+v", out.Render)
	}
	want(t, "timeout", out.Timeout, 5*time.Second)
	want(t, "priority", p.stored(r).Priority, 7)
	want(t, "same mark for another search", p.start(values{"q": "ink"}).Mark == r.Mark, false)
}

func TestDamagedPayloadIsRefused(t *testing.T) {
	p := load(t, rendered, "KEY=k-one")
	payload := p.Queued(p.start(values{"q": "tea"})).Payload
	for n := range payload {
		if _, err := p.Decode(payload[:n]); err == nil {
			t.Errorf("%d of %d bytes passed", n, len(payload))
		}
	}
	payload[0]++
	_, err := p.Decode(payload)
	wantError(t, err, "format")
}

func FuzzDecode(f *testing.F) {
	p := load(f, signed, "KEY=k-one")
	f.Add(p.Queued(p.start(nil)).Payload)
	f.Add(p.Queued(p.follow(0, p.start(nil), "", values{"id": "b7", "n": 1})).Payload)
	f.Fuzz(func(t *testing.T, payload []byte) {
		r, err := p.Decode(payload)
		if err != nil {
			return
		}
		if out, err := p.Prepare(r, noon, value.Run{}, nil); out == nil && err == nil {
			t.Error("neither a request nor an error")
		}
	})
}

func BenchmarkLinkThroughTheQueue(b *testing.B) {
	p := load(b, "start: [http://books.test/]")
	from, scope := p.from(p.start(nil), "http://books.test/book/12345"), new(eval.Scope)
	b.ReportAllocs()
	for b.Loop() {
		r, err := p.follows[0].Follow(scope, from)
		if err != nil {
			b.Fatal(err)
		}
		payload := p.Queued(r).Payload
		r, _ = p.Decode(payload)
		if _, err := p.Prepare(r, noon, value.Run{}, nil); err != nil {
			b.Fatal(err)
		}
	}
}
