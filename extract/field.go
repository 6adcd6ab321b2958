package extract

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"crawlrun/internal/convert"
	"crawlrun/internal/eval"
	"crawlrun/internal/selector"
	"crawlrun/internal/value"
	"crawlrun/internal/xslices"
	"crawlrun/schema"
)

// fieldReader reads fields from the cursor's current row.
type fieldReader struct {
	scope       *eval.Scope
	cursor      *cursor
	response    *response
	fingerprint *fingerprint
	redact      redactor
	trace       *tracer
	// whyMissing has the cause for each required field that was missing when last read.
	whyMissing map[*field]string
	// shared is set while the combinations of an item's `for` are read.
	shared    map[*field]sharedValue
	fieldRoom xslices.Slab[value.Field]
}

// read reads a field from the current row. A missing value with no default is
// nil, or for a list, an empty one.
func (r *fieldReader) read(f *field) (value any, err error) {
	delete(r.whyMissing, f)
	switch {
	case f.src.All:
		value, err = r.readList(f)
	case f.query != nil:
		var n selector.Node
		var ok bool
		if ok, err = r.cursor.first(f.query, &n); ok && err == nil {
			value, err = r.readMatch(f, &n)
		} else if err == nil {
			r.explain(f, "%v", noMatch{f.query, r.cursor.row})
		}
	case len(f.fields) > 0:
		value, err = r.readMatch(f, new(r.cursor.row))
	case f.expr != nil:
		value, err = r.evalAndConvert(f, nil, new(r.cursor.row))
	}
	if f.otherwise != nil {
		value, err = r.readElse(f, value, err)
	}
	if err != nil {
		r.explain(f, "%v", err)
		return nil, err
	}
	if f.fallback == nil || !f.isMissing(value) {
		return value, nil
	}
	if value, err = f.defaultValue(r.scope); err != nil {
		return nil, f.failure("invalid value", err)
	}
	return value, r.spend(value)
}

// isMissing reports whether `required` and `default` take a value for none.
func (f *field) isMissing(value any) bool {
	if list, ok := value.([]any); ok && f.src.All {
		return !slices.ContainsFunc(list, func(v any) bool { return !isBlank(v) })
	}
	return value == nil || isBlank(value)
}

// isBlank reports whether a value is text in which a reader sees nothing.
func isBlank(value any) bool {
	text, ok := value.(string)
	return ok && !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsSpace(r) && !unicode.Is(unicode.Cf, r) })
}

// failsRequired reports whether a value fails the page.
func (f *field) failsRequired(value any) bool {
	return (f.src.Required || f.isKey) && f.isMissing(value)
}

// readList leaves out the matches whose value is missing, but keeps a JSON null.
func (r *fieldReader) readList(f *field) (any, error) {
	nodes, err := r.cursor.all(f.query)
	if len(nodes) == 0 && err == nil {
		r.explain(f, "%v", noMatch{f.query, r.cursor.row})
	}
	list, outer := make([]any, 0, len(nodes)), r.cursor.rows
	if len(f.fields) > 0 {
		r.cursor.rows = outer.inside(nodes)
		defer func() { r.cursor.rows = outer }()
	}
	counted := r.cursor.counted
	defer func() { r.cursor.counted = counted }()
	for i := range nodes {
		n := &nodes[i]
		r.cursor.counted = countedRow{n, i + 1}
		value, err := r.readMatch(f, n)
		if err != nil {
			return nil, err
		}
		if value != nil || n.IsJSON() && !n.Exists() {
			list = append(list, value)
		}
	}
	return list, err
}

// readMatch applies the field's regex, expr and type to one match.
func (r *fieldReader) readMatch(f *field, n *selector.Node) (val any, err error) {
	switch {
	case n.IsJSON() && !n.Exists():
		r.explain(f, "the JSON value is null")
		return nil, nil
	case len(f.fields) > 0:
		return r.readObject(f, *n)
	case n.IsJSON():
		val, err = n.Value()
	case f.src.Type == schema.URL && (f.pattern != nil || f.expr != nil):
		val, _, err = n.LinkOrWording()
	case f.src.Type == schema.URL:
		if val, err = n.Link(); val == "" && err == nil {
			r.explain(f, "what it matched has no link")
			return nil, nil
		}
	case f.src.Type == schema.JSON:
		val, err = n.Source()
	default:
		val, err = n.Value()
	}
	if err != nil {
		return nil, f.failure("unreadable page", err)
	}
	r.fingerprint.add(val)
	if f.pattern != nil {
		if val = r.pick(f, val); val == nil {
			return nil, nil
		}
	}
	return r.evalAndConvert(f, val, n)
}

// pick gives what the field's regex keeps of a value, or nil.
func (r *fieldReader) pick(f *field, val any) any {
	part, ok := f.pattern.Pick(value.Text(val))
	if !ok {
		r.explain(f, "regex `%s` does not match %s", f.src.Regex.Value, r.redact.quote(val))
		return nil
	}
	return part
}

// evalAndConvert applies expr and type to a value that came from n.
func (r *fieldReader) evalAndConvert(f *field, value any, n *selector.Node) (_ any, err error) {
	if f.expr != nil {
		r.scope.Value = value
		if value, err = f.expr.Eval(r.scope); err != nil {
			return nil, fmt.Errorf("field %s: %w", f.owner, err)
		}
		if value == nil {
			r.explain(f, "expr gave null")
			return nil, nil
		}
		if f.query == nil && f.uses&contentNames != 0 && f.uses&perRequest == 0 {
			r.fingerprint.add(value)
		}
		if f.query == nil && f.pattern != nil {
			if value = r.pick(f, value); value == nil {
				return nil, nil
			}
		}
	}
	kind := f.src.Type
	text, isText := value.(string)
	if isText && kind != "" && kind != schema.String && isBlank(text) {
		r.explain(f, "its text is empty")
		return nil, nil
	}
	var converted any
	switch {
	case kind != schema.URL:
		converted, err = f.convert(value, r.scope.Now)
	case isText:
		converted, err = r.response.resolve(text, *n)
	default:
		err = errors.New("it is not text")
	}
	if bad := r.response.checkBytes(value); bad != nil && !f.src.Hidden {
		err = bad
	}
	if err == nil {
		return converted, r.spend(converted)
	}
	err = fmt.Errorf("cannot read %s as %s: %w", r.redact.quote(value), cmp.Or(kind, "text"), err)
	if f.src.Invalid == "missing" {
		r.explain(f, "%v", err)
		return nil, nil
	}
	return nil, f.failure("invalid value", err)
}

func (r *fieldReader) spend(val any) error { return r.response.allowance.spend(value.Size(val)) }

// perRequest is the names that differ even when a site serves the same page again.
const perRequest = eval.NameURL | eval.NamePageNo | eval.NameNow | eval.NameAttempt | eval.NameError | eval.NameHeaders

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
	case schema.Duration:
		return f.durations.Seconds(val)
	case schema.JSON:
		if text, ok := val.(string); ok {
			return value.ParseLooseJSON([]byte(text))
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
