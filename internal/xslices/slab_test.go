package xslices

import (
	"slices"
	"testing"
)

func TestSlabSlicesDoNotOverlap(t *testing.T) {
	var slab Slab[int]
	var made [][]int
	for n := range 600 {
		s := slab.Make(n % 300)
		if s == nil || len(s) != 0 || cap(s) != n%300 {
			t.Fatalf("Make(%d) has length %d and room for %d", n%300, len(s), cap(s))
		}
		made = append(made, append(s, slices.Repeat([]int{n}, cap(s))...))
	}
	for n, s := range made {
		if slices.ContainsFunc(s, func(v int) bool { return v != n }) {
			t.Fatalf("slice %d was overwritten: %v", n, s)
		}
	}
}
