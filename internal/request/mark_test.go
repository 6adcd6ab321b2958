package request

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"crawlrun/internal/dedup"
	"crawlrun/internal/value"
	"crawlrun/internal/web"
)

// seen applies marks by the rule that dedup.Mark states for one run.
type seen map[dedup.Key]bool

func (s seen) admits(r *Request) bool {
	dropped := s[r.Mark.Run] && !r.Mark.Always && !r.Mark.Run.IsZero()
	s[r.Mark.Run] = true
	return !dropped
}

func admitted(n int, build func(i int) *Request) (count int) {
	s := seen{}
	for i := range n {
		if s.admits(build(i)) {
			count++
		}
	}
	return count
}

func TestWhatCountsAsADuplicate(t *testing.T) {
	p := load(t, `
		start: [{file: a.csv, url: http://books.test/}]
		parsers:
		  list:
		    follow:
		      - a
		      - {select: a, dedup: none}
		      - {url: /api, json: {n: '${{ page.n }}'}}
		      - {select: a, headers: {Referer: '${{ page.n }}'}}`)
	const author = "http://books.test/author"
	up := p.start(nil)
	spellings := []string{"/v?z=1&flag&a=%252F#one", "/v?z=1&flag&a=%252F#two", "/%76?a=%252F&flag&z=1"}
	want(t, "spellings", admitted(3, func(i int) *Request { return p.follow(0, up, "http://books.test"+spellings[i], nil) }), 1)
	want(t, "dedup: none", admitted(10, func(int) *Request { return p.follow(1, up, author, nil) }), 10)
	want(t, "bodies", admitted(10, func(i int) *Request { return p.follow(2, up, "", values{"n": i % 5}) }), 5)
	want(t, "headers", admitted(10, func(i int) *Request { return p.follow(3, up, author, values{"n": i}) }), 1)
	want(t, "with", admitted(100, func(i int) *Request {
		return p.follow(0, up, fmt.Sprint(author, i%50), nil, value.Field{Name: "quote", Value: i})
	}), 100)
	want(t, "start rows", admitted(3, func(int) *Request { return p.start(nil) }), 3)
	want(t, "counter", p.Queued(p.follow(0, up, author, nil)).Dropped, "left out:duplicate request")

	byTask := func(i int) *Request { return p.follow(0, p.start(values{"id": i}), author, nil) }
	want(t, "tasks that nothing reads", admitted(2, byTask), 1)
	p.ReadsTask("list")
	want(t, "tasks that are read", admitted(2, byTask), 2)
}

func TestLastingMarks(t *testing.T) {
	p := load(t, `
		dedup: {requests: 7d}
		start: [http://books.test/, {url: http://books.test/own, dedup: forever}]
		parsers: {list: {follow: [a], next: a}}`)
	up := p.start(nil)
	want(t, "start", up.Mark, dedup.Mark{Run: up.Mark.Run, Always: true})
	own, _ := p.starts.Requests(1, nil, value.Run{})
	want(t, "a start with its own dedup", own[0].Mark, dedup.Mark{Run: own[0].Mark.Run, Lasting: own[0].Mark.Run})

	a := p.follow(0, up, "http://books.test/b", nil, value.Field{Name: "n", Value: 1})
	b := p.follow(0, up, "http://books.test/b", nil, value.Field{Name: "n", Value: 2})
	if a.Mark.Run == b.Mark.Run || a.Mark.Lasting != b.Mark.Lasting || a.Mark.Lasting.IsZero() || a.Mark.TTL != 7*24*time.Hour {
		t.Errorf("got %v and %v", a.Mark, b.Mark)
	}
	next := p.turn(a, "http://books.test/b2", nil)
	want(t, "next", next.Mark, dedup.Mark{Run: next.Mark.Run})
	want(t, "next pages of two joins meet", next.Mark == p.turn(b, "http://books.test/b2", nil).Mark, false)
}

func TestCursorCycleEndsUnderAnyDedup(t *testing.T) {
	for _, scope := range []string{"none", "run", "forever"} {
		for _, cursors := range [][]string{{"c1", "c2", "c1"}, {"c1", "c2", "c0"}} {
			p := load(t, "dedup: {requests: "+scope+`}
				start: [{url: http://books.test/, query: {c: c0, ts: '${{ now().UnixNano() }}'}}]
				parsers: {list: {follow: [a], next: {max: 9, query: {c: '${{ page.c }}'}}}}`)
			s, r := seen{}, p.start(nil)
			s.admits(r)
			for i, c := range cursors {
				r = p.turn(r, "", values{"c": c})
				want(t, fmt.Sprint(scope, cursors, i), s.admits(r), i < 2)
			}
			want(t, "counter", r.Dropped, "paging:next page already seen")
			want(t, "a second chain under "+scope, s.admits(p.turn(p.start(nil), "", values{"c": "c1"})), scope == "none")
		}
	}
}

