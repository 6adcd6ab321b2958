package request

import (
	"encoding/hex"
	"testing"

	"crawlrun/internal/dedup"
	"crawlrun/internal/value"
)

func TestSessionIDsAreIgnored(t *testing.T) {
	for link, bare := range map[string]string{
		"/a;jsessionid=A1.node2?x=1#f":       "/a?x=1#f",
		"/a;JSESSIONID=A1;v=2/b":             "/a;v=2/b",
		"/a?PHPSESSID=1f":                    "/a",
		"/a?x=1&CFID=2&CFTOKEN=3&y":          "/a?x=1&y",
		"/a?ASPSESSIONIDQSRTCBAD=K&osCsid=1": "/a",
		"/(S(lit3py55t21z5v55vlm25s55))/a":   "/a",
		"/a?sid=7&session_id=8&q=phpsessid":  "/a?sid=7&session_id=8&q=phpsessid",
		"/wiki/(S(x))?":                      "/wiki/(S(x))?",
	} {
		want(t, link, withoutSessionID("http://books.test"+link), "http://books.test"+bare)
	}
}

const identitySpec = `
	dedup: {requests: forever}
	start: [http://books.test/]
	parsers:
	  list:
	    follow:
	      - a
	      - {select: a, headers: {X-Page: '${{ page.n }}', Accept: text/html}}
	      - {select: a, headers: {accept: text/html, Referer: '${{ page.n }}', x-page: '1'}}
	      - {select: a, render: true}`

func TestHeadersAndRenderedFragmentsCount(t *testing.T) {
	p := load(t, identitySpec)
	mark := func(follow int, link string, n int) dedup.Mark {
		return p.follow(follow, p.start(nil), "http://books.test"+link, values{"n": n}).Mark
	}
	want(t, "another header", mark(1, "/a", 1) == mark(1, "/a", 2), false)
	want(t, "order, case and Referer", mark(2, "/a", 5), mark(1, "/a", 1))
	want(t, "rendered fragments", mark(3, "/a#/1", 0) == mark(3, "/a#/2", 0), false)
	want(t, "an empty fragment", mark(3, "/a#", 0), mark(0, "/a#/1", 0))
	want(t, "session ids", mark(0, "/a;jsessionid=1", 0).Lasting, mark(0, "/a", 0).Lasting)
}

// The keys are those that format 1 stored for these requests.
func TestMarksOfFormat1StillMatch(t *testing.T) {
	p := load(t, identitySpec)
	mark := func(follow int, link string) dedup.Mark {
		return p.follow(follow, p.start(nil), "http://books.test"+link, values{"n": 1}).Mark
	}
	text := func(key dedup.Key) string { return hex.EncodeToString(key[:]) }
	const plain, withSession = "fe8ce299d82662d933525bc2d2687c1b", "b7d0fc138977b3ac6e9aca1261b41c58"
	want(t, "plain", text(mark(0, "/a").Lasting), plain)
	want(t, "plain needs no other key", mark(0, "/a").Former.IsZero(), true)
	want(t, "headers", text(mark(1, "/a").Former), plain)
	want(t, "fragment", text(mark(3, "/a#/1").Former), plain)
	want(t, "session id", text(mark(0, "/a;jsessionid=1").Former), withSession)
}

func TestARunOfFormat1KeepsItsKeys(t *testing.T) {
	p := load(t, identitySpec)
	p.ReadsParent("list", nil)
	old := p.start(nil)
	old.formerKeys = true
	child := p.follow(1, p.stored(old), "http://books.test/b", values{"n": 1})
	follow := func(from *Request, with ...value.Field) dedup.Key {
		return p.follow(1, p.stored(from), "http://books.test/a", values{"n": 1}, with...).Mark.Run
	}
	plain := p.follow(0, p.start(nil), "http://books.test/a", nil).Mark.Run
	want(t, "two levels down", follow(child), plain)
	want(t, "a value that nothing reads", follow(child, value.Field{Name: "n", Value: 1}) == plain, false)
	want(t, "a new run", follow(p.start(nil)) == plain, false)
}
