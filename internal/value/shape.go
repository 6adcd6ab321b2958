package value

// Shape is what one parser emits under one item name. Two parsers that emit
// the same name give two Shapes, which agree on Key and on the type of any
// column that they share.
type Shape struct {
	Name string
	// Columns are the stored fields, in the order of the spec.
	Columns []Column
	Key     []string
}

// Column is one stored field of an item.
type Column struct {
	Name string
	// Type is a field type of the spec. It is "json" for lists and objects,
	// and empty if only the values can tell.
	Type string
}
