package extract

import (
	"cmp"
	"fmt"
	"slices"

	"crawlrun/internal/eval"
	"crawlrun/internal/selector"
	"crawlrun/internal/value"
)

// object reads nested fields from a match. If none of their selectors finds
// anything, it is missing, as an item would be.
func (p *page) object(f *field, n selector.Node) (any, error) {
	row, hits := p.row, p.hits
	p.row = n
	values, err := p.readFields(f.fields, nil, len(f.fields))
	p.row = row
	if err != nil {
		return nil, err
	}
	if p.hits == hits && anySelects(f.fields) {
		p.explain(f, "none of its fields' selectors matched")
		return nil, nil
	}
	return value.Object(stored(f.fields, values)), p.checkRequired(f.fields, values)
}

func anySelects(fields []*field) bool {
	return slices.ContainsFunc(fields, func(f *field) bool { return f.query != nil || anySelects(f.fields) })
}

// isVacant reports whether the fields have selectors, and none finds anything in the current row.
func (p *page) isVacant(fields []*field) bool {
	return anySelects(fields) && !slices.ContainsFunc(fields, func(f *field) bool {
		if f.query == nil {
			return anySelects(f.fields) && !p.isVacant(f.fields)
		}
		n, ok, err := f.query.chain.First(p.row)
		return ok && n.Exists() || err != nil
	})
}

// readFields adds to values until it has those of the first n fields. Each
// sees those before it, and behind them the fields of what it is inside.
func (p *page) readFields(fields []*field, values []value.Field, n int) ([]value.Field, error) {
	outer, hits := p.scope.Item, p.hits
	defer func() { p.scope.Item = outer }()
	values = slices.Grow(values, len(fields)-len(values))
	for _, f := range fields[len(values):n] {
		if p.scope.Item = values; len(outer) > 0 && f.uses&eval.NameItem != 0 {
			p.scope.Item = slices.Concat(values, outer)
		}
		val, err := p.field(f)
		if err != nil && f.query == nil && p.hits == hits && p.isVacant(f.group) {
			// A heading row is no item, so what is computed from its nulls does not matter.
			err = nil
		}
		if err = p.readOn(err); err != nil {
			return nil, err
		}
		values = append(values, value.Field{Name: f.name, Value: val})
	}
	return values, nil
}

// stored leaves out the hidden fields.
func stored(fields []*field, values []value.Field) []value.Field {
	if !slices.ContainsFunc(fields, func(f *field) bool { return f.src.Hidden }) {
		return values
	}
	kept := make([]value.Field, 0, len(values))
	for i, f := range fields {
		if !f.src.Hidden {
			kept = append(kept, values[i])
		}
	}
	return kept
}

func (p *page) checkRequired(fields []*field, values []value.Field) error {
	for i, f := range fields {
		if f.lacks(values[i].Value) {
			return p.missing(f)
		}
	}
	return nil
}

const missingField = "missing field"

func (p *page) missing(f *field) error {
	role := "it is required"
	if f.isKey {
		role = "it is part of the key"
	}
	why := cmp.Or(p.whyMissing[f], "its text is empty")
	return f.failure(missingField, fmt.Errorf("%s, but %s", role, why))
}

// explain says why a field has no value.
func (p *page) explain(f *field, format string, args ...any) {
	if p.trace == nil && !f.src.Required && !f.isKey {
		return
	}
	if p.whyMissing == nil {
		p.whyMissing = map[*field]string{}
	}
	p.whyMissing[f] = p.redact(fmt.Sprintf(format, args...))
	p.trace.missing(f, p.whyMissing[f])
}

func (f *field) failure(reason string, err error) error {
	return &failure{reason: reason, err: fmt.Errorf("field %s (%s): %w", f.owner, line(f.pos), err)}
}
