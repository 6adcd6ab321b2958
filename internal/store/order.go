package store

import (
	"cmp"
	"slices"
)

// SortFailed puts groups of failures in the order of Snapshot.Failed.
func SortFailed(groups []FailureCount) {
	slices.SortFunc(groups, func(a, b FailureCount) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Reason, b.Reason))
	})
}
