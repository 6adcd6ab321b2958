package seed

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"crawlrun/internal/suggest"
	"crawlrun/internal/tabular"
	"crawlrun/internal/value"
	"crawlrun/internal/xslices"
	"crawlrun/schema"
)

// candidates lists the names that may stand for column: those spelled the
// same, or else those that fold the same.
func candidates(names []string, column string) []int {
	var exact, alike []int
	folded := tabular.FoldName(column)
	for i, name := range names {
		if name == column {
			exact = append(exact, i)
		} else if tabular.FoldName(name) == folded {
			alike = append(alike, i)
		}
	}
	if len(exact) > 0 {
		return exact
	}
	return alike
}

// respell renames a source's columns to the spec's spelling. holder names the source in errors.
func respell(names []string, columns []schema.Text, holder string) ([]string, error) {
	spelled := slices.Clone(names)
	for _, column := range columns {
		found := candidates(spelled, column.Value)
		if len(found) == 1 && spelled[found[0]] != column.Value && isRead(columns, spelled[found[0]]) {
			found = nil
		}
		switch len(found) {
		case 0:
			return nil, missingColumn(column, names, holder)
		case 1:
			spelled[found[0]] = column.Value
		default:
			return nil, fmt.Errorf("%s has more than one column that could be task.%s (columns %d and %d); rename one",
				holder, column.Value, found[0]+1, found[1]+1)
		}
	}
	return spelled, nil
}

// checkColumns reports a column that the spec reads and names lacks. Spelling must match exactly.
func checkColumns(names []string, columns []schema.Text, holder string) error {
	for _, column := range columns {
		if len(names) > 0 && !slices.Contains(names, column.Value) {
			return missingColumn(column, names, holder)
		}
	}
	return nil
}

func isRead(columns []schema.Text, name string) bool {
	return slices.ContainsFunc(columns, func(c schema.Text) bool { return c.Value == name })
}

func missingColumn(column schema.Text, names []string, holder string) error {
	message := fmt.Sprintf("%s has no column %q", holder, column.Value)
	if column.IsSet() {
		message += ", which the spec reads at " + column.Pos.String()
	}
	if nearest, ok := suggest.Nearest(column.Value, names); ok {
		return fmt.Errorf("%s; did you mean %q?", message, nearest)
	}
	shown := xslices.Map(names[:min(len(names), 12)], func(name string) string { return strconv.Quote(excerpt(name)) })
	return fmt.Errorf("%s; its columns are %s", message, strings.Join(shown, ", "))
}

// excerpt shortens text for a message.
func excerpt(text string) string {
	const most = 200
	if len(text) > most {
		text = text[:most] + "…"
	}
	return strings.ToValidUTF8(text, "?")
}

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
