package eval

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"crawlrun/internal/value"
	"crawlrun/internal/xslices"
)

func listArgument(v any) ([]any, error) {
	list, ok := asList(v)
	if !ok {
		return nil, needs("a list", v)
	}
	return list, nil
}

// sorted is stable. Its direction is nothing, or "asc" or "desc".
func sorted(v any, direction []any, key func(any) any) ([]any, error) {
	list, err := listArgument(v)
	sign := 1
	if len(direction) > 0 {
		if sign = map[string]int{"asc": 1, "desc": -1}[value.Text(direction[0])]; sign == 0 {
			return nil, needs(`"asc" or "desc"`, direction[0])
		}
	}
	list = slices.Clone(list)
	slices.SortStableFunc(list, func(a, b any) int {
		c, failed := order(key(a), key(b))
		err = cmp.Or(err, failed)
		return sign * c
	})
	return list, err
}

func sortList(args []any) (any, error) {
	return sorted(args[0], args[1:], func(v any) any { return v })
}

// sortPairs finishes sortBy, whose list has become pairs of a key and an element.
func sortPairs(args []any) (any, error) {
	pairs, err := sorted(args[0], args[1:], func(pair any) any { return pair.([]any)[0] })
	for i, pair := range pairs {
		pairs[i] = pair.([]any)[1]
	}
	return pairs, err
}

func uniq(args []any) (any, error) {
	list, err := listArgument(args[0])
	kept, seen := []any{}, map[string]bool{}
	for _, v := range list {
		if id := identity(v); !seen[id] {
			seen[id] = true
			kept = append(kept, v)
		}
	}
	return kept, err
}

// identity is the same for numbers of one size and for times of one instant.
func identity(v any) string {
	if t, ok := v.(time.Time); ok {
		v = t.UTC()
	} else if checkNumber(v) == nil {
		v, _ = value.ParseDecimal(exact(v).String())
	}
	return string(value.AppendValue(nil, normal(v)))
}

func join(args []any) (any, error) {
	list, err := listArgument(args[0])
	separator := ""
	if len(args) == 2 {
		separator = value.Text(args[1])
	}
	var out strings.Builder
	for i, v := range list {
		if i > 0 {
			out.WriteString(separator)
		}
		if out.WriteString(value.Text(normal(v))); out.Len() > maxText {
			return nil, errLongText
		}
	}
	return out.String(), err
}

// eachField goes by name, so that a signature over an object never varies.
func eachField(pick func(value.Field) any) func([]any) (any, error) {
	return func(args []any) (any, error) {
		m, ok := asMap(args[0])
		if !ok {
			return nil, needs("an object", args[0])
		}
		fields, _ := value.Fields(m)
		return xslices.Map(fields, pick), nil
	}
}

// merge passes over null, which a missing field or a regex_groups with no match gives.
func merge(args []any) (any, error) {
	merged := map[string]any{}
	for _, arg := range args {
		m, ok := asMap(arg)
		if !ok && arg != nil {
			return nil, needs("objects", arg)
		}
		maps.Copy(merged, m)
	}
	return merged, nil
}
