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
	name schema.Text
	src  schema.Item
	each *query
	// combinations is its `for`, and forReadsContent says that those come from the page.
	combinations    *eval.Combinations
	forReadsContent bool
	fields          []*field
	indexes         map[string]int
	follows         []*follow
	when            *eval.Expr
	// beforeWhen is how many fields the condition needs. The others are not
	// read from a row where it is false, so they cannot fail there.
	beforeWhen int
	selects    bool
	// compared indexes the fields that dedup compares, and kind is hashed with
	// them, so that different items with equal values are not duplicates.
	compared []int
	kind     []byte
	// key indexes the fields of the item's key, by name.
	key []int
}

func (c *compiler) compileItem(ps *parser, name schema.Text, src schema.Item, names eval.Names) *item {
	names.Always = names.Always && !src.When.IsSet()
	at := keyContext{names: names, owner: name.Value}
	it := &item{name: name, src: src, each: c.compileQuery(src.Each, keyContext{owner: name.Value + " (each)"})}
	c.edit(it.each, src.Until, nil)
	at = it.each.inRows(at)
	uses := c.namesReadBy(func() { it.combinations = c.diags.For(src.For, at.names) })
	if it.forReadsContent = uses&contentNames != 0; it.combinations != nil {
		if uses&eval.NameEnv != 0 {
			c.diags.Errorf(src.For[0].Name.Pos, "values of `for` cannot be made from env; read env in the field that needs it, or use vars if it is no secret")
		}
		at.names = withLocals(at.names, it.combinations)
		at.names.Has |= eval.NameRowNo
	}
	names = at.names
	if it.fields = grouped(c.compileFields(src.Fields, at)); it.combinations != nil {
		markShared(it.fields)
	}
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

// readsContent reports whether the item depends on what the page holds.
func (it *item) readsContent() bool {
	return it.each != nil || it.forReadsContent || it.when.Uses()&contentNames != 0 || slices.ContainsFunc(it.fields, (*field).readsContent)
}

func (f *field) readsContent() bool { return f.uses&contentNames != 0 }

// itemReader makes a parser's items.
type itemReader struct {
	parser *parser
	dedup  schema.Scope
	scope  *eval.Scope
	cursor *cursor
	fields *fieldReader
	links  *follower
	out    *output
	trace  *tracer
	// kept counts the items of the current entry, for `max`. tried counts the page's combinations of `for`.
	kept, tried int
}

func (r *itemReader) readAll() error {
	for _, it := range r.parser.items {
		r.kept = 0
		if err := r.cursor.eachRow(it.each, func() error { return r.readRow(it) }); r.trace.tolerate(err) != nil {
			return err
		}
	}
	return nil
}

func (r *itemReader) isFull(it *item) bool { return it.src.Max > 0 && r.kept >= it.src.Max }

func (r *itemReader) readRow(it *item) error {
	switch {
	case r.isFull(it):
		r.trace.dropped(it, "`max` is reached")
	case it.isHeaderRow(r.cursor.row):
		r.cursor.counted.number--
		r.trace.dropped(it, "its row is a header of the table")
	case it.combinations != nil:
		return r.readCombinations(it)
	default:
		return r.read(it)
	}
	return nil
}

// read reads one item from the current row, and follows its links.
func (r *itemReader) read(it *item) error {
	values, err := r.readFields(it)
	if f, ok := errors.AsType[*failure](err); ok && f.reason == missingField && r.out.isEmpty {
		return nil
	}
	if values == nil || r.trace.tolerate(err) != nil {
		return err
	}
	r.out.found = r.out.found || it.readsContent() || !r.parser.readsContent
	if rows := r.cursor.rows; r.kept == 1 && rows != nil && it.when == nil && it.src.Max == 0 {
		// Each row is likely to give an item. Without this, append would copy a long list five times over.
		r.out.result.Items = slices.Grow(r.out.result.Items, len(rows.rows))
	}
	r.out.result.Items = append(r.out.result.Items, r.marked(it, values))
	r.kept++
	r.scope.Item = values
	err = r.links.followAll(it.follows)
	r.scope.Item = nil
	return err
}

// readFields gives nil if the row holds no item, or its `when` is false.
func (r *itemReader) readFields(it *item) ([]value.Field, error) {
	hits := r.cursor.hits
	values, err := r.fields.readUpTo(it.fields, nil, it.beforeWhen)
	if err != nil {
		return nil, err
	}
	anyMatched := r.cursor.hits > hits || it.forReadsContent
	r.scope.Item = values
	wanted, whenErr := it.when.Bool(r.scope)
	r.scope.Item = nil
	if whenErr == nil && !wanted {
		if anyMatched || it.each != nil || it.beforeWhen > 0 && !it.selects {
			r.out.skipRow(r.cursor.row)
		}
		r.out.itemUnwanted = true
		r.trace.dropped(it, "its `when` is false")
		return nil, nil
	}
	hits = r.cursor.hits
	if values, err = r.fields.readUpTo(it.fields, values, len(it.fields)); err != nil {
		return nil, err
	}
	if anyMatched = anyMatched || r.cursor.hits > hits; !anyMatched && (it.selects || it.each == nil && it.readNothing(values)) {
		// The row holds no item, so an error from `when` is ignored.
		r.trace.dropped(it, "none of its selectors matched")
		return nil, nil
	}
	if whenErr != nil {
		return nil, whenErr
	}
	return values, r.fields.checkRequired(it.fields, values)
}

// readNothing reports whether some fields read the page, and all of those are null.
func (it *item) readNothing(values []value.Field) bool {
	for i, f := range it.fields {
		if f.readsContent() && values[i].Value != nil {
			return false
		}
	}
	return slices.ContainsFunc(it.fields, (*field).readsContent)
}

// marked makes an item of the values, with its mark.
func (r *itemReader) marked(it *item, values []value.Field) Item {
	made := Item{Item: value.Item{Name: it.name.Value, Fields: stored(it.fields, values)}}
	if r.dedup.Kind == schema.ScopeNone {
		return made
	}
	fingerprint := dedup.Of(it.kind, encodeValues(values, it.compared))
	switch {
	case r.dedup.Kind == schema.ScopeRun:
		made.Mark = dedup.Mark{Run: fingerprint}
	case len(it.key) == 0:
		made.Mark = dedup.Mark{Run: fingerprint, Lasting: fingerprint, TTL: r.dedup.For}
	default:
		made.Mark = dedup.Mark{Lasting: dedup.Of([]byte("key"), it.kind, encodeValues(values, it.key)), TTL: r.dedup.For}
		made.Fingerprint = fingerprint
	}
	return made
}

func encodeValues(values []value.Field, indexes []int) []byte {
	b := make([]byte, 0, 256)
	for _, i := range indexes {
		b = value.AppendValue(b, values[i].Value)
	}
	return b
}
