package extract

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"crawlrun/internal/value"
)

func TestBlankTextIsMissing(t *testing.T) {
	field := func(f string) string { return "items: {i: {fields: {v: {" + f + "}}}}" }
	readPages(t, "", []pageCase{
		{field("select: b"), "<b> </b>", `{"v":""}`},
		{field("select: b, default: none"), "<b>&nbsp;&#8203;</b>", `{"v":"none"}`},
		{field("select: $.v, default: none"), `{"v": " "}`, `{"v":"none"}`},
		{field("select: $.v, default: 5"), `{"v": 0}`, `{"v":0}`},
		{field("select: 'b::attr(id)', required: true"), "<b id=' '>x</b>", "retry [missing field] ...its text is empty..."},
		{field("select: b, all: true, required: true"), "<b></b><b></b>", "retry [missing field] ..."},
		{field("select: b, all: true, required: true"), "<b></b><b>x</b>", `{"v":["","x"]}`},
	})
}

func TestTheLinkOfAnElement(t *testing.T) {
	for markup, want := range map[string]string{
		`<span id=v>Next</span>`:                           "",
		`<span id=v>N/A</span>`:                            "",
		`<td><p id=v>report.pdf`:                           "",
		`<p id=v>https://a.example/very/lo…`:               "",
		`<p id=v> https://a.example/b `:                    "https://a.example/b",
		`<p id=v>www.a.example`:                            "http://www.a.example/",
		`<p id=v>/b/2`:                                     "/b/2",
		`<p id=v>files/a.pdf`:                              "/x/files/a.pdf",
		`<p id=v><a name=top></a><a href=/b>b</a>`:         "/b",
		`<feed><link id="v">b 2</link></feed>`:             "/x/b%202",
		`<img id=v src=/a.jpg data-src=/zoom.jpg>`:         "/a.jpg",
		`<img id=v src=/a.jpg srcset="/b.jpg 2x">`:         "/a.jpg",
		`<img id=v src=/grey-coat.jpg data-src=/z.jpg>`:    "/grey-coat.jpg",
		`<img id=v src="data:,x">`:                         "data:,x",
		`<img id=v data-original=/a.jpg>`:                  "/a.jpg",
		`<img id=v src=/i/blank.gif data-src=/a.jpg>`:      "/a.jpg",
		`<img id=v class=lazy src=/s.jpg data-src=/a.jpg>`: "/a.jpg",
		`<img id=v src=/i/default.png data-src=/a.jpg>`:    "/a.jpg",
		`<img id=v src=/1.gif data-src=/a.jpg>`:            "/a.jpg",
		`<img id=v src="data:,x" data-ks-lazyload=/a>`:     "/a",
		`<img id=v src="data:,x" data-full=/a.jpg>`:        "/a.jpg",
		`<img id=v data-src=/{w}.jpg data-srcset=/a.jpg>`:  "/a.jpg",
		`<picture id=v><img src=/a.jpg></picture>`:         "/a.jpg",
		`<img id=v src="data:,x" data-srcset="/w_1,h_1/a.jpg 100w,/w_9,h_9/a.jpg 900w, /c.jpg 300w">`: "/w_9,h_9/a.jpg",
		`<p><img id=v src="data:,x"> <noscript><img src=/a.jpg></noscript>`:                           "/a.jpg",
	} {
		r := begin(t, "parsers: {p: {items: {i: {fields: {v: {select: '#v', type: url, default: ''}}}}}}").read(markup)
		expect(t, markup, strings.Replace(describe(r), "https://shop.example", "", 1), fmt.Sprintf(`{"v":%q}`, want))
	}
	readPages(t, "", []pageCase{
		{`items: {i: {fields: {v: {select: p, regex: 'see (\S+)', type: url}}}}`, "<p>see b", `{"v":"https://shop.example/x/b"}`},
		{`items: {i: {fields: {v: {select: p, expr: '"/p/" + value', type: url}}}}`, "<p>7", `{"v":"https://shop.example/p/7"}`},
		{`follow: {select: 'p::text', parse: q}`, "<p>b", "q</x/b>"},
		{`follow: {select: p, parse: q}`, "<p>Sold out<p><a href=/b>b</a>", "q</b>"},
	})
}

