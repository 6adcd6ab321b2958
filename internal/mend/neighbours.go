package mend

import (
	"regexp"
	"slices"
	"strings"

	"github.com/antchfx/htmlquery"
	"golang.org/x/net/html"

	"crawlrun/internal/induce"
	"crawlrun/internal/selector"
	"crawlrun/schema"
)

// This file judges a place by what stands around it.

// isShown reports whether a reader sees an element, which may be nil.
func isShown(e *html.Node) bool {
	return e != nil && e.Parent != nil && e.Parent.Data != "head" && !selector.IsInvisible(e)
}

// stepsUp counts the steps from e to the first element that holds other too.
func stepsUp(e, other *html.Node) (steps int) {
	for ; e != nil && !holds(e, other); e = e.Parent {
		steps++
	}
	return steps
}

func holds(outer, inner *html.Node) bool {
	return inner == outer || slices.Contains(slices.Collect(inner.Ancestors()), outer)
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
		if holds(e, anchor) {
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
		if !leadsAway(e) || htmlquery.FindOne(e, ".//h1") != nil {
			continue
		}
		for other := range e.Parent.ChildNodes() {
			if other != e && other.Data == e.Data && htmlquery.SelectAttr(other, "class") == htmlquery.SelectAttr(e, "class") &&
				leadsAway(other) && money.MatchString(htmlquery.InnerText(other)) && money.MatchString(htmlquery.InnerText(e)) {
				return true
			}
		}
	}
	return false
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

// isLabelOf reports whether some words stand before a place as a label does: with a colon, or as a term or a header.
func isLabelOf(p induce.Place, words string) bool {
	if strings.HasPrefix(p.Text, words+":") {
		return true
	}
	const tallest = 4
	for up, e := 0, p.Element; up < tallest && e.Parent != nil; up, e = up+1, e.Parent {
		if text := strings.Join(strings.Fields(htmlquery.InnerText(e)), " "); strings.HasPrefix(text, words+":") && len(text) < len(words)+len(p.Text)+40 {
			return true
		}
		for before := e.PrevSibling; before != nil; before = before.PrevSibling {
			text := strings.Join(strings.Fields(htmlquery.InnerText(before)), " ")
			if strings.HasSuffix(text, words+":") || text == words && slices.Contains([]string{"dt", "th", "td", "label"}, before.Data) {
				return true
			}
			if text != "" && !money.MatchString(text) {
				return false
			}
		}
	}
	return false
}

// caption is the words just before an element's own, in its line or block.
func caption(e *html.Node) string {
	const tallest, longest = 3, 40
	for up := 0; up < tallest && e.Parent != nil; up, e = up+1, e.Parent {
		for before := e.PrevSibling; before != nil; before = before.PrevSibling {
			if before.Type == html.CommentNode || selector.IsInvisible(before) {
				continue
			}
			if text := strings.Join(strings.Fields(htmlquery.InnerText(before)), " "); text != "" {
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
	// commonWords are in selectors of every kind of field.
	commonWords = strings.Fields(`div span attr text nth child type first last contains has not class following sibling preceding
		label column schema css xpath json the and item value data main content html markdown normalize space tbody table inner`)
	positional = regexp.MustCompile(`:(nth|first|last|only)-|\[\d+\]|last\(\)|position\(\)|\w\s*[+~]\s*\w`)
)

func isPositional(steps []string) bool { return positional.MatchString(strings.Join(steps, " ")) }

// hints are the words by which a page may name a field: those of its name, and of the end of its old selector.
type hints []string

func hintsOf(name string, old schema.Chain) (h hints) {
	words := induce.Words(name)
	for _, step := range sources(old) {
		if parts := strings.Fields(step); !strings.ContainsAny(step, `="'`) && len(parts) > 1 && strings.ContainsAny(parts[len(parts)-1], ".#") {
			// The rest names the record, or a part of the layout.
			step = parts[len(parts)-1]
		}
		words = append(words, induce.Words(step)...)
	}
	for _, word := range words {
		if (len(word) > 2 || word == "id") && !slices.Contains(commonWords, word) {
			h = append(h, strings.TrimSuffix(word, "s"))
		}
	}
	return h
}

func (h hints) areIn(text string) bool {
	return slices.ContainsFunc(induce.Words(text), func(word string) bool { return slices.Contains(h, strings.TrimSuffix(word, "s")) })
}

// name reports whether an element's markup or caption has one of the words.
func (h hints) name(e *html.Node) bool {
	if e == nil {
		return false
	}
	for holder := e; holder.Parent != nil && (holder == e || len(strings.TrimSpace(htmlquery.InnerText(holder))) < len(htmlquery.InnerText(e))+20); holder = holder.Parent {
		for _, a := range holder.Attr {
			if (a.Key == "class" || a.Key == "id" || a.Key == "itemprop" || a.Key == "property" || a.Key == "name" || strings.HasPrefix(a.Key, "data-test")) && h.areIn(a.Val) {
				return true
			}
		}
	}
	return h.areIn(caption(e))
}
