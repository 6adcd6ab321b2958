package lists

import (
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"

	"crawlrun/internal/induce"
	"crawlrun/internal/selector"
	"crawlrun/internal/web"
)

// Next has the keys of a parser's `next`. Those that are empty are left out.
type Next struct {
	// Select is a link, and Submit a postback. With neither, the other keys say what changes.
	Select, Submit []string
	// URL is a template.
	URL string
	// Query has the name of a parameter, and the template of its value.
	Query [2]string
	While string
	// Page has the name and selector of each `page` field that the others read.
	Page [][2]string
	// Leads is where it leads from this page, if that is a link.
	Leads string
	// Guess says what could not be read off the page, or is empty.
	Guess string
	// IsToRecord says that it leads to the next article or product, and not to more of a list.
	IsToRecord bool
	Cost       int
}

// The costs of what shows that a link is to the next page.
const (
	byRel    = 0
	byClass  = 10
	byLabel  = 20
	byWords  = 25
	byArrow  = 45
	byNumber = 60
	// A double arrow often leads to the last page.
	byDoubleArrow = 110
	byTemplate    = 150
	// unconfirmed is added unless the link's address, or the page numbers beside it, show the same.
	unconfirmed = 50
)

const (
	longestWording   = 30
	longestPagerText = 150
)

// Pager finds the ways to the page after this one, the likeliest first. It gives none on a last page.
//
// A selector is made of what marks the link as the next one, never of its position, since later pages have
// a "previous" link as well, and the last one has only that.
func Pager(page *induce.Page) []Next {
	return slices.DeleteFunc(NextLinks(page), func(n Next) bool { return n.IsToRecord })
}

// NextLinks is Pager with the links to the next article or product too.
func NextLinks(page *induce.Page) (found []Next) {
	p := pagerFinder{newSurvey(page.Whole())}
	if p.top == nil {
		return jsonPager(page)
	}
	for e := range p.top.Descendants() {
		if isElement(e) && attribute(e, "href") != "" && (e.Data == "a" || strings.HasSuffix(e.Data, "link")) {
			found = append(found, p.from(e)...)
		}
	}
	slices.SortStableFunc(found, func(a, b Next) int { return a.Cost - b.Cost })
	return slices.CompactFunc(found, func(a, b Next) bool { return a.Select != nil && slices.Equal(a.Select, b.Select) })
}

type pagerFinder struct{ *survey }

// from gives the ways to name a link as the next one, if it is that.
func (p pagerFinder) from(link *html.Node) (found []Next) {
	marks, isNumbered := p.marks(link), isNumber(p.text(link))
	if len(marks) == 0 && !isNumbered {
		return nil
	}
	leads, isPostback := urlOf(p.Page, p.Node.At(link)), strings.Contains(attribute(link, "href"), "PostBack")
	if !isPostback && (leads == web.WithoutFragment(p.Page.URL()) || !web.Split(leads).IsHTTP() && !web.IsSaved(leads)) {
		return nil
	}
	numbers := p.numbersBeside(link)
	cost := 0
	step := pageStep(p.Page.URL(), leads)
	switch {
	case numbers.next != nil && attribute(numbers.next, "href") == attribute(link, "href"):
	case numbers.isOther(link), step < 0, isNumbered && len(marks) == 0:
		return nil
	case step != 1:
		cost = unconfirmed
	}
	for _, mark := range marks {
		if cost > 0 && mark.Cost >= byArrow && numbers.next == nil && (step == 0 || mark.Cost > byArrow) {
			continue
		}
		if cost > 0 && mark.Cost == byWords && vagueWords.MatchString(mark.CSS) && !isSamePath(p.Page.URL(), leads) {
			continue
		}
		// With the title of another page for its text, it is a link to read on.
		if cost > 0 && mark.Cost == byClass && len(wording(p.text(link))) > longestWording {
			continue
		}
		found = append(found, p.named(link, mark, cost)...)
	}
	if link == numbers.next {
		found = append(found, p.afterCurrent(numbers, leads)...)
	}
	for i := range found {
		if isPostback {
			found[i].Select, found[i].Submit = nil, found[i].Select
		} else {
			found[i].Leads = leads
		}
		found[i].IsToRecord = numbers.next == nil && !isPostback && p.isToRecord(link, leads)
		if cost > 0 && !isPostback && !isSamePath(p.Page.URL(), leads) {
			found[i].Guess = "no page number shows that the link leads to more of this list"
		}
	}
	return found
}

