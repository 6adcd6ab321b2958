// Package linkeddata joins the things that a page describes, in JSON-LD or
// microdata, into one graph, and writes those of a type out as plain JSON.
//
// No context is fetched or applied: a name or type is known by its last part.
// Descriptions with the same @id are one thing unless they disagree, since some
// sites give every product of a list the same @id.
package linkeddata

import (
	"slices"
	"strings"

	"crawlrun/internal/value"
)

const (
	idName      = "@id"
	typeName    = "@type"
	contextName = "@context"
)

// Graph holds things in the order in which they were added. The zero value is empty.
type Graph struct {
	things []*Thing
	// size is roughly the number of bytes that were added.
	size   int
	linked bool
}

// Thing is one description. Its values are users' values, things, and lists of them.
type Thing struct {
	graph  *Graph
	names  []string
	values map[string]any
	// same is the earlier description that this one was merged into.
	same *Thing
	// shared says that the thing is mentioned in more than one place.
	shared bool
	// microdata says that the thing was not written in JSON-LD.
	microdata bool
}

func (g *Graph) newThing() *Thing {
	t := &Thing{graph: g, values: map[string]any{}}
	g.things = append(g.things, t)
	return t
}

// NewItem adds an empty item of microdata.
func (g *Graph) NewItem() *Thing {
	t := g.newThing()
	t.microdata = true
	return t
}

// Add gives an item a text or a *Thing as a property. A property that is given again becomes a list.
func (t *Thing) Add(name string, v any) {
	text, _ := v.(string)
	t.graph.size += len(name) + len(text) + 1
	if name == typeName {
		v = lastPart(text)
	}
	name = lastPart(name)
	if old, ok := t.values[name]; ok {
		v = append(asList(old), v)
	}
	t.set(name, v)
}

func (t *Thing) set(name string, v any) {
	if _, ok := t.values[name]; !ok {
		t.names = append(t.names, name)
	}
	t.values[name] = v
}

// AddJSON adds every object in a block of JSON-LD.
func (g *Graph) AddJSON(block value.JSON) { g.read(block) }

func (g *Graph) read(j value.JSON) any {
	if j.IsList() {
		list := []any{}
		for element := range j.Members() {
			list = append(list, g.read(element))
		}
		return list
	}
	if !j.IsObject() {
		v := j.Value()
		text, _ := v.(string)
		g.size += len(text) + 1
		return v
	}
	for _, wrapper := range [...]string{"@value", "@list", "@set"} {
		if inner, ok := j.Member(wrapper); ok {
			return g.read(inner)
		}
	}
	t := g.newThing()
	for name, member := range j.Properties() {
		if g.size += len(name); name == contextName {
			t.set(name, member.Value())
			continue
		}
		if strings.HasPrefix(name, "schema:") || strings.Contains(name, "//schema.org/") {
			name = lastPart(name)
		}
		t.set(name, g.read(member))
	}
	return t
}

// lastPart gives Product for https://schema.org/Product and schema:Product.
func lastPart(name string) string {
	name = strings.TrimRight(name, "/ ")
	return name[strings.LastIndexAny(name, "/#: ")+1:]
}

func asList(v any) []any {
	if list, ok := v.([]any); ok || v == nil {
		return list
	}
	return []any{v}
}

func (t *Thing) text(name string) string {
	text, _ := t.values[name].(string)
	return strings.TrimSpace(text)
}

// maxTypes bounds the comparing of one list of types with another.
const maxTypes = 32

func (t *Thing) types() (types []string) {
	list := asList(t.values[typeName])
	for _, v := range list[:min(len(list), maxTypes)] {
		if text, ok := v.(string); ok {
			types = append(types, lastPart(text))
		}
	}
	return types
}

// hasType reports whether the thing has one of the types, in any letter case.
func (t *Thing) hasType(types []string) bool {
	return slices.ContainsFunc(t.types(), func(own string) bool {
		return slices.ContainsFunc(types, func(wanted string) bool { return strings.EqualFold(own, wanted) })
	})
}

// isMention reports whether the description only points at a thing.
func (t *Thing) isMention() bool {
	return !slices.ContainsFunc(t.names, func(name string) bool { return name != idName && name != typeName && name != contextName })
}

// agreesWith reports whether a later description may be of the same thing.
func (t *Thing) agreesWith(later *Thing) bool {
	if later.isMention() || t.isMention() {
		return true
	}
	if types := later.types(); len(types) > 0 && t.values[typeName] != nil && !t.hasType(types) {
		return false
	}
	return !slices.ContainsFunc([]string{"name", "headline", "sku", "url", "price", "startDate"}, func(name string) bool { return t.differsIn(name, later) })
}

func (t *Thing) differsIn(name string, other *Thing) bool {
	a, b := t.scalar(name), other.scalar(name)
	return a != "" && b != "" && a != b
}

func (t *Thing) scalar(name string) string {
	switch v := t.values[name].(type) {
	case string:
		return strings.TrimSpace(v)
	case int, value.Decimal:
		return value.Text(v)
	}
	return ""
}

// link merges the descriptions of each thing into the first.
func (g *Graph) link() {
	byID := map[string]*Thing{}
	for _, t := range g.things {
		id := t.text(idName)
		first := byID[id]
		switch {
		case id == "":
		case first == nil:
			byID[id] = t
		case first.agreesWith(t):
			overrides := first.isMention()
			for _, name := range t.names {
				if overrides || first.values[name] == nil {
					first.set(name, t.values[name])
				}
			}
			t.same, first.shared = first, true
		}
	}
	g.linked = true
}

// Find lists the things that have one of the types. Nothing may be added afterwards.
// An item of microdata is left out if it repeats a thing that JSON-LD, added before it, describes.
func (g *Graph) Find(types []string) (found []*Thing) {
	if !g.linked {
		g.link()
	}
	byName := map[string]*Thing{}
	for _, t := range g.things {
		if t.same != nil || !t.hasType(types) {
			continue
		}
		name := strings.ToLower(t.text("name") + t.text("headline"))
		if twin := byName[name]; t.microdata && twin != nil && !twin.differsIn("sku", t) {
			continue
		}
		if !t.microdata && name != "" {
			byName[name] = t
		}
		// A bare mention, such as the page that an article is on, says nothing of the thing.
		if !t.isMention() {
			found = append(found, t)
		}
	}
	return found
}
