package extract

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"crawlrun/internal/selector"
)

// rowSet is the matches that are being read one by one, inside those of outer.
type rowSet struct {
	rows  []selector.Node
	outer *rowSet
	// checked has the selectors that are known to read the page outside these rows.
	checked map[*selector.Selector]bool
}

// inside gives the set for rows that lie in s. With one row, the page and the row cannot be confused.
func (s *rowSet) inside(rows []selector.Node) *rowSet {
	if len(rows) < 2 {
		return s
	}
	return &rowSet{rows: rows, outer: s}
}

// checkAbsolute refuses an XPath that searches the whole page from a row, if what it finds lies in one of the
// rows: each would get that row's value. source is the text of the chain's first selector. s may be nil.
func (s *rowSet) checkAbsolute(chain selector.Chain, source string, row selector.Node, all bool) error {
	if s == nil || !chain[0].Absolute || s.checked[chain[0]] {
		return nil
	}
	if s.checked == nil {
		s.checked = map[*selector.Selector]bool{}
	}
	s.checked[chain[0]] = true
	region := selector.RegionOf(s.rows)
	// A chain may end in text that has no place in the page, so each step is looked at.
	for steps := withoutTextFunction(chain, source); len(steps) > 0; steps = steps[:len(steps)-1] {
		found, _ := steps.All(row) // the caller meets any error itself
		if !all {
			found = found[:min(1, len(found))]
		}
		if slices.ContainsFunc(found, region.Holds) {
			err := fmt.Errorf("this XPath searches the whole page, so every row would get one row's value; to search the row, write %q, or for a value of the page, use a `page` field", relativeXPath(source))
			return &failure{reason: "XPath leaves its row", noRetry: true, err: err}
		}
	}
	return s.outer.checkAbsolute(chain, source, row, all)
}

var textFunction = regexp.MustCompile(`^\s*(?:xpath=)?(?:string|normalize-space|number)\s*\((.*)\)\s*$`)

// withoutTextFunction gives the path in normalize-space(//h2) and the like, and any other chain as it is.
func withoutTextFunction(chain selector.Chain, source string) selector.Chain {
	if m := textFunction.FindStringSubmatch(source); m != nil {
		if path, err := selector.Compile(m[1]); err == nil {
			return withoutTextFunction(selector.Chain{path}, m[1])
		}
	}
	return chain
}

func relativeXPath(absolute string) string { return strings.Replace(absolute, "/", "./", 1) }