func TestDotInWithIsTheLink(t *testing.T) {
	const page = "<h1>Maps</h1><p><a href=/a><img></a><a href=/a title=t>A</a> <a href=/b>B</a><a href=/c></a>"
	for with, want := range map[string]string{
		"{n: ., h: h1}":              "/a map[h:Maps n:A] /b map[h:Maps n:B] /c map[h:Maps n:]",
		"{n: {expr: 'text(\".\")'}}": "/a map[n:A] /b map[n:B] /c map[n:]",
		"{n: {select: ., hidden: true}, l: {expr: lower(item.n)}}": "/a map[l:a] /b map[l:b] /c map[l:]",
		"{t: [., '@title']}":                "/a map[t:t] /b map[t:<nil>] /c map[t:<nil>]",
		"{o: {select: h1, fields: {n: .}}}": "/a map[o:map[n:Maps]] /a map[o:map[n:Maps]] /b map[o:map[n:Maps]] /c map[o:map[n:Maps]]",
	} {
		var got []string
		for _, r := range begin(t, "parsers: {p: {follow: {select: a, with: "+with+"}}}").read(page).Follow {
			got = append(got, strings.TrimPrefix(r.URL(), "https://shop.example"), fmt.Sprint(r.Parent))
		}
		expect(t, with, strings.Join(got, " "), want)
	}
}

func TestDotInWithWhenTheLinkIsNoElement(t *testing.T) {
	for _, tc := range []struct{ follow, body, want string }{
		{"each: a, select: '@href'", "<a href=/a>A</a>", "A"},
		{"select: 'a::attr(href)'", "<h1>x</h1><a href=/a>A</a>", "A"},
		{"each: '$[*]', select: $.u", `[{"u": "/a"}]`, "map[u:/a]"},
		{"select: $.u", `{"u": ["/a", "/b"]}`, "/a"},
	} {
		r := begin(t, "parsers: {p: {follow: {"+tc.follow+", with: {n: .}}}}").read(tc.body)
		expect(t, tc.follow, fmt.Sprint(r.Follow[0].Parent["n"]), tc.want)
	}
}

// redirected reads a page as if the current request had been redirected to url.
func (c *crawl) redirected(url, body string) Result {
	in := c.input(http.StatusOK, body)
	if in.Response.URL = url; url[0] == '/' {
		in.Response.URL = "https://shop.example" + url
	}
	return c.Parse(in)
}

func TestLinksThatAreRedirectedAstray(t *testing.T) {
	const (
		parser   = "parsers: {p: {items: {i: {fields: {h: h1}}}"
		password = "<input type='password'>"
	)
	for _, tc := range []struct{ asked, landed, body, reason string }{
		{"/p/2", "/", "", toHome},
		{"/?p=23", "https://www.shop.example/en-gb/", "", toHome},
		{"/p/2", "/index.php?error=gone", "", toHome},
		{"/p/2", "/users/sign_in", "", toSignIn},
		{"/p/2", "/shop/Login.aspx?ReturnUrl=%2Fp%2F2", "", toSignIn},
		{"/p/2", "/gate?next=/p/2", password, toSignIn},
		{"/p/2", "https://login.other.example/u/start", password, toSignIn},
		{"/p/2", "/?gone=1", "", toHome},
		{"/p/2", "/?aspxerrorpath=/p/2", "", toHome},
		{"/p/2", "/ap/signin?openid.return_to=/p/2", "", toSignIn},
		{"/p/2", "/my-account/", password, toSignIn},
		{"/index.php?route=product&id=2", "/index.php?route=account/login", password, toSignIn},
		{"/p/2", "/shop/login", "<title>Sign in | Shop</title>", toSignIn},
		{"/p/2", "/gate", "<title>Shop - Log in</title>" + password, toSignIn},
		{"/p/2", "/p/login-box", "<title>Login box, oak</title>" + password, ""},
		{"/p/2", "/search?q=login", password, ""},
		{"/p/2", "/p/2/", password, ""},
		{"/p/2", "/?p=2", "", ""},
		{"/p/2", "/docs/login", "", ""},
		{"/p/2", "/login-tips", password, ""},
		{"/out/2", "https://partner.example/", "", ""},
		{"/index.html", "/", "", ""},
		{"/", "/de/", "", ""},
		{"/page/1/", "/", "", ""},
		{"/?page=1", "/", "", ""},
		{"/rooms/home", "/home", "", ""},
		{"/signin", "/account/login", password, ""},
	} {
		r := begin(t, parser+"}}").visit("https://shop.example"+tc.asked).redirected(tc.landed, "<h1>x</h1>"+tc.body)
		if r.Reason != tc.reason || r.Astray != (tc.reason != "") {
			t.Errorf("%s to %s: got %s, want the reason %q", tc.asked, tc.landed, describe(r), tc.reason)
		}
	}
	for spec, want := range map[string]string{
		parser + "}}":            "fail [" + toHome + "] ...",
		parser + ", follow: a}}": `{"h":"x"}`,
		parser + ", rules: [{when: 'url endsWith \"/\"', then: accept}]}}": `{"h":"x"}`,
	} {
		expect(t, spec, describe(begin(t, spec).redirected("/", "<h1>x</h1>")), want)
	}
	c := begin(t, parser+", follow: a}}")
	c.goTo(c.read("<a href=/gone></a>").Follow[0])
	expect(t, "a whole site", describe(c.redirected("/", "<h1>x</h1>")), "skip ["+toHome+"] ...")
	c = begin(t, parser+", follow: .pager a}}")
	c.goTo(c.read("<p class=pager><a href=/list/2></a>").Follow[0])
	expect(t, "a pager", describe(c.redirected("/login", "<h1>x</h1>")), "fail ["+toSignIn+"] ...")
	c = begin(t, parser+"}}")
	c.at.Task = map[string]any{}
	expect(t, "a start URL", describe(c.redirected("/", "<h1>x</h1>")), `{"h":"x"}`)
}

