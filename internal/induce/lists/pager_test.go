package lists

import (
	"fmt"
	"strings"
	"testing"

	"crawlrun/internal/induce"
)

// pagerOf draws the pager of page n of 4 from the templates of its parts, in which # is a page's number.
func pagerOf(n int, open, back, this, other, on, end string) string {
	pager := open
	if n > 1 {
		pager += repeat(n-1, n-1, back)
	}
	pager += repeat(1, n-1, other) + repeat(n, n, this) + repeat(n+1, 4, other)
	if n < 4 {
		pager += repeat(n+1, n+1, on)
	}
	return strings.ReplaceAll(pager+end, "@", "/list?page=")
}

// A pager that is learnt from any page but the last must lead through them all, and then end.
func TestPagerLeadsOnAndEnds(t *testing.T) {
	const div, number = `<div class="pager">`, `<a href="@#">#</a> `
	for name, parts := range map[string][6]string{
		"rel":               {div, `<a rel="prev" href="@#">Back</a>`, "", "", `<a rel="next" href="@#">On</a>`, `</div>`},
		"words":             {div, `<a href="@#">Previous</a>`, "<b>#</b>", number, `<a href="@#">Next »</a><a href="@4">Last</a>`, `</div>`},
		"German":            {`<p class="blaettern">`, `<a href="@#">Zurück</a>`, "", "", `<a href="@#">Nächste Seite</a>`, `</p>`},
		"Chinese":           {div, `<a href="@#">上一页</a>`, "", "", `<a href="@#">下一页</a>`, `<a href="@4">尾页</a></div>`},
		"older posts":       {`<nav>`, `<a href="@#">Newer posts →</a>`, "", "", `<a href="@#">← Older posts</a>`, `</nav>`},
		"generated classes": {`<div class="css-1x9k2zq">`, `<a href="@#">Previous</a>`, "", "", `<a href="@#">Next</a>`, `</div>`},
		"a class":           {`<ul class="pager">`, `<li class="previous"><a href="@#">-</a>`, "", "", `<li class="next"><a href="@#">+</a>`, `</ul>`},
		"a label":           {div, `<a aria-label="Previous page" href="@#"></a>`, "", "", `<a aria-label="Next page" href="@#"></a>`, `</div>`},
		"a picture":         {div, `<a href="@#"><img alt="Previous"></a>`, "", "", `<a href="@#"><img alt="Next"></a>`, `</div>`},
		"an icon":           {div, `<a href="@#"><i class="fa-angle-left"></i></a>`, "", "", `<a href="@#"><i class="fa-angle-right"></i></a><a href="@4"><i class="fa-angle-double-right"></i></a>`, `</div>`},
		"arrows":            {div, `<a href="@#">‹</a>`, "<b>#</b>", number, `<a href="@#">›</a>`, `<a href="@4">»</a></div>`},
		"plain arrows":      {div, `<a href="@#">&lt;</a>`, "", "", `<a href="@#">&gt;</a>`, `<a href="@4">&gt;&gt;</a></div>`},
		"numbers and a end": {div, `<a href="@1">«</a>`, `<span class="current">#</span>`, number, "", `<a href="@4">»</a></div>`},
		"numbers in a list": {`<ul class="pagination">`, "", `<li class="active"><a href="@#">#</a>`, "<li>" + number, "", `</ul>`},
		"a bold number":     {div, "", `<b>#</b> `, number, "", `</div>`},
		"a bare number":     {div, "", ` [#] `, number, "", `</div><a href="/year/2025">2025</a>`},
	} {
		t.Run(name, func(t *testing.T) {
			page := func(n int) *induce.Page {
				pager := pagerOf(n, parts[0], parts[1], parts[2], parts[3], parts[4], parts[5])
				rows := repeat(1, 3, card) + strings.Repeat(`<a href="/item/9">Next year's kettle</a>`, min(n-1, 1))
				return pageAt(fmt.Sprint("/list?page=", n), `<main><div class="slider"><a class="slick-next" href="/slide/2">›</a></div>`+pager+rows+pager)
			}
			for from := 1; from < 4; from++ {
				found := Pager(page(from))
				if len(found) == 0 {
					t.Fatalf("no pager on page %d", from)
				}
				for n := 1; n <= 4; n++ {
					got, want := append(URLs(page(n), page(n).Whole().Select(found[0].Select...)), "")[0], fmt.Sprint("https://shop.example/list?page=", n+1)
					if n == 4 {
						// A run also ends at a link to the page that it is on.
						got, want = strings.TrimPrefix(got, page(n).URL()), ""
					}
					if got != want {
						t.Errorf("%q, from page %d, leads from page %d to %q", found[0].Select, from, n, got)
					}
				}
			}
			if found := Pager(page(4)); len(found) > 0 {
				t.Errorf("the last page has the pager %q", found[0].Select)
			}
		})
	}
}

func TestOtherPagers(t *testing.T) {
	for _, c := range [][3]string{
		{"/list", `<p class="pages">` + repeat(1, 3, `<a href="/list/page/#">#</a>`), `{[] [] https://shop.example/list/page/${{ pageno + 1 }} [ ] string(pageno + 1) in texts(".pages a") []}`},
		{"/list", `<p class="pager"><a href="javascript:__doPostBack('grid','Page$Next')">Next</a>`, `{[] [.pager a:contains("Next")]  [ ]  []}`},
		{"/api", `{"items":[{"next":"/x"}],"links":{"prev":null,"next":"/api?page=2"}}`, `{[$.links.next] []  [ ]  []}`},
		{"/api", `{"links":[{"rel":"self","href":"/api"},{"rel":"next","href":"/api?page=2"}]}`, `{[$.links[?@.rel == 'next'].href] []  [ ]  []}`},
		{"/api?after=a1", `{"items":[],"next":"b2"}`, `{[] []  [after ${{ page.next }}] (page.next ?? "") != "" [[next $.next]]}`},
		{"/api", `{"nextPageToken":"b2"}`, `{[] []  [pageToken ${{ page.next }}] (page.next ?? "") != "" [[next $.nextPageToken]]}`},
		{"/api", `{"pageInfo":{"startCursor":"a","endCursor":"b","hasNextPage":true}}`, `{[] []  [after ${{ page.next }}] page.more [[next $.pageInfo.endCursor] [more $.pageInfo.hasNextPage]]}`},
		{"/api", `{"page":1,"total_pages":5}`, `{[] []  [page ${{ int(page.number) + 1 }}] int(page.number) < int(page.last) [[number $.page] [last $.total_pages]]}`},
		{"/blog/how-to-boil", `<a rel="next" href="/blog/why-kettles-sing">Why kettles sing</a>`, ""},
		{"/post/7", `<a class="next" href="/post/8">Next post</a>`, ""},
		{"/new-kettles.html", `<a rel="next" href="/new-kettles-2.html">On</a>`, `{[a[rel=next]] []  [ ]  []}`},
		{"/item/7", `<table><tr>` + repeat(1, 7, `<td><a href="/2026/03/0#">#</a>`) + `</table><a href="/item/7/reviews">More</a>`, ""},
	} {
		got := ""
		if found := Pager(pageAt(c[0], c[1])); len(found) > 0 {
			n := found[0]
			got = fmt.Sprintf("{%v %v %s %v %s %v}", n.Select, n.Submit, n.URL, n.Query, n.While, n.Page)
		}
		if got != c[2] {
			t.Errorf("%s\n got %s\nwant %s", c[1], got, c[2])
		}
	}
}
