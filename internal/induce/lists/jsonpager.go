package lists

import (
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"crawlrun/internal/induce"
	"crawlrun/internal/selector"
)

// These match the path of a member in lower case, with nothing between its words.
var (
	nextLinkPath = regexp.MustCompile(`next(page)?(url|uri|link|href)?$`)
	cursorPath   = regexp.MustCompile(`(next(page)?(cursor|token|offset|start|id|key|number)?|cursor(mark)?|after|continuation(token)?|scrollid)$`)
	backwardPath = regexp.MustCompile(`prev|before|startcursor|has`)
	morePath     = regexp.MustCompile(`(hasmore|hasnext)(pages?|results|items)?$`)
	thisPagePath = regexp.MustCompile(`^(meta|pagination|paging|data|info)*(current)?page(no|num|number)?$`)
	lastPagePath = regexp.MustCompile(`((total|nb|num)pages|pages|pagecount|lastpage)$`)
	pagingParam  = regexp.MustCompile(`(?i)cursor|token|after|continu|^next|^page$|^p$|offset|^start`)
	notLetters   = regexp.MustCompile(`[^a-z]`)
)

// A member is a value of a JSON answer that lies outside its lists.
type member struct {
	selector.Node
	path, words string
}

// jsonPager is Pager for a JSON answer.
func jsonPager(page *induce.Page) (found []Next) {
	var members []member
	walk(page.Root(), "$", func(n selector.Node, path string, inRow bool) bool {
		if isLeaf(n) && !inRow && leafText(n) != "" {
			members = append(members, member{n, path, notLetters.ReplaceAllString(strings.ToLower(path), "")})
		}
		return !inRow
	})
	for _, path := range []string{"$.links[?@.rel == 'next'].href", "$.link[?@.relation == 'next'].url"} {
		if urls := URLs(page, page.Whole().Select(path)); len(urls) == 1 {
			found = append(found, Next{Select: []string{path}, Leads: urls[0]})
		}
	}
	find := func(pattern *regexp.Regexp) (member, bool) {
		i := slices.IndexFunc(members, func(m member) bool { return pattern.MatchString(m.words) })
		if i < 0 {
			return member{}, false
		}
		return members[i], true
	}
	for _, m := range members {
		text := leafText(m.Node)
		switch isURL := strings.HasPrefix(text, "http") || text[0] == '/' || text[0] == '?'; {
		case backwardPath.MatchString(m.words) || text == "true" || text == "false":
		case isURL && nextLinkPath.MatchString(m.words):
			found = append(found, Next{Select: []string{m.path}, Leads: urlOf(page, m.Node)})
		case !isURL && cursorPath.MatchString(m.words):
			next := cursorNext(page.URL(), m)
			if more, ok := find(morePath); ok {
				next.Page, next.While = append(next.Page, [2]string{"more", more.path}), "page.more"
			}
			found = append(found, next)
		}
	}
	this, hasThis := find(thisPagePath)
	if last, ok := find(lastPagePath); ok && hasThis && isNumber(leafText(this.Node)) && isNumber(leafText(last.Node)) {
		next := Next{Page: [][2]string{{"number", this.path}, {"last", last.path}}, While: "int(page.number) < int(page.last)", Cost: byNumber}
		next.Query[0], next.Guess = parameter(page.URL(), "page")
		next.Query[1] = "${{ int(page.number) + 1 }}"
		found = append(found, next)
	}
	slices.SortStableFunc(found, func(a, b Next) int { return a.Cost - b.Cost })
	return found
}

func cursorNext(pageURL string, m member) Next {
	next := Next{Page: [][2]string{{"next", m.path}}, While: "page.next != nil", Cost: byWords}
	if j, _ := m.JSON(); j.IsString() {
		next.While = `(page.next ?? "") != ""`
	}
	key, _ := m.Key().(string)
	// next_cursor is sent back as cursor, and nextPageToken as pageToken.
	name := strings.TrimLeft(strings.TrimPrefix(strings.TrimPrefix(key, "next"), "Next"), "_-")
	switch {
	case name == "":
		name = "cursor"
	case strings.HasSuffix(m.words, "endcursor"):
		name = "after"
	case name != key:
		name = strings.ToLower(name[:1]) + name[1:]
	}
	if !strings.Contains(m.words, "next") {
		next.Cost += byClass
	}
	next.Query[0], next.Guess = parameter(pageURL, name)
	next.Query[1] = "${{ page.next }}"
	return next
}

// parameter gives the one that the page's own address is paged by, or else the usual name, as a guess.
func parameter(pageURL, usual string) (name, guess string) {
	if u, err := url.Parse(pageURL); err == nil {
		names := slices.Sorted(maps.Keys(u.Query()))
		if slices.Contains(names, usual) {
			return usual, ""
		}
		if i := slices.IndexFunc(names, pagingParam.MatchString); i >= 0 {
			return names[i], ""
		}
	}
	return usual, fmt.Sprintf("the page's address does not show which parameter turns the page, so %q is a guess", usual)
}
