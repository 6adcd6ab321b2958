// Command colly is the crawler that the benchmark compares crawlrun with. It
// writes JSON Lines, and keeps its queue in memory.
package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"

	"github.com/gocolly/colly/v2"

	"crawlrun/bench/internal/recipe"
)

func main() {
	base := flag.String("base", "", "the site's `URL`")
	source := flag.String("recipe", "", "what to follow and read, as `JSON`")
	parallelism := flag.Int("concurrency", 32, "requests open at once")
	output := flag.String("o", "", "the `FILE` to write")
	flag.Parse()

	if err := run(*base, *source, *parallelism, *output); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(base, source string, parallelism int, output string) error {
	var r recipe.Recipe
	if err := json.Unmarshal([]byte(source), &r); err != nil {
		return fmt.Errorf("-recipe: %w", err)
	}
	file, err := os.Create(output)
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
	lists, err := newCollector(base, parallelism)
	if err != nil {
		return err
	}
	// A clone shares the limit and the connections, and spares each kind of page the other's selectors.
	details := lists.Clone()

	var mu sync.Mutex
	var failure error
	fail := func(resp *colly.Response, err error) {
		mu.Lock()
		defer mu.Unlock()
		failure = fmt.Errorf("%s: %w", resp.Request.URL, err)
	}
	lists.OnError(fail)
	details.OnError(fail)
	lists.OnHTML(r.Lists, follow(lists))
	lists.OnHTML(r.Details, follow(details))
	details.OnHTML(r.Record, func(e *colly.HTMLElement) {
		row := reader.Read(e.DOM)
		mu.Lock()
		defer mu.Unlock()
		if err := rows.Encode(row); err != nil {
			failure = err
		}
	})

	if err := lists.Visit(base + r.Start); err != nil {
		return err
	}
	lists.Wait()
	details.Wait()
	return failure
}

func newCollector(base string, parallelism int) (*colly.Collector, error) {
	site, err := url.Parse(base)
	if err != nil {
		return nil, err
	}
	c := colly.NewCollector(colly.Async(), colly.AllowedDomains(site.Hostname()))
	// By default only two connections to a host are kept, and the rest are dialled again for each page.
	c.WithTransport(&http.Transport{MaxIdleConns: parallelism, MaxIdleConnsPerHost: parallelism})
	return c, c.Limit(&colly.LimitRule{DomainGlob: "*", Parallelism: parallelism})
}

func follow(c *colly.Collector) colly.HTMLCallback {
	return func(e *colly.HTMLElement) {
		// Colly would fetch a page again for each fragment.
		link, _, _ := strings.Cut(e.Attr("href"), "#")
		_ = c.Visit(e.Request.AbsoluteURL(link)) // it refuses a link that was seen or leaves the site
	}
}
