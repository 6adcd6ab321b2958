package extract

import (
	"fmt"
	"slices"

	"crawlrun/internal/dedup"
	"crawlrun/internal/request"
)

const (
	// A chain remembers its first and its latest keptPages, as the history travels with each request.
	keptPages  = 256
	digestSize = 8
	// maxRepeats is how many pages in a row may have equal values and new next links.
	maxRepeats = 100
)

var errEndless = &failure{reason: "endless paging", noRetry: true, err: fmt.Errorf(
	"over %d pages in a row have had the same values and a new next link; say when paging ends, with `while` or `max`", maxRepeats)}

// compare says why paging stops if the site has served this page before, and else gives the next page's history.
// Two pages of a link chain are the same only if their next links are too.
func (p *pager) compare(n *next, link string) (next request.History, stop string) {
	past, values := p.response.request.History, p.out.fingerprint.data
	if next.Earlier = past.Earlier; len(values) == 0 {
		return next, ""
	}
	next.Previous = dedup.Of(values)
	same := next.Previous == past.Previous
	if same {
		if next.Repeats = past.Repeats + 1; n.links == nil || p.out.isEmpty {
			return next, pageRepeats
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
		switch {
		case rest[:digestSize] != digest:
		case same:
			return next, pageRepeats
		default:
			return next, pageReturns
		}
	}
	if half := keptPages * digestSize; len(next.Earlier) >= 2*half {
		next.Earlier = next.Earlier[:half] + next.Earlier[half+digestSize:]
	}
	next.Earlier += digest
	return next, ""
}

// isList reports whether the parser's pages have rows or links, rather than one record each.
func (ps *parser) isList() bool {
	return len(ps.follows) > 0 || slices.ContainsFunc(ps.items, func(it *item) bool { return it.each != nil })
}
