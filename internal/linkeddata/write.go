package linkeddata

import (
	"errors"

	"crawlrun/internal/value"
)

const (
	// maxHops is how many @id references in a row are resolved.
	maxHops = 4
	// The JSON may be spareSize bytes, and growth times the size of the graph.
	spareSize, growth = 32 << 20, 16
)

// ErrTooLarge is the error for things that refer to each other so often that they cannot be written out.
var ErrTooLarge = errors.New("the page's structured data expands too far when its references are resolved")

// JSON gives things of the graph as a list, with their references resolved.
func (g *Graph) JSON(things []*Thing) (value.JSON, error) {
	w := writer{limit: spareSize + growth*g.size, open: map[*Thing]bool{}, lists: map[*any]map[*Thing]bool{}}
	w.out = append(w.out, '[')
	for _, t := range things {
		w.comma()
		w.thing(t, 0)
	}
	if len(w.out) > w.limit {
		return value.JSON{}, ErrTooLarge
	}
	return value.ReadLinkedData(append(w.out, ']'))
}

type writer struct {
	out   []byte
	limit int
	// open has the things that are being written, and root is the outermost.
	open map[*Thing]bool
	root *Thing
	// lists has the things in each list, by its first element's address.
	lists map[*any]map[*Thing]bool
}

func (t *Thing) resolved() *Thing {
	if t.same != nil {
		return t.same
	}
	return t
}

func (w *writer) comma() {
	if last := w.out[len(w.out)-1]; last != '[' && last != '{' {
		w.out = append(w.out, ',')
	}
}

func (w *writer) value(v any, hops int) {
	if len(w.out) > w.limit {
		return
	}
	switch v := v.(type) {
	case *Thing:
		if v.resolved().shared {
			hops++
		}
		w.thing(v.resolved(), hops)
	case []any:
		w.out = append(w.out, '[')
		for _, element := range v {
			w.comma()
			w.value(element, hops)
		}
		w.out = append(w.out, ']')
	default:
		w.out = value.AppendJSON(w.out, v)
	}
}

func (w *writer) thing(t *Thing, hops int) {
	if len(w.out) > w.limit {
		return
	}
	if w.open[t] || hops > maxHops || len(w.open) > value.MaxDepth {
		w.out = append(value.AppendJSON(append(w.out, `{"@id":`...), t.text(idName)), '}')
		return
	}
	if len(w.open) == 0 {
		w.root = t
	}
	w.open[t] = true
	w.out = append(w.out, '{')
	for _, name := range t.names {
		// Each variant of a product points at the group, whose list would repeat all the others in each.
		if list, ok := t.values[name].([]any); ok && t != w.root && len(list) > 1 && w.holdsRoot(list) {
			continue
		}
		w.comma()
		w.out = append(value.AppendJSON(w.out, name), ':')
		w.value(t.values[name], hops)
	}
	w.out = append(w.out, '}')
	delete(w.open, t)
}

func (w *writer) holdsRoot(list []any) bool {
	things := w.lists[&list[0]]
	if things == nil {
		things = map[*Thing]bool{}
		for _, element := range list {
			if t, ok := element.(*Thing); ok {
				things[t.resolved()] = true
			}
		}
		w.lists[&list[0]] = things
	}
	return things[w.root]
}
