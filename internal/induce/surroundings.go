package induce

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

var (
	// otherRecordWords name a box of other records, in its class or its heading.
	otherRecordWords = wordSet("related similar recommended recommendations suggested suggestions also upsell crosssell recently " +
		"popular trending nearby sponsored")
	furnitureWords = wordSet("breadcrumb breadcrumbs crumb crumbs nav navigation menu footer sidebar advert ads promo " +
		"cart basket share comments tooltip popup modal hidden")
	struckWords = wordSet("old was strike strikethrough struck crossed")
	// layoutWords mark a name such as "has-sidebar" or "overflow-hidden", which is not about the element's own content.
	layoutWords = wordSet("has with no without overflow")
)

// SurroundingsCost is above 0 if an element under top lies where a page keeps other things than its own record.
func SurroundingsCost(e, top *html.Node) int {
	for ; e != nil && e != top; e = e.Parent {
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
	case atom.Nav, atom.Aside, atom.Footer, atom.Select, atom.Noscript:
		return true
	}
	return strikes(e) || hasStyle(e, "display:none") || isNamedWith(e, otherRecordWords, furnitureWords) || headsOtherRecords(e) ||
		slices.ContainsFunc(e.Attr, func(a html.Attribute) bool { return a.Key == "hidden" })
}

// IsStruck reports whether an element is or lies in what is struck out, as an old price is. Style sheets are not read.
func IsStruck(e *html.Node) bool {
	for ; e != nil && e.DataAtom != atom.Body; e = e.Parent {
		if strikes(e) {
			return true
		}
	}
	return false
}

func strikes(e *html.Node) bool {
	return e.DataAtom == atom.Del || e.DataAtom == atom.S || e.DataAtom == atom.Strike ||
		hasStyle(e, "line-through") || strings.Contains(attribute(e, "class"), "line-through") || isNamedWith(e, struckWords, nil)
}

func hasStyle(e *html.Node, style string) bool {
	return strings.Contains(strings.ReplaceAll(attribute(e, "style"), " ", ""), style)
}

// isNamedWith reports whether an element's id or one of its classes has a word of either set.
func isNamedWith(e *html.Node, one, other map[string]bool) bool {
	for _, key := range [...]string{"class", "id"} {
		for name := range strings.FieldsSeq(attribute(e, key)) {
			if slices.ContainsFunc(Words(name), func(word string) bool { return one[word] || other[word] }) && !hasWordOf(layoutWords, name) {
				return true
			}
		}
	}
	return false
}

// headsOtherRecords reports whether an element begins with a heading such as "You may also like".
func headsOtherRecords(e *html.Node) bool {
	for child := range e.ChildNodes() {
		switch child.DataAtom {
		case atom.H2, atom.H3, atom.H4, atom.H5:
			return child.FirstChild != nil && isText(child.FirstChild) && hasWordOf(otherRecordWords, child.FirstChild.Data)
		}
		if child.Type == html.ElementNode {
			break
		}
	}
	return false
}
