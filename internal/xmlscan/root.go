package xmlscan

import (
	"slices"
	"strings"
)

// MaxNotice is how far into a text Root looks.
const MaxNotice = 64 << 10

var feedRoots = []string{"rss", "feed", "RDF", "urlset", "sitemapindex"}

// IsFeedRoot reports whether a feed or a sitemap begins with an element of that name.
func IsFeedRoot(name string) bool { return slices.Contains(feedRoots, LocalName(name)) }

// LocalName is a name without its prefix.
func LocalName(name string) string { return name[strings.IndexByte(name, ':')+1:] }

// Root finds an element that is plainly the root of an XML document, even after
// a server's notices: that of a feed or sitemap, or the first after an XML
// declaration. It gives the element's offset and name, or 0 and "".
func Root(text string) (offset int, name string) {
	text = text[:min(len(text), MaxNotice)]
	var m markup
	var attrs []Attr
	// notice names the open element of a notice, and depth counts those of that name.
	notice, depth, declared := "", 0, false
	for wasted := 0; wasted < 16*MaxNotice; offset += m.size {
		size := strings.IndexByte(text[offset:], '<')
		if size < 0 {
			break
		}
		offset += size
		switch m, attrs = readMarkup(text[offset:], attrs[:0]); {
		case m.kind == notMarkup:
			wasted, m.size = wasted+m.size, 1
		case m.kind == declaration && depth == 0:
			declared = declared || strings.HasPrefix(m.data, "?xml")
		case m.kind == endTag && m.data == notice && depth > 0:
			depth--
		case m.kind != startTag && m.kind != emptyTag:
		case depth > 0:
			if m.kind == startTag && m.data == notice {
				depth++
			}
		case IsFeedRoot(m.data), declared && !isNoticeTag(m.data):
			return offset, m.data
		case !isNoticeTag(m.data) && m.data != "table":
			return 0, ""
		case m.kind == startTag && !slices.Contains([]string{"br", "hr", "img", "meta", "link", "p"}, m.data):
			notice, depth = m.data, 1
		}
	}
	return 0, ""
}
