package report

import (
	"slices"
	"strings"

	"crawlrun/internal/runstate"
	"crawlrun/internal/value"
)

// ItemFigures counts the stored items of one name.
type ItemFigures struct {
	Name   string `json:"name"`
	Count  int64  `json:"count"`
	Fields []Fill `json:"fields"`
}

// Fill is the share of items in which a field has a value.
type Fill struct {
	Field string  `json:"field"`
	Rate  float64 `json:"rate"`
}

// Items reads the figures of each item from a run's counters, in the spec's order.
func Items(shapes []value.Shape, counts map[string]int64) []ItemFigures {
	items := []ItemFigures{}
	for _, shape := range shapes {
		i := slices.IndexFunc(items, func(f ItemFigures) bool { return f.Name == shape.Name })
		if i < 0 {
			i = len(items)
			items = append(items, ItemFigures{Name: shape.Name, Count: counts[runstate.Items.Counter(shape.Name)]})
		}
		item := &items[i]
		for _, column := range shape.Columns {
			if !slices.ContainsFunc(item.Fields, func(f Fill) bool { return f.Field == column.Name }) {
				filled := counts[runstate.Filled.Counter(shape.Name+"."+column.Name)]
				item.Fields = append(item.Fields, Fill{column.Name, float64(filled) / float64(max(item.Count, 1))})
			}
		}
	}
	return items
}

func writeItems(r rows, items []ItemFigures) {
	for _, item := range items {
		r.add("items", item.Name+": "+Number(item.Count))
		if item.Count == 0 {
			continue
		}
		var rates, empty []string
		for _, f := range item.Fields {
			rates = append(rates, f.Field+" "+Percent(f.Rate))
			if f.Rate == 0 {
				empty = append(empty, f.Field)
			}
		}
		r.add("  filled", strings.Join(rates, ", "))
		if len(empty) > 0 {
			r.add("  warning", "no "+item.Name+" has a value for "+strings.Join(empty, ", ")+": `crawlrun try` shows why, and `required: true` makes it a failure")
		}
	}
}
