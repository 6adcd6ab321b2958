package mend

import (
	"regexp"
	"slices"
	"strings"

	"github.com/antchfx/htmlquery"
	"golang.org/x/net/html"

	"crawlrun/internal/induce"
	"crawlrun/internal/selector"
)

// This file judges a place by what stands around it.

// isShown reports whether a reader sees an element, which may be nil.
func isShown(e *html.Node) bool {
	return e != nil && e.Parent != nil && e.Parent.Data != "head" && !selector.IsInvisible(e)
}

// stepsUp counts the steps from e to the first element that holds other too.
func stepsUp(e, other *html.Node) (steps int) {
	for ; e != nil && !induce.Holds(e, other); e = e.Parent {
		steps++
	}
	return steps
}

func isNear(p induce.Place, others []induce.Place, steps int) bool {
	return slices.ContainsFunc(others, func(other induce.Place) bool {
		return p.Element == nil || other.Element == nil || stepsUp(other.Element, p.Element) <= steps && !induce.IsStruck(p.Element)
	})
}

// distance is how far up one must go from the nearest of the other fields to take in an element. It is 0 if that cannot be told.
func (r *row) distance(e *html.Node, except *field) int {
	least := -1
	for f, anchor := range r.anchors {
		if f != except && isShown(e) {
			if steps := stepsUp(anchor, e); least < 0 || steps < least {
				least = steps
			}
		}
	}
	return max(least, 0)
}

func (r *row) holdsAnchor(e *html.Node) bool {
	for _, anchor := range r.anchors {
		if induce.Holds(e, anchor) {
			return true
		}
	}
	return false
}

// isApart reports whether an element is in a menu, a box of related entries or the like, where the row's other fields are not.
func (r *row) isApart(e *html.Node) bool {
	if !isShown(e) {
		return false
	}
	top := e
	for top.Parent != nil && top != r.at.Row.HTML() && !r.holdsAnchor(top) {
		top = top.Parent
	}
	return induce.SurroundingsCost(e, top) >= apartCost
}

// apartCost is the least that induce.SurroundingsCost gives for a box that is not about the page's own record.
const apartCost = 20

// isInTeaser reports whether an element lies in one of several small blocks that each lead to another page.
func isInTeaser(e, top *html.Node, r *row) bool {
	const tallest = 5
	for up := 0; up < tallest && e != top && e.Parent != nil && !r.holdsAnchor(e); up, e = up+1, e.Parent {
		isOffer := func(other *html.Node) bool {
			return other != nil && htmlquery.SelectAttr(other, "class") == htmlquery.SelectAttr(e, "class") &&
				leadsAway(other) && money.MatchString(textStart(other))
		}
		if (isOffer(twin(e, true)) || isOffer(twin(e, false))) && isOffer(e) && htmlquery.FindOne(e, ".//h1") == nil {
			return true
		}
	}
	return false
}

// twin is the element before or after e, if that has the same tag.
func twin(e *html.Node, before bool) *html.Node {
	for other := e; ; {
		if before {
			other = other.PrevSibling
		} else {
			other = other.NextSibling
		}
		if other == nil || other.Type == html.ElementNode && other.Data != e.Data {
			return nil
		} else if other.Type == html.ElementNode {
			return other
		}
	}
}

// leadsAway reports whether an element is or has a link to another page.
func leadsAway(e *html.Node) bool {
	isLink := func(n *html.Node) bool {
		href := htmlquery.SelectAttr(n, "href")
		return n.Data == "a" && href != "" && href[0] != '#' && !strings.HasPrefix(href, "javascript:")
	}
	for d := range e.Descendants() {
		if isLink(d) {
			return true
		}
	}
	return isLink(e)
}

// longestStart is about the most that textStart gives.
const longestStart = 400

// textStart is the first words in a node. The whole text would be that of a long list, once for each of its rows.
func textStart(n *html.Node) string {
	text := ""
	if n.Type == html.TextNode {
		text = n.Data
	}
	for d := range n.Descendants() {
		if len(text) > longestStart {
			break
		}
		if d.Type == html.TextNode && strings.TrimSpace(d.Data) != "" {
			text += strings.Join(strings.Fields(d.Data), " ") + " "
		}
	}
	return strings.ReplaceAll(strings.Join(strings.Fields(text), " "), " :", ":")
}

// caption is the words just before an element's own, in its line or block.
func caption(e *html.Node) string {
	const tallest, longest = 3, 40
	for up := 0; up < tallest && e.Parent != nil && e.Data != "tr"; up, e = up+1, e.Parent {
		for before := e.PrevSibling; before != nil; before = before.PrevSibling {
			if before.Type == html.CommentNode || selector.IsInvisible(before) {
				continue
			}
			if text := textStart(before); text != "" {
				if len(text) >= longestStart {
					return ""
				}
				// Words before a number are that number's.
				if text = text[strings.LastIndexAny(text, "0123456789")+1:]; len(text) > longest || strings.HasPrefix(before.Data, "h") && before.Type == html.ElementNode && up > 0 {
					return ""
				}
				return text
			}
		}
	}
	return ""
}

var (
	// pastWords mark a price that is no longer asked.
	pastWords = regexp.MustCompile(`(?i)\b(was|old|before|previous(ly)?|former(ly)?|original(ly)?|orig|regular|reg|usual(ly)?|list|rrp|msrp|uvp|retail|compare|statt|vorher|avant|antes|prima)\b|原价|定価`)
	// asideWords show that a field has always been read from beside the page's own record.
	asideWords = regexp.MustCompile(`(?i)\b(nav|menu|breadcrumbs?|crumbs?|footer|header|aside|sidebar|related|similar|recommend\w*|popular)\b`)
)
