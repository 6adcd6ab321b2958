// Package value holds users' values and items, and their text, JSON and stored forms.
//
// A value is nil, bool, string, int, float64, Decimal, Date, time.Time, []any,
// map[string]any or Object. Integers and decimals are exact wherever they
// travel. Values are never changed in place.
package value

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"
)

// MaxDepth is how deeply lists and objects may nest in JSON that is read.
const MaxDepth = 200

// Field is a named value.
type Field struct {
	Name  string
	Value any
}

// Object is a map that keeps its order, for output. Expressions see it as a map.
type Object []Field

// Get finds a field.
func (o Object) Get(name string) (any, bool) {
	for i := range o {
		if o[i].Name == name {
			return o[i].Value, true
		}
	}
	return nil, false
}

// Fields gives an Object's fields in its order, and a map's by name. It
// reports false for any other value.
func Fields(v any) (Object, bool) {
	switch v := v.(type) {
	case Object:
		return v, true
	case map[string]any:
		fields := make(Object, 0, len(v))
		for _, name := range slices.Sorted(maps.Keys(v)) {
			fields = append(fields, Field{name, v[name]})
		}
		return fields, true
	}
	return nil, false
}

// Item is one record, with its fields in the order of the spec.
type Item struct {
	Name   string
	Fields []Field
}

// Get finds a field.
func (it Item) Get(name string) (any, bool) { return Object(it.Fields).Get(name) }

// AppendJSON writes the fields as one JSON object.
func (it Item) AppendJSON(b []byte) []byte { return appendJSONObject(b, it.Fields) }

// NoZone is the location of a time whose text named no zone. It counts as UTC,
// but a database gets the time as it was written, whatever its own zone.
var NoZone = time.FixedZone("UTC", 0)

// Date is a day of the calendar, in no zone.
type Date struct{ days int }

const secondsADay = 24 * 60 * 60

// DateOf is the day that t shows in its own zone.
func DateOf(t time.Time) Date {
	y, m, d := t.Date()
	return Date{int(time.Date(y, m, d, 0, 0, 0, 0, time.UTC).Unix() / secondsADay)}
}

// Time is the start of the day in UTC.
func (d Date) Time() time.Time { return time.Unix(int64(d.days)*secondsADay, 0).UTC() }

func (d Date) String() string { return d.Time().Format(time.DateOnly) }

// Text writes a value as it appears in a URL, a CSV cell or a message: null as
// nothing, times as RFC 3339, and lists and objects as JSON.
func Text(v any) string {
	switch v := v.(type) {
	case nil:
		return ""
	case string:
		return v
	case int:
		return strconv.Itoa(v)
	case bool:
		return strconv.FormatBool(v)
	case float64:
		return string(appendFloat(nil, v))
	case Decimal:
		return v.String()
	case Date:
		return v.String()
	case time.Time:
		return v.Format(time.RFC3339Nano)
	case []any, map[string]any, Object:
		return string(AppendJSON(nil, v))
	}
	return fmt.Sprint(v)
}

// IsCollapsed reports whether text is plain ASCII with no white space to collapse.
func IsCollapsed(text string) bool {
	last := byte(' ')
	for i := range len(text) {
		c := text[i]
		if c < ' ' || c >= utf8.RuneSelf || c == ' ' && last == ' ' {
			return false
		}
		last = c
	}
	return last != ' '
}

// Describe names a value's kind for a message, with the start of the value.
func Describe(v any) string {
	const shown = 60
	switch v := v.(type) {
	case nil:
		return "null"
	case string:
		// A cut could leave part of a secret where Redact would not know it.
		if len(v) > shown {
			return "a long text"
		}
		return fmt.Sprintf("the text %q", v)
	case bool:
		return Text(v)
	case int, float64, Decimal:
		return "the number " + Text(v)
	case Date:
		return "the date " + Text(v)
	case time.Time:
		return "the time " + Text(v)
	case time.Duration:
		return "the duration " + Text(v)
	case map[string]any, Object:
		return "an object"
	case []any, []string, []int:
		return "a list"
	}
	return fmt.Sprintf("a %T", v)
}

func (o Object) toMap() map[string]any {
	m := make(map[string]any, len(o))
	for _, f := range o {
		m[f.Name] = f.Value
	}
	return m
}

// Plain turns Objects into the maps that expr-lang can read. Objects come only
// from nested fields, so a list holds either them or none, and a map none.
func Plain(v any) any {
	switch v := v.(type) {
	case Object:
		m := make(map[string]any, len(v))
		for _, f := range v {
			m[f.Name] = Plain(f.Value)
		}
		return m
	case []any:
		if holdsObjects(v) {
			list := make([]any, len(v))
			for i, element := range v {
				list[i] = Plain(element)
			}
			return list
		}
	}
	return v
}

func holdsObjects(list []any) bool {
	for _, element := range list {
		if element != nil {
			_, ok := element.(Object)
			return ok
		}
	}
	return false
}
