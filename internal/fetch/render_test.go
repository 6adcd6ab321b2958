package fetch

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"crawlrun/internal/testserver"
	"crawlrun/internal/web"
	"crawlrun/schema"
)

func withChromium(t *testing.T) func(*schema.Spec) {
	path := testserver.Chromium(t)
	return func(s *schema.Spec) { s.HTTP.Browser.Path = schema.Fixed(path) }
}

func htmlPage(html string, header ...string) http.HandlerFunc {
	return reply(200, html, append(header, "Content-Type", "text/html")...)
}

func rendered(req *web.Request, waitFor string, steps ...web.RenderStep) *web.Request {
	req.Render = &web.Render{WaitFor: waitFor, Steps: steps}
	return req
}

func wantHolds(t *testing.T, resp *web.Response, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !resp.Rendered || !strings.Contains(string(resp.Body), text) {
			t.Errorf("the page lacks %q:\n%s", text, resp.Body)
		}
	}
}

const loadMore = `<ul></ul><script>
let page = 0;
async function more() {
  const answer = await fetch(location.pathname + "/api", {method: "POST", body: ++page});
  document.querySelector("ul").insertAdjacentHTML("beforeend", await answer.text());
  if (page == 4) document.querySelector("button").remove();
}
setTimeout(async () => {
  await more();
  document.body.insertAdjacentHTML("beforeend", "<button onclick='setTimeout(more, 400)'>Load more</button>");
}, 300);
</script>`

func listAPI(failAt string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		page, _ := io.ReadAll(r.Body)
		if string(page) == failAt {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		fmt.Fprintf(w, "<li>%sa</li><li>%[1]sb</li>", page)
	}
}

func TestRender(t *testing.T) {
	c := newClient(t, withChromium(t), obeyRobots)
	useFakeDNS(c)
	for name, test := range map[string]func(*testing.T, *Client){
		"load more": rendersLoadMore, "scroll and fill": rendersScrollAndFill, "secrets": rendersWithSecrets,
		"guard": rendersBehindTheGuard, "saved pages": rendersSavedPages, "failures": rendersFailures, "timer": rendersAfterATimer,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, c)
		})
	}
}

func rendersLoadMore(t *testing.T, c *Client) {
	s := serve(t, routes{"/list": htmlPage(loadMore), "/list/api": listAPI(""), "/flaky": htmlPage(loadMore), "/flaky/api": listAPI("2")})
	click := web.RenderStep{Click: "//button[contains(., 'more')]", Times: 50}
	wantHolds(t, mustDo(t, c, rendered(get(s.URL+"/list"), "button", click)),
		"<ul><li>1a</li><li>1b</li><li>2a</li><li>2b</li><li>3a</li><li>3b</li><li>4a</li><li>4b</li></ul>")
	if n := len(s.requests("/list")); n != 1 {
		t.Errorf("the page was fetched %d times", n)
	}
	wantError(t, c, rendered(get(s.URL+"/flaky"), "li", click), Broken, "render failed", "status 503")
}

// The page itself must say that it is at work, since its requests are heard of late on a busy machine.
func rendersAfterATimer(t *testing.T, c *Client) {
	s := serve(t, routes{"/": htmlPage(`<body><script>
		const note = (what, holds) => document.body.insertAdjacentHTML("beforeend", "<p>" + what + " " + holds);
		const ask = async (what, request) => {
			await new Promise((done) => setTimeout(done, 600));
			note("timer", __crawlrun.state().still < 600);
			const answer = request();
			note(what, __crawlrun.state().idle === 0);
			await answer;
		};
		const xhr = () => new Promise((done) => { const r = new XMLHttpRequest(); r.onload = done; r.open("GET", "/b"); r.send() });
		ask("fetch", () => fetch("/a")).then(() => ask("xhr", xhr)).then(() => note("end", true));
		</script>`)})
	wantHolds(t, mustDo(t, c, rendered(get(s.URL+"/"), "")), "<p>timer true</p><p>fetch true</p><p>timer true</p><p>xhr true</p><p>end true</p>")
}

func rendersScrollAndFill(t *testing.T, c *Client) {
	s := serve(t, routes{
		"/":   htmlPage(`<form action=/go><input name=q><button>Go</button></form><script>alert("hello")</script>`),
		"/go": func(w http.ResponseWriter, r *http.Request) { redirectTo("/results?"+r.URL.RawQuery)(w, r) },
		"/results": htmlPage(`<div style="height: 3000px"></div><script>
			let n = 0;
			onscroll = () => { if (n < 2) document.body.insertAdjacentHTML("beforeend", "<p style='height: 3000px'>row " + ++n) };
			</script>`),
	})
	resp := mustDo(t, c, rendered(get(s.URL+"/"), "p + p", web.RenderStep{Fill: "input", With: `茶"`}, web.RenderStep{Click: "css=button"}, web.RenderStep{Scroll: 50}))
	if wantHolds(t, resp, ">row 2<"); resp.URL != s.URL+"/results?q=%E8%8C%B6%22" {
		t.Errorf("it ended at %s", resp.URL)
	}
}

