package extract

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"crawlrun/internal/convert"
	"crawlrun/internal/eval"
	"crawlrun/internal/selector"
	"crawlrun/internal/value"
	"crawlrun/schema"
)

// field reads a field from the current row. A missing value with no default is
// nil, or for a list, an empty one.
func (p *page) field(f *field) (value any, err error) {
	delete(p.whyMissing, f)
	switch {
	case f.src.All:
		value, err = p.list(f)
	case f.query != nil:
		var n selector.Node
		var ok bool
		if n, ok, err = p.first(f.query); ok {
			value, err = p.match(f, n)
		} else if err == nil {
			p.explain(f, "%v", noMatch{f.query, p.row})
		}
	case len(f.fields) > 0:
		value, err = p.match(f, p.row)
	case f.expr != nil:
		value, err = p.refine(f, nil, p.row)
	}
	if err != nil {
		p.explain(f, "%v", err)
		return nil, err
	}
	if f.fallback == nil || !f.isMissing(value) {
		return value, nil
	}
	if value, err = f.defaultValue(&p.scope); err != nil {
		return nil, f.failure("invalid value", err)
	}
	return value, nil
}

func (f *field) isMissing(value any) bool {
	list, _ := value.([]any)
	return value == nil || f.src.All && len(list) == 0
}

// lacks reports whether a value fails the page. Empty text is no key, since
// all the items that had it would be stored as one.
func (f *field) lacks(value any) bool {
	return (f.src.Required || f.isKey) && f.isMissing(value) || f.isKey && value == ""
}

// list leaves out the matches whose value is missing, but keeps a JSON null.
func (p *page) list(f *field) (any, error) {
	nodes, err := p.all(f.query)
	if len(nodes) == 0 && err == nil {
		p.explain(f, "%v", noMatch{f.query, p.row})
	}
	list := make([]any, 0, len(nodes))
	for _, n := range nodes {
		value, err := p.match(f, n)
		if err != nil {
			return nil, err
		}
		if value != nil || n.IsJSON() && !n.Exists() {
			list = append(list, value)
		}
	}
	return list, err
}

// match takes one match through the field's steps.
func (p *page) match(f *field, n selector.Node) (val any, err error) {
	switch {
	case n.IsJSON() && !n.Exists():
		p.explain(f, "the JSON value is null")
		return nil, nil
	case len(f.fields) > 0:
		return p.object(f, n)
	case n.IsJSON():
		val, err = n.Value()
	case f.src.Type == schema.URL:
		val, err = n.Link()
	case f.src.Type == schema.JSON:
		val, err = n.Source()
	default:
		val, err = n.Value()
	}
	if err != nil {
		return nil, f.failure("unreadable page", err)
	}
	p.record(val)
	if f.pattern != nil {
		part, ok := f.pattern.Pick(value.Text(val))
		if !ok {
			p.explain(f, "regex `%s` does not match %s", f.src.Regex.Value, p.quote(val))
			return nil, nil
		}
		val = part
	}
	return p.refine(f, val, n)
}

// refine applies expr and type to a value that came from n.
func (p *page) refine(f *field, value any, n selector.Node) (_ any, err error) {
	if f.expr != nil {
		p.scope.Value = value
		if value, err = f.expr.Eval(&p.scope); err != nil {
			return nil, fmt.Errorf("field %s: %w", f.owner, err)
		}
		if value == nil {
			p.explain(f, "expr gave null")
			return nil, nil
		}
		if f.query == nil && f.uses&content != 0 && f.uses&perRequest == 0 {
			p.record(value)
		}
	}
	kind := f.src.Type
	if text, ok := value.(string); ok && kind != "" && kind != schema.String && strings.TrimSpace(text) == "" {
		p.explain(f, "its text is empty")
		return nil, nil
	}
	var converted any
	if kind == schema.URL {
		converted, err = p.urlValue(value, n)
	} else {
		converted, err = f.convert(value, p.scope.Now)
	}
	if err == nil {
		return converted, nil
	}
	err = fmt.Errorf("cannot read %s as %s: %w", p.quote(value), kind, err)
	if f.src.Invalid == "missing" {
		p.explain(f, "%v", err)
		return nil, nil
	}
	return nil, f.failure("invalid value", err)
}

// perRequest is the names that differ even when a site serves the same page again.
const perRequest = eval.NameURL | eval.NamePageNo | eval.NameNow | eval.NameAttempt | eval.NameError | eval.NameHeaders

func (p *page) urlValue(value any, n selector.Node) (any, error) {
	link, ok := value.(string)
	if !ok {
		return nil, errors.New("it is not text")
	}
	return p.resolve(link, n)
}

func (f *field) convert(val any, now time.Time) (any, error) {
	switch f.src.Type {
	case schema.String:
		return value.Text(val), nil
	case schema.Int:
		return f.locale.Int(val)
	case schema.Float:
		return f.locale.Float(val)
	case schema.Decimal:
		return f.locale.Decimal(val)
	case schema.Bool:
		return convert.Bool(val)
	case schema.Date:
		return f.dates.Date(val, now)
	case schema.Datetime:
		return f.dates.Time(val, now)
	case schema.JSON:
		if text, ok := val.(string); ok {
			return value.ParseJSON([]byte(text))
		}
	}
	return val, nil
}

// defaultValue has the field's type, so that a column never mixes two.
func (f *field) defaultValue(scope *eval.Scope) (any, error) {
	value, err := f.fallback.Eval(scope)
	if err != nil || value == nil || f.src.All || f.src.Type == schema.JSON {
		return value, err
	}
	if value, err = f.convert(value, scope.Now); err != nil {
		return nil, fmt.Errorf("the default is not of type %s; give one that is, or leave it out for null", f.src.Type)
	}
	return value, nil
}
