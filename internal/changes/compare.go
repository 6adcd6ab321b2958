package changes

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"crawlrun/internal/value"
	"crawlrun/sinks"
)

// keyOf gives the store's key for an item. Keys sort as the text of their fields does.
func (k *Kind) keyOf(item value.Item) string {
	var b strings.Builder
	b.WriteString(k.prefix)
	for _, name := range k.key {
		v, _ := item.Get(name)
		b.WriteString(strings.ReplaceAll(canonical(v), "\x00", "\x00\xff"))
		b.WriteByte(0)
	}
	return b.String()
}

// canonical gives one text for all the spellings of a value: 20.5 and 20.50, one instant
// in two zones, or an object's fields in any order.
func canonical(v any) string {
	var parts []string
	switch v := v.(type) {
	case nil:
		return "\x00null"
	case time.Time:
		return value.Text(v.UTC())
	case value.Decimal:
		if text := v.String(); strings.Contains(text, ".") {
			return strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
		}
	case []any:
		for _, element := range v {
			parts = append(parts, strconv.Quote(canonical(element)))
		}
		return "[" + strings.Join(parts, ",") + "]"
	case value.Object, map[string]any:
		fields, _ := value.Fields(v)
		for _, f := range fields {
			parts = append(parts, strconv.Quote(f.Name)+strconv.Quote(canonical(f.Value)))
		}
		slices.Sort(parts)
		return "{" + strings.Join(parts, ",") + "}"
	}
	return value.Text(v)
}

// pick gives the first field of each name, or null where there is none.
func pick(fields value.Object, names []string) value.Object {
	picked := make(value.Object, len(names))
	for i, name := range names {
		v, _ := fields.Get(name)
		picked[i] = value.Field{Name: name, Value: v}
	}
	return picked
}

// compare says how the row now differs from the row told, if it does, and gives the sink's item for that.
func (k *Kind) compare(told, now row) (what change, item value.Item, err error) {
	if told == now {
		return 0, item, nil
	}
	fields, err := now.fields()
	if err != nil || told == "" {
		return isNew, k.itemOf(isNew, fields, nil), err
	}
	old, err := told.fields()
	before := slices.DeleteFunc(pick(old, k.compared), func(f value.Field) bool {
		v, _ := fields.Get(f.Name)
		return canonical(v) == canonical(f.Value)
	})
	if err != nil || len(before) == 0 {
		return 0, item, err
	}
	return isChanged, k.itemOf(isChanged, fields, before), nil
}

// itemOf makes an item of the shape that ShapeOf gives.
func (k *Kind) itemOf(what change, fields value.Object, before any) value.Item {
	return value.Item{Name: k.item, Fields: slices.Concat(
		value.Object{{Name: sinks.ChangeField, Value: changeNames[what]}}, pick(fields, k.columns), value.Object{{Name: sinks.BeforeField, Value: before}})}
}
