package extract

import (
	"strings"
	"testing"

	"crawlrun/internal/web"
)

func TestAPageCannotRepeatALargePartWithoutBound(t *testing.T) {
	const refused = "fail [page expands too far] the page's values and requests take over 256 MB...http.max_body..."
	heading, links := "<h1>"+strings.Repeat("x", 1<<20)+"</h1>", strings.Repeat("<a href=b>b</a>", 300)
	longBase := `<base href="/` + strings.Repeat("x", 60_000) + `/">` + strings.Repeat("<a href=https://shop.example/b>b</a>", 5000)
	readPages(t, "", []pageCase{
		{"page: {h: h1}, items: {i: {each: a, fields: {a: '::text', h: {expr: page.h}}}}", heading + links, refused},
		{"page: {h: h1}, follow: [{select: a, parse: q, with: {h: {expr: page.h}}}]", heading + links, refused},
		{"follow: [{select: a, parse: q}]", longBase, refused},
		{"items: {i: {fields: {m: 'body::markdown'}}}", strings.ReplaceAll(longBase, "https://shop.example/", ""), "fail [page expands too far] ...adds over 32 MB..."},
	})

	c := begin(t, "parsers: {p: {follow: [{select: a}]}}")
	in := c.input(200, strings.Repeat(links, 10))
	for i := range 40 {
		in.Response.Jar = append(in.Response.Jar, web.Cookie{Name: strings.Repeat("n", i+1), Value: strings.Repeat("v", 4000), Domain: "shop.example", Path: "/"})
	}
	expect(t, "cookies", describe(c.Parse(in)), refused)

	c = begin(t, "http: {max_body: 64MB}\nparsers: {p: {page: {h: h1}, follow: [{select: a, with: {h: {expr: page.h}}}]}}")
	if r := c.read(heading + links); len(r.Follow) != 300 {
		t.Errorf("with a larger max_body: %d requests, %s", len(r.Follow), r.Message)
	}
}
