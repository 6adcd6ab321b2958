package selector

import (
	"slices"
	"strings"
)

// Origin is the response that a Document is read from.
type Origin interface {
	// Bytes is the body before it is decoded as text.
	Bytes() ([]byte, error)
	// Absolute resolves a link that was found at n.
	Absolute(link string, n Node) (string, error)
}

// absolute leaves a link as it is if it cannot be resolved.
func (n Node) absolute(link string) string {
	if link = strings.TrimSpace(link); n.doc.Origin != nil {
		if abs, err := n.doc.Origin.Absolute(link, n); err == nil {
			return abs
		}
	}
	return link
}

// derivation names a piece of work on the page, a node or a text.
type derivation struct {
	work string
	kind nodeKind
	ref  ref
	text string
}

// derive does a piece of work once for each node, however many fields begin with it.
func derive[T any](cache *map[derivation]*lazy[T], work string, from Node, compute func() (T, error)) (T, error) {
	key := derivation{work: work, kind: from.kind, ref: from.ref}
	if from.kind == inJSON || from.kind == computed {
		key.text, _ = from.Text()
	}
	return cached(cache, key, compute)
}

// cached computes the value for a key once, and keeps its error too.
func cached[K comparable, T any](cache *map[K]*lazy[T], key K, compute func() (T, error)) (T, error) {
	result := (*cache)[key]
	if result == nil {
		result = &lazy[T]{}
		put(cache, key, result)
	}
	return result.get(compute)
}

// findOnce is derive for a finder's matches.
func findOnce(work string, from Node, first bool, find func() ([]Node, error)) ([]Node, error) {
	found, err := derive(&from.doc.derived, work, from, find)
	return slices.Clone(atMostOne(found, first)), err
}

func atMostOne[T any](list []T, first bool) []T {
	if first && len(list) > 1 {
		return list[:1]
	}
	return list
}