func TestNextChangesTheCurrentRequest(t *testing.T) {
	for _, c := range []struct{ start, next, link, want string }{
		{`query: {size: 9, page: 1}`, `query: {page: '${{ pageno + 1 }}'}`, "", "GET /s?a=1&size=9&page=3 "},
		{`priority: 1`, `query: {a: '${{ pageno + 1 }}'}`, "", "GET /s?a=3 "},
		{`form: {q: tea, p: 1}`, `form: {p: '${{ pageno + 1 }}'}`, "", "POST /s?a=1 q=tea&p=3"},
		{`form: '{q: env.KEY, p: 1}'`, `form: {p: '${{ pageno + 1 }}'}`, "", "POST /s?a=1 p=3&q=k-one"},
		{`json: {q: tea, at: {n: 1, size: 9}}`, `json: {at: {n: '${{ pageno + 1 }}'}}`, "", `POST /s?a=1 {"q":"tea","at":{"n":3,"size":9}}`},
		{`query: {size: 9, c: x}`, `url: '/t?c=${{ pageno }}'`, "", "GET /t?c=2&size=9 "},
		{`query: {size: 9}, form: {q: tea}`, `select: a`, "http://books.test/p2", "GET /p2 "},
		{`query: {q: tea, sign: '${{ join(values(request.query), "-") }}'}`, `query: {c: '${{ pageno }}'}`, "", "GET /s?a=1&q=tea&c=2&sign=2-tea "},
	} {
		p := load(t, "start: [{url: 'http://books.test/s?a=1', headers: {X-A: kept}, "+c.start+"}]\nparsers: {list: {follow: [a], next: {max: 9, "+c.next+"}}}", "KEY=k-one")
		third := p.turn(p.turn(p.start(nil), c.link, nil), c.link, nil)
		out := p.send(third)
		want(t, c.next, fmt.Sprintf("%s %s %s", out.Method, out.URL[len("http://books.test"):], out.Body), c.want)
		want(t, "header", out.Header.Get("X-A"), "kept")
		want(t, "page and depth", [2]int{third.PageNo, third.Depth}, [2]int{3, 0})
	}
}

func TestPagingByHeader(t *testing.T) {
	p := load(t, "start: [http://books.test/]\nparsers: {list: {follow: [a], next: {max: 9, headers: {X-Page: '${{ pageno % 3 }}'}}}}")
	r := p.start(nil)
	want(t, "pages", admitted(6, func(int) *Request { r = p.turn(r, "", nil); return r }), 3)
}

func TestTwoChainsThatPostAlike(t *testing.T) {
	session := web.Jar{{Name: "sid", Value: "1", Domain: "books.test", Path: "/"}}
	const numbered = `url: /turn, form: {page: '${{ pageno + 1 }}'}`
	for name, c := range map[string]struct {
		start, next string
		jar         web.Jar
		apart       bool
	}{
		"a fixed body, after equal pages": {`url: '/${{ task.q }}'`, `url: /turn, form: {go: next}`, session, true},
		"a page number, in a session":     {`url: '/${{ task.q }}'`, numbered, session, true},
		"a page number, with no cookies":  {`url: '/${{ task.q }}'`, numbered, nil, false},
		"the spec says that they meet":    {`url: '/${{ task.q }}'`, numbered + ", dedup: run", session, false},
		"two ways into one list":          {`url: '/turn', form: {page: '${{ task.q }}'}`, numbered, session, false},
	} {
		start := strings.Replace(c.start, "'/", "'http://books.test/", 1)
		p := load(t, "http: {cache: pages}\nstart: [{file: a.csv, "+start+"}]\nparsers: {list: {follow: [a], next: {max: 9, "+c.next+"}}}")
		chains := []*Request{p.start(values{"q": "a"}), p.start(values{"q": "b"})}
		for page := range 3 {
			for i, r := range chains {
				from := p.from(r, "")
				from.Jar, from.Values = c.jar, dedup.Of([]byte{byte(page)})
				next, err := p.next.Next(pageScope(r, nil), from)
				want(t, name, err, nil)
				chains[i] = next
			}
			want(t, name+": marks differ", chains[0].Mark != chains[1].Mark, c.apart)
			want(t, name+": cache keys differ", p.send(chains[0]).CacheKey != p.send(chains[1]).CacheKey, c.apart)
		}
	}
}
