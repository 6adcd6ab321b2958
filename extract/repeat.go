package extract

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"crawlrun/internal/dedup"
	"crawlrun/internal/request"
)

const (
	// A chain remembers its first and its latest keptPages, as the history travels with each request.
	// The store remembers the others, by their Result.PageMark.
	keptPages  = 256
	digestSize = 8
	// The store knows a page that was redirected by its address instead. So that a loop of those ends too, the last
	// of the first keptPages gives its place, at landmark, to each page whose number is a power of two.
	landmark = (keptPages - 1) * digestSize
	// maxRepeats is how many pages in a row may have equal values and new next links.
	maxRepeats = 100
)

// ReturnedCounter counts the chains that ended at a page which repeats an earlier one.
const ReturnedCounter = pagingCounters + pageReturns

var errWrapped = &failure{reason: "endless paging", noRetry: true, err: errors.New(
	"the pages have come round to one far back, and as they are redirected, some may have been stored twice; " +
		"give `next` the address that they are redirected to, or say when paging ends, with `while` or `max`")}

var errEndless = &failure{reason: "endless paging", noRetry: true, err: fmt.Errorf(
	"over %d pages in a row have had the same values and a new next link; say when paging ends, with `while` or `max`", maxRepeats)}

// compare says why paging stops if the site has served this page before, and else gives the next page's history.
// Two pages of a link chain are the same only if their next links are too.
func (p *pager) compare(n *next, link string) (next request.History, stop string, _ error) {
	past, values := p.response.request.History, p.out.fingerprint.data
	if next.Earlier = past.Earlier; len(values) == 0 {
		return next, "", nil
	}
	next.Previous = dedup.Of(values)
	same := next.Previous == past.Previous
	if same {
		if next.Repeats = past.Repeats + 1; n.links == nil || p.out.isEmpty {
			return next, pageRepeats, nil
		}
	}
	beside := link
	if n.submit != nil {
		beside = ""
	}
	if n.links == nil && !p.parser.isList() {
		// One record, such as a day's rate, may equal an earlier one by chance.
		beside, _ = p.response.doc.Source() // its values were read, so it has no error
	}
	whole := dedup.Of(next.Previous[:], []byte(beside))
	digest := string(whole[:digestSize])
	for rest := past.Earlier; len(rest) >= digestSize; rest = rest[digestSize:] {
		isLandmark := len(past.Earlier)-len(rest) == landmark && p.scope.PageNo > 2*keptPages
		switch {
		case rest[:digestSize] != digest:
		case same:
			return next, pageRepeats, nil
		case isLandmark && !strings.Contains(rest[digestSize:], digest) && p.response.url != p.response.request.Target():
			return next, "", errWrapped
		default:
			return next, pageReturns, nil
		}
	}
	if half := keptPages * digestSize; len(next.Earlier) >= 2*half {
		next.Earlier = next.Earlier[:half] + next.Earlier[half+digestSize:]
	}
	next.Earlier += digest
	if n := p.scope.PageNo; n >= keptPages {
		p.out.result.PageMark = p.response.request.PageMark(whole)
		if n&(n-1) == 0 && len(next.Earlier) > landmark {
			next.Earlier = next.Earlier[:landmark] + digest + next.Earlier[landmark+digestSize:]
		}
	}
	return next, "", nil
}

// isList reports whether the parser's pages have rows or links, rather than one record each.
func (ps *parser) isList() bool {
	return len(ps.follows) > 0 || slices.ContainsFunc(ps.items, func(it *item) bool { return it.each != nil })
}
