package induce

import (
	"cmp"
	"slices"
	"strings"

	"crawlrun/internal/xslices"
)

// Nearest gives up to three texts of a scope that are most like a value, by the pairs of letters that they share.
func (s Scope) Nearest(value string) []string {
	const most, leastLikeness = 3, 0.35
	type scored struct {
		text     string
		likeness float64
	}
	var found []scored
	wanted, total := pairs(value)
	seen := map[string]bool{}
	for _, p := range s.Places() {
		if len(p.Text) > 4*len(value)+maxCaptionLength || seen[p.Text] {
			continue
		}
		seen[p.Text] = true
		own, count := pairs(p.Text)
		shared := 0
		for pair, n := range own {
			shared += min(n, wanted[pair])
		}
		// Having all of the value counts for more than having nothing else, and what a reader sees for more than the rest.
		likeness := float64(3*shared) / float64(2*total+count)
		if p.attribute != "" || p.datum != nil {
			likeness *= 0.8
		}
		if likeness >= leastLikeness {
			found = append(found, scored{p.Text, likeness})
		}
	}
	slices.SortStableFunc(found, func(a, b scored) int { return cmp.Compare(b.likeness, a.likeness) })
	return xslices.Map(found[:min(len(found), most)], func(s scored) string { return s.text })
}

func pairs(text string) (counts map[[2]rune]int, total int) {
	counts = map[[2]rune]int{}
	before := ' '
	for _, r := range strings.ToLower(text) + " " {
		if !isAlnum(r) {
			r = ' '
		}
		if r != ' ' || before != ' ' {
			counts[[2]rune{before, r}]++
			total++
		}
		before = r
	}
	return counts, total
}
