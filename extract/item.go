package extract

import (
	"errors"
	"slices"

	"crawlrun/internal/dedup"
	"crawlrun/internal/eval"
	"crawlrun/internal/value"
	"crawlrun/schema"
)

// item is one compiled entry of a parser's items.
type item struct {
	name    schema.Text
	src     schema.Item
	each    *query
	fields  []*field
	indexes map[string]int
	follows []*follow
	when    *eval.Expr
	// beforeWhen is how many fields the condition needs. The others are not
	// read from a row that it turns down, so they cannot fail on it.
	beforeWhen int
	selects    bool
	// compared indexes the fields that dedup compares, and kind sets the item
	// apart from others with the same values.
	compared []int
	kind     []byte
}

func (c *compiler) compileItem(ps *parser, name schema.Text, src schema.Item, names eval.Names) *item {
	names.Always = names.Always && !src.When.IsSet()
	at := setting{names: names, owner: name.Value}
	it := &item{name: name, src: src, each: c.compileQuery(src.Each, setting{owner: name.Value + " (each)"})}
	at = it.each.under(at)
	it.fields = grouped(c.compileFields(src.Fields, at))
	it.indexes = make(map[string]int, len(it.fields))
	for i, f := range it.fields {
		it.indexes[f.name] = i
	}
	it.selects = anySelects(it.fields)
	at.names = withItem(names, src.Fields.Names()...)
	it.when = c.diags.Cond(src.When, at.names)
	for _, read := range it.when.Reads() {
		if i := it.index(read.Member); read.Name == eval.NameItem && i >= 0 {
			it.beforeWhen = max(it.beforeWhen, i+1)
		} else if read.Name == eval.NameItem {
			it.beforeWhen = len(it.fields)
		}
	}
	it.follows = c.compileFollows(ps, src.Follow, at.child("follow"))
	c.secrets.forget(eval.NameItem)
	return it
}

// looks reports whether the item depends on what the page holds.
func (it *item) looks() bool {
	return it.each != nil || it.when.Uses()&content != 0 || slices.ContainsFunc(it.fields, (*field).looks)
}

func (f *field) looks() bool { return f.uses&content != 0 }

// item reads one item from the current row, and follows its links.
func (p *page) item(it *item) error {
	values, err := p.itemFields(it)
	if f, ok := errors.AsType[*failure](err); ok && f.reason == missingField && p.isEmpty {
		return nil
	}
	if values == nil || p.readOn(err) != nil {
		return err
	}
	p.found = p.found || it.looks() || !p.parser.looks
	p.result.Items = append(p.result.Items, Item{value.Item{Name: it.name.Value, Fields: stored(it.fields, values)}, p.mark(it, values)})
	p.scope.Item = values
	err = p.follow(it.follows)
	p.scope.Item = nil
	return err
}

// itemFields gives nil if the row holds no item, or one that its condition turns down.
func (p *page) itemFields(it *item) ([]value.Field, error) {
	hits := p.hits
	values, err := p.readFields(it.fields, nil, it.beforeWhen)
	if err != nil {
		return nil, err
	}
	shows := p.hits > hits
	p.scope.Item = values
	wanted, whenErr := it.when.Bool(&p.scope)
	p.scope.Item = nil
	if whenErr == nil && !wanted {
		p.turnedDownRow(shows || it.each != nil || it.beforeWhen > 0 && !it.selects)
		p.trace.dropped(it, "its `when` is false")
		return nil, nil
	}
	hits = p.hits
	if values, err = p.readFields(it.fields, values, len(it.fields)); err != nil {
		return nil, err
	}
	if shows = shows || p.hits > hits; !shows && (it.selects || it.each == nil && it.readNothing(values)) {
		// A condition cannot be blamed for failing on a row with no item in it.
		p.trace.dropped(it, "none of its selectors matched")
		return nil, nil
	}
	if whenErr != nil {
		return nil, whenErr
	}
	return values, p.checkRequired(it.fields, values)
}

// readNothing reports whether some fields read the page, and all of those are null.
func (it *item) readNothing(values []value.Field) bool {
	for i, f := range it.fields {
		if f.looks() && values[i].Value != nil {
			return false
		}
	}
	return slices.ContainsFunc(it.fields, (*field).looks)
}

// turnedDownRow notes a row that the spec does not want. If it was there, the
// page is still the right page, and differs from one with other such rows.
func (p *page) turnedDownRow(wasThere bool) {
	p.found = p.found || wasThere
	if p.recording && wasThere {
		source, _ := p.row.Source()
		p.record(source)
	}
}

func (p *page) mark(it *item, values []value.Field) dedup.Mark {
	scope := p.spec.Dedup.Items
	if scope.Kind == schema.ScopeNone {
		return dedup.Mark{}
	}
	compared := make([]byte, 0, 256)
	for _, i := range it.compared {
		compared = value.AppendValue(compared, values[i].Value)
	}
	key := dedup.Of(it.kind, compared)
	if scope.Kind == schema.ScopeRun {
		return dedup.Mark{Run: key}
	}
	return dedup.Mark{Run: key, Lasting: key, TTL: scope.For}
}
