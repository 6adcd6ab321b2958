package tasktable

import (
	"context"
	"database/sql"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"crawlrun/internal/dedup"
	"crawlrun/internal/sqldb"
	"crawlrun/internal/value"
)

// The list has every row that the runner put at -1, for all task tables of a
// database. again says that the next batch tries the row again. Ids of any type
// and length are kept in eval's binary form, and found by its digest.
const (
	listTable  = "crawlrun_failed_tasks"
	listFormat = 1
)

func createList(ctx context.Context, db *sqldb.DB) error {
	columns := []value.Column{
		{Name: "task_state", Type: "string"}, {Name: "digest", Type: "string"}, {Name: "format", Type: "int"},
		{Name: "task_id", Type: sqldb.Bytes}, {Name: "again", Type: "int"},
	}
	return db.Create(ctx, listTable, columns, []string{"task_state", "digest"})
}

// owner includes the column, since crawls may share a table and keep a state each.
func (t *Table) owner() string {
	return strings.ToLower(t.plan.tasks.State) + " of " + t.info.Name
}

func digestOf(id any) string {
	key := dedup.Of(value.AppendValue(nil, id))
	return hex.EncodeToString(key[:])
}

func (t *Table) entries(ids []any) statement {
	s := statement{" FROM " + listTable + " WHERE task_state = ? AND digest IN (" + sqldb.Placeholders(len(ids)) + ")", []any{t.owner()}}
	for _, id := range ids {
		s.args = append(s.args, digestOf(id))
	}
	return s
}

// readList gives the ids of the entries that from chooses, and the last digest.
func (t *Table) readList(ctx context.Context, q sqldb.Querier, from statement) (ids []any, last string, err error) {
	rows, err := t.query(ctx, q, from.between("SELECT digest, format, task_id", ""))
	for _, row := range rows {
		stored, _ := row["task_id"].(string)
		id, _, err := value.ReadValue([]byte(stored))
		if err != nil || intOf(row["format"]) != listFormat {
			return nil, "", fmt.Errorf("%s in %s was written by another version of crawlrun; use that version", listTable, t.db)
		}
		ids, last = append(ids, id), value.Text(row["digest"])
	}
	return ids, last, err
}

func (t *Table) unlist(ctx context.Context, tx *sql.Tx, ids []any) error {
	if len(ids) == 0 {
		return nil
	}
	s := t.entries(ids).between("DELETE", "")
	_, err := tx.ExecContext(ctx, s.text, s.args...)
	return err
}

// relist makes the list agree with changes that have been written.
func (t *Table) relist(ctx context.Context, tx *sql.Tx, changes []*change) error {
	var mended, args []any
	var values []string
	for _, c := range changes {
		if c.state == stateFailed {
			values = append(values, "(?, ?, ?, ?, ?)")
			args = append(args, t.owner(), digestOf(c.id), listFormat, value.AppendValue(nil, c.id), c.again)
		} else if c.listed {
			mended = append(mended, c.id)
		}
	}
	if err := t.unlist(ctx, tx, mended); err != nil || len(values) == 0 {
		return err
	}
	_, err := tx.ExecContext(ctx, "REPLACE INTO "+listTable+" (task_state, digest, format, task_id, again) VALUES "+strings.Join(values, ", "), args...)
	return err
}

// revive sets to 0 the rows that are at -1 only because a request failed.
func (t *Table) revive(ctx context.Context) error {
	for last := ""; ; {
		ids, next, err := t.readList(ctx, t.db, statement{
			fmt.Sprintf(" FROM %s WHERE task_state = ? AND digest > ? AND again = 1 ORDER BY digest LIMIT %d", listTable, listedIDs),
			[]any{t.owner(), last}})
		if err != nil || len(ids) == 0 {
			return err
		}
		if err := t.write(ctx, func(tx *sql.Tx) error { return t.reviveSome(ctx, tx, ids) }); err != nil {
			return err
		}
		last = next
	}
}

func (t *Table) reviveSome(ctx context.Context, tx *sql.Tx, ids []any) error {
	update := func(cleared []assignment) error {
		s := t.ours(t.among(ids))
		set, args := fmt.Sprintf("%s = %d", t.state, stateTodo), []any(nil)
		for _, a := range cleared {
			set, args = set+", "+t.db.Quote(a.column)+" = ?", append(args, a.value)
		}
		_, err := tx.ExecContext(ctx, fmt.Sprintf("UPDATE %s SET %s WHERE %s = %d AND ", t.name, set, t.state, stateFailed)+s.text, append(args, s.args...)...)
		return err
	}
	err := update(t.cleared())
	if sqldb.Refused(err) != nil {
		err = update(nil)
	}
	if err != nil {
		return err
	}
	// A row that is still at -1 lies outside `where`, and waits for the crawl that takes it.
	states, err := t.statesOf(ctx, tx, ids)
	if err != nil {
		return err
	}
	return t.unlist(ctx, tx, slices.DeleteFunc(slices.Clone(ids), func(id any) bool { return states[value.Text(id)] == stateFailed }))
}
