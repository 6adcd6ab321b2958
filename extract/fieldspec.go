package extract

import (
	"slices"

	"crawlrun/internal/convert"
	"crawlrun/internal/eval"
	"crawlrun/internal/selector"
	"crawlrun/schema"
)

// field is one compiled entry of fields, page or with.
type field struct {
	src schema.Field
	// name is its key, and owner its whole name, as in "product.author.born".
	name, owner string
	pos         schema.Pos

	query    *query
	pattern  *selector.Pattern
	expr     *eval.Expr
	fallback *eval.Tree
	fields   []*field
	// otherwise is its `else`, which has isElse set.
	otherwise *field
	isElse    bool
	// isShared says that it has the same value for each combination of its item's `for`.
	isShared bool
	// group is all the fields of the item or object that it is in, if any.
	group     []*field
	locale    convert.Locale
	dates     convert.Dates
	durations convert.Durations
	isKey     bool
	// uses is the names that it reads, where a selector counts as NameSelectors.
	uses eval.Name
	// column is the type of its values, or empty if that is not known until run time.
	column schema.Type
}

// compileFields lets each field read those before it as item.<name>.
func (c *compiler) compileFields(src schema.Map[schema.Field], at keyContext) []*field {
	if len(src) == 0 {
		return nil
	}
	fields := make([]*field, len(src))
	outer, all := len(at.names.Item), withItem(at.names, src.Names()...)
	for i, e := range src {
		fields[i] = c.compileField(e.Name, e.Value, at.child(e.Name.Value))
		c.secrets.note(eval.NameItem, fields[i])
		at.names.Has, at.names.Item = all.Has, all.Item[:outer+i+1]
	}
	return fields
}

func grouped(fields []*field) []*field {
	for _, f := range fields {
		f.group = fields
	}
	return fields
}

func withItem(names eval.Names, fields ...string) eval.Names {
	names.Has |= eval.NameItem
	names.Item = slices.Concat(names.Item, fields)
	return names
}

// compilePageFields lets each field read those before it as page.<name>.
func (c *compiler) compilePageFields(src schema.Map[schema.Field], names eval.Names, owner string) []*field {
	fields := make([]*field, len(src))
	all := src.Names()
	for i, e := range src {
		fields[i] = c.compileField(e.Name, e.Value, keyContext{names: withPage(names, all[:i]), owner: owner}.child(e.Name.Value))
		c.secrets.note(eval.NamePage, fields[i])
		c.secrets.forget(eval.NameItem)
	}
	return fields
}

func (c *compiler) compileField(name schema.Text, src schema.Field, at keyContext) *field {
	src = c.withElse(name, src)
	f := &field{src: src, name: name.Value, owner: at.owner, pos: name.Pos}
	f.uses = c.namesReadBy(func() {
		f.query, f.pattern = c.compileQuery(src.Select, at), c.compilePattern(src.Regex)
		c.edit(f.query, src.Until, src.Remove)
		names := at.names
		if src.All {
			names = f.query.inRows(at).names
		}
		if len(src.Select) > 0 || src.Regex.IsSet() {
			names.Has |= eval.NameValue
		}
		f.expr = c.diags.Expr(src.Expr, names)
		// Beside an expr that has a source of its own, a regex with no selector cuts the result.
		cutsResult := f.expr.Uses() != 0 && f.expr.Uses()&eval.NameValue == 0 && !src.All
		if f.query == nil && f.pattern != nil && !cutsResult {
			// A regex alone is a selector, which reads the row or the page's source.
			f.query = c.compileQuery(schema.Chain{{Text: schema.Text{Value: "regex=" + src.Regex.Value, Pos: src.Regex.Pos}}}, at)
			f.pattern = nil
		}
		inner := f.query.under(at)
		if src.All {
			inner = f.query.inRows(at)
		}
		if f.fields = grouped(c.compileFields(src.Fields, inner)); src.Else != nil {
			f.otherwise = c.compileElse(f, at)
		}
		if src.Default != nil {
			at.names.Always = false
			f.fallback = c.diags.Node(*src.Default, at.names)
		}
	})
	c.compileConversion(f)
	c.checkField(f)
	f.column = f.columnType(f.query.under(at))
	if other := f.otherwise; other != nil && other.column != f.column && src.Type == "" && (!isText(f.column) || !isText(other.column)) {
		f.column = ""
	}
	return f
}

func (f *field) columnType(under keyContext) schema.Type {
	switch src := f.src; {
	case src.All, len(src.Fields) > 0:
		return schema.JSON
	case src.Type == schema.Duration:
		// Seconds may have a fraction.
		return schema.Decimal
	case src.Type != "":
		return src.Type
	case f.query == nil, src.Expr.IsSet(), src.Default != nil && src.Default.Kind != schema.NodeString, f.fallback.Uses() != 0:
		return ""
	case f.pattern == nil && (under.inJSON || f.query.chain[len(f.query.chain)-1].Scalar):
		return ""
	}
	return schema.String
}

// checkField refuses keys that make no sense together.
func (c *compiler) checkField(f *field) {
	src := f.src
	selects, nested := len(src.Select) > 0 || src.Regex.IsSet(), len(src.Fields) > 0
	switch {
	case !selects && !nested && !src.Expr.IsSet() && src.Default == nil:
		if !c.hasErrorAt(f.pos) && !c.hasErrorAt(src.Pos) {
			c.diags.Errorf(f.pos, "field %q has no value; give it `select`, `expr` or `fields`", f.name)
		}
	case src.All && !selects:
		c.diags.Errorf(f.pos, "`all` gives every match of a selector, but field %q has none; add `select`, or remove `all`", f.name)
	case len(src.Select) == 0 && (src.Until.IsSet() || len(src.Remove) > 0):
		c.diags.Errorf(f.pos, "`until` and `remove` change what `select` matches, but field %q has none; add one, or `select: .` for the row", f.name)
	case nested && (src.Regex.IsSet() || src.Expr.IsSet() || src.Type != "" && src.Type != schema.JSON):
		c.diags.Errorf(f.pos, "`fields` makes %q an object, so it cannot have `regex`, `expr` or `type`; move them to the field inside that they are for", f.name)
	case src.Required && src.Default != nil:
		c.diags.Errorf(f.pos, "field %q has both `required` and `default`, which say different things of a missing value; remove one", f.name)
	case src.Invalid == "missing" && src.Type == "":
		c.diags.Errorf(f.pos, "`invalid` is for text that does not convert, but field %q has no `type`; add one, or remove `invalid`", f.name)
	}
	if f.fallback != nil && f.fallback.Uses() == 0 {
		if _, err := f.defaultValue(new(eval.Scope)); err != nil {
			c.diags.Errorf(src.Default.Text.Pos, "%v", err)
		}
	}
}
