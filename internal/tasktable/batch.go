package tasktable

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"crawlrun/internal/eval"
	"crawlrun/internal/value"
)

// Batch is one round over the table. Without `batch` it is zero.
type Batch struct {
	ID int
	// Deadline is when the next batch is due.
	Date, Deadline time.Time
}

// Due says whether there is work.
type Due struct {
	// Work says that Open should be called now, and New that it will begin a batch.
	Work, New bool
	// Batch is the last one. Its ID is 0 if there has been none.
	Batch Batch
}

// Next says whether there is work: an open batch, one that is due, or rows that
// reopen the last. Its first call runs `add` and reads the whole table; later
// ones are cheap enough to poll.
func (t *Table) Next(ctx context.Context) (Due, error) {
	now, err := t.load(ctx)
	if err != nil {
		return Due{}, err
	}
	due := Due{Batch: t.public(), New: t.isDue(now)}
	if due.Work = due.New || t.records != nil && !t.batch.done; due.Work {
		return due, nil
	}
	if err := t.addOnce(ctx); err != nil {
		return Due{}, err
	}
	due.Work, err = t.hasWork(ctx)
	return due, t.failure("looking for tasks in", err)
}

func (t *Table) hasWork(ctx context.Context) (bool, error) {
	if t.counted {
		found, err := t.look(ctx, "0, 2")
		return found || t.ahead != nil, err
	}
	err := t.count(ctx)
	return t.ahead != nil, err
}

// Open begins the batch that is due, or adopts the last, which it reopens if
// rows have been added to it.
func (t *Table) Open(ctx context.Context) (Batch, error) {
	now, err := t.load(ctx)
	if err != nil {
		return Batch{}, err
	}
	if !t.isDue(now) {
		return t.Reopen(ctx)
	}
	err = t.begin(ctx, now)
	t.loaded = err == nil
	return t.public(), err
}

// Reopen is Open for the batch that Next saw, even if another has since fallen due.
func (t *Table) Reopen(ctx context.Context) (Batch, error) {
	err := t.adopt(ctx)
	if err == nil {
		err = t.failure("recording the batch of", t.saveCounts(ctx, t.batch.done && t.ahead == nil))
	}
	return t.public(), err
}

// Resume adopts the batch of a run, whether or not it is done. It reports false
// if a later batch has begun.
func (t *Table) Resume(ctx context.Context, run value.Run) (bool, error) {
	if _, err := t.load(ctx); err != nil || !t.isCurrent(run) {
		return false, err
	}
	return true, t.adopt(ctx)
}

func (t *Table) isCurrent(run value.Run) bool {
	return t.records == nil || t.batch.id != 0 && t.batch.id == run.BatchID && !t.batch.resetting
}

func (t *Table) adopt(ctx context.Context) error {
	if err := t.addOnce(ctx); err != nil {
		return err
	}
	return t.failure("counting the tasks in", t.count(ctx))
}

// load reads the last record, and gives the wall time.
func (t *Table) load(ctx context.Context) (time.Time, error) {
	var last record
	now, err := t.now(ctx)
	if err == nil && t.records != nil {
		last, err = t.records.last(ctx)
	}
	if err == nil {
		err = t.setBatch(last)
	}
	return wallOf(now, t.zone), err
}

func (t *Table) setBatch(b record) error {
	if b.id != t.batch.id || !b.date.Equal(t.batch.date) {
		t.counted = false
	}
	t.batch = b
	err := t.bindWhere()
	t.loaded = err == nil
	return err
}

// bindWhere is called often, since `where` may read the batch and the clock.
func (t *Table) bindWhere() (err error) {
	t.where, err = t.bind(t.plan.where)
	return err
}

func (t *Table) bind(q *eval.SQL) (statement, error) {
	return t.bindFor(q, value.Run{BatchID: t.batch.id, BatchDate: t.public().Date, HasBatch: t.plan.tasks.Batch != nil})
}

func (t *Table) bindFor(q *eval.SQL, run value.Run) (statement, error) {
	text, args, err := q.Bind(&eval.Scope{Run: run})
	return statement{text, t.db.Args(args)}, err
}

func (t *Table) isDue(now time.Time) bool {
	b := t.batch
	return t.records != nil && (b.id == 0 || b.resetting || b.done && !now.Before(b.date.Add(t.plan.tasks.Batch.Every)))
}

func (t *Table) public() Batch {
	b := t.batch
	if b.id == 0 {
		return Batch{}
	}
	return Batch{ID: b.id, Date: sameClock(b.date, t.zone), Deadline: sameClock(b.date.Add(t.plan.tasks.Batch.Every), t.zone)}
}

// begin writes the record before it resets a row, marked as resetting until the
// last row is done. So a crash can leave no row reset under the batch before,
// and no batch open with rows that were not reset.
func (t *Table) begin(ctx context.Context, now time.Time) error {
	every := t.plan.tasks.Batch.Every
	b := record{id: t.batch.id + 1, date: cut(now, every), every: every, resetting: true}
	if t.batch.resetting {
		b.id = t.batch.id
	}
	if err := t.setBatch(b); err != nil {
		return err
	}
	t.added = false
	if err := t.addOnce(ctx); err != nil {
		return err
	}
	err := t.write(ctx, func(tx *sql.Tx) error { return t.records.begin(ctx, tx, b, now) })
	if err == nil && t.plan.tasks.Batch.Reset {
		err = t.reset(ctx, fmt.Sprintf("NOT IN (%d, %d)", stateTodo, stateFailed))
	}
	if err == nil {
		err = t.revive(ctx)
	}
	if err == nil {
		_, err = t.sweep(ctx)
	}
	if err == nil {
		err = t.saveCounts(ctx, false)
	}
	return t.failure("opening a batch of", err)
}

// reset sets to 0 the rows whose state passes test, a window at a time.
func (t *Table) reset(ctx context.Context, test string) error {
	return t.eachWindow(ctx, func(w window) error {
		return t.exec(ctx, t.ours(t.within(w)).between(
			fmt.Sprintf("UPDATE %s SET %s = %d WHERE %[2]s %[4]s AND ", t.name, t.state, stateTodo, test), ""))
	})
}

func (t *Table) addOnce(ctx context.Context) error {
	if t.added || t.plan.add == nil {
		return nil
	}
	add, err := t.bind(t.plan.add)
	if err != nil {
		return err
	}
	if err := t.exec(ctx, add); err != nil {
		return fmt.Errorf("%s: tasks.add failed: %w", t.plan.tasks.Add.Pos, err)
	}
	t.added, t.counted = true, false
	return nil
}

func (t *Table) failure(doing string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s %s: %w", doing, t.info.Name, err)
}
