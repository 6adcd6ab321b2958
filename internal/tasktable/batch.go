package tasktable

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"crawlrun/internal/eval"
	"crawlrun/internal/sqldb"
	"crawlrun/internal/value"
)

// Batch is one round over the table. Without `batch` it is zero.
type Batch struct {
	ID int
	// Deadline is when the next batch is due.
	Date, Deadline time.Time
	// Began is when it opened. It is given only under a schedule, where the next batch counts from it.
	Began time.Time
}

// Due says whether there is work.
type Due struct {
	// Work says that Open should be called now, and New that it will begin a batch.
	Work, New bool
	// Batch is the last one. Its ID is 0 if there has been none.
	Batch Batch
	// Stage is that of Batch.
	Stage Stage
}

// Closing is what came of Close. With neither Closed nor WaitingFor, the sweep
// found rows to take.
type Closing struct {
	Closed bool
	// WaitingFor names the crawl that keeps the batch open.
	WaitingFor string
	// Strays describes the rows with a NULL or unknown state, if there are any.
	Strays string
}

// Batches opens and closes the batches of a task table.
type Batches struct {
	plan      *Plan
	rows      *taskRows
	cursor    *cursor
	progress  *progress
	failed    *failedList
	upstreams upstreams
	now       func(context.Context) (time.Time, error)

	// loaded says that progress has the last record, and added that tasks.add has run.
	loaded, added bool
	// period is the last that AddAgain was given, and leavesWaiting what LeaveWaiting was.
	period        time.Time
	leavesWaiting bool
}

// Next says whether there is work: an open batch, one that is due, or rows that
// reopen the last. Its first call runs `add` and reads the whole table; later
// ones are cheap enough to poll.
func (b *Batches) Next(ctx context.Context) (Due, error) {
	now, err := b.load(ctx)
	if err != nil {
		return Due{}, err
	}
	due := Due{Batch: b.Current(), New: b.isDue(now)}
	if due.Batch.ID != 0 && !b.progress.batch.resetting {
		standing, err := b.Standing(ctx, value.Run{BatchID: due.Batch.ID})
		if due.Stage = standing.Stage; err != nil {
			return Due{}, err
		}
	}
	if due.Work = due.New || b.progress.records != nil && !b.progress.batch.done; due.Work {
		return due, nil
	}
	if err := b.addOnce(ctx); err != nil {
		return Due{}, err
	}
	if b.progress.counted {
		err = b.cursor.poll(ctx, "0, 2")
	} else {
		_, err = b.cursor.sweep(ctx)
	}
	due.Work = b.cursor.ahead != nil
	return due, b.rows.wrap("looking for tasks in", err)
}

// Open begins the batch that is due, or adopts the last, which it reopens if
// rows have been added to it.
func (b *Batches) Open(ctx context.Context) (Batch, error) {
	now, err := b.load(ctx)
	if err != nil {
		return Batch{}, err
	}
	if !b.isDue(now) {
		return b.Reopen(ctx)
	}
	err = b.begin(ctx, now)
	b.loaded = err == nil
	return b.Current(), err
}

// Reopen is Open for the batch that Next saw, even if another has since fallen due.
func (b *Batches) Reopen(ctx context.Context) (Batch, error) {
	err := b.adopt(ctx)
	if err == nil {
		err = b.rows.wrap("recording the batch of", b.progress.save(ctx, b.progress.batch.done && b.cursor.ahead == nil))
	}
	return b.Current(), err
}

// TakeOver is Reopen for a run that does not know what the one before it did. The
// tasks that were under way go back to 0. With retryFailed, so do those that the
// next batch would try again, so that their failures are on record if they last.
func (b *Batches) TakeOver(ctx context.Context, retryFailed bool) (Batch, error) {
	if err := b.adopt(ctx); err != nil {
		return Batch{}, err
	}
	p := b.progress
	err := p.write(ctx, func(tx *sql.Tx) error { return p.logTaken(ctx, tx, []string{""}, false) })
	if err == nil && p.counts.Doing > 0 {
		err = b.reset(ctx, "= 2")
	}
	if err == nil && retryFailed {
		err = b.failed.retry(ctx)
	}
	if p.counted = false; err != nil {
		return Batch{}, b.rows.wrap("taking over the tasks in", err)
	}
	return b.Reopen(ctx)
}

// Resume adopts the batch of a run, whether or not it is done. It reports false
// if a later batch has begun.
func (b *Batches) Resume(ctx context.Context, run value.Run) (bool, error) {
	if _, err := b.load(ctx); err != nil || !b.isCurrent(run) {
		return false, err
	}
	return true, b.adopt(ctx)
}

// Close ends the batch if no row is left. The queue and the outbox must be
// idle, since a row in state 2 is taken to be lost, and goes back to 0.
func (b *Batches) Close(ctx context.Context) (Closing, error) {
	if b.leavesWaiting {
		return Closing{Closed: true}, nil // the batch was done, and Retake has left it so
	}
	// An upstream may add rows up to the moment that it finishes, so the sweep
	// proves nothing unless it begins after that.
	if !b.progress.batch.done && len(b.upstreams.crawls) > 0 {
		now, err := b.now(ctx)
		if err != nil {
			return Closing{}, err
		}
		if waitingFor, err := b.upstreams.firstUnfinished(ctx, wallOf(now, b.progress.zone)); err != nil || waitingFor != "" {
			return Closing{WaitingFor: waitingFor}, err
		}
	}
	strays, err := b.cursor.sweep(ctx)
	if counts := &b.progress.counts; err == nil && counts.Doing > 0 {
		if err = b.reset(ctx, "= 2"); err == nil {
			counts.Todo, counts.Doing = counts.Todo+counts.Doing, 0
		}
	}
	closed := b.cursor.ahead == nil
	if err == nil {
		err = b.progress.save(ctx, closed)
	}
	if err != nil || !closed {
		return Closing{}, b.rows.wrap("closing the batch of", err)
	}
	return Closing{Closed: true, Strays: strays}, nil
}

