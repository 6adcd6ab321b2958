package tasktable

import (
	"context"

	"crawlrun/internal/sqldb"
)

// A Watch looks for rows to do in a table that had none. It only reads, and keeps no connection.
type Watch struct{ batches *Batches }

// Watch takes the place of the table, which must not be used again.
func (t *Table) Watch() *Watch { return &Watch{t.Batches} }

// Follow makes the table go on from the one that w was. tasks.add then runs again only for a
// new batch: one that queues rows each time would else make each run call for the next.
func (t *Table) Follow(w *Watch) { t.Batches.added = w != nil && w.batches.added }

// Poll reads as much of the table as a repeated Batches.Next does, and reports whether a row there is not ended.
func (w *Watch) Poll(ctx context.Context, db *sqldb.DB) (found bool, err error) {
	b := w.batches
	b.rows.db, b.cursor.ahead = db, nil
	if err = b.bindWhere(); err == nil {
		err = b.cursor.poll(ctx, "0, 2")
	}
	return b.cursor.ahead != nil, b.rows.wrap("looking for tasks in", err)
}
