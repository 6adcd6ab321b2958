package tasktable

import (
	"bytes"
	"compress/flate"
	"context"
	"database/sql"
	"encoding/binary"
	"encoding/gob"
	"fmt"
	"math"

	"crawlrun/internal/dedup"
	"crawlrun/internal/sqldb"
	"crawlrun/internal/value"
)

// tallyTable is a log of each task table's latest batch, or with no batches its latest run: which tasks were taken,
// and what their pages added to the run's counters. The counters only ever grow,
// and start again with each run, so once a task is redone or the batch is taken
// over, the batch's figures have to be counted again from here.
const (
	tallyTable  = "crawlrun_tallies"
	tallyFormat = 1
)

var tallyColumns = []value.Column{
	{Name: "batch_table", Type: "string"}, {Name: "seq", Type: "int"}, {Name: "format", Type: "int"},
	{Name: "batch_id", Type: "int"}, {Name: "event", Type: "string"}, {Name: "data", Type: sqldb.Bytes},
}

// The events of the log. Pages that belong to no task are logged under the task
// "", which is taken when a run begins the batch or takes it over.
const (
	batchBegun  = "begun"
	tasksTaken  = "taken"
	pagesStored = "stored"
)

// Tally is what a group of pages added to the counters.
type Tally struct {
	// First is the ID of the first page. If a crash has the group written again,
	// perhaps with fewer or more pages, that Tally replaces this one.
	First dedup.Key
	// Tasks has the TaskKey of each page, and Added the counters to which each
	// added one, as indexes into Counters.
	Tasks    []uint64
	Added    [][]int
	Counters []string
	// Named says that Retake took the tasks.
	Named bool
}

// TaskKey stands for a task's id in a Tally.
func TaskKey(id string) uint64 {
	key := dedup.Of([]byte(id))
	return binary.BigEndian.Uint64(key[:])
}

// tallyLog is one crawl's rows of tallyTable.
type tallyLog struct {
	db *sqldb.DB
	// name is that of the batch record table or, with no batches, is made from the queue's key.
	name string
}

// createTallies gives nil for a crawl without batches whose user may create no table. Such
// a crawl does not otherwise need the log, and so goes on, but counts a task each time that it is crawled.
func (p *Plan) createTallies(ctx context.Context, db *sqldb.DB) (*tallyLog, error) {
	err := db.Create(ctx, tallyTable, tallyColumns, []string{"batch_table", "seq"})
	if batch := p.tasks.Batch; batch != nil {
		return &tallyLog{db, batch.Table}, err
	}
	log := &tallyLog{db, "runs of " + p.key}
	if err == nil {
		_, err = db.ExecContext(ctx, "DELETE FROM "+tallyTable+" WHERE 1 = 0")
	}
	if sqldb.Denied(err) {
		return nil, nil //nolint:nilnil // as the comment says
	}
	return log, err
}

// TallyRun says which run the tasks are counted for, where there are no batches. isNew forgets the runs before it.
func (b *Batches) TallyRun(ctx context.Context, runID string, isNew bool) error {
	p := b.progress
	if p.records != nil || p.tallies == nil {
		return nil
	}
	if p.run = int(TaskKey(runID) % math.MaxInt32); !isNew {
		return nil
	}
	err := p.exec(ctx, p.tallies.clear())
	if err == nil {
		err = p.write(ctx, func(tx *sql.Tx) error { return p.tallies.begin(ctx, tx, p.run) })
	}
	return b.rows.wrap("counting the pages of", err)
}

func (r *tallyLog) begin(ctx context.Context, tx *sql.Tx, id int) error {
	return r.log(ctx, tx, id, batchBegun, Tally{Tasks: []uint64{TaskKey("")}})
}

