package selector

import (
	"slices"

	"github.com/theory/jsonpath/spec"

	"crawlrun/internal/value"
)

// applyLinked is apply for what schema= gives. There a site may write one value or a list of them, so a path must
// work on both: a name applies to each element of a list, and any other value counts as a list of one.
func (w *jsonWalk) applyLinked(s jsonSelector, rest []jsonSegment, at value.JSON) bool {
	_, isName := s.Selector.(spec.Name)
	if isName && at.IsList() {
		for element := range at.Members() {
			if !w.apply(s, rest, element) {
				return false
			}
		}
		return true
	}
	if isName || at.IsList() || s.dotted {
		return w.apply(s, rest, at)
	}
	switch s := s.Selector.(type) {
	case spec.Index:
		return s != 0 && s != -1 || w.walk(rest, at)
	case spec.SliceSelector:
		return w.slice(s, rest, []value.JSON{at})
	}
	return at.IsNull() || s.passes != nil && !s.passes(w, at) || w.walk(rest, at)
}

// SpreadLinkedLists puts the elements of each list from schema= in its place, so that one value and many give the same shape.
func SpreadLinkedLists(found []Node) []Node {
	if len(found) == 0 || found[0].kind != inJSON || !found[0].json.IsLinkedData() {
		return found
	}
	spread := make([]Node, 0, len(found))
	for _, n := range found {
		if n.kind == inJSON && n.json.IsList() {
			spread = slices.AppendSeq(spread, n.Members())
		} else {
			spread = append(spread, n)
		}
	}
	return spread
}
