package sqldb

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
)

var errNoAnswer = errors.New("no answer")

func classify(err error) errorClass {
	if errors.Is(err, errPoolBusy) {
		return errorClass{transient: true, crowded: true}
	}
	for _, d := range dialects {
		if class := d.classify(err); class != (errorClass{}) {
			return class
		}
	}
	return errorClass{}
}

// Transient reports whether err is an outage, a deadlock or a wait for a lock,
// so that the same work may succeed later. After a lost connection it is not
// known whether a commit took effect.
func Transient(err error) bool {
	if op, ok := errors.AsType[*net.OpError](err); ok {
		// A TLS alert is the server's answer, not an outage.
		return op.Op != "remote error"
	}
	lost := []error{errNoAnswer, errReadOnly, driver.ErrBadConn, sql.ErrConnDone, io.ErrUnexpectedEOF}
	return classify(err).transient || slices.ContainsFunc(lost, func(target error) bool { return errors.Is(err, target) })
}

// explainOutage words a failure to connect that any kind of server may give.
func explainOutage(db *DB, err error) error {
	switch {
	case errors.Is(err, errReadOnly):
		return fmt.Errorf("%s: %w, as a replica is; give the primary's address in the database URL, or let this one take writes", db, err)
	case errors.Is(err, errPoolBusy):
		return fmt.Errorf("%s: %w", db, err)
	case Crowded(err):
		return fmt.Errorf("%s has no connection to spare: %w; if that lasts, raise the server's max_connections, or the user's limit", db, err)
	case errors.Is(err, context.DeadlineExceeded):
		err = fmt.Errorf("%w in %s", errNoAnswer, connectLimit)
	}
	if Transient(err) {
		return fmt.Errorf("cannot reach %s: %w; check that the server is running at that address", db, err)
	}
	return fmt.Errorf("cannot connect to %s: %w", db, err)
}

func userRefused(db *DB, at address) error {
	return fmt.Errorf("%s refused the user %q; check the user and password in the database URL", db, at.user)
}

func noDatabase(db *DB, at address) error {
	return fmt.Errorf("%s: the server has no database %q; create it, or correct the database URL", db, at.database)
}

// Crowded reports whether err says that the server has no connection to spare.
// Unlike other outages, that shows the address to be right.
func Crowded(err error) bool { return classify(err).crowded }

// Denied reports whether err says that the user lacks a right to a table.
func Denied(err error) bool { return classify(err).denied }

// Refusal says why a database would not take a row.
type Refusal struct {
	// Reason is one of a few, fit for counting.
	Reason  string
	Message string
}

func (r *Refusal) Error() string { return r.Message }

// The reasons of a Refusal.
const (
	reasonValue      = "value does not fit"
	reasonCollision  = "unique index"
	reasonConstraint = "constraint"
	reasonSize       = "row too large"
)

// Refused returns the Refusal that err stands for, or nil if the fault is not
// in the data. A transaction may go on after a refusal only if it came from Try.
func Refused(err error) *Refusal {
	if r, ok := errors.AsType[*Refusal](err); ok {
		return r
	}
	return classify(err).refusal
}

// RolledBack is a refusal that ended its whole transaction, as a trigger's RAISE(ROLLBACK) does.
type RolledBack struct{ Refusal *Refusal }

func (e *RolledBack) Error() string {
	return e.Refusal.Message + ", which rolled back the whole transaction"
}

// Try runs a statement that the database may refuse for its data. After a
// Refusal the statement has had no effect, and tx can go on. After an error,
// which may be a *RolledBack, nothing more may be run in tx.
func (db *DB) Try(ctx context.Context, tx *sql.Tx, statement string, args ...any) (*Refusal, error) {
	return db.try(ctx, tx, statement, args, Refused)
}

func (db *DB) try(ctx context.Context, tx *sql.Tx, statement string, args []any, refused func(error) *Refusal) (*Refusal, error) {
	savepoint := func(statement string) (err error) {
		if db.Dialect.syntax().savepoint != "" {
			_, err = tx.ExecContext(ctx, statement)
		}
		return err
	}
	if err := savepoint(db.Dialect.syntax().savepoint); err != nil {
		return nil, err
	}
	release := db.Dialect.syntax().release
	_, err := tx.ExecContext(ctx, statement+release, args...)
	if err == nil && release == "" {
		return nil, savepoint("RELEASE try")
	} else if err == nil {
		return nil, nil
	}
	refusal := refused(err)
	if refusal == nil {
		return nil, err
	}
	if err = savepoint("ROLLBACK TO try; RELEASE try"); err != nil {
		return nil, errors.Join(&RolledBack{refusal}, err)
	}
	return refusal, nil
}

// Bisect writes the rows from start up to end with try, which stores all of a
// range or none of it. It halves a range that is refused until each row at
// fault stands alone, and calls refused for those. Rows keep their order.
func Bisect(start, end int, try func(start, end int) (*Refusal, error), refused func(row int, why *Refusal) error) error {
	refusal, err := try(start, end)
	switch {
	case refusal == nil:
		return err
	case end-start == 1:
		return refused(start, refusal)
	}
	middle := (start + end) / 2
	if err := Bisect(start, middle, try, refused); err != nil {
		return err
	}
	return Bisect(middle, end, try, refused)
}
