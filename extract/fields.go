package extract

import (
	"cmp"
	"fmt"
	"slices"

	"crawlrun/internal/eval"
	"crawlrun/internal/selector"
	"crawlrun/internal/value"
)

// readObject reads nested fields from a match. If none of their selectors finds
// anything, it is missing, as an item would be.
func (r *fieldReader) readObject(f *field, n selector.Node) (any, error) {
	outer, hits := r.cursor.position, r.cursor.hits
	if r.cursor.row = n; f.query != nil {
		r.cursor.link = nil
	}
	values, err := r.readUpTo(f.fields, nil, len(f.fields))
	r.cursor.position = outer
	if err != nil {
		return nil, err
	}
	if r.cursor.hits == hits && anySelects(f.fields) {
		r.explain(f, "none of its fields' selectors matched")
		return nil, nil
	}
	return value.Object(stored(f.fields, values)), r.checkRequired(f.fields, values)
}

func anySelects(fields []*field) bool {
	return slices.ContainsFunc(fields, (*field).selects)
}

func (f *field) selects() bool {
	return f.query != nil || anySelects(f.fields) || f.otherwise != nil && f.otherwise.selects()
}

// matchesNothing reports whether the fields have selectors, and none finds anything in the current row.
func (r *fieldReader) matchesNothing(fields []*field) bool {
	return anySelects(fields) && !slices.ContainsFunc(fields, func(f *field) bool {
		if other := []*field{f.otherwise}; f.otherwise != nil && anySelects(other) && !r.matchesNothing(other) {
			return true
		}
		if f.query == nil {
			return anySelects(f.fields) && !r.matchesNothing(f.fields)
		}
		n, ok, err := f.query.chain.First(*r.cursor.from(f.query.chain[0]))
		return ok && n.Exists() || err != nil
	})
}

// readUpTo adds to values until it has those of the first n fields. As item.<name>,
// a field can read the fields before it, and those of the enclosing item.
func (r *fieldReader) readUpTo(fields []*field, values []value.Field, n int) ([]value.Field, error) {
	outer, hits := r.scope.Item, r.cursor.hits
	defer func() { r.scope.Item = outer }()
	if cap(values) < len(fields) {
		values = append(r.fieldRoom.Make(len(fields)), values...)
	}
	for _, f := range fields[len(values):n] {
		if r.scope.Item = values; len(outer) > 0 && f.uses&eval.NameItem != 0 {
			r.scope.Item = slices.Concat(values, outer)
		}
		var val any
		var err error
		if f.isShared && r.shared != nil {
			val, err = r.readShared(f)
		} else {
			val, err = r.read(f)
		}
		if err != nil && (f.query == nil || f.otherwise != nil) && r.cursor.hits == hits && r.matchesNothing(f.group) {
			// The row, such as a table's header, will be dropped, so an expression may fail on its nulls.
			err = nil
		}
		if err = r.trace.tolerate(err); err != nil {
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

func (r *fieldReader) checkRequired(fields []*field, values []value.Field) error {
	for i, f := range fields {
		if f.failsRequired(values[i].Value) {
			return r.missing(f)
		}
	}
	return nil
}

const missingField = "missing field"

func (r *fieldReader) missing(f *field) error {
	role := "it is required"
	if f.isKey {
		role = "it is part of the key"
	}
	why := cmp.Or(r.whyMissing[f], "its text is empty")
	return f.failure(missingField, fmt.Errorf("%s, but %s", role, why))
}

// explain says why a field has no value.
func (r *fieldReader) explain(f *field, format string, args ...any) {
	if r.trace == nil && !f.src.Required && !f.isKey && !f.isElse {
		return
	}
	if r.whyMissing == nil {
		r.whyMissing = map[*field]string{}
	}
	r.whyMissing[f] = r.redact(fmt.Sprintf(format, args...))
	if f.otherwise == nil && !f.isElse {
		r.trace.missing(f, r.whyMissing[f])
	}
}

func (f *field) failure(reason string, err error) error {
	return &failure{reason: reason, err: fmt.Errorf("field %s (%s): %w", f.owner, line(f.pos), err)}
}

// pageFields reads a parser's `page` fields on demand, each at most once.
type pageFields struct {
	reader *fieldReader
	fields []*field
	values []pageValue
}

type pageValue struct {
	value any
	err   error
	done  bool
}

func (p *pageFields) get(name string) (any, error) {
	i := slices.IndexFunc(p.fields, func(f *field) bool { return f.name == name })
	if i < 0 {
		return nil, nil
	}
	v, r := &p.values[i], p.reader
	if !v.done {
		// An expression in some row may be the first to ask, so that row's state is set aside.
		scope, at, hits, enabled := *r.scope, r.cursor.position, r.cursor.hits, r.fingerprint.enabled
		r.scope.Item, r.cursor.position, r.fingerprint.enabled = nil, position{row: r.response.doc.Root()}, false
		v.value, v.err = r.read(p.fields[i])
		v.done = true
		*r.scope, r.cursor.position, r.cursor.hits, r.fingerprint.enabled = scope, at, hits, enabled
	}
	return v.value, v.err
}

// readAll reads the fields that are still unread, and checks the required ones.
func (p *pageFields) readAll() error {
	for _, f := range p.fields {
		value, err := p.get(f.name)
		if err == nil && f.failsRequired(value) {
			err = p.reader.missing(f)
		}
		p.reader.trace.pageField(f.name, value)
		if err = p.reader.trace.tolerate(err); err != nil {
			return err
		}
	}
	return nil
}
