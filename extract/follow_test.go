package extract

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"crawlrun/internal/dedup"
	"crawlrun/internal/web"
)

func TestFollow(t *testing.T) {
	const links = `<a href="/a"></a><a href="//www.shop.example/b"></a><a href="//other.example/c"></a><a href="//cdn.example/d"></a>
<a href="mailto:a@shop.example"></a><a href="file:///notes.txt"></a><a href="http://["></a><a name=top>Top</a>`
	const unusable = "left out:bad link=1 left out:not an http link=2"
	readPages(t, "http: {allow: [cdn.example]}", []pageCase{
		{"follow: [a]", links, "p</a> p<https://www.shop.example/b> p<https://cdn.example/d> " + unusable + " left out:off site=1"},
		{"follow: [{select: a, parse: q}]", links, "q</a> q<https://www.shop.example/b> q<https://other.example/c> q<https://cdn.example/d> " + unusable},
		{`follow: [{select: a, match: 'example/a$'}]`, links, "p</a> left out:bad link=1"},
		{"follow: [{select: a, match: nowhere}]", links, "retry [nothing found] ..."},
		{"follow: [{select: a, when: depth > 0}]", "<a href=/a>", ""},
		{"follow: [{url: 'https://api.example/${{ task.id }}'}]", "", "p<https://api.example/7>"},
		{"follow: [{url: '${{ text(\"p\") }}'}]", "<p>https://api.example/</p>", "left out:off site=1"},
		{"follow: [a]", "<base href='../lib/'><a href=p>", "p</lib/p>"},
		{"follow: [{url: api}, {url: '${{ text(\"p\") }}'}]", "<base href='/lib/'><p>p", "p</x/api> p</lib/p>"},
		{"follow: [{select: a, parse: q}]", "<base href='file:///'><a href=p>", "q</x/p>"},
		{"follow: [loc]", "<urlset><url><loc> https://shop.example/1 </loc></url></urlset>", "p</1>"},
		{"follow: [$.urls, $.none]", `{"urls": ["/1", "/2"], "none": null}`, "p</1> p</2>"},
		{"page: {last: $.n}, follow: [{for: {n: 2..page.last}, when: n != 3, url: /list, form: {page: '${{ n }}'}}]", `{"n": 4}`, "p</list page=2> p</list page=4>"},
		{"follow: [{each: li, select: a, when: exists('b')}]", "<li><a href=/1></a><li><a href=/2></a><b>", "p</2>"},
		{"follow: [{url: /post, form: \"${{ form_of('form') }}\"}]", "<form><input type=hidden name=t value=1>", "p</post t=1>"},
		{"follow: [{for: {n: 1..5000000}, url: '/${{ n }}'}]", "", "fail [too many requests] ..."},
	})
	readPages(t, "http: {max_depth: 0}", []pageCase{{"follow: [a], next: a", "<a href=/a>", "p</a> left out:deeper than max_depth=1"}})
}

func TestWithPassesValuesDown(t *testing.T) {
	c := begin(t, `parsers:
  quotes:
    items: {quote: {each: p, fields: {n: '@id'}, follow: [{select: a, parse: author, priority: 5, with: {quote: {expr: item.n}, tag: b}}]}}
  author: {follow: [{url: /bio, parse: bio, with: {name: h1}}]}
  bio: {items: {joined: {fields: {quote: {expr: parent.quote}, tag: {expr: parent.tag}, name: {expr: parent.name}, depth: {expr: depth}}}}}`)
	var body strings.Builder
	for i := range 100 {
		fmt.Fprintf(&body, "<p id=%d><a href=/author/%d></a>", i, i%50)
	}
	follows, marks := c.read(body.String()).Follow, map[dedup.Key]bool{}
	for _, r := range follows {
		marks[r.Mark.Run] = true
	}
	if len(marks) != 100 || follows[0].Priority != 5 {
		t.Errorf("%d requests survive dedup, with priority %d", len(marks), follows[0].Priority)
	}
	bio := c.goTo(follows[99]).read("<h1>Ann</h1>").Follow[0]
	expect(t, "join", describe(c.goTo(bio).read("")), `{"quote":"99","tag":null,"name":"Ann","depth":2}`)
}

