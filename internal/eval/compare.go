package eval

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"time"

	"crawlrun/internal/value"
)

// kind is a family of values that compare with each other.
type kind int

const (
	kindOther kind = iota
	kindText
	kindNumber
	kindTime
)

const fixMismatch = "convert one side with int(), float() or string(), or give the field a type"

func kindOf(v any) kind {
	switch v.(type) {
	case string:
		return kindText
	case int, float64, value.Decimal:
		return kindNumber
	case value.Date, time.Time:
		return kindTime
	}
	return kindOther
}

// order compares two texts, numbers, times or durations.
func order(a, b any) (int, error) {
	if k := kindOf(a); k == kindOf(b) {
		switch k {
		case kindText:
			return cmp.Compare(a.(string), b.(string)), nil
		case kindNumber:
			return orderNumbers(a, b), nil
		case kindTime:
			return asTime(a, b).Compare(asTime(b, a)), nil
		}
	}
	if x, ok := a.(time.Duration); ok {
		if y, ok := b.(time.Duration); ok {
			return cmp.Compare(x, y), nil
		}
	}
	fix := fixMismatch
	switch {
	case a == nil || b == nil:
		fix = "test for nil first, or give a default with ??"
	case kindOf(a) == kindTime || kindOf(b) == kindTime:
		fix = `write a date as date("2026-01-31"), or give the field a type`
	}
	return 0, fmt.Errorf("cannot compare %s with %s; %s", value.Describe(a), value.Describe(b), fix)
}

func orderNumbers(a, b any) int {
	if x, ok := a.(int); ok {
		if y, ok := b.(int); ok {
			return cmp.Compare(x, y)
		}
	}
	if !isFinite(a) || !isFinite(b) {
		return cmp.Compare(toFloat(a), toFloat(b))
	}
	return exact(a).Cmp(exact(b))
}

func isFinite(v any) bool {
	f, ok := v.(float64)
	return !ok || !math.IsNaN(f) && !math.IsInf(f, 0)
}

// asTime takes a date as its start in the zone of the time that it meets.
func asTime(v, other any) time.Time {
	d, ok := v.(value.Date)
	if !ok {
		return v.(time.Time)
	}
	if t, ok := other.(time.Time); ok {
		y, m, day := d.Time().Date()
		return time.Date(y, m, day, 0, 0, 0, 0, t.Location())
	}
	return d.Time()
}

// equal is an error for text, numbers and times of different kinds, which a
// spec compares only by mistake.
func equal(a, b any) (bool, error) {
	if a == nil || b == nil {
		return a == nil && b == nil, nil
	}
	if kindOf(a) != kindOther && kindOf(b) != kindOther {
		c, err := order(a, b)
		return c == 0 && err == nil, err
	}
	if x, ok := asList(a); ok {
		y, ok := asList(b)
		if !ok || len(x) != len(y) {
			return false, nil
		}
		return equalLists(x, y)
	}
	if x, ok := asMap(a); ok {
		y, ok := asMap(b)
		if !ok || len(x) != len(y) {
			return false, nil
		}
		return equalLists(flatPairs(x), flatPairs(y))
	}
	return reflect.DeepEqual(a, b), nil
}

func equalLists(a, b []any) (bool, error) {
	for i := range a {
		if same, err := equal(a[i], b[i]); !same {
			return false, err
		}
	}
	return true, nil
}

func flatPairs(m map[string]any) []any {
	fields, _ := value.Fields(m)
	flat := make([]any, 0, 2*len(fields))
	for _, f := range fields {
		flat = append(flat, f.Name, f.Value)
	}
	return flat
}

// within is the operator in. A list of mixed kinds is an error only if none of
// its elements could have matched.
func within(needle, haystack any) (bool, error) {
	if haystack == nil {
		return false, nil
	}
	if list, ok := asList(haystack); ok {
		return withinList(needle, list)
	}
	m, ok := asMap(haystack)
	if !ok {
		return false, fmt.Errorf("`in` needs a list or an object, not %s; for part of a text, write: text contains part", value.Describe(haystack))
	}
	name, ok := needle.(string)
	if !ok && needle != nil {
		return false, fmt.Errorf("an object's keys are text, not %s; convert it with string()", value.Describe(needle))
	}
	_, found := m[name]
	return found && ok, nil
}

func withinList(needle any, list []any) (bool, error) {
	var mismatch error
	compared := false
	for _, element := range list {
		same, err := equal(needle, element)
		if same {
			return true, nil
		}
		compared = compared || err == nil && element != nil
		mismatch = cmp.Or(mismatch, err)
	}
	if compared {
		return false, nil
	}
	return false, mismatch
}

// withinRange is `in` for a range, which is never built.
func withinRange(args []any) (any, error) {
	if first, err := asDay(args[1]); err == nil {
		return withinDays(args[0], first, args[2])
	}
	from, count, err := numberRange(args[1], args[2])
	if err != nil || args[0] == nil {
		return false, err
	}
	if _, err := order(args[0], from); err != nil {
		return false, err
	}
	n, whole := asInt(args[0])
	return whole && n >= from && uint(n-from) < uint(count), nil
}

// withinDays takes a time as its day, so that the last day counts in full.
func withinDays(v any, first value.Date, end any) (bool, error) {
	last, err := asDay(end)
	if err != nil || v == nil {
		return false, err
	}
	day, err := asDay(v)
	return err == nil && !day.Time().Before(first.Time()) && !day.Time().After(last.Time()), err
}

func comparison(holds func(c int) bool) func(a, b any) (any, error) {
	return func(a, b any) (any, error) {
		c, err := order(a, b)
		return holds(c), err
	}
}
