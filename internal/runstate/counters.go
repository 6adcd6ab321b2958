package runstate

import (
	"cmp"
	"slices"
	"strings"
)

// Pages counts the requests that ended as done.
const Pages = "pages"

// A Group is a family of counters, each named "group:reason".
type Group string

// The groups that the runner itself counts in. Parsers add others.
const (
	// Items counts stored items by name.
	Items Group = "items"
	// These count by "item.field": the rows in which a field had a value, those in
	// which it was empty text, and those in which it was null or an empty list.
	Filled Group = "filled"
	Blank  Group = "blank"
	Absent Group = "absent"
	// A gap is consecutive rows in which a field has no value. Gap is the length
	// of the one that the stored rows end with.
	Gap        Group = "gap"
	LongestGap Group = "longest gap"
	// Read counts items by name before lasting dedup drops any, and only under it.
	Read Group = "read"
	// Kept counts, by name, the Items that a redo of the run would not store again. It has only those of tables with no key.
	Kept Group = "kept"
	// Figure has the counters below.
	Figure Group = "figure"

	Retried Group = "retried"
	LeftOut Group = "left out"
	Skipped Group = "skipped"
	// Replayed counts the pages that were not fetched from their site.
	Replayed Group = "replayed"
)

// The pages that gave no item. An excused one says why not, by `empty` or a `when`. A
// bare one does not, though its parser has items.
const (
	ExcusedPages = string(Figure) + ":excused pages"
	BarePages    = string(Figure) + ":bare pages"
)

// figures are the groups that checks read. The others count events, by reason.
var figures = []Group{Items, Filled, Blank, Absent, Gap, LongestGap, Read, Kept, Figure}

// Counter names the group's counter for one reason.
func (g Group) Counter(reason string) string { return string(g) + ":" + reason }

// Count is one counter of a group.
type Count struct {
	Reason string `json:"reason"`
	N      int64  `json:"count"`
}

// Groups sorts the counters of events into their groups, each with its largest first.
func Groups(counts map[string]int64) map[Group][]Count {
	groups := map[Group][]Count{}
	for name, n := range counts {
		if group, reason, ok := strings.Cut(name, ":"); ok && n != 0 && !slices.Contains(figures, Group(group)) {
			groups[Group(group)] = append(groups[Group(group)], Count{reason, n})
		}
	}
	for _, list := range groups {
		slices.SortFunc(list, func(a, b Count) int {
			return cmp.Or(cmp.Compare(b.N, a.N), cmp.Compare(a.Reason, b.Reason))
		})
	}
	return groups
}

// Total adds up a group.
func (g Group) Total(counts map[string]int64) (total int64) {
	prefix := g.Counter("")
	for name, n := range counts {
		if strings.HasPrefix(name, prefix) {
			total += n
		}
	}
	return total
}
