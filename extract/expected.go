package extract

import (
	"slices"

	"crawlrun/schema"
)

// ExpectedField is a stored field that no parser gives a default, so that some row should have it.
type ExpectedField struct {
	Item, Field string
	// Pos is where the first parser that has it declares it.
	Pos schema.Pos
	// Selects says that it has a selector, and List that it has `all`.
	Selects, List bool
}

// Name is "item.field".
func (f ExpectedField) Name() string { return f.Item + "." + f.Field }

// ExpectedFields lists them in the order of the spec.
func (p *Program) ExpectedFields() (expected []ExpectedField) {
	listed, defaulted := map[string]bool{}, map[string]bool{}
	for _, e := range p.spec.Parsers {
		for _, it := range p.parsers[e.Name.Value].items {
			for _, f := range it.fields {
				x := ExpectedField{Item: it.name.Value, Field: f.name, Pos: f.pos, Selects: anySelects([]*field{f}), List: f.src.All}
				switch name := x.Name(); {
				case f.src.Hidden:
				case f.src.Default != nil:
					defaulted[name] = true
				case !listed[name]:
					listed[name], expected = true, append(expected, x)
				}
			}
		}
	}
	return slices.DeleteFunc(expected, func(f ExpectedField) bool { return defaulted[f.Name()] })
}