func TestFilesAreLeftOutOfAWholeSite(t *testing.T) {
	readPages(t, "", []pageCase{
		{"follow: a", "%PDF-1.4\n\x00", "skip [" + NotText + "] ..."},
		{"follow: {select: a, parse: q}", "%PDF-1.4\n\x00", "fail [not text] ..."},
	})
}

func TestTheSiteThatAStartMovedToIsInScope(t *testing.T) {
	const links = "<a href=https://cdn.new.example/a></a><a href=https://other.example/></a>"
	c := begin(t, "parsers: {p: {follow: a}}")
	expect(t, "sign-in", describe(c.redirected("https://new.example/login", links)), "skip ...")
	r := c.redirected("https://new.example/x/y", links)
	expect(t, "start", describe(r), "p<https://cdn.new.example/a> left out:off site=1")
	r = c.goTo(r.Follow[0]).redirected("https://other.example/a", "<a href=https://new.example/b></a><a href=/c></a>")
	expect(t, "later", describe(r), "p<https://new.example/b> left out:off site=1")
}

func TestWhenPagingEnds(t *testing.T) {
	const (
		rows      = "items: {i: {each: li, fields: {n: .}}}, empty: 'exists(\".none\")', "
		record    = "items: {i: {fields: {n: li}}}, "
		numbered  = "next: {query: {page: '${{ pageno + 1 }}'}, max: 4}"
		a, b, two = `{"n":"a"} `, `{"n":"b"} `, "<a href=2></a>"
	)
	for _, tc := range []struct {
		parser string
		pages  []string
		want   string
	}{
		{rows + "next: a", []string{"<p class=none>" + two + "<li>a", "<p class=none><a href=3></a>"}, a + "paging:empty page=1"},
		{rows + "next: a", []string{two + "<li>a", "<a href=3></a><li>a", "<li>a"}, a + a + a + "paging:no next link=1"},
		{rows + "next: a", []string{two + "<li>a", two + "<li>a"}, a + "paging:" + pageRepeats + "=1"},
		{rows + "next: a", []string{two + "<li>a", "<a href=3></a>"}, a + "retry [nothing found] ..."},
		{rows + "next: .n", []string{"<b class=n>More:</b><a class=n href=2></a><li>a", "<li>b"}, a + b + "paging:no next link=1"},
		{rows + "next: a", []string{"<a href='javascript:go(2)'></a><li>a"}, a + "left out:not an http link=1 paging:next link left out=1"},
		{rows + "next: a", []string{two + "<li>a", "<a href='javascript:void(0);'></a><li>b"}, a + b + "paging:no next link=1"},
		{rows + numbered, []string{"<p>1<li>a", "<p>2<li>b", "<p>3<li>a"}, a + b + "paging:" + pageReturns + "=1"},
		{record + numbered, []string{"<li>a", "<li>b", "<li>a"}, a + b + "paging:" + pageReturns + "=1"},
		{record + numbered, []string{"<p>1<li>a", "<p>2<li>b", "<p>3<li>a", "<p>4<li>b"}, a + b + a + b + "paging:max reached=1"},
	} {
		c := begin(t, "parsers: {p: {"+tc.parser+"}}")
		got := walk(c, func(string) string { return tc.pages[c.at.PageNo-1] })
		expect(t, fmt.Sprint(tc.parser, tc.pages), got, tc.want)
	}
}

