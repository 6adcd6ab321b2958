package tasktable

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"crawlrun/internal/sqldb"
	"crawlrun/internal/value"
	"crawlrun/internal/xslices"
)

// ender writes the endings of tasks to their rows.
type ender struct {
	rows     *taskRows
	progress *progress
	failed   *failedList
	values   *rowValues
}

// end uses one transaction, unless a trigger rolls that back. Then it halves
// the transactions, as it otherwise halves statements, to find the rows at fault.
func (e *ender) end(ctx context.Context, run value.Run, endings []Ending) (refusals []Refusal, err error) {
	var changes []*change
	now, byID := time.Now(), map[string]*change{}
	for _, ending := range endings {
		// The last ending of a task wins.
		if byID[ending.ID] == nil {
			byID[ending.ID] = &change{}
			changes = append(changes, byID[ending.ID])
		}
		*byID[ending.ID] = change{ending: ending, id: e.rows.idOf(ending.Row), run: run, at: now}
	}
	err = e.writeWithFallback(changes, func(changes []*change) (*sqldb.Refusal, error) {
		err := e.progress.commit(ctx, e.progress.batch.done, func(tx *sql.Tx, counts *Counts) error {
			for chunk := range slices.Chunk(changes, maxIDs) {
				if err := e.write(ctx, tx, chunk, counts); err != nil {
					return err
				}
			}
			return nil
		})
		if rolledBack, ok := errors.AsType[*sqldb.RolledBack](err); ok {
			return rolledBack.Refusal, nil
		}
		return nil, err
	})
	if err != nil {
		return nil, err
	}
	for _, c := range changes {
		if c.refused != "" {
			refusals = append(refusals, Refusal{c.ending.ID, c.refused})
		}
	}
	return refusals, nil
}

// writeWithFallback finds each change that try refuses, and tries it again with less to write.
func (e *ender) writeWithFallback(changes []*change, try func([]*change) (*sqldb.Refusal, error)) error {
	tryRange := func(start, end int) (*sqldb.Refusal, error) { return try(changes[start:end]) }
	return sqldb.Bisect(0, len(changes), tryRange, func(i int, why *sqldb.Refusal) error {
		if !e.values.fallBack(changes[i], why.Message) {
			return fmt.Errorf("task %s cannot even be set to -1: %w", changes[i].ending.ID, why)
		}
		return e.writeWithFallback(changes[i:i+1], try)
	})
}

func (e *ender) write(ctx context.Context, tx *sql.Tx, changes []*change, counts *Counts) error {
	ids := xslices.Map(changes, (*change).rowID)
	states, err := e.rows.lockStates(ctx, tx, ids)
	if err != nil {
		return err
	}
	listedIDs, _, err := e.failed.read(ctx, tx, e.failed.among(ids))
	if err != nil {
		return err
	}
	listed := map[string]bool{}
	for _, id := range listedIDs {
		listed[value.Text(id)] = true
	}
	var live []*change
	for _, c := range changes {
		c.listed = listed[c.ending.ID]
		if from, ok := states[c.ending.ID]; ok && (from != stateFailed || c.listed) {
			e.values.compute(c)
			live = append(live, c)
		}
	}
	for _, alike := range byShape(e.rows.db, live) {
		if err := e.writeWithFallback(alike, func(alike []*change) (*sqldb.Refusal, error) { return e.update(ctx, tx, alike) }); err != nil {
			return err
		}
	}
	for _, c := range live {
		counts.move(states[c.ending.ID], c.state)
	}
	return e.failed.update(ctx, tx, live)
}

// update makes changes of one shape in one statement. A column whose value differs among them gets a CASE.
func (e *ender) update(ctx context.Context, tx *sql.Tx, alike []*change) (*sqldb.Refusal, error) {
	r, set := e.rows, slices.Clone(alike[0].set)
	for i, a := range set {
		if slices.ContainsFunc(alike, func(c *change) bool { return c.set[i].value != a.value }) {
			cases := statement{text: "CASE " + r.id + strings.Repeat(" WHEN ? THEN ?", len(alike)) + r.db.CaseEnd(a.column)}
			for _, c := range alike {
				cases.args = append(cases.args, r.idArg(c.id), c.set[i].value)
			}
			set[i].value = cases
		}
	}
	s := r.setState(alike[0].state, r.among(xslices.Map(alike, (*change).rowID)), set...)
	return r.db.Try(ctx, tx, s.text, s.args...)
}

// byShape gathers the changes that one statement can make: the same state, the
// same columns, and not too many bytes. Floats are kept apart, since one of them
// in a CASE turns its other numbers to floats.
func byShape(db *sqldb.DB, changes []*change) [][]*change {
	type usage struct{ at, bytes, args int }
	var groups [][]*change
	open := map[string]usage{}
	for _, c := range changes {
		shape := fmt.Sprint(c.state)
		for _, a := range c.set {
			_, float := a.value.(float64)
			shape += fmt.Sprintf(" %q%t", a.column, float)
		}
		bytes, args := c.size(), 1+2*len(c.set)
		f, ok := open[shape]
		if !ok || f.bytes+bytes > maxValueBytes(db) || f.args+args > db.MaxArgs {
			f, groups = usage{at: len(groups)}, append(groups, nil)
		}
		groups[f.at] = append(groups[f.at], c)
		open[shape] = usage{f.at, f.bytes + bytes, f.args + args}
	}
	return groups
}

// maxValueBytes is the bytes of values that fit in a statement, even if each is escaped.
func maxValueBytes(db *sqldb.DB) int { return db.MaxBytes / 2 }
