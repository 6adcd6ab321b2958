package lists

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"

	"crawlrun/internal/induce"
	"crawlrun/internal/selector"
)

// pageNumbers is the numbered links of one pager.
type pageNumbers struct {
	holder *html.Node
	links  map[int]*html.Node
	// number is that of this page, or 0. current is the child of holder that shows it, if that differs from the others.
	number  int
	current *html.Node
	// next is the link to the page after it, or nil.
	next *html.Node
}

var currentName = regexp.MustCompile(`(?i)current|active|selected|this|(^|[-_.])(cur|on|sel|now)$`)

// numbersBeside reads the page numbers among the siblings of a link, or of the element that wraps it.
func (p pagerFinder) numbersBeside(link *html.Node) pageNumbers {
	holder := link.Parent
	for isElement(holder.Parent) && len(children(holder)) == 1 && p.text(holder) == p.text(link) {
		holder = holder.Parent
	}
	n := pageNumbers{holder: holder, links: map[int]*html.Node{}}
	const longestPager = 200
	if len(children(holder)) > longestPager {
		return n
	}
	for child := range holder.ChildNodes() {
		number, err := strconv.Atoi(strings.Trim(p.text(child), "[]()|·, "))
		if err != nil || number < 1 || child.Type == html.CommentNode {
			continue
		}
		anchor := anchorIn(child)
		if anchor != nil {
			n.links[number] = anchor
		}
		if anchor == nil || len(currentMarks(child)) > 0 {
			n.number, n.current = number, child
		}
	}
	for number, anchor := range n.links {
		if n.current == nil && urlOf(p.Page, p.Node.At(anchor)) == p.Page.URL() {
			n.number = max(n.number, number)
		}
	}
	// Days of a month and footnotes are numbered links too.
	if next := n.links[max(n.number, 1)+1]; next != nil {
		step := pageStep(p.Page.URL(), urlOf(p.Page, p.Node.At(next)))
		if step == 1 || n.current != nil && (step > 0 || n.isNamedPager() || strings.Contains(attribute(next, "href"), "Page$")) {
			n.next = next
		}
	}
	return n
}

func (n pageNumbers) isNamedPager() bool {
	for up, e := 0, n.holder; up < 3 && isElement(e); up, e = up+1, e.Parent {
		if pagerName.MatchString(attribute(e, "class") + attribute(e, "id") + attribute(e, "aria-label")) {
			return true
		}
	}
	return false
}

// isOther reports whether a link leads where one of the other numbers does, as "last" may.
func (n pageNumbers) isOther(link *html.Node) bool {
	for number, anchor := range n.links {
		if n.number > 0 && number != n.number+1 && attribute(anchor, "href") == attribute(link, "href") {
			return true
		}
	}
	return false
}

func anchorIn(top *html.Node) *html.Node {
	for _, e := range append([]*html.Node{top}, slices.Collect(top.Descendants())...) {
		if href := attribute(e, "href"); e.Data == "a" && href != "" && href != "#" {
			return e
		}
	}
	return nil
}

// currentMarks lists the selectors that say of an entry of a pager that it is this page's.
func currentMarks(entry *html.Node) (marks []string) {
	if !isElement(entry) {
		return nil
	}
	for class := range strings.FieldsSeq(attribute(entry, "class")) {
		if currentName.MatchString(class) && !strings.Contains(class, "inactive") && plainName.MatchString(class) {
			marks = append(marks, "."+class)
		}
	}
	if current := attribute(entry, "aria-current"); current != "" && current != "false" {
		marks = append(marks, induce.CSSAttribute("aria-current", "=", current))
	}
	for _, child := range children(entry) {
		for _, mark := range currentMarks(child) {
			marks = append(marks, entry.Data+":has("+mark+")")
		}
	}
	return marks
}

// afterCurrent names the next page as the entry after this page's, or failing that, by its number.
func (p pagerFinder) afterCurrent(n pageNumbers, leads string) (found []Next) {
	entry, rest := pathTo(n.holder, n.next)[0], ""
	if entry != n.next {
		rest = " a"
	}
	var names []induce.Name
	for i, mark := range currentMarks(n.current) {
		names = append(names, p.inside(n.holder, induce.Name{CSS: mark + " + " + entry.Data + rest, Cost: byNumber + i})...)
	}
	leadsOn := func(matches []selector.Node) bool { return slices.Equal(URLs(p.Page, matches), []string{leads}) }
	if routes := p.firstThat(names, leadsOn); len(routes) > 0 {
		return []Next{{Select: routes[0].Select, Cost: routes[0].Cost}}
	}
	// With no mark, this page's is the number that is no link. A gap, shown as "…", is no link either.
	const afterPlainNumber = `./node()[not(descendant-or-self::a[@href != "#"])][number(translate(., "[]()|·,", "")) > 0]/following-sibling::*[descendant-or-self::a][1]`
	holders := p.firstThat(p.selectorsFor([]*html.Node{n.holder}, nil), func(matches []selector.Node) bool {
		return len(matches) > 0 && !slices.ContainsFunc(matches, func(m selector.Node) bool { return p.text(m.HTML()) != p.text(n.holder) })
	})
	for _, holder := range holders {
		if chain := ([]string{holder.Select[0], afterPlainNumber}); n.current != nil && leadsOn(p.Select(chain...)) {
			return []Next{{Select: chain, Cost: byNumber + holder.Cost}}
		}
		// pageno counts from the start of a chain, so this holds only for a list that is read from its first page.
		if at := strings.LastIndex(leads, "2"); n.number <= 1 && at > 0 && !strings.Contains(leads, "${{") && strings.Contains(attribute(n.next, "href"), leads[at:]) {
			return []Next{{
				URL: leads[:at] + "${{ pageno + 1 }}" + leads[at+1:], Cost: byTemplate,
				While: fmt.Sprintf("string(pageno + 1) in texts(%q)", holder.Select[0]+" a"),
			}}
		}
	}
	return nil
}
