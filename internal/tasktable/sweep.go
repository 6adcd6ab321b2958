package tasktable

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"crawlrun/internal/value"
)

// count sweeps unless the counts are known.
func (t *Table) count(ctx context.Context) error {
	if t.counted {
		return nil
	}
	_, err := t.sweep(ctx)
	return err
}

// sweep counts every row, moves ahead to the first that is not ended, and
// describes the rows that no batch waits for.
func (t *Table) sweep(ctx context.Context) (strays string, err error) {
	var counts Counts
	var first *window
	odd := map[string]int64{}
	err = t.eachWindow(ctx, func(w window) error {
		rows, err := t.query(ctx, t.db, t.ours(t.within(w)).between(
			"SELECT "+t.state+" AS state, COUNT(*) AS n FROM "+t.name+" WHERE ", " GROUP BY 1"))
		for _, row := range rows {
			state, n := stateOf(row["state"]), int64(intOf(row["n"]))
			counts.Total += n
			*counts.of(state) += n
			if counts.of(state) == &counts.Other {
				odd["state "+describe(row["state"])] += n
			}
		}
		if t.tail = w.after; first == nil && counts.Todo+counts.Doing > 0 {
			first = &w
		}
		return err
	})
	if err == nil {
		err = t.countNameless(ctx, odd)
	}
	if err != nil {
		return "", err
	}
	t.counts, t.counted, t.ahead, t.ranked = counts, true, first, nil
	return t.describeStrays(odd), nil
}

// countNameless counts the rows with no id, which a unique index allows.
func (t *Table) countNameless(ctx context.Context, odd map[string]int64) error {
	s := t.ours(statement{text: "SELECT COUNT(*) FROM " + t.name + " WHERE " + t.id + " IS NULL"})
	var n int64
	err := t.db.QueryRowContext(ctx, s.text, s.args...).Scan(&n)
	if n > 0 {
		odd["a NULL "+t.idColumn] = n
	}
	return err
}

func (t *Table) describeStrays(odd map[string]int64) string {
	const shown = 8
	if len(odd) == 0 {
		return ""
	}
	var parts []string
	for _, what := range slices.Sorted(maps.Keys(odd)) {
		parts = append(parts, fmt.Sprintf("%d with %s", odd[what], what))
	}
	if len(parts) > shown {
		parts = append(parts[:shown], "and more")
	}
	return fmt.Sprintf("%s has rows that are neither to do (0), done (1) nor failed (-1), and they were not waited for: %s",
		t.info.Name, strings.Join(parts, ", "))
}

func describe(val any) string {
	switch v := val.(type) {
	case nil:
		return "NULL"
	case string:
		return fmt.Sprintf("%.20q", v)
	}
	return value.Text(val)
}
