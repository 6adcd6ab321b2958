package sinks

import (
	"slices"

	"crawlrun/internal/value"
)

// The fields that an item gains in a sink with `changes`.
const (
	ChangeField = "_change"
	BeforeField = "_before"
)

// Route names a sink and says which items go to it.
type Route struct {
	// Name identifies the sink in stored state, so it never changes or holds a secret.
	Name string
	// Items are the items' names, and Shapes has their fields, once for each parser.
	Items  []string
	Shapes []value.Shape
	// Changes says that the sink gets rows that are made of its items, by Set.WriteChanges. Shapes are then theirs.
	Changes bool
}

// Routing gives the Route itself.
func (r Route) Routing() Route { return r }

// Takes reports whether an entry's item goes to this sink.
func (r Route) Takes(e Entry, item value.Item) bool {
	return (e.Only == "" || e.Only == r.Name) && slices.Contains(r.Items, item.Name)
}

func (r Route) takesAny(e Entry) bool {
	return slices.ContainsFunc(e.Items, func(item value.Item) bool { return r.Takes(e, item) })
}

// Columns merges the shapes. A column that they type differently has no type.
func (r Route) Columns() []value.Column {
	var all []value.Column
	for _, shape := range r.Shapes {
		for _, c := range shape.Columns {
			i := slices.IndexFunc(all, func(x value.Column) bool { return x.Name == c.Name })
			if i < 0 {
				all = append(all, c)
			} else if all[i].Type != c.Type {
				all[i].Type = ""
			}
		}
	}
	return all
}

// ColumnNames lists the names of Columns.
func (r Route) ColumnNames() (names []string) {
	for _, c := range r.Columns() {
		names = append(names, c.Name)
	}
	return names
}

// Key is the first item's key. The items of a table all have the same.
func (r Route) Key() []string { return r.Shapes[0].Key }
