package coordinator

import (
	"maps"
	"slices"
	"strings"

	"crawlrun/internal/runstate"
	"crawlrun/internal/tasktable"
	"crawlrun/internal/value"
)

// A tally counts the items that are stored, and what became of their fields.
type tally struct {
	// acked is the run's counters, as far as a tally adds to them.
	acked map[string]int64
	// fields has an item's own count under an empty field name.
	fields map[[2]string]*fieldTally
	// last has the tallies of the last item, and then those of its fields. The next is nearly always of the same shape.
	last []*fieldTally
	// added is what each of the counters has gained since the last take.
	counters []string
	added    []int64
}

type fieldTally struct {
	item, field string
	// name is "item.field", and first the index of its first counter.
	name         string
	first        int
	gap, longest int64
}

// The counters of a field, in the order of fieldGroups.
const (
	filled = iota
	blank
	absent
)

var fieldGroups = []runstate.Group{runstate.Filled, runstate.Blank, runstate.Absent}

func stateOf(v any) int {
	if list, isList := v.([]any); v == nil || isList && len(list) == 0 {
		return absent
	} else if v == "" {
		return blank
	}
	return filled
}

// isTallied reports whether add gives the index of a counter with this name.
func isTallied(counter string) bool {
	group, _, _ := strings.Cut(counter, ":")
	return runstate.Group(group) == runstate.Items || slices.Contains(fieldGroups, runstate.Group(group))
}

// newTally goes on from a run's counters.
func newTally(counts map[string]int64) *tally {
	t := &tally{acked: map[string]int64{}, fields: map[[2]string]*fieldTally{}}
	maps.Copy(t.acked, counts)
	return t
}

func (t *tally) of(item, field string) *fieldTally {
	f := t.fields[[2]string{item, field}]
	if f != nil {
		return f
	}
	item, field = strings.Clone(item), strings.Clone(field) // they are parts of an item, which may be large
	name, groups := item+"."+field, fieldGroups
	if field == "" {
		name, groups = item, []runstate.Group{runstate.Items}
	}
	f = &fieldTally{item: item, field: field, name: name, first: len(t.counters), gap: t.acked[runstate.Gap.Counter(name)], longest: t.acked[runstate.LongestGap.Counter(name)]}
	for _, g := range groups {
		t.counters, t.added = append(t.counters, g.Counter(name)), append(t.added, 0)
	}
	t.fields[[2]string{item, field}] = f
	return f
}

// at is of, for the ith tally of an item. It must be asked for them in order, from 0.
func (t *tally) at(i int, item, field string) *fieldTally {
	if i == len(t.last) {
		t.last = append(t.last, t.of(item, field))
	} else if f := t.last[i]; i == 0 && f.item != item {
		t.last = append(t.last[:0], t.of(item, field))
	} else if f.field != field {
		t.last[i] = t.of(item, field)
	}
	return t.last[i]
}

// add counts an item, and appends to indexes those of the counters that it adds to.
func (t *tally) add(indexes []int, item value.Item) []int {
	from := len(indexes)
	indexes = append(indexes, t.at(0, item.Name, "").first)
	for i, field := range item.Fields {
		f, state := t.at(1+i, item.Name, field.Name), stateOf(field.Value)
		if f.gap++; state == filled {
			f.gap = 0
		}
		f.longest, indexes = max(f.longest, f.gap), append(indexes, f.first+state)
	}
	for _, i := range indexes[from:] {
		t.added[i]++
	}
	return indexes
}

// addPage counts the items of a page of a task, and notes them in log.
func (t *tally) addPage(log *tasktable.Tally, task string, items []value.Item) {
	var indexes []int
	if len(items) > 0 {
		indexes = make([]int, 0, len(items)*(1+len(items[0].Fields)))
	}
	for _, item := range items {
		indexes = t.add(indexes, item)
	}
	log.Tasks, log.Added, log.Counters = append(log.Tasks, tasktable.TaskKey(task)), append(log.Added, indexes), t.counters
}

// take gives what must be added to the run's counters. If that fails, the tally must be dropped.
func (t *tally) take() map[string]int64 {
	changes := map[string]int64{}
	change := func(counter string, by int64) {
		if by != 0 {
			changes[counter] = by
			t.acked[counter] += by
		}
	}
	for i, n := range t.added {
		change(t.counters[i], n)
	}
	clear(t.added)
	for _, f := range t.fields {
		gap, longest := runstate.Gap.Counter(f.name), runstate.LongestGap.Counter(f.name)
		change(gap, f.gap-t.acked[gap])
		change(longest, f.longest-t.acked[longest])
	}
	return changes
}