func rendersWithSecrets(t *testing.T, c *Client) {
	other := serve(t, routes{"/other.js": reply(200, `document.write("<b>other</b>")`)})
	s := serve(t, routes{
		"/": htmlPage("<body>\xB2\xE8<script src=/own.js></script><script src=/out.js></script><script>document.write(document.cookie.includes('sid=s'), location.hash); document.cookie = 'script=1'</script>",
			"Set-Cookie", "page=1"),
		"/own.js": reply(200, "", "Set-Cookie", "sub=1"),
		"/out.js": redirectTo(other.URL + "/other.js"),
	})
	req := rendered(get(s.URL+"/#route"), "")
	req.Header, req.SpecCookies, req.Encoding = http.Header{"X-Token": {"t"}}, []web.Pair{{Name: "sid", Value: "s"}}, "gbk"
	req.Jar = web.Jar{}.Set(s.URL+"/", []string{"chain=1"}, time.Now())
	resp := mustDo(t, c, req)
	wantHolds(t, resp, "茶", "<b>other</b>", "true#route")
	own := s.requests("/own.js")[0].Header
	if own.Get("X-Token") != "t" || own.Get("User-Agent") != "crawlrun/1.2" || len(splitCookies(own.Get("Cookie"))) != 3 {
		t.Errorf("the page's own script was asked for with %v", own)
	}
	if h := other.requests("/other.js")[0].Header; h.Get("X-Token") != "" || strings.Contains(h.Get("Cookie"), "sid") {
		t.Errorf("another origin got %v", h)
	}
	if cookies := resp.Jar.Header(s.URL+"/", nil, time.Now()); len(resp.Jar) != 4 || strings.Contains(cookies, "sid") {
		t.Errorf("the jar holds %s", cookies)
	}
}

func rendersBehindTheGuard(t *testing.T, c *Client) {
	inside := serveAt(t, privateAddr, nil)
	s := serve(t, routes{
		"/robots.txt": reply(200, "User-agent: *\nDisallow: /cart"),
		"/": htmlPage(strings.ReplaceAll(`<body><script src="http://HOST/script"></script><iframe src="http://HOST/frame"></iframe><img src="http://HOST/img"><script>
			window.open("http://HOST/popup");
			const worker = new Worker(URL.createObjectURL(new Blob(['fetch("http://HOST/worker").finally(() => postMessage(1))'])));
			Promise.allSettled([
				fetch("http://HOST/fetch"),
				new Promise((done) => { worker.onmessage = done }),
				new Promise((done) => { new WebSocket("ws://HOST/socket").onclose = done }),
			]).then(() => document.body.append(document.createElement("hr")));
			</script>`, "HOST", web.Host(inside.URL))),
		"/leave": htmlPage(`<script>location = "` + inside.URL + `/page"</script>`),
		"/buy":   htmlPage(`<script>location = "/cart"</script>`),
	})
	origin := s.named("shop.test")
	wantHolds(t, mustDo(t, c, rendered(get(origin+"/"), "hr")), "<hr>")
	wantError(t, c, rendered(get(origin+"/leave"), "hr"), Refused, "private address")
	wantError(t, c, rendered(get(origin+"/buy"), "hr"), Disallowed, "robots.txt")
	for _, r := range inside.requests("") {
		t.Errorf("the private server was asked for %s", r.URL)
	}
}

func rendersSavedPages(t *testing.T, c *Client) {
	dir := savePages(t, map[string]string{
		"site/index.html": `<body><script src=app.js></script>`,
		"site/app.js":     `for (const name of ["data.txt", "../secret.txt"]) fetch(name).then((r) => r.text()).catch(() => "refused").then((s) => document.body.append(s, document.createElement("hr")))`,
		"site/data.txt":   "茶",
		"secret.txt":      "secret",
	})
	start := web.FileURL(filepath.Join(dir, "site", "index.html"))
	resp := mustDo(t, c, rendered(get(start), "hr + hr"))
	if wantHolds(t, resp, "茶", "refused"); resp.URL != start {
		t.Errorf("its URL is %s", resp.URL)
	}
}

func rendersFailures(t *testing.T, c *Client) {
	s := serve(t, routes{"/": htmlPage(`<p onclick="fetch('/slow')">more`), "/slow": func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
		"/grow": htmlPage(`<script>document.write("<p hidden>" + "x".repeat(1 << 20))</script>`)})
	wantError(t, c, rendered(get(s.URL+"/"), "p[["), Refused, "bad selector", "p[[")
	wantError(t, c, rendered(get(s.URL+"/grow"), ""), Refused, "max_body")
	for _, late := range []*web.Request{rendered(get(s.URL+"/"), "#never"), rendered(get(s.URL+"/"), "", web.RenderStep{Click: "p"})} {
		late.Timeout = 1500 * time.Millisecond
		_, err := c.Do(t.Context(), late)
		if e, ok := errors.AsType[*Error](err); !ok || !strings.HasSuffix(e.Reason, "timeout") {
			t.Errorf("%+v gave %v", late.Render, err)
		}
	}
}

func TestWithoutChromium(t *testing.T) {
	t.Setenv("CRAWLRUN_CHROMIUM", filepath.Join(t.TempDir(), "chromium"))
	s := serve(t, routes{"/": htmlPage("<p>"), "/gone": reply(404, "<html>gone")})
	c := newClient(t)
	wantBody(t, c, rendered(get(s.URL+"/gone"), ""), "<html>gone")
	wantError(t, c, rendered(get(s.URL+"/"), ""), Fatal, "no Chromium", "apt install chromium", "http.browser.path")
}
