package selector

import (
	"errors"
	"slices"
)

// Chain is a list of selectors, each of which reads the matches of the one before.
type Chain []*Selector

// First returns the first match, and stops looking there.
func (c Chain) First(from Node) (Node, bool, error) {
	if found, err := c.Seek(&from); !found {
		return Node{}, false, err
	}
	return from, true, nil
}

// Seek is First for each field of each row, where copying a Node would cost more than
// finding it. It moves at to the match. If there is none, at is of no further use.
func (c Chain) Seek(at *Node) (found bool, err error) {
	if len(c) == 1 {
		if found, applies := c[0].shortcut(at); applies {
			return found, nil
		}
	}
	*at, found, err = c.search(*at)
	return found, err
}

func (c Chain) search(from Node) (Node, bool, error) {
	// The first match of each step nearly always leads to the answer.
	at := from
	for i, s := range c {
		found, err := s.Find(at, true)
		// Otherwise a later match of the step before, nested in this one, could lead to an earlier answer.
		if len(found) > 0 && (i == 0 || s.searchesSubtree || at.tree == nil || found[0].tree != at.tree) {
			at = found[0]
			continue
		}
		if i > 0 {
			found, err = c.upToLoss(from)
		}
		if len(found) == 0 {
			return Node{}, false, err
		}
		return found[0], true, nil
	}
	return at, true, nil
}

// All returns every match.
func (c Chain) All(from Node) ([]Node, error) {
	found, err := c.upToLoss(from)
	if err != nil {
		return nil, err
	}
	return found, nil
}

// upToLoss is All, but with the error for a lost block of JSON it gives the matches that come before that block.
func (c Chain) upToLoss(from Node) (found []Node, lost error) {
	found = []Node{from}
	for _, s := range c {
		var err error
		if found, err = s.findInEach(found); isLostBlock(err) {
			lost = err
		} else if err != nil {
			return nil, err
		}
	}
	return found, lost
}

func isLostBlock(err error) bool {
	_, lost := errors.AsType[lostBlock](err)
	return lost
}

// findInEach passes over inputs that cannot be read, unless none can, because most
// of a page's scripts are not JSON. It stops at a broken block that may hold a match.
// The limit on nodes is the whole page's, so reaching it would lose every later input.
func (s *Selector) findInEach(inputs []Node) (found []Node, err error) {
	if len(inputs) == 1 {
		return s.Find(inputs[0], false)
	}
	readable := false
	for _, in := range inputs {
		more, failure := s.Find(in, false)
		switch {
		case failure == nil:
			readable = true
		case isLostBlock(failure):
			return found, failure
		case errors.Is(failure, ErrTooManyNodes):
			return nil, failure
		case err == nil:
			err = failure
		}
		found = append(found, more...)
	}
	if !readable {
		return nil, err
	}
	return withoutRepeats(found), nil
}

// withoutRepeats sorts matches from one tree, and drops those that nested inputs found twice.
func withoutRepeats(found []Node) []Node {
	if len(found) < 2 || slices.ContainsFunc(found, func(n Node) bool { return n.tree == nil || n.tree != found[0].tree }) {
		return found
	}
	t := found[0].tree
	slices.SortFunc(found, func(a, b Node) int { return t.compare(a.ref, b.ref) })
	return slices.CompactFunc(found, func(a, b Node) bool { return a.ref == b.ref })
}
