// Command colly is the crawler that the benchmark compares crawlrun with. It
// writes JSON Lines, and keeps its queue in memory.
package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"hash/maphash"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"

	"github.com/gocolly/colly/v2"

	"crawlrun/bench/internal/recipe"
	"crawlrun/internal/testsite"
)

func main() {
	base := flag.String("base", "", "the site's `URL`")
	source := flag.String("recipe", "", "what to follow and read, as `JSON`")
	parallelism := flag.Int("concurrency", 32, "requests open at once")
	path := flag.String("o", "", "the `FILE` to write")
	flag.Parse()

	if err := run(*base, *source, *parallelism, *path); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(base, source string, parallelism int, path string) error {
	var r recipe.Recipe
	if err := json.Unmarshal([]byte(source), &r); err != nil {
		return fmt.Errorf("-recipe: %w", err)
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriterSize(file, 64<<10)
	return errors.Join(crawl(base, r, parallelism, json.NewEncoder(buffered)), buffered.Flush(), file.Close())
}

func crawl(base string, r recipe.Recipe, parallelism int, rows *json.Encoder) error {
	reader, err := r.Reader()
	if err != nil {
		return err
	}
	lists, err := newCollector(base, r.Broad, parallelism)
	if err != nil {
		return err
	}
	// A clone shares the limit and the connections, and spares each kind of page the other's selectors.
	details := lists
	if r.Details != "" {
		details = lists.Clone()
	}
	out := &output{rows: rows}
	lists.OnError(out.fail)
	details.OnError(out.fail)

	switch r.Language {
	case "json":
		lists.OnResponse(func(resp *colly.Response) { readAPI(lists, resp, out) })
	case "xpath":
		lists.OnXML(r.Lists, func(e *colly.XMLElement) { follow(lists, e.Request, e.Attr("href")) })
		if r.Details != "" {
			lists.OnXML(r.Details, func(e *colly.XMLElement) { follow(details, e.Request, e.Attr("href")) })
		}
		details.OnXML(r.Record, func(e *colly.XMLElement) { out.write(reader.ReadXPath(e)) })
	default:
		lists.OnHTML(r.Lists, func(e *colly.HTMLElement) { follow(lists, e.Request, e.Attr("href")) })
		if r.Details != "" {
			lists.OnHTML(r.Details, func(e *colly.HTMLElement) { follow(details, e.Request, e.Attr("href")) })
		}
		details.OnHTML(r.Record, func(e *colly.HTMLElement) { out.write(reader.Read(e.DOM)) })
	}

	if err := lists.Visit(base + r.Start); err != nil {
		return err
	}
	lists.Wait()
	details.Wait()
	return out.failure
}

// output takes the rows and errors of all pages.
type output struct {
	mu      sync.Mutex
	rows    *json.Encoder
	failure error
}

func (o *output) write(row any) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if err := o.rows.Encode(row); err != nil {
		o.failure = err
	}
}

func (o *output) fail(resp *colly.Response, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.failure = fmt.Errorf("%s: %w", resp.Request.URL, err)
}

// readAPI decodes into a struct, which is the quickest way that encoding/json has.
func readAPI(c *colly.Collector, resp *colly.Response, out *output) {
	var page struct {
		Books []testsite.Book
		More  []string
	}
	if err := json.Unmarshal(resp.Body, &page); err != nil {
		out.fail(resp, err)
	}
	for i := range page.Books {
		out.write(&page.Books[i])
	}
	for _, link := range page.More {
		follow(c, resp.Request, link)
	}
}

func newCollector(base string, broad bool, parallelism int) (*colly.Collector, error) {
	site, err := url.Parse(base)
	if err != nil {
		return nil, err
	}
	c := colly.NewCollector(colly.Async(), colly.MaxBodySize(0))
	if c.IgnoreRobotsTxt = !broad; !broad {
		c.AllowedDomains = []string{site.Hostname()}
	}
	// By default only two connections to a host are kept, and the rest are dialled again for each page.
	c.WithTransport(&http.Transport{MaxIdleConnsPerHost: parallelism})
	return c, c.Limit(&colly.LimitRule{DomainGlob: "*", Parallelism: parallelism})
}

// visiting keeps two pages from following one link at once. Colly looks a URL up and marks it in two steps, so it would fetch both.
var (
	visiting     [1024]sync.Mutex
	visitingSeed = maphash.MakeSeed()
)

func follow(c *colly.Collector, from *colly.Request, link string) {
	// Colly would fetch a page again for each fragment.
	link, _, _ = strings.Cut(link, "#")
	link = from.AbsoluteURL(link)
	lock := &visiting[maphash.String(visitingSeed, link)%uint64(len(visiting))]
	lock.Lock()
	defer lock.Unlock()
	_ = c.Visit(link) // it refuses a link that was seen or leaves the site
}
