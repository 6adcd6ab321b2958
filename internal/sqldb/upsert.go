package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// statementBytes is where longer statements stop being faster.
const statementBytes = 4 << 20

// Upsert writes rows to some columns of one table.
type Upsert struct {
	db              *DB
	key             []string
	head, row, tail string
	maxRows         int
}

// Upsert prepares to insert columns. A row whose key is there already changes
// the overwrite columns instead. A row that collides with one of another key is
// refused, whether on a second unique index or because the index ignores case.
// With no key, every collision is refused.
func (db *DB) Upsert(table string, columns, key, overwrite []string) *Upsert {
	verb := "INSERT INTO "
	if db.Dialect == SQLite {
		// This overrides a table's own ON CONFLICT REPLACE or IGNORE.
		verb = "INSERT OR ABORT INTO "
	}
	u := &Upsert{
		db: db, key: key,
		head:    verb + db.Quote(table) + " (" + db.quoteAll(columns) + ") VALUES ",
		row:     "(" + Placeholders(len(columns)) + ")",
		maxRows: max(db.MaxArgs/max(len(columns), 1), 1),
	}
	switch {
	case len(key) == 0:
	case db.Dialect == SQLite:
		u.tail = db.onConflictSQLite(key, overwrite)
	default:
		u.tail = db.onConflictMySQL(key, overwrite)
	}
	return u
}

// Neither dialect can raise an error from an upsert, so both clauses overflow
// an integer when the row that they hit has another key.

func (db *DB) onConflictMySQL(key, overwrite []string) string {
	same := db.perColumn(key, "CAST(%[1]s AS BINARY) <=> CAST(VALUES(%[1]s) AS BINARY)")
	guard := fmt.Sprintf("%[1]s = IF(~0 + (NOT (%[2]s)), %[1]s, %[1]s)", db.Quote(key[0]), strings.Join(same, " AND "))
	return " ON DUPLICATE KEY UPDATE " + strings.Join(append([]string{guard}, db.perColumn(overwrite, "%[1]s = VALUES(%[1]s)")...), ", ")
}

func (db *DB) onConflictSQLite(key, overwrite []string) string {
	same := db.perColumn(key, "%[1]s IS excluded.%[1]s COLLATE BINARY")
	guard := "abs(-9223372036854775807 - (NOT (" + strings.Join(same, " AND ") + ")))"
	if len(overwrite) == 0 {
		overwrite, guard = key[:1], "NOT "+guard
	}
	return " ON CONFLICT (" + db.quoteAll(key) + ") DO UPDATE SET " +
		strings.Join(db.perColumn(overwrite, "%[1]s = excluded.%[1]s"), ", ") + " WHERE " + guard
}

// perColumn writes format for every column.
func (db *DB) perColumn(columns []string, format string) []string {
	parts := make([]string, len(columns))
	for i, name := range columns {
		parts[i] = fmt.Sprintf(format, db.Quote(name))
	}
	return parts
}

// Write stores rows of arguments in order, in as few statements as the server's
// limits allow. It calls refused with the index of each row that is refused for
// its data, and stores the others. After an error, tx must be rolled back.
func (u *Upsert) Write(ctx context.Context, tx *sql.Tx, rows [][]any, refused func(int, *Refusal)) error {
	room := u.db.MaxBytes - len(u.head) - len(u.tail)
	for start := 0; start < len(rows); {
		end, size := start+1, rowBytes(rows[start])
		for ; end < len(rows) && end-start < u.maxRows; end++ {
			next := rowBytes(rows[end])
			if size+next > min(room, statementBytes) {
				break
			}
			size += next
		}
		if size > room {
			refused(start, &Refusal{reasonSize, fmt.Sprintf(
				"the row takes %d bytes and the server accepts %d; raise its max_allowed_packet", size, room)})
		} else if err := u.bisect(ctx, tx, rows[:end], start, refused); err != nil {
			return err
		}
		start = end
	}
	return nil
}

// bisect writes rows[start:], halving until each refused row stands alone.
func (u *Upsert) bisect(ctx context.Context, tx *sql.Tx, rows [][]any, start int, refused func(int, *Refusal)) error {
	refusal, err := u.try(ctx, tx, rows[start:])
	switch {
	case refusal == nil:
		return err
	case len(rows)-start == 1:
		refused(start, refusal)
		return nil
	}
	middle := (start + len(rows)) / 2
	if err := u.bisect(ctx, tx, rows[:middle], start, refused); err != nil {
		return err
	}
	return u.bisect(ctx, tx, rows, middle, refused)
}

// try runs one statement, which stores all of the rows or none.
func (u *Upsert) try(ctx context.Context, tx *sql.Tx, rows [][]any) (*Refusal, error) {
	statement := u.head + u.row + strings.Repeat(","+u.row, len(rows)-1) + u.tail
	// A SQLite trigger can fail a statement half done, or end the whole transaction.
	savepoint := u.db.Dialect == SQLite
	if savepoint {
		if _, err := tx.ExecContext(ctx, "SAVEPOINT upsert"); err != nil {
			return nil, err
		}
	}
	_, cause := tx.ExecContext(ctx, statement, slices.Concat(rows...)...)
	refusal := u.refusal(cause)
	if cause != nil && refusal == nil {
		return nil, cause
	}
	if savepoint {
		end := "RELEASE upsert"
		if refusal != nil {
			end = "ROLLBACK TO upsert; " + end
		}
		if _, err := tx.ExecContext(ctx, end); err != nil {
			return nil, errors.Join(cause, err)
		}
	}
	return refusal, nil
}

func (u *Upsert) refusal(err error) *Refusal {
	if err == nil {
		return nil
	}
	overflow := errorNumber(err) == errOverflow || sqliteCode(err) != 0 && strings.Contains(err.Error(), "integer overflow")
	if overflow && len(u.key) > 0 {
		return &Refusal{reasonCollision, "it collides on a unique index with a row of another " + strings.Join(u.key, ", ") +
			"; the table has a second unique index, or its key ignores letter case or trailing spaces"}
	}
	return Refused(err)
}

// rowBytes is no less than what a row adds to a statement, once escaped.
func rowBytes(row []any) int {
	const number, quotes = 32, 12
	size := 0
	for _, arg := range row {
		switch v := arg.(type) {
		case string:
			size += quotes + len(v)
			for i := range len(v) {
				if c := v[i]; c < ' ' || c == '\'' || c == '"' || c == '\\' {
					size++
				}
			}
		case []byte:
			size += quotes + 2*len(v)
		default:
			size += number
		}
	}
	return size
}
