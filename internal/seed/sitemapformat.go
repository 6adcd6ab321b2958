package seed

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"crawlrun/internal/web"
)

// maxSitemapSize leaves some room above the protocol's 50 MB.
const maxSitemapSize = 64 << 20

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
	body, err := io.ReadAll(io.LimitReader(r, maxSitemapSize+1))
	if len(body) > maxSitemapSize {
		return nil, fmt.Errorf("it is larger than %d MB", maxSitemapSize>>20)
	}
	return body, err
}

// parseSitemap detects the format from the content, since names and content types are often wrong.
func parseSitemap(resp *web.Response) ([]sitemapEntry, error) {
	plain := *resp
	if bytes.HasPrefix(plain.Body, []byte{0x1f, 0x8b}) {
		z, err := gzip.NewReader(bytes.NewReader(plain.Body))
		if err == nil {
			plain.Body, err = readSitemap(z)
		}
		if err != nil {
			return nil, fmt.Errorf("unpacking it: %w", err)
		}
		plain.Header = nil
	}
	encoding := ""
	if strings.HasSuffix(resp.URL, "robots.txt") {
		// RFC 9309 fixes its encoding, and a stray byte in a comment must not hide the other lines.
		encoding = "utf-8"
	}
	text, err := web.Decode(&plain, encoding)
	if err != nil {
		// Decode's own advice is for pages: a spec cannot set a sitemap's encoding.
		return nil, errors.New("it is not UTF-8, and declares no other encoding that is known")
	}
	if bytes.HasPrefix(bytes.TrimLeftFunc(text.UTF8, isBlank), []byte("<")) {
		return parseXMLSitemap(text.UTF8)
	}
	return parseTextSitemap(string(text.UTF8))
}

// parseTextSitemap reads a list of URLs, or the Sitemap lines of a robots.txt.
func parseTextSitemap(text string) ([]sitemapEntry, error) {
	var pages, children []sitemapEntry
	anyURL := false
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	for i, line := range strings.Split(text, "\n") {
		line = trim(line)
		e := sitemapEntry{loc: line, line: i + 1}
		key, value, _ := strings.Cut(line, ":")
		switch {
		case line == "" || line[0] == '#':
		case strings.EqualFold(trim(key), "sitemap"):
			value, _, _ = strings.Cut(value, "#")
			if e.loc, e.child = trim(value), true; e.loc != "" {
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

// xmlEntry is a url or sitemap element, or an entry of a feed, which the
// protocol also allows. Only direct children count, so image:loc does not.
type xmlEntry struct {
	Text    string   `xml:",chardata"`
	Loc     []string `xml:"loc"`
	Lastmod string   `xml:"lastmod"`
	PubDate string   `xml:"pubDate"`
	Updated string   `xml:"updated"`
	Links   []struct {
		Text string `xml:",chardata"`
		Href string `xml:"href,attr"`
		Rel  string `xml:"rel,attr"`
	} `xml:"link"`
}

func (x *xmlEntry) location(feed bool) string {
	if len(x.Loc) > 0 {
		return trim(x.Loc[0])
	}
	for _, link := range x.Links {
		if loc := trim(link.Href + link.Text); feed && loc != "" && (link.Rel == "" || link.Rel == "alternate") {
			return loc
		}
	}
	if text := trim(x.Text); looksLikeURL(text) {
		return text
	}
	return ""
}

// parseXMLSitemap keeps the entries before a fault, and adds one for the fault.
func parseXMLSitemap(text []byte) (entries []sitemapEntry, err error) {
	d := xml.NewDecoder(bytes.NewReader(text))
	d.Strict, d.Entity = false, xml.HTMLEntity
	d.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	root, err := nextElement(d)
	if err != nil {
		return nil, brokenXML(err)
	}
	switch root.Name.Local {
	case "urlset", "sitemapindex", "rss", "feed", "RDF":
	default:
		return nil, fmt.Errorf("it begins with <%s>, where a sitemap has <urlset> or <sitemapindex>", excerpt(root.Name.Local))
	}
	for {
		e, err := nextEntry(d)
		if errors.Is(err, io.EOF) {
			return entries, nil
		}
		if err != nil {
			line, _ := d.InputPos()
			return append(entries, sitemapEntry{line: line, err: fmt.Errorf("the rest of the sitemap is lost: %w", brokenXML(err))}), nil
		}
		entries = append(entries, e)
	}
}

func brokenXML(err error) error {
	if errors.Is(err, io.EOF) {
		return errors.New("it holds no XML element")
	}
	return fmt.Errorf("it is cut off or broken (%w)", err)
}

func nextElement(d *xml.Decoder) (xml.StartElement, error) {
	for {
		token, err := d.Token()
		if start, ok := token.(xml.StartElement); ok || err != nil {
			return start, err
		}
	}
}

func nextEntry(d *xml.Decoder) (sitemapEntry, error) {
	for {
		start, err := nextElement(d)
		if err != nil {
			return sitemapEntry{}, err
		}
		switch name := start.Name.Local; name {
		case "url", "sitemap", "item", "entry":
			line, _ := d.InputPos()
			var x xmlEntry
			if err := d.DecodeElement(&x, &start); err != nil {
				return sitemapEntry{}, err
			}
			e := sitemapEntry{line: line, child: name == "sitemap", loc: x.location(name == "item" || name == "entry")}
			e.lastmod = trim(cmp.Or(x.Lastmod, x.Updated, x.PubDate))
			if e.loc == "" {
				e.err = fmt.Errorf("the <%s> has no location", name)
			}
			return e, nil
		case "image":
			// A feed's logo has a url element that is no page.
			if err := d.Skip(); err != nil {
				return sitemapEntry{}, err
			}
		}
	}
}
