package extract

import (
	"cmp"
	"errors"

	"crawlrun/internal/selector"
	"crawlrun/schema"
)

// withElse moves `default` and `required` out of a field's `else`, since they are about the outcome of both.
func (c *compiler) withElse(name schema.Text, src schema.Field) schema.Field {
	if src.Else == nil {
		return src
	}
	other := c.withElse(name, *src.Else)
	if src.Default != nil && other.Default != nil {
		c.diags.Errorf(other.Default.Text.Pos, "field %q has two defaults; remove one", name.Value)
	}
	src.Default, src.Required = cmp.Or(src.Default, other.Default), src.Required || other.Required
	other.Default, other.Required = nil, false
	src.Else = &other
	return src
}

// compileElse gives the other field the shape and the conversion of f, where it has none of its own.
func (c *compiler) compileElse(f *field, at keyContext) *field {
	own, other := f.src, *f.src.Else
	if other.Type == "" && len(other.Fields) == 0 || other.Type == own.Type {
		other.Type = own.Type
		if len(other.Format) == 0 {
			other.Format = own.Format
		}
		if !other.Zone.IsSet() {
			other.Zone = own.Zone
		}
		if !other.Locale.IsSet() {
			other.Locale = own.Locale
		}
		if own.Invalid == "missing" {
			other.Invalid = own.Invalid
		}
	}
	if len(other.Select) > 0 || other.Regex.IsSet() {
		other.All = other.All || own.All
	}
	if len(other.Select) > 0 && len(other.Fields) == 0 && !other.Expr.IsSet() && !other.Regex.IsSet() {
		other.Fields = own.Fields
	}
	at.owner += " (else)"
	compiled := c.compileField(schema.Text{Value: f.name, Pos: other.Pos}, other, at)
	compiled.isElse = true
	switch {
	case other.Hidden:
		c.diags.Errorf(other.Pos, "`hidden` is for the whole field; move it out of `else`")
	case own.Type != "" && own.Type != other.Type && (!isText(own.Type) || !isText(other.Type)):
		c.diags.Errorf(other.Pos, "field %q is %s, but its `else` is %s; a column has one type, so remove one `type`", f.name, own.Type, cmp.Or(other.Type, "an object"))
	}
	return compiled
}

func isText(t schema.Type) bool { return t == schema.String || t == schema.URL }

// readElse tries a field's `else`, if its own value is missing or the page has no place for it.
func (r *fieldReader) readElse(f *field, own any, err error) (any, error) {
	if errors.Is(err, selector.ErrNoColumn) || errors.Is(err, selector.ErrNotJSON) {
		r.explain(f, "%v", err)
	} else if err != nil || !f.isMissing(own) {
		return own, err
	}
	why, hits := cmp.Or(r.whyMissing[f], "its text is empty"), r.cursor.hits
	other, otherErr := r.read(f.otherwise)
	switch {
	case otherErr != nil:
		return nil, otherErr
	case !f.otherwise.isMissing(other):
		return other, nil
	case errors.Is(err, selector.ErrNotJSON) && r.cursor.hits == hits:
		// The page may be a block page in place of the JSON.
		return nil, err
	}
	r.explain(f, "%s, and in its `else`, %s", why, cmp.Or(r.whyMissing[f.otherwise], "the text is empty"))
	if !f.isElse {
		r.trace.missing(f, r.whyMissing[f])
	}
	return own, nil
}