func TestALongChainHasBounds(t *testing.T) {
	last := func(page func(n int) string) (r Result, c *crawl) {
		c = begin(t, "parsers: {p: {items: {i: {each: li, fields: {n: .}}}, next: a}}")
		for r = c.read(page(1)); len(r.Follow) > 0 && c.at.PageNo < 1000; r = c.read(page(c.at.PageNo)) {
			c.goTo(r.Follow[0])
		}
		return r, c
	}
	r, _ := last(func(n int) string { return fmt.Sprintf("<a href=%d></a><li>same", n+1) })
	expect(t, "equal values", describe(r), "fail [endless paging] ...")
	r, c := last(func(n int) string { return fmt.Sprintf("<a href=%d></a><li>%[1]d", (n-1)%700) })
	if len(r.Items) > 0 || c.at.PageNo != 701 || len(c.at.Earlier) != 2*keptPages*digestSize {
		t.Errorf("page %d, with a history of %d bytes, gave %s", c.at.PageNo, len(c.at.Earlier), describe(r))
	}
}

func TestXPathThatLeavesItsRow(t *testing.T) {
	const page, fails = "<h1>T</h1><div><h2 id=a>A</h2></div><div><h2>B</h2></div>", "fail [XPath leaves its row] ....//h2..."
	field := func(f string) string { return "items: {i: {each: div, fields: {v: " + f + "}}}" }
	readPages(t, "", []pageCase{
		{field("//h1"), page, `{"v":"T"} {"v":"T"}`},
		{field("count(//h2)"), page, `{"v":2} {"v":2}`},
		{field("//h2"), "<div><h2>A</h2></div>", `{"v":"A"}`},
		{field("//h2"), page, fails},
		{field("//h2/@id"), page, fails},
		{field("normalize-space(//h2)"), page, fails},
		{field(`{expr: 'text("//h2")'}`), page, fails},
		{"follow: {each: div, select: //h2}", page, fails},
		{"items: {i: {fields: {l: {select: div, all: true, fields: {v: //h2}}}}}", page, fails},
		{"page: {first: //h2}, " + field("{expr: page.first}"), page, `{"v":"A"} {"v":"A"}`},
	})
}

func TestARegexCutsTheResultOfAnExpr(t *testing.T) {
	readPages(t, "", []pageCase{
		{`items: {i: {fields: {p: p, v: {expr: item.p, regex: '\d+', type: int}}}}`, "<h1>1</h1><p>berth 12", `{"p":"berth 12","v":12}`},
		{`items: {i: {fields: {v: {regex: sold, expr: 'true'}}}}`, "<p>sold", `{"v":true}`},
	})
}

func TestThePageSaysWhatRefererItsLinksSend(t *testing.T) {
	for page, want := range map[string]string{
		"<a href=/b>b</a>":                                         "https://shop.example/a",
		"<a href=/b rel='noopener NoReferrer'>b</a>":               "",
		"<meta name=referrer content=no-referrer><a href=/b>b</a>": "",
		"<meta name=referrer content=origin><a href=/b>b</a>":      "https://shop.example/",
	} {
		for _, key := range []string{"follow", "next"} {
			c := begin(t, "parsers: {p: {"+key+": a}}").visit("https://shop.example/a")
			sent, err := c.requests.Prepare(c.read(page).Follow[0], time.Now(), value.Run{}, nil)
			if err != nil {
				t.Fatal(err)
			}
			expect(t, key+" "+page, sent.From, want)
		}
	}
}
