package extract

import (
	"fmt"
	"maps"
	"slices"

	"crawlrun/internal/eval"
	"crawlrun/internal/value"
)

// maxItems is the most items that `for` may bring a page to.
const maxItems = 1_000_000

// withLocals lets expressions read the names of a `for`, beside those of an enclosing one.
func withLocals(names eval.Names, combinations *eval.Combinations) eval.Names {
	locals := map[string]eval.Members{}
	maps.Copy(locals, names.Locals)
	for _, name := range combinations.Names() {
		locals[name] = nil
	}
	names.Locals = locals
	return names
}

// readCombinations makes an item of the current row for each combination of `for`.
func (r *itemReader) readCombinations(it *item) error {
	if r.out.isEmpty && it.each == nil {
		return nil
	}
	grid, err := it.combinations.Open(r.scope)
	switch {
	case err != nil && r.fields.matchesNothing(it.fields):
		r.trace.dropped(it, "none of its selectors matched")
		return nil
	case err != nil:
		return fmt.Errorf("item %s: %w", it.name.Value, err)
	case grid.Len() == 0:
		r.trace.dropped(it, "its `for` has no values")
	case it.src.Max == 0 && grid.Len() > maxItems-r.tried:
		return it.tooMany()
	}
	outer := r.cursor.counted
	r.fields.shared = map[*field]sharedValue{}
	for i := 0; i < grid.Len() && err == nil && !r.isFull(it); i++ {
		if r.tried++; r.tried > maxItems {
			err = it.tooMany()
			break
		}
		if r.scope.Locals = grid.At(i); it.each == nil {
			r.cursor.counted.number = i + 1
		}
		if it.forReadsContent {
			r.out.fingerprint.add(value.Object(r.scope.Locals))
		}
		err = r.read(it)
	}
	r.scope.Locals, r.fields.shared, r.cursor.counted = nil, nil, outer
	return err
}

func (it *item) tooMany() error {
	err := fmt.Errorf("the `for` of item %s (%s) has over %d combinations on one page; narrow it", it.name.Value, line(it.name.Pos), maxItems)
	return &failure{reason: "too many items", noRetry: true, err: err}
}

// sharedValue is what a field gave for a row's first combination, and how many selectors found something for it.
type sharedValue struct {
	value any
	hits  int
}

// markShared marks the fields that are the same for each combination, since each may search the whole page.
func markShared(fields []*field) {
	for i, f := range fields {
		varies := f.uses&(eval.NameLocal|eval.NameRowNo) != 0 ||
			f.uses&eval.NameItem != 0 && slices.ContainsFunc(fields[:i], func(earlier *field) bool { return !earlier.isShared })
		f.isShared = !varies
	}
}

// readShared is read, done once for all the combinations of a row.
func (r *fieldReader) readShared(f *field) (any, error) {
	if known, ok := r.shared[f]; ok {
		r.cursor.hits += known.hits
		return known.value, nil
	}
	hits := r.cursor.hits
	val, err := r.read(f)
	if err == nil {
		r.shared[f] = sharedValue{val, r.cursor.hits - hits}
	}
	return val, err
}
