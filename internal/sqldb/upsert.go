package sqldb

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"crawlrun/internal/xslices"
)

// statementBytes is where longer statements stop being faster.
const statementBytes = 4 << 20

// Upsert writes rows to some columns of one table.
type Upsert struct {
	db              *DB
	key             []string
	head, row, tail string
	maxRows         int
	// once has the places of the key in a row, if a statement cannot have a key twice.
	once []int
	// unnest, if set, gives the rows from an array for each column, in place of VALUES.
	unnest string
	// allNew says that no key has been there already, so far.
	allNew bool
}

// Upsert prepares to insert columns. A row whose key is there already changes
// the overwrite columns instead. A row that collides with one of another key is
// refused, whether on a second unique index or because the index ignores case.
// With no key, every collision is refused.
func (db *DB) Upsert(table string, columns, key, overwrite []string) *Upsert {
	u := &Upsert{
		db: db, key: key,
		head:    db.Dialect.syntax().insert + db.QuoteTable(table) + " (" + db.quoteAll(columns) + ") ",
		row:     "(" + Placeholders(len(columns)) + ")",
		maxRows: max(db.MaxArgs/max(len(columns), 1), 1),
	}
	if len(key) > 0 {
		u.tail = db.Dialect.onConflict(db, table, key, overwrite)
	}
	for i, name := range columns {
		if db.Dialect.syntax().keyOnce && slices.Contains(key, name) {
			u.once = append(u.once, i)
		}
	}
	return u
}

// Tune speeds up the writing of many rows, whose arguments come from Fit for these columns.
// PostgreSQL reads a few arrays much faster than a constant for each cell. It also inserts
// faster if it need not be ready for a conflict, so that is left out until there has been one.
func (u *Upsert) Tune(columns []Column) *Upsert {
	if !slices.ContainsFunc(columns, func(c Column) bool { return c.arrayType == "" }) {
		arrays := xslices.Map(columns, func(c Column) string { return "unnest(?::" + c.arrayType + ")" })
		u.unnest, u.allNew = "SELECT "+strings.Join(arrays, ", "), u.tail != ""
	}
	return u
}

func (u *Upsert) withValues(rows int) string {
	return u.head + "VALUES " + u.row + strings.Repeat(","+u.row, rows-1) + u.tail
}

// try writes rows in one statement.
func (u *Upsert) try(ctx context.Context, tx *sql.Tx, rows [][]any) (*Refusal, error) {
	if u.unnest == "" {
		return u.db.try(ctx, tx, u.withValues(len(rows)), slices.Concat(rows...), u.refusal)
	}
	arrays := columnArrays(rows)
	if u.allNew {
		if refusal, err := u.db.Try(ctx, tx, u.head+u.unnest, arrays...); refusal == nil {
			return nil, err
		}
		u.allNew = false
	}
	return u.db.try(ctx, tx, u.head+u.unnest+u.tail, arrays, u.refusal)
}

func (db *DB) quoteAll(columns []string) string { return db.perColumn(columns, "%s", ", ") }

// perColumn writes format for each quoted column, with separator between.
func (db *DB) perColumn(columns []string, format, separator string) string {
	parts := make([]string, len(columns))
	for i, name := range columns {
		parts[i] = fmt.Sprintf(format, db.Quote(name))
	}
	return strings.Join(parts, separator)
}

// Write stores rows of arguments in order, in as few statements as the server's
// limits allow. It calls refused with the index of each row that is refused for
// its data, and stores the others. After an error, tx must be rolled back.
func (u *Upsert) Write(ctx context.Context, tx *sql.Tx, rows [][]any, refused func(int, *Refusal)) error {
	report := func(row int, why *Refusal) error { refused(row, why); return nil }
	return u.inStatements(rows, report, func(rows [][]any) (*Refusal, error) { return u.try(ctx, tx, rows) })
}

// inStatements gives write as many rows at a time as a statement can hold, and fewer where it is refused.
func (u *Upsert) inStatements(rows [][]any, report func(int, *Refusal) error, write func([][]any) (*Refusal, error)) error {
	room := u.db.MaxBytes - len(u.head+"VALUES "+u.tail)
	for start, end := 0, 0; start < len(rows); start = end {
		size, repeats := rowBytes(rows[start]), u.keyWatch()
		repeats(rows[start])
		for end++; end < len(rows) && end-start < u.maxRows && !repeats(rows[end]); end++ {
			next := rowBytes(rows[end])
			if size+next > min(room, statementBytes) {
				break
			}
			size += next
		}
		try := func(from, to int) (*Refusal, error) {
			if size > room {
				return &Refusal{reasonSize, u.db.TooLarge(size, room)}, nil
			}
			return write(rows[from:to])
		}
		if err := Bisect(start, end, try, report); err != nil {
			return err
		}
	}
	return nil
}

// keyWatch gives a function that reports whether a row must begin a new statement, since it
// has had the row's key before. Keys that only the index takes for one are parted by Bisect.
func (u *Upsert) keyWatch() func(row []any) bool {
	if u.once == nil {
		return func([]any) bool { return false }
	}
	var key []byte
	seen := map[string]bool{}
	return func(row []any) bool {
		key = key[:0]
		for _, i := range u.once {
			key = append(appendElement(key, row[i]), 0)
		}
		before := len(seen)
		seen[string(key)] = true
		return len(seen) == before
	}
}

// WriteAll is Write for the runner's own rows, where a refusal is an error. So it needs no savepoint.
func (u *Upsert) WriteAll(ctx context.Context, tx *sql.Tx, rows [][]any) error {
	return u.inStatements(rows, func(_ int, why *Refusal) error { return why }, func(rows [][]any) (*Refusal, error) {
		_, err := tx.ExecContext(ctx, u.withValues(len(rows)), slices.Concat(rows...)...)
		if refusal := u.refusal(err); refusal != nil {
			err = refusal
		}
		return nil, err
	})
}

// refusal is Refused, but knows the error that Dialect.onConflict raises.
func (u *Upsert) refusal(err error) *Refusal {
	if len(u.key) > 0 && classify(err).otherKey {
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
