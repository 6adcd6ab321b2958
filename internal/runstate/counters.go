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
	// Items counts stored items by name, and Filled their fields that had a
	// value, by "item.field".
	Items  Group = "items"
	Filled Group = "filled"

	Retried Group = "retried"
	LeftOut Group = "left out"
	Skipped Group = "skipped"
)

// Counter names the group's counter for one reason.
func (g Group) Counter(reason string) string { return string(g) + ":" + reason }

// Count is one counter of a group.
type Count struct {
	Reason string `json:"reason"`
	N      int64  `json:"count"`
}

// Groups sorts counters into their groups, each with its largest first.
func Groups(counts map[string]int64) map[Group][]Count {
	groups := map[Group][]Count{}
	for name, n := range counts {
		if group, reason, ok := strings.Cut(name, ":"); ok && n != 0 {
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
