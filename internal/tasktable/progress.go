package tasktable

import (
	"cmp"
	"context"
	"database/sql"
	"time"

	"crawlrun/internal/sqldb"
	"crawlrun/internal/xslices"
)

// Counts is the rows that `where` takes, by state. Rows that others add or
// change are counted for certain only at the next sweep.
type Counts struct {
	Total, Todo, Doing, Done, Failed, Other int64
}

func (c *Counts) of(state int) *int64 {
	switch state {
	case stateTodo:
		return &c.Todo
	case stateDoing:
		return &c.Doing
	case stateDone:
		return &c.Done
	case stateFailed:
		return &c.Failed
	}
	return &c.Other
}

// move counts a change of state. A row that was not counted before has been added since.
func (c *Counts) move(from, to int) {
	if n := c.of(from); *n > 0 {
		*n--
	} else {
		c.Total++
	}
	*c.of(to)++
}

// progress is the current batch and its counts. Every write goes through it,
// so that the counts are known to be stale when one fails.
type progress struct {
	fence *sqldb.Fence
	// records is nil, and batch zero, for a spec without `batch`.
	records *records
	zone    sqldb.Zone
	// tallies is nil only if there are no batches, and the database's user may not create its table.
	tallies *tallyLog
	// run stands for a batch's id in tallies, where there are no batches.
	run int

	batch record
	// counts is right only while counted is set.
	counts  Counts
	counted bool
}

// write runs work in a fenced transaction.
func (p *progress) write(ctx context.Context, work func(*sql.Tx) error) error {
	err := p.fence.Tx(ctx, work)
	p.counted = p.counted && err == nil
	return err
}

func (p *progress) exec(ctx context.Context, s statement) error {
	return p.write(ctx, func(tx *sql.Tx) error { return s.exec(ctx, tx) })
}

// commit runs work, and records the counts that it leaves in the same transaction.
func (p *progress) commit(ctx context.Context, done bool, work func(*sql.Tx, *Counts) error) error {
	counts := p.counts
	err := p.write(ctx, func(tx *sql.Tx) error {
		if err := work(tx, &counts); err != nil || p.records == nil {
			return err
		}
		return p.records.update(ctx, tx, p.batch.id, counts, done, wallOf(time.Now(), p.zone))
	})
	if err == nil {
		p.counts, p.batch.done, p.batch.resetting = counts, done, false
	}
	return err
}

// logTaken records that tasks begin again from their first request.
func (p *progress) logTaken(ctx context.Context, tx *sql.Tx, ids []string, named bool) error {
	if p.tallies == nil {
		return nil
	}
	return p.tallies.log(ctx, tx, p.tallyID(), tasksTaken, Tally{Tasks: xslices.Map(ids, TaskKey), Named: named})
}

func (p *progress) tallyID() int { return cmp.Or(p.batch.id, p.run) }

// save records the counts as they stand.
func (p *progress) save(ctx context.Context, done bool) error {
	if p.records == nil {
		return nil
	}
	return p.commit(ctx, done, func(*sql.Tx, *Counts) error { return nil })
}
