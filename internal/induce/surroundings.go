package induce

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

var asideWords = wordSet("related similar recommended recommendations recommend suggested suggestions also upsell crosssell recent recently " +
	"popular trending nearby breadcrumb breadcrumbs crumb crumbs nav navigation menu footer sidebar advert ads sponsored promo " +
	"cart basket share comments tooltip popup modal hidden old was strike")

// surroundingsCost is costAside if an element under top lies where a page keeps other things than its own record, and else 0.
func surroundingsCost(e, top *html.Node) int {
	for ; e != nil && e != top && e.DataAtom != atom.Body; e = e.Parent {
		if isAside(e) {
			return costAside
		}
	}
	return 0
}

// isAside reports whether an element is a menu or a box of other records, or is hidden or struck out.
func isAside(e *html.Node) bool {
	switch e.DataAtom {
	case atom.Html, atom.Body, atom.Main:
		return false
	case atom.Nav, atom.Aside, atom.Footer, atom.Del, atom.S, atom.Strike, atom.Select, atom.Noscript:
		return true
	}
	for _, a := range e.Attr {
		switch a.Key {
		case "hidden":
			return true
		case "style":
			if style := strings.ReplaceAll(a.Val, " ", ""); strings.Contains(style, "display:none") || strings.Contains(style, "line-through") {
				return true
			}
		case "class", "id":
			for name := range strings.FieldsSeq(a.Val) {
				if hasWordOf(asideWords, name) && !hasWordOf(layoutWords, name) {
					return true
				}
			}
		}
	}
	return false
}

// layoutWords mark a name such as "has-sidebar" or "overflow-hidden", which is not about the element's own content.
var layoutWords = wordSet("has with no without overflow")
