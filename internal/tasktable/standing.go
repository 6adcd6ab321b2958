package tasktable

import (
	"context"
	"database/sql"
	"fmt"
	"strings"

	"crawlrun/internal/sqldb"
	"crawlrun/internal/value"
)

// standingTable has a row for each batch record table of a database, about its
// latest batch. It is here and not in the store, so that it outlasts a loss of
// Redis's data, and so that other crawls can read it.
const (
	standingTable  = "crawlrun_batches"
	standingFormat = 1
)

var standingColumns = []value.Column{
	{Name: "batch_table", Type: "string"}, {Name: "format", Type: "int"}, {Name: "batch_id", Type: "int"},
	{Name: "stage", Type: "string"}, {Name: "failed_checks", Type: "string"},
}

// Stage is how far a batch has come, beyond what its record tells. It is empty
// for a batch that only feapder or the first release has worked on.
type Stage string

// The stages, in order. A batch that is reopened goes back to Working.
const (
	// Opening says that the begin hooks are owed.
	Opening Stage = "opening"
	// Working lasts until the batch has its verdict, and the end hooks that this allows have run.
	Working   Stage = "working"
	NotPassed Stage = "not passed"
	Passed    Stage = "passed"
)

// Standing is a batch's stage, and the checks that it failed when it was last judged.
type Standing struct {
	Stage        Stage
	FailedChecks []string
}

func (r *records) standing(ctx context.Context, id int) (s Standing, err error) {
	rows, err := r.db.ReadAll(ctx, r.db, "SELECT format, stage, failed_checks FROM "+standingTable+" WHERE batch_table = ? AND batch_id = ?", r.name, id)
	if err != nil || len(rows) == 0 {
		return s, err
	}
	if rows[0]["format"] != standingFormat {
		return s, otherVersion(standingTable, r.db)
	}
	s.Stage = Stage(value.Text(rows[0]["stage"]))
	s.FailedChecks = strings.FieldsFunc(value.Text(rows[0]["failed_checks"]), func(c rune) bool { return c == '\n' })
	return s, nil
}

func (r *records) setStanding(ctx context.Context, tx *sql.Tx, id int, s Standing) error {
	columns := sqldb.Names(standingColumns)
	row := []any{r.name, standingFormat, id, string(s.Stage), strings.Join(s.FailedChecks, "\n")}
	return r.db.Upsert(standingTable, columns, columns[:1], columns[1:]).WriteAll(ctx, tx, [][]any{row})
}

func otherVersion(table string, db *sqldb.DB) error {
	return fmt.Errorf("%s in %s was written by another version of crawlrun; use that version", table, db)
}

// Standing gives that of a run's batch, which is zero if a later batch has begun.
func (b *Batches) Standing(ctx context.Context, run value.Run) (Standing, error) {
	s, err := b.progress.records.standing(ctx, run.BatchID)
	return s, b.rows.wrap("reading the batch of", err)
}

// SetStanding records that of a run's batch, unless a later batch has begun.
func (b *Batches) SetStanding(ctx context.Context, run value.Run, s Standing) error {
	if _, err := b.load(ctx); err != nil || !b.isCurrent(run) {
		return err
	}
	err := b.progress.write(ctx, func(tx *sql.Tx) error { return b.progress.records.setStanding(ctx, tx, run.BatchID, s) })
	return b.rows.wrap("recording the batch of", err)
}