// log adds an event. One that takes tasks has only Tasks and Named in its Tally.
func (r *tallyLog) log(ctx context.Context, tx *sql.Tx, id int, event string, t Tally) error {
	var data bytes.Buffer
	packer, _ := flate.NewWriter(&data, flate.BestSpeed) // the level is valid
	if err := gob.NewEncoder(packer).Encode(t); err != nil {
		return err
	}
	_ = packer.Close() // it writes to memory
	var last int64
	if err := tx.QueryRowContext(ctx, "SELECT COALESCE(MAX(seq), 0) FROM "+tallyTable+" WHERE batch_table = ?", r.name).Scan(&last); err != nil {
		return err
	}
	return r.db.Upsert(tallyTable, sqldb.Names(tallyColumns), nil, nil).WriteAll(ctx, tx, [][]any{{r.name, last + 1, tallyFormat, id, event, data.Bytes()}})
}

// clear needs a transaction of its own. It also locks the rows of other crawls
// beside its own, so two that went on to insert could deadlock.
func (r *tallyLog) clear() statement {
	return sqlf("DELETE FROM %s WHERE batch_table = %s", tallyTable, bound(r.name))
}

// replay visits a batch's events, from the last to the first, but for one kind.
func (r *tallyLog) replay(ctx context.Context, id int, except string, visit func(event string, t Tally)) error {
	query := "SELECT seq, format, event, data FROM " + tallyTable + " WHERE batch_table = ? AND batch_id = ? AND event <> ? AND seq < ? ORDER BY seq DESC LIMIT 100"
	for before := any(math.MaxInt); ; {
		rows, err := r.db.ReadAll(ctx, r.db, query, r.name, id, except, before)
		if err != nil || len(rows) == 0 {
			return err
		}
		for _, row := range rows {
			if row["format"] != tallyFormat {
				return otherVersion(tallyTable, r.db)
			}
			var t Tally
			data, _ := row["data"].(string)
			if err := gob.NewDecoder(flate.NewReader(bytes.NewBufferString(data))).Decode(&t); err != nil {
				return fmt.Errorf("%s cannot be read; delete its rows for %s: %w", tallyTable, r.name, err)
			}
			visit(value.Text(row["event"]), t)
			before = row["seq"]
		}
	}
}

// LogPages records a Tally for the current batch.
func (b *Batches) LogPages(ctx context.Context, t Tally) error {
	p := b.progress
	if p.tallies == nil {
		return nil
	}
	err := p.write(ctx, func(tx *sql.Tx) error { return p.tallies.log(ctx, tx, p.tallyID(), pagesStored, t) })
	return b.rows.wrap("counting the pages of", err)
}

// Recount counts the current batch's pages, and what they added, with each task
// once: its pages are those of the last time that it was taken, and the rest is
// from the last time that it stored anything, since those rows still stand.
// counts is nil if no task was taken twice, or if the log misses the batch's start.
func (b *Batches) Recount(ctx context.Context) (pages int64, counts map[string]int64, err error) {
	r, id := b.progress.tallies, b.progress.tallyID()
	twice, err := b.progress.takenTwice(ctx)
	if err != nil || len(twice) == 0 {
		return 0, nil, b.rows.wrap("counting the pages of", err)
	}
	type history struct{ retaken, stored, replaced bool }
	redone := map[uint64]history{}
	for task := range twice {
		redone[task] = history{}
	}
	counts, groups := map[string]int64{}, map[dedup.Key]bool{}
	err = r.replay(ctx, id, batchBegun, func(event string, t Tally) {
		if event == pagesStored && groups[t.First] {
			return
		}
		groups[t.First] = true
		for i, task := range t.Tasks {
			h, isRedone := redone[task]
			if event == tasksTaken {
				h.retaken, h.replaced = true, h.stored
			} else if !h.replaced {
				if !h.retaken {
					pages++
				}
				for _, counter := range t.Added[i] {
					counts[t.Counters[counter]]++
					h.stored = true
				}
			}
			if isRedone {
				redone[task] = h
			}
		}
	})
	return pages, counts, b.rows.wrap("counting the pages of", err)
}
