package tasktable

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"crawlrun/internal/sqldb"
	"crawlrun/internal/value"
)

const (
	// windowRows is how many rows one statement may have to read.
	windowRows = 50_000
	// listedIDs is how many ids one statement names.
	listedIDs = 1000
	// noState stands for NULL, and for whatever else is no whole number.
	noState = math.MinInt
)

// window is the ids in (after, upTo], in the table's own order. A nil end is open.
type window struct{ after, upTo any }

// walk is where in the table work is looked for.
type walk struct {
	size int
	// ahead is the next window that may hold rows to do, or nil past the last.
	ahead *window
	// tail is where the last window begins, since new rows mostly land there.
	// patrol goes round the other windows, one for each look.
	tail, patrol any
	// ranked has the next ids by order_by, and rankedAll says that there were no more.
	ranked    []any
	rankedAll bool
}

// idArg keeps an id beyond int64 a number: as text, MySQL may compare it as a double.
func (t *Table) idArg(id any) any {
	if d, ok := id.(value.Decimal); ok {
		if n, err := strconv.ParseUint(d.String(), 10, 64); err == nil {
			return n
		}
	}
	return t.db.Arg(id)
}

// among is the condition for the rows with these ids.
func (t *Table) among(ids []any) statement {
	s := statement{text: t.id + " IN (" + sqldb.Placeholders(len(ids)) + ")", args: make([]any, len(ids))}
	for i, id := range ids {
		s.args[i] = t.idArg(id)
	}
	return s
}

// within is the condition for the rows of a window.
func (t *Table) within(w window) statement {
	s := statement{text: t.id + " IS NOT NULL"}
	if w.after != nil {
		s = statement{t.id + " > ?", []any{t.idArg(w.after)}}
	}
	if w.upTo != nil {
		s = statement{s.text + " AND " + t.id + " <= ?", append(s.args, t.idArg(w.upTo))}
	}
	return s
}

// ours narrows a condition to the rows that the spec's `where` takes.
func (t *Table) ours(s statement) statement {
	if t.where.text == "" {
		return s
	}
	// The line break ends a comment at the end of the user's text.
	return statement{s.text + " AND (" + t.where.text + "\n)", slices.Concat(s.args, t.where.args)}
}

// between puts text on both sides of s.
func (s statement) between(before, after string) statement {
	return statement{before + s.text + after, s.args}
}

func (t *Table) windowAfter(ctx context.Context, after any) (window, error) {
	w := window{after: after}
	rows, err := t.query(ctx, t.db, t.within(w).between(
		"SELECT "+t.id+" AS id FROM "+t.name+" WHERE ",
		fmt.Sprintf(" ORDER BY %s LIMIT 1 OFFSET %d", t.id, t.size-1)))
	if len(rows) > 0 {
		w.upTo = rows[0]["id"]
	}
	return w, err
}

func (t *Table) eachWindow(ctx context.Context, visit func(window) error) error {
	for after := any(nil); ; {
		w, err := t.windowAfter(ctx, after)
		if err == nil {
			err = visit(w)
		}
		if err != nil || w.upTo == nil {
			return err
		}
		after = w.upTo
	}
}

// look checks the last window and one other for a row in one of the states, and
// moves ahead there if it finds one.
func (t *Table) look(ctx context.Context, states string) (bool, error) {
	found, next, err := t.lookAfter(ctx, t.tail, states)
	if next != nil {
		t.tail = next
	}
	if found || err != nil || t.tail == nil {
		return found, err
	}
	found, t.patrol, err = t.lookAfter(ctx, t.patrol, states)
	return found, err
}

func (t *Table) lookAfter(ctx context.Context, after any, states string) (found bool, next any, err error) {
	w, err := t.windowAfter(ctx, after)
	if err != nil {
		return false, after, err
	}
	rows, err := t.query(ctx, t.db, t.ours(t.within(w)).between(
		"SELECT 1 FROM "+t.name+" WHERE "+t.state+" IN ("+states+") AND ", " LIMIT 1"))
	if err != nil {
		return false, after, err
	}
	if len(rows) > 0 {
		t.ahead = &w
		return true, after, nil
	}
	return false, w.upTo, nil
}

func stateOf(value any) int {
	switch v := value.(type) {
	case int:
		return v
	case float64:
		if v == math.Trunc(v) {
			return int(v)
		}
	}
	return noState
}

func intOf(value any) int {
	n, _ := value.(int)
	return n
}
