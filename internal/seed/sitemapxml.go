package seed

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"crawlrun/internal/tabular"
	"crawlrun/internal/xmlscan"
)

// parseXMLSitemap keeps the entries before a fault, and adds one for the fault.
func parseXMLSitemap(text string) (entries []sitemapEntry, err error) {
	s := xmlscan.New(text)
	for s.Next() && s.Kind != xmlscan.Start {
		continue
	}
	switch {
	case s.Err() != nil:
		return nil, s.Err()
	case s.Kind != xmlscan.Start:
		return nil, errors.New("it holds no XML element")
	case !xmlscan.IsFeedRoot(s.Data):
		return nil, fmt.Errorf("it begins with <%s>, where a sitemap has <urlset> or <sitemapindex>", excerpt(s.Data))
	}
	for s.Next() {
		if s.Kind != xmlscan.Start {
			continue
		}
		switch name := xmlscan.LocalName(s.Data); name {
		case "url", "sitemap", "item", "entry":
			entries = appendEntries(entries, s, name)
		case "image":
			// A feed's logo has a url element that is no page.
			ownText(s)
		}
	}
	if err := s.Err(); err != nil {
		entries = append(entries, sitemapEntry{line: s.Line(), err: fmt.Errorf("the rest of the sitemap is lost: %w", err)})
	}
	return entries, nil
}

// xmlEntry is a url or sitemap element, or an entry of a feed, which the
// protocol also allows. Only direct children count, so image:loc does not.
type xmlEntry struct {
	name                      string
	line                      int
	loc, link, text           string
	lastmod, updated, pubDate string
}

// appendEntries reads the entry that s has just opened. If its end tag is
// missing, the next entry opens inside it, and is read too.
func appendEntries(entries []sitemapEntry, s *xmlscan.Scanner, name string) []sitemapEntry {
	x := xmlEntry{name: name, line: s.Line()}
	for s.Next() {
		switch {
		case s.Kind == xmlscan.End:
			return append(entries, x.entry())
		case s.Kind == xmlscan.Text && x.text == "":
			x.text = tabular.Trim(s.Data)
		case s.Kind != xmlscan.Start:
		case xmlscan.LocalName(s.Data) == name:
			entries, x = append(entries, x.entry()), xmlEntry{name: name, line: s.Line()}
		default:
			x.readChild(s)
		}
	}
	return entries
}

func (x *xmlEntry) readChild(s *xmlscan.Scanner) {
	name, href, rel := xmlscan.LocalName(s.Data), "", ""
	for _, a := range s.Attrs {
		switch a.Name {
		case "href":
			href = a.Value
		case "rel":
			rel = a.Value
		}
	}
	switch text := tabular.Trim(href + ownText(s)); name {
	case "loc":
		x.loc = cmp.Or(x.loc, text)
	case "lastmod":
		x.lastmod = text
	case "updated":
		x.updated = text
	case "pubDate":
		x.pubDate = text
	case "link":
		if (x.name == "item" || x.name == "entry") && (rel == "" || rel == "alternate") {
			x.link = cmp.Or(x.link, text)
		}
	}
}

func (x *xmlEntry) entry() sitemapEntry {
	e := sitemapEntry{line: x.line, child: x.name == "sitemap", loc: cmp.Or(x.loc, x.link), lastmod: cmp.Or(x.lastmod, x.updated, x.pubDate)}
	if e.loc == "" && looksLikeURL(x.text) {
		e.loc = x.text
	}
	if e.loc == "" {
		e.err = fmt.Errorf("the <%s> has no location", x.name)
	}
	return e
}

// ownText reads to the end of the element that s has just opened, and gives the text directly in it.
func ownText(s *xmlscan.Scanner) string {
	pieces := make([]string, 0, 1)
	for depth := s.Depth(); s.Next() && s.Depth() >= depth; {
		if s.Kind == xmlscan.Text && s.Depth() == depth {
			pieces = append(pieces, s.Data)
		}
	}
	return strings.Join(pieces, "")
}
