package tasktable

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"crawlrun/internal/value"
	"crawlrun/internal/xslices"
)

// cursor finds the rows that are to do, and counts all rows, without reading
// the whole table each time.
type cursor struct {
	rows     *taskRows
	progress *progress
	orderBy  string
	refill   int

	// ahead is the next window that may hold rows to do, or nil past the last.
	ahead *window
	// tail is where the last window begins, since new rows mostly land there.
	// roundRobin goes through the other windows, one for each poll.
	tail, roundRobin any
	// ranked has the next ids by order_by, and rankedAll says that there were no more.
	ranked    []any
	rankedAll bool
}

// next gives up to n rows to do, and what ahead must become once they are taken.
func (c *cursor) next(ctx context.Context, n int) (rows []map[string]any, ahead *window, err error) {
	if err = c.ensureCounts(ctx); err == nil && c.ahead == nil {
		err = c.poll(ctx, "0")
	}
	if err != nil || c.ahead == nil {
		return nil, nil, err
	}
	if c.orderBy != "" {
		return c.nextInOrder(ctx, n)
	}
	w := *c.ahead
	switch rows, err = c.rows.firstIn(ctx, &w, stateTodo, n); {
	case len(rows) == n:
		ahead = &window{after: c.rows.idOf(rows[n-1]), upTo: w.upTo}
	case w.upTo != nil:
		ahead = &window{after: w.upTo}
	default:
		c.tail = w.after
	}
	return rows, ahead, err
}

// nextInOrder must consider every row, so it is only as fast as its index. It
// ranks a whole refill at once. If it finds fewer rows than that, it ranks
// again only after a poll has found one.
func (c *cursor) nextInOrder(ctx context.Context, n int) (rows []map[string]any, ahead *window, err error) {
	r := c.rows
	if len(c.ranked) == 0 {
		want := max(n, c.refill)
		if rows, err = r.first(ctx, r.id, r.inState(stateTodo, r.within(window{})), c.orderBy, want); len(rows) == 0 {
			return nil, nil, err
		}
		c.ranked, c.rankedAll = xslices.Map(rows, r.idOf), len(rows) < want
	}
	ids := c.ranked[:min(n, maxIDs, len(c.ranked))]
	if c.ranked = c.ranked[len(ids):]; len(c.ranked) > 0 || !c.rankedAll {
		ahead = c.ahead
	}
	rows, err = r.first(ctx, "*", r.inState(stateTodo, r.among(ids)), c.orderBy, n)
	return rows, ahead, err
}

// poll checks the last window and one other for a row in one of the states, and
// moves ahead there if it finds one.
func (c *cursor) poll(ctx context.Context, states string) error {
	r := c.rows
	for _, after := range []*any{&c.tail, &c.roundRobin} {
		w, err := r.windowAfter(ctx, *after)
		if err != nil {
			return err
		}
		found, err := r.query(ctx, sqlf("SELECT 1 FROM %s WHERE %s IN (%s) AND %s LIMIT 1", r.table, r.state, states, r.filtered(r.within(w))))
		switch {
		case err != nil:
			return err
		case len(found) > 0:
			c.ahead = &w
			return nil
		case w.upTo != nil || after == &c.roundRobin:
			// Past the last window the tail stays, and the round robin starts over.
			*after = w.upTo
		}
		if c.tail == nil {
			break // the table is one window
		}
	}
	return nil
}

// ensureCounts sweeps unless the counts are known.
func (c *cursor) ensureCounts(ctx context.Context) (err error) {
	if !c.progress.counted {
		_, err = c.sweep(ctx)
	}
	return err
}

// sweep counts every row, and moves ahead to the first that is not ended. It
// describes the strays: rows with no id or an unknown state, which no batch waits for.
func (c *cursor) sweep(ctx context.Context) (string, error) {
	var counts Counts
	var first *window
	r, strays := c.rows, map[string]int64{}
	err := r.eachWindow(ctx, func(w window) error {
		rows, err := r.query(ctx, sqlf("SELECT %s AS state, COUNT(*) AS n FROM %s WHERE %s GROUP BY 1", r.state, r.table, r.filtered(r.within(w))))
		for _, row := range rows {
			n, _ := row["n"].(int)
			count := counts.of(stateOf(row["state"]))
			if counts.Total, *count = counts.Total+int64(n), *count+int64(n); count == &counts.Other {
				strays["state "+describe(row["state"])] += int64(n)
			}
		}
		if c.tail = w.after; first == nil && counts.Todo+counts.Doing > 0 {
			first = &w
		}
		return err
	})
	var noID int64 // a unique index allows NULL
	if s := r.filtered(sqlf("SELECT COUNT(*) FROM %s WHERE %s IS NULL", r.table, r.id)); err == nil {
		err = r.db.QueryRowContext(ctx, s.text, s.args...).Scan(&noID)
	}
	if err != nil {
		return "", err
	}
	if noID > 0 {
		strays["a NULL "+r.idColumn] = noID
	}
	c.progress.counts, c.progress.counted, c.ahead, c.ranked = counts, true, first, nil
	return describeStrays(r.name, strays), nil
}

func describeStrays(table string, strays map[string]int64) string {
	const shown = 8
	if len(strays) == 0 {
		return ""
	}
	var parts []string
	for _, what := range slices.Sorted(maps.Keys(strays)) {
		parts = append(parts, fmt.Sprintf("%d with %s", strays[what], what))
	}
	if len(parts) > shown {
		parts = append(parts[:shown], "and more")
	}
	return table + " has rows that are neither to do (0), done (1) nor failed (-1), and they were not waited for: " + strings.Join(parts, ", ")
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
