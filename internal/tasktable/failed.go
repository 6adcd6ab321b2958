package tasktable

import (
	"context"
	"database/sql"
	"encoding/hex"
	"slices"

	"crawlrun/internal/dedup"
	"crawlrun/internal/sqldb"
	"crawlrun/internal/value"
	"crawlrun/internal/xslices"
)

// listTable has every row that the runner put at -1, for all task tables of a
// database. again says that the next batch tries the row again. Ids of any type
// and length are kept in their binary form, and found by a digest of that.
const (
	listTable  = "crawlrun_failed_tasks"
	listFormat = 1
)

var listColumns = []value.Column{
	{Name: "task_state", Type: "string"}, {Name: "digest", Type: "string"}, {Name: "format", Type: "int"},
	{Name: "task_id", Type: sqldb.Bytes}, {Name: "again", Type: "int"},
}

// failedList is one task table's entries in listTable.
type failedList struct {
	rows     *taskRows
	progress *progress
	// owner names the table and its state column, since crawls may share a table and keep a state each.
	owner string
	// cleared empties a row's error text.
	cleared []assignment
}

func digestOf(id any) any {
	key := dedup.Of(value.AppendValue(nil, id))
	return hex.EncodeToString(key[:])
}

// among is the condition for the entries of these ids.
func (l *failedList) among(ids []any) statement {
	return sqlf("task_state = %s AND digest IN (%s)", bound(l.owner), bound(xslices.Map(ids, digestOf)...))
}

// read gives the ids of the entries that meet a condition, and the last digest.
func (l *failedList) read(ctx context.Context, q sqldb.Querier, condition statement) (ids []any, last string, err error) {
	rows, err := l.rows.db.ReadAll(ctx, q, "SELECT digest, format, task_id FROM "+listTable+" WHERE "+condition.text, condition.args...)
	for _, row := range rows {
		stored, _ := row["task_id"].(string)
		id, _, err := value.ReadValue([]byte(stored))
		if err != nil || row["format"] != listFormat {
			return nil, "", otherVersion(listTable, l.rows.db)
		}
		ids, last = append(ids, id), value.Text(row["digest"])
	}
	return ids, last, err
}

func (l *failedList) remove(ctx context.Context, tx *sql.Tx, ids []any) error {
	if len(ids) == 0 {
		return nil
	}
	return sqlf("DELETE FROM %s WHERE %s", listTable, l.among(ids)).exec(ctx, tx)
}

// update makes the list agree with changes that have been written.
func (l *failedList) update(ctx context.Context, tx *sql.Tx, changes []*change) error {
	var recovered []any
	var entries [][]any
	for _, c := range changes {
		if c.state == stateFailed {
			entries = append(entries, []any{l.owner, digestOf(c.id), listFormat, value.AppendValue(nil, c.id), asInt(c.again)})
		} else if c.listed {
			recovered = append(recovered, c.id)
		}
	}
	if err := l.remove(ctx, tx, recovered); err != nil {
		return err
	}
	columns := sqldb.Names(listColumns)
	return l.rows.db.Upsert(listTable, columns, columns[:2], columns[2:]).WriteAll(ctx, tx, entries)
}

// retry sets to 0 the rows that are at -1 only because a request failed. If the
// table refuses to have their error text cleared, they keep it.
func (l *failedList) retry(ctx context.Context) error {
	for last := ""; ; {
		ids, next, err := l.read(ctx, l.rows.db, sqlf("task_state = %s AND digest > %s AND again = 1 ORDER BY digest LIMIT %d", bound(l.owner), bound(last), maxIDs))
		if err != nil || len(ids) == 0 {
			return err
		}
		if err = l.reset(ctx, ids, l.cleared); sqldb.Refused(err) != nil {
			err = l.reset(ctx, ids, nil)
		}
		if err != nil {
			return err
		}
		last = next
	}
}

func (l *failedList) reset(ctx context.Context, ids []any, set []assignment) error {
	r := l.rows
	return l.progress.write(ctx, func(tx *sql.Tx) error {
		if err := r.setState(stateTodo, r.inState(stateFailed, r.filtered(r.among(ids))), set...).exec(ctx, tx); err != nil {
			return err
		}
		// A row that is still at -1 lies outside `where`, and waits for the crawl that takes it.
		states, err := r.lockStates(ctx, tx, ids)
		if err != nil {
			return err
		}
		return l.remove(ctx, tx, slices.DeleteFunc(slices.Clone(ids), func(id any) bool { return states[value.Text(id)] == stateFailed }))
	})
}
