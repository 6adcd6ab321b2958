package tasktable

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"

	"crawlrun/internal/sqldb"
)

const (
	day = 24 * time.Hour
	// resetting, as a record's total_count, says that its rows may not all have been reset.
	resetting = -1
)

// recordColumns is the batch record table, after its id.
var recordColumns = [][2]string{
	{"batch_date", "DATETIME"},
	{"total_count", "INT"},
	{"done_count", "INT"},
	{"fail_count", "INT"},
	{"interval", "FLOAT"},
	{"interval_unit", "VARCHAR(20)"},
	{"create_time", "DATETIME DEFAULT CURRENT_TIMESTAMP"},
	{"update_time", "DATETIME DEFAULT CURRENT_TIMESTAMP"},
	{"is_done", "INT DEFAULT 0"},
}

// record is one batch. The zero record stands for none.
type record struct {
	id int
	// date is a wall time, kept as if it were UTC. Batches are timed by the
	// wall, so that summer time neither shifts a batch nor repeats a date.
	date      time.Time
	every     time.Duration
	done      bool
	resetting bool
}

// wallOf is what a clock in the zone shows at an instant.
func wallOf(t time.Time, zone *time.Location) time.Time { return sameClock(t.In(zone), time.UTC) }

func sameClock(t time.Time, zone *time.Location) time.Time {
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), 0, zone)
}

// cut gives the date of a batch that opens at a wall time.
func cut(wall time.Time, every time.Duration) time.Time {
	switch {
	case every >= day:
		return wall.Truncate(day)
	case every >= time.Hour:
		return wall.Truncate(time.Hour)
	}
	return wall.Truncate(time.Minute)
}

// records is a batch record table.
type records struct {
	db           *sqldb.DB
	name, quoted string
	// daysOnly says that batch_date is a DATE, as feapder makes it for daily batches.
	daysOnly bool
}

func createRecords(ctx context.Context, db *sqldb.DB, name string) error {
	columns, engine := "id INTEGER PRIMARY KEY", ""
	if db.Dialect == sqldb.MySQL {
		columns, engine = "id INT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY", " ENGINE=InnoDB"
	}
	for _, c := range recordColumns {
		columns += ", " + db.Quote(c[0]) + " " + c[1]
	}
	if _, err := db.ExecContext(ctx, "CREATE TABLE IF NOT EXISTS "+db.Quote(name)+" ("+columns+")"+engine); err != nil {
		return fmt.Errorf("creating the batch record table %s in %s: %w", name, db, err)
	}
	return nil
}

// openRecords wraps sqldb.ErrNoTable if the table is missing.
func openRecords(ctx context.Context, db *sqldb.DB, name string) (*records, error) {
	info, err := db.Table(ctx, name)
	if err != nil {
		return nil, err
	}
	var missing []string
	for _, c := range append([][2]string{{"id"}}, recordColumns...) {
		if _, ok := info.Column(c[0]); !ok {
			missing = append(missing, c[0])
		}
	}
	if len(missing) > 0 {
		return nil, fmt.Errorf("%s in %s is not a batch record table: it lacks %s; add what it lacks, or name another table",
			name, db, strings.Join(missing, ", "))
	}
	date, _ := info.Column("batch_date")
	return &records{db: db, name: name, quoted: db.Quote(name), daysOnly: date.Type == "date"}, nil
}

// last reads dates as text, so that no driver or session puts a zone on them.
func (r *records) last(ctx context.Context) (record, error) {
	var b record
	var date, created, unit sql.NullString
	var interval sql.NullFloat64
	var total, done sql.NullInt64
	err := r.db.QueryRowContext(ctx, "SELECT id, CAST(batch_date AS CHAR), CAST(create_time AS CHAR), `interval`, interval_unit, total_count, is_done FROM "+
		r.quoted+" ORDER BY id DESC LIMIT 1").Scan(&b.id, &date, &created, &interval, &unit, &total, &done)
	if errors.Is(err, sql.ErrNoRows) {
		return record{}, nil
	} else if err != nil {
		return record{}, fmt.Errorf("reading %s: %w", r.name, err)
	}
	b.done, b.resetting = done.Int64 != 0, total.Int64 == resetting
	length := day
	if unit.String == "hour" {
		length = time.Hour
	}
	b.every = time.Duration(interval.Float64 * float64(length)).Round(time.Second)
	var ok bool
	if b.date, ok = parseWall(date.String); !ok {
		return record{}, fmt.Errorf("batch %d in %s has the batch_date %q; set it to when the batch began, as in 2026-01-31 00:00:00", b.id, r.name, date.String)
	}
	// A DATE has lost the hour, which create_time still has.
	if opened, ok := parseWall(created.String); ok && r.daysOnly && length == time.Hour && opened.Truncate(day).Equal(b.date.Truncate(day)) {
		b.date = cut(opened, b.every)
	}
	return b, nil
}

func parseWall(text string) (time.Time, bool) {
	text = strings.Replace(text[:min(len(text), len(time.DateTime))], "T", " ", 1)
	t, err := time.Parse(time.DateTime[:len(text)], text)
	return t, err == nil && len(text) >= len(time.DateOnly)
}

// begin writes a record as resetting, over what an earlier try left.
func (r *records) begin(ctx context.Context, tx *sql.Tx, b record, now time.Time) error {
	interval, unit := b.every.Hours(), "hour"
	if b.every >= day {
		interval, unit = interval/24, "day"
	}
	date := b.date.Format(time.DateTime)
	if r.daysOnly {
		date = b.date.Format(time.DateOnly)
	}
	if _, err := tx.ExecContext(ctx, "DELETE FROM "+r.quoted+" WHERE id = ? AND total_count = ?", b.id, resetting); err != nil {
		return err
	}
	_, err := tx.ExecContext(ctx, "INSERT INTO "+r.quoted+
		" (id, batch_date, total_count, done_count, fail_count, `interval`, interval_unit, create_time, update_time, is_done) VALUES (?, ?, ?, 0, 0, ?, ?, ?, ?, 0)",
		b.id, date, resetting, interval, unit, now.Format(time.DateTime), now.Format(time.DateTime))
	return err
}

func (r *records) update(ctx context.Context, tx *sql.Tx, id int, c Counts, done bool, now time.Time) error {
	_, err := tx.ExecContext(ctx, "UPDATE "+r.quoted+" SET total_count = ?, done_count = ?, fail_count = ?, is_done = ?, update_time = ? WHERE id = ?",
		c.Total, c.Done+c.Failed, c.Failed, done, now.Format(time.DateTime), id)
	return err
}

// writeAndRecord commits work with the counts that it leads to.
func (t *Table) writeAndRecord(ctx context.Context, done bool, work func(*sql.Tx) (Counts, error)) error {
	var counts Counts
	err := t.write(ctx, func(tx *sql.Tx) (err error) {
		if counts, err = work(tx); err != nil || t.records == nil {
			return err
		}
		return t.records.update(ctx, tx, t.batch.id, counts, done, wallOf(time.Now(), t.zone))
	})
	if err == nil {
		t.counts, t.batch.done, t.batch.resetting = counts, done, false
	}
	return err
}

// saveCounts writes the counts as they stand.
func (t *Table) saveCounts(ctx context.Context, done bool) error {
	if t.records == nil {
		return nil
	}
	return t.writeAndRecord(ctx, done, func(*sql.Tx) (Counts, error) { return t.counts, nil })
}
