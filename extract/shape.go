package extract

import (
	"slices"
	"strings"

	"crawlrun/internal/suggest"
	"crawlrun/internal/value"
	"crawlrun/internal/xslices"
	"crawlrun/schema"
)

// describeItems works out keys, columns and dedup, on which all the parsers
// that emit one item name must agree.
func (c *compiler) describeItems() {
	var all []*item
	byName := map[string][]*item{}
	for _, e := range c.spec.Parsers {
		for _, it := range c.parsers[e.Name.Value].items {
			all, byName[it.name.Value] = append(all, it), append(byName[it.name.Value], it)
		}
	}
	for _, it := range all {
		sameName := byName[it.name.Value]
		shape := value.Shape{Name: it.name.Value, Key: c.compileKey(it, sameName)}
		for _, f := range it.fields {
			if !f.src.Hidden {
				shape.Columns = append(shape.Columns, value.Column{Name: f.name, Type: string(c.sharedType(it, f, sameName))})
			}
		}
		if len(shape.Columns) == 0 && len(it.fields) > 0 {
			c.diags.Errorf(it.name.Pos, "every field of %q is hidden, so there is nothing to store; remove a `hidden`", shape.Name)
		}
		c.shapes = append(c.shapes, shape)
		c.compileDedup(it, shape.Key, sameName)
	}
	c.checkItemFields(all)
}

func valuesOf(texts []schema.Text) []string {
	return xslices.Map(texts, func(t schema.Text) string { return t.Value })
}

func (it *item) index(name string) int {
	if i, ok := it.indexes[name]; ok {
		return i
	}
	return -1
}

// compileKey checks the item's key. An item without one takes the key of the items with the same name.
func (c *compiler) compileKey(it *item, sameName []*item) []string {
	i := slices.IndexFunc(sameName, func(other *item) bool { return len(other.src.Key) > 0 })
	if i < 0 {
		return nil
	}
	shared, own := sameName[i].src.Key, it.src.Key
	if len(own) > 0 && !slices.Equal(distinct(valuesOf(own)), distinct(valuesOf(shared))) {
		c.diags.Errorf(own[0].Pos, "item %q has the key [%s] at %s; use the same key here, or another item name",
			it.name.Value, strings.Join(valuesOf(shared), ", "), line(shared[0].Pos))
		return valuesOf(shared)
	}
	for _, key := range own {
		c.useAsKey(it, key)
	}
	for _, key := range shared {
		if len(own) == 0 && it.index(key.Value) < 0 {
			c.diags.Errorf(it.name.Pos, "item %q has the key %q at %s, but no such field here; add the field, or use another item name", it.name.Value, key.Value, line(key.Pos))
		} else if len(own) == 0 {
			c.useAsKey(it, schema.Text{Value: key.Value, Pos: it.name.Pos})
		}
	}
	return valuesOf(shared)
}

func (c *compiler) useAsKey(it *item, key schema.Text) {
	i := it.index(key.Value)
	if i < 0 {
		c.diags.Errorf(key.Pos, "the key %q is not a field of %s; %s", key.Value, it.name.Value, suggest.Hint(key.Value, it.src.Fields.Names()))
		return
	}
	switch f := it.fields[i]; {
	case f.isKey:
		c.diags.Errorf(key.Pos, "%q is in the key twice; remove one", key.Value)
	case f.src.Hidden:
		c.diags.Errorf(key.Pos, "the key %q is hidden, but a key must be stored; remove its `hidden`", key.Value)
	case f.column == schema.JSON:
		c.diags.Errorf(key.Pos, "the key %q is a list or an object; use fields with single values", key.Value)
	}
	it.fields[i].isKey = true
}

// sharedType is the field's type in the first item of the same name that gives it one.
func (c *compiler) sharedType(it *item, f *field, sameName []*item) schema.Type {
	for _, other := range sameName {
		i := other.index(f.name)
		if i < 0 || other.fields[i].src.Hidden || other.fields[i].column == "" {
			continue
		}
		first := other.fields[i]
		if f.column != "" && f.column != first.column && (!isText(f.column) || !isText(first.column)) {
			c.diags.Errorf(f.pos, "%s.%s is %s here, but %s at %s; give both the same `type`", it.name.Value, f.name, f.column, first.column, line(first.pos))
		}
		return first.column
	}
	return ""
}

// compileDedup orders the compared fields by name, so that lasting marks
// outlive a change to the order in the spec.
func (c *compiler) compileDedup(it *item, key []string, sameName []*item) {
	columns := distinct(storedNames(it.src.Fields))
	compared := distinct(valuesOf(c.spec.Dedup.ItemFields))
	if len(compared) == 0 || !it.hasAll(compared) {
		compared = columns
	}
	kind := append([]string{it.name.Value}, compared...)
	// Parsers that fill different columns of one row must not count as duplicates of each other.
	if slices.ContainsFunc(sameName, func(other *item) bool { return !slices.Equal(distinct(storedNames(other.src.Fields)), columns) }) {
		kind = append(kind, columns...)
	}
	it.kind = []byte(strings.Join(kind, "\x00"))
	for _, name := range compared {
		it.compared = append(it.compared, it.index(name))
	}
	for _, name := range distinct(slices.Clone(key)) {
		it.key = append(it.key, it.index(name))
	}
}

func (it *item) hasAll(names []string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return it.index(name) < 0 })
}

func (c *compiler) checkItemFields(items []*item) {
	wanted := c.spec.Dedup.ItemFields
	if len(wanted) == 0 {
		return
	}
	var known []string
	for _, it := range items {
		known = append(known, it.src.Fields.Names()...)
	}
	for _, name := range wanted {
		if !slices.Contains(known, name.Value) {
			c.diags.Errorf(name.Pos, "no item has a field %q; %s", name.Value, suggest.Hint(name.Value, distinct(known)))
			return
		}
	}
	switch {
	case !slices.ContainsFunc(items, func(it *item) bool { return it.hasAll(valuesOf(wanted)) }):
		c.diags.Errorf(wanted[0].Pos, "no item has all of these fields; list the fields of one item")
	case c.spec.Dedup.Items.Kind == schema.ScopeNone:
		c.diags.Errorf(wanted[0].Pos, "`item_fields` does nothing while `items` is none; add `items: run`, a duration or `forever`")
	}
}
