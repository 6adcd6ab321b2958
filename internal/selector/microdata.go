package selector

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"crawlrun/internal/linkeddata"
)

// microdata reads the items under a node into a graph.
type microdata struct {
	from  Node
	graph *linkeddata.Graph
	items map[*html.Node]*linkeddata.Thing
	// unread has the items whose properties are still to be read.
	unread []*html.Node
	// left is how many more nodes and bytes may be read. Nested properties and itemref read some many times.
	left int
}

func readMicrodata(graph *linkeddata.Graph, from Node) error {
	const spare, perNode = 16 << 20, 16
	m := microdata{from: from, graph: graph, left: spare}
	for n := from.node; n != nil; {
		m.left += perNode * (1 + len(n.Data))
		if isItem(n) {
			m.item(n)
		}
		if n != from.node && isInert(n) {
			n = nextAfter(n, from.node)
		} else {
			n = nextUnder(n, from.node)
		}
	}
	for i := 0; i < len(m.unread); i++ {
		if m.readItem(m.unread[i]); m.left < 0 {
			return linkeddata.ErrTooLarge
		}
	}
	return nil
}

func isItem(n *html.Node) bool {
	_, scoped := lookUpAttribute(n, "itemscope")
	_, typed := lookUpAttribute(n, "itemtype")
	return scoped || typed
}

func (m *microdata) item(n *html.Node) *linkeddata.Thing {
	if m.items[n] == nil {
		put(&m.items, n, m.graph.NewItem())
		m.unread = append(m.unread, n)
	}
	return m.items[n]
}

func attributeWords(n *html.Node, name string) []string {
	return strings.Fields(attribute(n, name))
}

func (m *microdata) readItem(n *html.Node) {
	item := m.items[n]
	for _, kind := range attributeWords(n, "itemtype") {
		item.Add("@type", kind)
	}
	if id, ok := lookUpAttribute(n, "itemid"); ok {
		item.Add("@id", id)
	}
	for child := range n.ChildNodes() {
		m.readProperties(item, child)
	}
	for _, id := range attributeWords(n, "itemref") {
		if e := m.byID(id); e != nil && !contains(n, e) {
			m.readProperties(item, e)
		}
	}
}

func (m *microdata) byID(id string) *html.Node {
	t := m.from.tree
	if t.ids == nil {
		t.ids = map[string]*html.Node{}
		for n := range t.root.Descendants() {
			if id, ok := lookUpAttribute(n, "id"); ok && t.ids[id] == nil {
				t.ids[id] = n
			}
		}
	}
	return t.ids[id]
}

func (m *microdata) readProperties(item *linkeddata.Thing, n *html.Node) {
	if m.left--; n.Type != html.ElementNode || m.left < 0 || isInert(n) {
		return
	}
	names, nested := attributeWords(n, "itemprop"), isItem(n)
	for i := 0; i < len(names) && m.left >= 0; i++ {
		if nested {
			m.left--
			item.Add(names[i], m.item(n))
			continue
		}
		text := m.text(n, names[i])
		m.left -= len(text) + 1
		item.Add(names[i], text)
	}
	for child := n.FirstChild; child != nil && !nested; child = child.NextSibling {
		m.readProperties(item, child)
	}
}

// wordedProperties hold words, which sites often link to a page about them.
var wordedProperties = []string{
	"name", "headline", "alternateName", "givenName", "familyName", "jobTitle", "articleSection", "keywords",
	"streetAddress", "addressLocality", "addressRegion", "addressCountry", "postalCode",
	"recipeIngredient", "ingredients", "recipeCategory", "recipeCuisine", "servesCuisine",
	"sku", "isbn", "ratingValue", "ratingCount", "reviewCount", "datePublished",
}

// text is a property's value. Like search engines, it reads content on any element, and a link's words for a property that holds words.
func (m *microdata) text(n *html.Node, name string) string {
	if content, ok := lookUpAttribute(n, "content"); ok {
		return strings.TrimSpace(content)
	}
	holder := ""
	switch n.DataAtom {
	case atom.A:
		if !slices.Contains(wordedProperties, name) {
			holder = "href"
		}
	case atom.Area, atom.Link:
		holder = "href"
	case atom.Audio, atom.Embed, atom.Iframe, atom.Img, atom.Source, atom.Track, atom.Video:
		holder = "src"
	case atom.Object:
		holder = "data"
	case atom.Data, atom.Meter, atom.Input:
		holder = "value"
	case atom.Time:
		holder = "datetime"
	}
	text, ok := lookUpAttribute(n, holder)
	switch {
	case !ok:
		return m.from.tree.text(ref{node: n})
	case holder == "value", holder == "datetime":
		return strings.TrimSpace(text)
	}
	return m.from.absolute(text)
}
