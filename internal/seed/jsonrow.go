package seed

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"unicode/utf8"

	"crawlrun/internal/value"
	"crawlrun/schema"
)

// jsonRow reads one JSON object. A key that the spec reads is found in any
// letter case, and is null if the object leaves it out.
func jsonRow(text, where string, columns []schema.Text) Row {
	values, err := jsonObject(text)
	if err != nil {
		return Row{Where: where, Err: fmt.Errorf("%w: %s", err, excerpt(text))}
	}
	for _, column := range columns {
		if _, ok := values[column.Value]; ok {
			continue
		}
		keys := slices.Sorted(maps.Keys(values))
		switch found := candidates(keys, column.Value); len(found) {
		case 0:
			values[column.Value] = nil
		case 1:
			values[column.Value] = values[keys[found[0]]]
			if key := keys[found[0]]; !isRead(columns, key) {
				delete(values, key)
			}
		default:
			return Row{Where: where, Err: fmt.Errorf("both %q and %q could be task.%s; rename one", keys[found[0]], keys[found[1]], column.Value)}
		}
	}
	return Row{Values: values, Where: where}
}

func jsonObject(text string) (map[string]any, error) {
	if !utf8.ValidString(text) {
		return nil, errors.New("the row is not UTF-8")
	}
	value, err := value.ParseJSON([]byte(text))
	if err != nil {
		return nil, fmt.Errorf("the row is not valid JSON (%w)", err)
	}
	object, ok := value.(map[string]any)
	if !ok {
		return nil, errors.New(`the row must be a JSON object, such as {"url": "…"}`)
	}
	return object, nil
}
