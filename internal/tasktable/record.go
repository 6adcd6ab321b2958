package tasktable

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"

	"crawlrun/internal/sqldb"
	"crawlrun/internal/xslices"
)

const (
	day = 24 * time.Hour
	// resetting, as a record's total_count, says that its rows may not all have been reset.
	resetting = -1
)

// recordColumns gives the batch record table's columns, with their SQL types.
func recordColumns(db *sqldb.DB) [][2]string {
	wall := db.TypeOf(sqldb.WallTime)
	return [][2]string{
		{"id", db.TypeOf(sqldb.Serial)}, {"batch_date", wall}, {"total_count", "INT"}, {"done_count", "INT"}, {"fail_count", "INT"},
		{"interval", "FLOAT"}, {"interval_unit", "VARCHAR(20)"}, {"create_time", wall + " DEFAULT CURRENT_TIMESTAMP"},
		{"update_time", wall + " DEFAULT CURRENT_TIMESTAMP"}, {"is_done", "INT DEFAULT 0"},
	}
}

// record is one batch. The zero record stands for none.
type record struct {
	id int
	// date is a wall time, kept as if it were UTC. Batches are timed by the
	// wall, so that summer time neither shifts a batch nor repeats a date.
	date time.Time
	// opened is the wall time at which the batch began. It is zero if the table does not say.
	opened    time.Time
	every     time.Duration
	done      bool
	resetting bool
}

// wallOf is what a clock in the zone shows at an instant.
func wallOf(t time.Time, zone sqldb.Zone) time.Time {
	_, offset := zone.In(t).Zone()
	return time.Unix(t.Unix()+int64(offset), 0).UTC()
}

// records is a batch record table.
type records struct {
	db           *sqldb.DB
	name, quoted string
	// daysOnly says that batch_date is a DATE, as feapder makes it for daily batches.
	daysOnly bool
}

// createRecords opens the table. It creates it, and the runner's own table about batches, if they are missing.
func createRecords(ctx context.Context, db *sqldb.DB, name string) (*records, error) {
	definitions := xslices.Map(recordColumns(db), func(c [2]string) string { return db.Quote(c[0]) + " " + c[1] })
	if err := db.CreateFromSQL(ctx, name, definitions); err != nil {
		return nil, err
	}
	if err := db.Create(ctx, standingTable, standingColumns, []string{"batch_table"}); err != nil {
		return nil, err
	}
	return openRecords(ctx, db, name)
}

// openRecords wraps sqldb.ErrNoTable if the table is missing.
func openRecords(ctx context.Context, db *sqldb.DB, name string) (*records, error) {
	info, err := db.Table(ctx, name)
	if err != nil {
		return nil, err
	}
	var missing []string
	for _, c := range recordColumns(db) {
		if _, ok := info.Column(c[0]); !ok {
			missing = append(missing, c[0])
		}
	}
	if len(missing) > 0 {
		return nil, fmt.Errorf("%s in %s is not a batch record table: it lacks %s; add what it lacks, or name another table",
			name, db, strings.Join(missing, ", "))
	}
	date, _ := info.Column("batch_date")
	return &records{db: db, name: name, quoted: db.QuoteTable(name), daysOnly: date.Type == "date"}, nil
}

// last reads dates as text, so that no driver or session puts a zone on them.
func (r *records) last(ctx context.Context) (record, error) {
	var b record
	var date, created, unit sql.NullString
	var interval sql.NullFloat64
	var total, done sql.NullInt64
	query := fmt.Sprintf("SELECT id, %s, %s, %s, interval_unit, total_count, is_done FROM %s ORDER BY id DESC LIMIT 1",
		r.db.AsText("batch_date"), r.db.AsText("create_time"), r.db.Quote("interval"), r.quoted)
	err := r.db.QueryRowContext(ctx, query).Scan(&b.id, &date, &created, &interval, &unit, &total, &done)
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
	if b.opened, ok = parseWall(created.String); ok && r.daysOnly && length == time.Hour && b.opened.Truncate(day).Equal(b.date.Truncate(day)) {
		b.date = batchDate(b.opened, b.every)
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
	if err := sqlf("DELETE FROM %s WHERE id = %d AND total_count = %d", r.quoted, b.id, resetting).exec(ctx, tx); err != nil {
		return err
	}
	if err := r.setStanding(ctx, tx, b.id, Standing{Stage: Opening}); err != nil {
		return err
	}
	if err := r.db.SkipSerial(ctx, tx, r.name, "id", b.id); err != nil {
		return err
	}
	return sqlf("INSERT INTO %s (id, batch_date, total_count, done_count, fail_count, %s, interval_unit, create_time, update_time, is_done) VALUES (%s)",
		r.quoted, r.db.Quote("interval"), bound(b.id, date, resetting, 0, 0, interval, unit, now.Format(time.DateTime), now.Format(time.DateTime), 0)).exec(ctx, tx)
}

func (r *records) update(ctx context.Context, tx *sql.Tx, id int, c Counts, done bool, now time.Time) error {
	_, err := tx.ExecContext(ctx, "UPDATE "+r.quoted+" SET total_count = ?, done_count = ?, fail_count = ?, is_done = ?, update_time = ? WHERE id = ?",
		c.Total, c.Done+c.Failed, c.Failed, asInt(done), now.Format(time.DateTime), id)
	return err
}
