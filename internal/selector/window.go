package selector

import (
	"math"
	"regexp"
	"strconv"
	"strings"
)

const unbounded = math.MaxInt32

// window is an XPath predicate that depends only on position.
type window struct {
	// A position is at least first and at most last. It is also at least
	// size+firstFromEnd and at most size+lastFromEnd.
	first, last               int
	firstFromEnd, lastFromEnd int
	// If every is not zero, position mod every is remainder.
	every, remainder int
}

var wholeList = window{first: 1, last: unbounded, firstFromEnd: -unbounded}

var (
	notFirst      = regexp.MustCompile(`!=\s*1$`)
	notLast       = regexp.MustCompile(`!=\s*last\(\)$`)
	positionBound = regexp.MustCompile(`^(?:position\(\)\s*(=|<=?|>=?)\s*)?(?:(\d{1,9})|last\(\)(?:\s*-\s*(\d{1,9}))?)$`)
	positionMod   = regexp.MustCompile(`^position\(\)\s*mod\s+([1-9]\d{0,8})\s*=\s*(\d{1,9})$`)
)

// parseWindow reads predicates such as "2", "last()-1" and "position()>1 and position()<last()".
func parseWindow(predicate string) (window, bool) {
	w := wholeList
	conditions := strings.Split(predicate, " and ")
	for _, condition := range conditions {
		condition = notLast.ReplaceAllString(notFirst.ReplaceAllString(strings.TrimSpace(condition), ">1"), "<last()")
		if m := positionMod.FindStringSubmatch(condition); m != nil && w.every == 0 {
			w.every, w.remainder = number(m[1]), number(m[2])
			continue
		}
		m := positionBound.FindStringSubmatch(condition)
		switch {
		case m == nil, m[1] == "" && len(conditions) > 1:
			return w, false
		case m[2] != "":
			narrow(&w.first, &w.last, m[1], number(m[2]))
		default:
			narrow(&w.firstFromEnd, &w.lastFromEnd, m[1], -number(m[3]))
		}
	}
	return w, true
}

func narrow(low, high *int, op string, n int) {
	switch op {
	case "<":
		*high = min(*high, n-1)
	case "<=":
		*high = min(*high, n)
	case ">":
		*low = max(*low, n+1)
	case ">=":
		*low = max(*low, n)
	default:
		*low, *high = max(*low, n), min(*high, n)
	}
}

// number reads digits that a pattern has matched. An empty text gives 0.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

// limit is how many nodes the window needs to see.
func (w window) limit() int {
	if w.firstFromEnd != -unbounded || w.lastFromEnd != 0 {
		return unbounded
	}
	return w.last
}

func (w window) single() bool { return w.first == w.last || w.firstFromEnd == w.lastFromEnd }

func (w window) apply(list []ref, reverse bool) []ref {
	size := len(list)
	low, high := max(w.first, size+w.firstFromEnd), min(w.last, size+w.lastFromEnd)
	if low > high {
		return nil
	}
	position, direction := low, 1
	if reverse {
		list, position, direction = list[size-high:size-low+1], high, -1
	} else {
		list = list[low-1 : high]
	}
	if w.every == 0 {
		return list
	}
	var kept []ref
	for i, r := range list {
		if (position+i*direction)%w.every == w.remainder {
			kept = append(kept, r)
		}
	}
	return kept
}
