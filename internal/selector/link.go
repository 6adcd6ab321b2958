package selector

import (
	"regexp"
	"slices"
	"strings"

	"github.com/antchfx/htmlquery"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Link is the URL that a match stands for, as written, or "" if there is none. An element gives its
// address, else that of the anchor in it, else its text if that is plainly a URL. Any other match gives its text.
func (n Node) Link() (string, error) {
	link, isWording, err := n.LinkOrWording()
	if isWording {
		return "", err
	}
	if n.kind == inTree && strings.HasPrefix(link, "www.") && n.isElement() && link == n.tree.text(n.ref) {
		// As a relative link, this would name a file of the page's own site.
		link = "http://" + link
	}
	return link, err
}

// LinkOrWording is Link, but it gives the text of an element that has only wording, for a URL to be made from.
func (n Node) LinkOrWording() (text string, isWording bool, err error) {
	if n.kind == inJSON && !n.json.IsString() {
		return "", false, nil
	}
	isElement := n.kind == inTree && n.isElement()
	if isElement {
		if link, ok := addressIn(n.node); ok {
			return strings.Clone(link), false, nil
		}
	}
	text, err = n.Text()
	text = strings.TrimSpace(text)
	// XML holds data, where a relative address has no mark but the lack of spaces.
	if !isElement || n.tree.xml && (n.node.Data == "link" || !strings.Contains(text, " ")) {
		return text, false, err
	}
	return text, !plainURL.MatchString(text) || strings.HasSuffix(text, "…") || strings.HasSuffix(text, "..."), err
}

// plainURL has a scheme or "www.", begins as a path or a query does, or names a page, or a file in a folder.
var plainURL = regexp.MustCompile(`^(?i:(\w+://|mailto:|tel:|magnet:|www\.|\.{0,2}/)\S+|\S*\?\S+=\S*|` +
	`\S+\.(s?html?|php|aspx?|jsp)(#\S*)?|\S+/\S+\.[a-z][a-z\d]{1,3}(#\S*)?)$`)

// LinkHolders lists the matches that may each have a Link: the members of a JSON array, or else n alone.
func (n Node) LinkHolders() []Node {
	if n.kind != inJSON || !n.json.IsList() {
		return []Node{n}
	}
	return slices.Collect(n.Members())
}

// AsLinkOf gives what stands for a link that was found at n, in a row: its element, even if n is only
// an attribute of that. A JSON string or a piece of text has none, so it is the row, unless that is the whole page.
func (n Node) AsLinkOf(row Node) Node {
	if n.kind != inTree && row.kind != wholePage {
		return row
	}
	n.attr = 0
	return n
}

// addressIn finds the address of an element, or of the first anchor in it. An anchor
// without href is a disabled button, whose address is known to be empty.
func addressIn(top *html.Node) (address string, known bool) {
	if htmlquery.ExistsAttr(top, "href") {
		return attribute(top, "href"), true
	}
	if htmlquery.ExistsAttr(top, "src") || top.DataAtom == atom.Img || top.DataAtom == atom.Source || top.DataAtom == atom.Iframe {
		return sourceOf(top), true
	}
	for e := top; e != nil; e = nextUnder(e, top) {
		switch {
		case e.DataAtom == atom.A && htmlquery.ExistsAttr(e, "href"):
			return attribute(e, "href"), true
		case e.DataAtom == atom.A:
			known = true
		case e.DataAtom == atom.Img && top.DataAtom == atom.Picture:
			return sourceOf(e), true
		}
	}
	return "", known
}