// isToRecord reports whether a link says that it leads to one record, or has another name where this page's address has its own.
func (p pagerFinder) isToRecord(link *html.Node, leads string) bool {
	if numberedPage.MatchString(leads) && !strings.Contains(leads, "?p=") {
		return false
	}
	if recordWords.MatchString(p.text(link) + " " + attribute(link, "class") + " " + attribute(link.Parent, "class")) {
		return true
	}
	from, errFrom := url.Parse(p.Page.URL())
	to, errTo := url.Parse(leads)
	if errFrom != nil || errTo != nil || to.RawQuery != "" || !web.Split(p.Page.URL()).IsHTTP() || len(segments(from)) != len(segments(to)) {
		return false
	}
	own, other := path.Base(from.Path), path.Base(to.Path)
	return len(induce.Words(wording(strings.TrimSuffix(other, path.Ext(other))))) > 1 && !strings.HasPrefix(other, wording(strings.TrimSuffix(own, path.Ext(own))))
}

func isSamePath(a, b string) bool {
	a, _, _ = strings.Cut(a, "?")
	b, _, _ = strings.Cut(b, "?")
	return a == b
}

// named gives a mark as a selector, inside what holds the pager if other links of the page may have the mark.
func (p pagerFinder) named(link *html.Node, mark induce.Name, cost int) (found []Next) {
	names := []induce.Name{mark}
	if strings.Contains(mark.CSS, ":contains(") {
		// On another page, the title of a row may have the same word.
		names[0].Cost += bareTagCost
		if text := p.text(link); !strings.Contains(text, `"`) && !digits.MatchString(text) {
			names = append(names, induce.Name{CSS: `//a[normalize-space()="` + text + `"]`, Cost: mark.Cost + bareTagCost - 1})
		}
	}
	names = append(names, p.inside(link.Parent, mark)...)
	href := attribute(link, "href")
	for _, route := range p.firstThat(names, func(matches []selector.Node) bool {
		return len(matches) > 0 && !slices.ContainsFunc(matches, func(n selector.Node) bool {
			return attribute(n.HTML(), "href") != href && urlOf(p.Page, n) != urlOf(p.Page, p.Node.At(link))
		})
	}) {
		found = append(found, Next{Select: route.Select, Cost: cost + route.Cost})
	}
	return found[:min(len(found), 1)]
}

// inside puts the names of holder and its ancestors before a selector.
func (p pagerFinder) inside(holder *html.Node, inner induce.Name) (names []induce.Name) {
	for up, e := 0, holder; up < maxAncestors && isElement(e) && e.Data != "body"; up, e = up+1, e.Parent {
		// The rows are in one that has more text than a pager, and so may be a title with the mark's word.
		holdsRows := strings.Contains(inner.CSS, ":contains(") && len(p.text(e)) > longestPagerText
		for _, outer := range sharedNames([]*html.Node{e}) {
			if outer.CSS == e.Data && e.Data != "nav" || induce.IsGenerated(outer.CSS[1:]) || holdsRows {
				outer.Cost += 3 * bareTagCost
			} else if pagerName.MatchString(outer.CSS) {
				outer.Cost = 0
			}
			names = append(names, induce.Name{CSS: outer.CSS + " " + inner.CSS, Cost: inner.Cost + 3 + outer.Cost/3 + 2*up})
		}
	}
	return names
}

// pageStep is how many pages further on an address is: 0 if that cannot be told, and 1 for any step of an offset.
func pageStep(page, leads string) int {
	from, to := digits.FindAllString(page, -1), digits.FindAllString(leads, -1)
	if digits.ReplaceAllString(page, "0") != digits.ReplaceAllString(leads, "0") {
		// The first page often has no number.
		if m := numberedPage.FindStringSubmatch(leads); m != nil && !numberedPage.MatchString(page) {
			n, _ := strconv.Atoi(m[2])
			if offsetName.MatchString(m[1]) {
				return min(n, 1)
			}
			return max(n-1, min(n, 1))
		}
		return 0
	}
	for i := range from {
		a, _ := strconv.Atoi(from[i])
		if b, _ := strconv.Atoi(to[i]); a != b && !slices.Equal(from[i+1:], to[i+1:]) || max(a, b) > 100_000 && a != b {
			return 0
		} else if a != b {
			return b - a
		}
	}
	return 0
}