func TestTasksKeepRequestsApartOnlyIfReadLater(t *testing.T) {
	for value, want := range map[string]bool{"task.id": true, "url": false} {
		c := begin(t, "parsers: {p: {follow: [{url: /a, parse: q}]}, q: {follow: [{url: /b, parse: r}]}, r: {items: {i: {fields: {v: {expr: "+value+"}}}}}}")
		first := c.read("").Follow[0].Mark
		c.at.Task = map[string]any{"id": 8}
		if apart := first != c.read("").Follow[0].Mark; apart != want {
			t.Errorf("reading %s: apart is %v", value, apart)
		}
	}
}

func TestSavedPagesLinkWithinTheirFolder(t *testing.T) {
	dir := t.TempDir()
	c := begin(t, "parsers: {p: {follow: [{select: a, parse: q}]}, q: {empty: 'true'}}").visit(web.FileURL(filepath.Join(dir, "site", "index.html")))
	r := c.read(`<a href="sub/a.html"></a><a href="../b.html"></a><a href="%2e%2e%2fb.html"></a><a href="../site2/c"></a><a href="https://shop.example/"></a>`)
	expect(t, "links", describe(r), "q<file://.../site/sub/a.html> left out:outside the saved pages' folder=4")
}

func TestPagingStops(t *testing.T) {
	const items = "items: {i: {each: li, fields: {n: .}}}, "
	readPages(t, "", []pageCase{
		{items + "next: a", "<li>1</li><a href='?p=2'>", `{"n":"1"} p</x/y?p=2>`},
		{items + "next: a", "<a href='?p=2'>", `retry [nothing found] ..."li"...`},
		{items + "next: a", "<li>1</li>", `{"n":"1"} paging:no next link=1`},
		{items + "next: a", "<li>1</li><a href='#'>Next</a>", `{"n":"1"} paging:no next link=1`},
		{items + "next: a", "<li>1</li><a>Next</a>", `{"n":"1"} paging:no next link=1`},
		{items + "next: a", "<li>1</li><a href=//other.example>", `{"n":"1"} left out:off site=1 paging:next link left out=1`},
		{items + "next: {select: a, max: 1}", "<li>1</li><a href=2>", `{"n":"1"} paging:max reached=1`},
		{items + "next: {select: a, max: 1}", "<a href=2>", `retry [nothing found] ..."li"...`},
		{"next: {select: a, max: 1}", "<a href=2>", `paging:max reached=1`},
		{items + "next: {query: {p: '${{ pageno + 1 }}'}, while: exists('b')}", "<li>1</li>", `{"n":"1"} paging:while is false=1`},
		{items + "next: {query: {p: '${{ pageno + 1 }}'}, while: exists('b')}", "<li>1</li><b>", `{"n":"1"} p</x/y?p=2>`},
	})
}

// walk follows next pages as a store would, and gives all that the results held.
func walk(c *crawl, serve func(url string) string) string {
	var log []string
	seen := map[dedup.Key]bool{}
	for range 20 {
		r := c.read(serve(c.at.Target()))
		follow := r.Follow
		r.Follow = nil
		if log = append(log, describe(r)); len(follow) == 0 {
			break
		}
		next := follow[len(follow)-1]
		if seen[next.Mark.Run] {
			log = append(log, next.Dropped)
			break
		}
		seen[next.Mark.Run] = true
		c.goTo(next)
	}
	return strings.Join(strings.Fields(strings.Join(log, " ")), " ")
}