func (b *Batches) isCurrent(run value.Run) bool {
	last := b.progress.batch
	return b.progress.records == nil || last.id != 0 && last.id == run.BatchID && !last.resetting
}

func (b *Batches) isDue(now time.Time) bool {
	last := b.progress.batch
	return b.progress.records != nil && (last.id == 0 || last.resetting || last.done && !now.Before(b.plan.dueAfter(last)))
}

// Current gives the last batch, as it was last read.
func (b *Batches) Current() Batch {
	last, zone := b.progress.batch, b.progress.zone
	if last.id == 0 {
		return Batch{}
	}
	if times := b.plan.times; times != nil {
		return Batch{ID: last.id, Date: times.At(last.date), Deadline: times.At(b.plan.dueAfter(last)), Began: times.At(last.began())}
	}
	return Batch{ID: last.id, Date: zone.At(last.date), Deadline: zone.At(b.plan.dueAfter(last))}
}

func (b *Batches) adopt(ctx context.Context) error {
	if err := b.addOnce(ctx); err != nil {
		return err
	}
	return b.rows.wrap("counting the tasks in", b.cursor.ensureCounts(ctx))
}

// load reads the last record, and gives the wall time.
func (b *Batches) load(ctx context.Context) (time.Time, error) {
	var last record
	now, err := b.now(ctx)
	if err == nil && b.progress.records != nil {
		last, err = b.progress.records.last(ctx)
	}
	if err == nil && b.progress.records != nil && b.progress.records.daysOnly {
		last = b.plan.withTimeOfDay(last)
	}
	if err == nil {
		err = b.setBatch(last)
	}
	return wallOf(now, b.progress.zone), err
}

func (b *Batches) setBatch(next record) error {
	p := b.progress
	p.batch, p.counted = next, p.counted && next.id == p.batch.id && next.date.Equal(p.batch.date)
	err := b.bindWhere()
	b.loaded = err == nil
	return err
}

// bindWhere is called often, since `where` may read the batch and the clock.
func (b *Batches) bindWhere() (err error) {
	b.rows.where, err = b.bind(b.plan.where)
	return err
}

func (b *Batches) bind(q *eval.SQL) (statement, error) {
	return bind(b.rows.db, q, value.Run{BatchID: b.progress.batch.id, BatchDate: b.Current().Date, HasBatch: b.plan.tasks.Batch != nil})
}

// begin writes the record before it resets a row, marked as resetting until the
// last row is done. So a crash can leave no row reset under the batch before,
// and no batch open with rows that were not reset.
func (b *Batches) begin(ctx context.Context, now time.Time) error {
	p, spec := b.progress, b.plan.tasks.Batch
	next := b.plan.opensAt(now)
	next.id, next.resetting = p.batch.id+1, true
	if p.batch.resetting {
		next.id = p.batch.id
	}
	if err := b.setBatch(next); err != nil {
		return err
	}
	b.added = false
	if err := b.addOnce(ctx); err != nil {
		return err
	}
	err := p.exec(ctx, p.tallies.clear())
	if err == nil {
		err = p.write(ctx, func(tx *sql.Tx) error {
			if err := p.tallies.begin(ctx, tx, next.id); err != nil {
				return err
			}
			return p.records.begin(ctx, tx, next, now)
		})
	}
	if err == nil && spec.Reset {
		err = b.reset(ctx, "NOT IN (0, -1)")
	}
	if err == nil {
		err = b.failed.retry(ctx)
	}
	if err == nil {
		_, err = b.cursor.sweep(ctx)
	}
	if err == nil {
		err = p.save(ctx, false)
	}
	return b.rows.wrap("opening a batch of", err)
}

// reset sets to 0 the rows whose state passes test, a window at a time.
func (b *Batches) reset(ctx context.Context, test string) error {
	r := b.rows
	return r.eachWindow(ctx, func(w window) error {
		return b.progress.exec(ctx, r.setState(stateTodo, sqlf("%s %s AND %s", r.state, test, r.filtered(r.within(w)))))
	})
}

// AddAgain has Next run tasks.add and read the whole table once more, unless it has done so for this
// period. It is for a table without batches, whose periods are named by the scheduled times that end them.
func (b *Batches) AddAgain(period time.Time) {
	if !period.Equal(b.period) {
		b.period, b.added, b.progress.counted = period, false, false
	}
}

func (b *Batches) addOnce(ctx context.Context) error {
	if b.added || b.plan.add == nil {
		return nil
	}
	add, err := b.bind(b.plan.add)
	if err != nil {
		return err
	}
	if err := b.progress.exec(sqldb.UserSQL(ctx), add); err != nil {
		return fmt.Errorf("%s: tasks.add failed: %w", b.plan.tasks.Add.Pos, err)
	}
	b.added, b.progress.counted = true, false
	return nil
}
