package seed

import (
	"compress/gzip"
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"crawlrun/internal/web"
)

const home = "http://shop.test"

func urlset(locs ...string) string {
	return "<urlset><url><loc>" + strings.Join(locs, "</loc></url><url><loc>") + "</loc></url></urlset>"
}

func index(locs ...string) string {
	return "<sitemapindex><sitemap><loc>" + strings.Join(locs, "</loc></sitemap><sitemap><loc>") + "</loc></sitemap></sitemapindex>"
}

func gzipped(text string) string {
	var b strings.Builder
	z := gzip.NewWriter(&b)
	fmt.Fprint(z, text)
	z.Close()
	return b.String()
}

// sitemapCrawl answers from pages, which a test may change.
func sitemapCrawl(t *testing.T, root string, pages map[string]string) *crawl {
	c := newCrawl(t, "sitemap: "+root, "url")
	c.opts.Fetch = func(_ context.Context, url string) (*web.Response, error) {
		body, ok := pages[strings.TrimPrefix(url, home)]
		if !ok {
			return &web.Response{URL: url, Status: http.StatusNotFound}, nil
		}
		return &web.Response{URL: url, Status: http.StatusOK, Body: []byte(body)}, nil
	}
	return c
}

func TestSitemapWalk(t *testing.T) {
	c := sitemapCrawl(t, home+"/robots.txt", map[string]string{
		"/robots.txt": "\ufeffUser-agent: *\r\nDisallow: /cart\r\nSITEMAP : " + home + "/index.xml # caf\xe9\r\nSitemap: /list.txt\r\n",
		"/index.xml":  index("/a.xml.gz", home+"/index.xml", "/gone.xml", "/page.html", "file:///secret.xml", "/cut.xml", "/a.xml.gz"),
		"/a.xml.gz":   gzipped(urlset(home+"/1", home+"/1", "/2")),
		"/page.html":  "<!doctype html><html><body>Blocked",
		"/cut.xml":    "<urlset><url><loc>" + home + "/3</loc></url><url><loc>" + home + "/4",
		"/list.txt":   home + "/1\nnonsense\n",
	})
	c.drainWithKills(2)
	c.want(home+"/1", home+"/2", "!", "!", "!", home+"/3", "!", "!")
	for i, want := range map[int]string{2: "/gone.xml: status 404", 3: "<html>", 4: "only http", 6: "cut off", 7: "not a URL"} {
		wantError(t, c.rows[i].Err, want)
	}
}

func TestSitemapFormats(t *testing.T) {
	const want = home + "/é?a=1&b=2|2026-03-04"
	for name, body := range map[string]string{
		"extensions": `<?xml version="1.0"?><urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:image="i"><url>
			<image:image><image:loc>` + home + `/photo</image:loc></image:image><loc> ` + home + `/é?a=1&amp;b=2
			</loc><lastmod>2026-03-04</lastmod></url></urlset>`,
		"sloppy":  "\n <s:urlset><s:url><s:loc>" + home + "/&eacute;?a=1&b=2</s:loc><s:lastmod>2026-03-04</s:lastmod></s:url></s:urlset>",
		"latin-1": "<?xml version='1.0' encoding='ISO-8859-1'?><urlset><url><loc><![CDATA[" + home + "/\xe9?a=1&b=2]]></loc><lastmod>2026-03-04</lastmod></url></urlset>",
		"rss":     "<rss><channel><image><url>" + home + "/logo</url></image><item><link>" + home + "/é?a=1&amp;b=2</link><pubDate>2026-03-04</pubDate></item></channel></rss>",
		"atom":    "<feed><entry><link rel='edit' href='/x'/><link href='" + home + "/é?a=1&amp;b=2'/><updated>2026-03-04</updated></entry></feed>",
	} {
		t.Run(name, func(t *testing.T) {
			c := sitemapCrawl(t, home+"/s", map[string]string{"/s": body})
			c.opts.Columns = columnsNamed("url", "lastmod")
			c.drain()
			c.want(want)
		})
	}
}

func TestASitemapThatChangesBetweenTries(t *testing.T) {
	pages := map[string]string{"/s": index("/a", "/b"), "/a": urlset("/1", "/2"), "/b": urlset("/3", "/1")}
	c := sitemapCrawl(t, home+"/s", pages)
	c.live(2)
	pages["/a"], pages["/b"] = urlset("/0", "/1"), urlset("/2", "/3", "/1")
	c.drain()
	c.want(home+"/1", home+"/2", home+"/0", home+"/3")
}

func TestSitemapLimits(t *testing.T) {
	pages := map[string]string{"/s": index("/bomb", "/0", "/ok"), "/ok": urlset("/1"), "/bomb": strings.Repeat(gzipped(strings.Repeat(" ", 1<<20)), 65)}
	for depth := range 20 {
		pages[fmt.Sprint("/", depth)] = index(fmt.Sprint("/", depth+1))
	}
	c := sitemapCrawl(t, home+"/s", pages)
	c.drain()
	c.want("!", "!", home+"/1")
	wantError(t, c.rows[0].Err, "larger than 64 MB")
	wantError(t, c.rows[1].Err, "more than 5 indexes")
}

func TestAnUnreadableFirstSitemapStopsTheRun(t *testing.T) {
	for path, want := range map[string]string{"/gone": "status 404", "/robots.txt": "Sitemap line"} {
		c := sitemapCrawl(t, home+path, map[string]string{"/robots.txt": "User-agent: *\n"})
		wantError(t, c.failure(), home+path, want)
	}
}

func TestSitemapsOnDisk(t *testing.T) {
	c := sitemapCrawl(t, "maps/index.xml", map[string]string{"/s": urlset("/2")})
	wantError(t, c.check(), "index.xml", "no such file")
	c.write("maps/index.xml", index("part one.xml", "../outside.xml", home+"/s"))
	c.write("maps/part one.xml", urlset(home+"/1"))
	c.write("outside.xml", urlset(home+"/outside"))
	c.must(c.check())
	c.drain()
	c.want(home+"/1", "!", home+"/2")
	wantError(t, c.rows[1].Err, "outside the folder")
}
