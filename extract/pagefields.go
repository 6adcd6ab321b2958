package extract

import "slices"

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
		scope, row, hits, enabled := *r.scope, r.cursor.row, r.cursor.hits, r.fingerprint.enabled
		r.scope.Item, r.cursor.row, r.fingerprint.enabled = nil, r.response.doc.Root(), false
		v.value, v.err = r.read(p.fields[i])
		v.done = true
		*r.scope, r.cursor.row, r.cursor.hits, r.fingerprint.enabled = scope, row, hits, enabled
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