func TestPagingEndsWhenTheSiteRepeatsItself(t *testing.T) {
	const next = "next: {query: {page: '${{ pageno + 1 }}'}, max: 99}"
	upToThree := func(url string) string {
		_, n, _ := strings.Cut(url, "page=")
		return fmt.Sprintf("<li><b>sold</b><a href=/%s>%[1]s</a></li><footer>%s</footer>", max("1", min(n, "3")), url)
	}
	for parser, want := range map[string]string{
		"items: {i: {each: li, fields: {n: a, page: {expr: pageno}}}}":         `{"n":"1","page":1} {"n":"2","page":2} {"n":"3","page":3} `,
		"items: {i: {each: li, when: item.b != 'sold', fields: {b: b, n: a}}}": "",
		"follow: [a]": "",
	} {
		c := begin(t, "parsers: {p: {"+parser+", "+next+"}}")
		expect(t, parser, walk(c, upToThree), want+"paging:page repeats the one before=1")
		expect(t, parser, c.at.URL(), "...page=4")
	}

	c := begin(t, "parsers: {p: {page: {c: $.next}, items: {i: {fields: {n: $.n}}}, next: {query: {c: '${{ page.c }}'}, while: page.c != nil}}}")
	cursors := map[string]string{"": `{"n": 0, "next": "c1"}`, "?c=c1": `{"n": 1, "next": "c2"}`, "?c=c2": `{"n": 2, "next": "c1"}`}
	got := walk(c, func(url string) string { return cursors[strings.TrimPrefix(url, startURL)] })
	expect(t, "cursors", got, `{"n":0} {"n":1} {"n":2} paging:next page already seen`)
}

func TestSavePaths(t *testing.T) {
	for _, tc := range []struct{ path, name, want string }{
		{"img/${{ task.id }}-${{ headers.name }}.png", "tea", "/files/img/7-tea.png"},
		{"${{ headers.name }}", "../../spec.yaml", "/files/..%2F..%2Fspec.yaml"},
		{"${{ raw(headers.name) }}", "a/b", "/files/a/b"},
		{"${{ headers.name }}", "..", "fail [bad save path] ..."},
		{"${{ raw(headers.name) }}", "a/../../b", "fail [bad save path] ..."},
		{"${{ raw(headers.name) }}", "/b", "fail [bad save path] ..."},
		{"${{ headers.absent }}.png", "", "retry [expression error] ...empty..."},
	} {
		c := begin(t, "rules: [{when: exists('.captcha'), then: retry}]\nvars: {dir: files}\nparsers: {p: {save: '${{ vars.dir }}/"+tc.path+"'}}")
		in := c.input(http.StatusOK, "\x89PNG\xff")
		in.Response.Header.Set("Name", tc.name)
		r := c.Parse(in)
		expect(t, tc.path, describe(r)+strings.TrimPrefix(r.SavePath, c.spec.Dir), tc.want)
		if dir, needsBody := c.SaveDir("p"); !needsBody || !strings.HasPrefix(dir, filepath.Join(c.spec.Dir, "files")) {
			t.Errorf("SaveDir gave %s, %v", dir, needsBody)
		}
	}
	if _, needsBody := begin(t, "parsers: {p: {save: 'files/${{ md5(url) }}'}}").SaveDir("p"); needsBody {
		t.Error("a file that nothing reads would be held in memory")
	}
}

func TestRulesReadTextButNotFilesThatAreSaved(t *testing.T) {
	const parser = "rules: [{when: body contains 'robot', then: skip}], save: files/a.pdf"
	readPages(t, "", []pageCase{
		{parser, "<p>Are you a robot?", "skip ..."},
		{parser, "%PDF-1.4 on robots", ""},
		{parser, "%PDF-1.4 " + strings.Repeat("<b>", 600), ""},
		{"save: 'files/${{ md5(body) }}'", "\x89PNG\r\n\x1a\n", "fail [undecodable page] ...not text...`url`..."},
	})
}
