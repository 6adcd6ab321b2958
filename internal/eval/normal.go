package eval

import (
	"fmt"
	"reflect"
	"time"

	"crawlrun/internal/value"
)

// normal turns what expr-lang or a Go method gave into a value. A duration
// stays one, since times are moved by it.
func normal(v any) any {
	switch v.(type) {
	case nil, bool, string, int, float64, value.Decimal, value.Date, time.Time, time.Duration, value.Object:
		return v
	}
	switch r := reflect.ValueOf(v); {
	case r.CanInt():
		return int(r.Int())
	case r.CanUint():
		return int(r.Uint())
	case r.Kind() == reflect.Slice:
		list := make([]any, r.Len())
		for i := range list {
			list[i] = normal(r.Index(i).Interface())
		}
		return list
	case r.Kind() == reflect.Map:
		m := make(map[string]any, r.Len())
		for entry := r.MapRange(); entry.Next(); {
			m[value.Text(entry.Key().Interface())] = normal(entry.Value().Interface())
		}
		return m
	}
	return v
}

// asList reads any kind of list.
func asList(v any) ([]any, bool) {
	if list, ok := v.([]any); ok {
		return list, true
	}
	list, ok := normal(v).([]any)
	return list, ok
}

// asMap reads any kind of map.
func asMap(v any) (map[string]any, bool) {
	if m, ok := v.(map[string]any); ok {
		return m, true
	}
	m, ok := value.Plain(normal(v)).(map[string]any)
	return m, ok
}

// truth reads a condition. Null is false, so a flag that a page lacks is not set.
func truth(v any) (bool, error) {
	holds, ok := v.(bool)
	if !ok && v != nil {
		return false, fmt.Errorf("a condition must be true or false, not %s; compare it, as in x != nil", value.Describe(v))
	}
	return holds, nil
}
