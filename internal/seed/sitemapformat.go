package seed

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"crawlrun/internal/tabular"
	"crawlrun/internal/web"
	"crawlrun/internal/xmlscan"
)

// sitemap is one file of a walk.
type sitemap struct {
	url, name string
	entries   []sitemapEntry
}

// sitemapEntry is a page, another sitemap, or what is wrong at a line.
type sitemapEntry struct {
	loc, lastmod string
	child        bool
	line         int
	err          error
}

func readSitemap(r io.Reader) ([]byte, error) {
	body, err := io.ReadAll(io.LimitReader(r, web.MaxSitemapSize+1))
	if len(body) > web.MaxSitemapSize {
		return nil, fmt.Errorf("it is larger than %d MB", web.MaxSitemapSize>>20)
	}
	return body, err
}

// parseSitemap detects the format from the content, since names and content types are often wrong.
func parseSitemap(resp *web.Response) ([]sitemapEntry, error) {
	plain, err := resp.Unpacked(web.MaxSitemapSize)
	if err != nil {
		return nil, err
	}
	encoding := ""
	if strings.HasSuffix(resp.URL, "robots.txt") {
		// RFC 9309 fixes its encoding, and a stray byte in a comment must not hide the other lines.
		encoding = "utf-8"
	}
	text, err := web.Decode(plain, encoding)
	if errors.Is(err, web.ErrNotText) {
		return nil, err
	}
	if err != nil {
		// Decode's own advice is for pages: a spec cannot set a sitemap's encoding.
		return nil, errors.New("it is not UTF-8, and declares no other encoding that is known")
	}
	source := string(text.UTF8)
	if _, root := xmlscan.Root(source); root != "" || strings.HasPrefix(tabular.Trim(source), "<") {
		return parseXMLSitemap(source)
	}
	return parseTextSitemap(source)
}

// parseTextSitemap reads a list of URLs, or the Sitemap lines of a robots.txt.
func parseTextSitemap(text string) ([]sitemapEntry, error) {
	var pages, children []sitemapEntry
	anyURL := false
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	for i, line := range strings.Split(text, "\n") {
		line = tabular.Trim(line)
		e := sitemapEntry{loc: line, line: i + 1}
		key, value, _ := strings.Cut(line, ":")
		switch {
		case line == "" || line[0] == '#':
		case strings.EqualFold(tabular.Trim(key), "sitemap"):
			value, _, _ = strings.Cut(value, "#")
			if e.loc, e.child = tabular.Trim(value), true; e.loc != "" {
				children = append(children, e)
			}
		case looksLikeURL(line):
			pages, anyURL = append(pages, e), true
		default:
			e.err = fmt.Errorf("the line is not a URL: %s", excerpt(line))
			pages = append(pages, e)
		}
	}
	if len(children) > 0 {
		return children, nil
	}
	if !anyURL {
		return nil, errors.New("it is not XML, nor a list of URLs, nor a robots.txt with a Sitemap line")
	}
	return pages, nil
}
