package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"crawlrun/internal/value"
)

type sqliteDialect struct{}

func (sqliteDialect) syntax() *syntax { return &sqliteSyntax }

var sqliteSyntax = syntax{
	schemes: []string{"sqlite"}, exampleURL: "sqlite:file.db",
	// A column with no type keeps each value as it is given: a number stays a number
	// that sorts and sums, and one with more digits than a REAL holds stays text.
	types: map[string]string{
		"": "", "string": "TEXT", "url": "TEXT", "json": "TEXT", "int": "BIGINT", "float": "REAL",
		"decimal": "", "bool": "BOOLEAN", "date": "DATE", "datetime": "DATETIME",
		Bytes: "BLOB", Serial: "INTEGER PRIMARY KEY", WallTime: "DATETIME",
	},
	quote:     "`",                     // a name in double quotes may be read as a string
	insert:    "INSERT OR ABORT INTO ", // this overrides a table's own ON CONFLICT REPLACE or IGNORE
	forUpdate: "",                      // a transaction locks the whole file from its start
	savepoint: "SAVEPOINT try",         // for a trigger's RAISE(FAIL) and RAISE(ROLLBACK)
	safeTable: "a plain table",
	asText:    "CAST(%s AS CHAR)", typeOf: "typeof(%s)",
	now:        "SELECT CAST(unixepoch('subsec') * 1e6 AS INTEGER)",
	tableNames: "SELECT name FROM sqlite_schema WHERE type = 'table'",
	leadingColumns: `SELECT coalesce(i.name, '')
		FROM pragma_index_list(?) l, pragma_index_info(l.name) i, pragma_index_info(l.name) later
		WHERE later.seqno = i.seqno + 1`,
}

// SQLite's limits as it is compiled by default.
const (
	sqliteMaxBytes = 1_000_000_000
	sqliteMaxArgs  = 32766
)

func (d sqliteDialect) open(ctx context.Context, t *target, at address, baseDir string, opts Options) (*DB, error) {
	path := resolve(baseDir, at.path)
	if _, err := os.Stat(path); opts.Existing && err != nil {
		return nil, fmt.Errorf("cannot open the database: %w", err)
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	options := url.Values{
		"_txlock": {"immediate"},
		"_pragma": {"busy_timeout(10000)", "synchronous(FULL)", "foreign_keys(ON)"},
	}
	// The journal mode is stored in the file, so a user's own database keeps its own.
	if info, err := os.Stat(path); err != nil || info.Size() == 0 {
		options.Add("_pragma", "journal_mode(WAL)")
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return nil, fmt.Errorf("cannot create the database %s: %w", path, err)
		}
	}
	name := url.URL{Scheme: "file", OmitHost: true, Path: filepath.ToSlash(path), RawQuery: options.Encode()}
	connector, err := sqlite.NewConnector(name.String())
	if err != nil {
		return nil, err
	}
	// A connection that outlived its DB could write to a file that has since been deleted.
	plain := sessions{connector: connector, private: true}
	fenced := sessions{connector: connector, private: true, oneWriter: true}
	pool := t.pool.open(plain)
	defer pool.Close()
	if err := firstRead(ctx, pool); err != nil {
		return nil, fmt.Errorf("cannot open the database %s: %w", path, err)
	}
	return &DB{
		Dialect: d, Zone: ZoneOf(time.UTC), MaxBytes: sqliteMaxBytes, MaxArgs: sqliteMaxArgs, Folder: filepath.Dir(path), label: path,
		sessions: func(time.Duration) (_, _ sessions, _ error) { return plain, fenced, nil },
	}, nil
}

// firstRead waits for others who are creating the file. SQLite does not apply
// busy_timeout to the change of journal mode.
func firstRead(ctx context.Context, pool *sql.DB) error {
	for deadline := time.Now().Add(10 * time.Second); ; time.Sleep(time.Millisecond) {
		_, err := pool.ExecContext(ctx, "SELECT count(*) FROM sqlite_schema")
		if !Transient(err) || time.Now().After(deadline) {
			return err
		}
	}
}

func (sqliteDialect) describe(ctx context.Context, db *DB, t *Table) error {
	var strict, noRowID bool
	err := db.QueryRowContext(ctx, "SELECT type, strict, wr FROM pragma_table_list(?)", t.Name).Scan(&t.Engine, &strict, &noRowID)
	if err != nil {
		return err
	}
	t.Transactional = t.Engine == "table"
	c := Column{length: -1, scale: -1}
	var primary []int
	var inPrimary bool
	err = each(ctx, db, `SELECT name, lower(type), "notnull", coalesce(upper(dflt_value), 'NULL') <> 'NULL', hidden > 1, pk > 0
		FROM pragma_table_xinfo(?)`,
		[]any{t.Name}, []any{&c.Name, &c.Type, &c.NotNull, &c.Filled, &c.Generated, &inPrimary}, func() {
			c.kind, c.HoldsIntegers = sqliteKind(c.Type, strict), !containsAny(c.Type, "char", "clob", "text")
			if inPrimary {
				primary = append(primary, len(t.Columns))
			}
			t.Columns = append(t.Columns, c)
		})
	if err != nil {
		return err
	}
	// An INTEGER PRIMARY KEY is the row id: it fills itself, and has no index.
	if len(primary) == 1 && t.Columns[primary[0]].Type == "integer" && !noRowID {
		t.Columns[primary[0]].Filled = true
		t.unique = append(t.unique, []string{t.Columns[primary[0]].Name})
	}
	return db.readIndexes(ctx, t, `SELECT l.name, coalesce(i.name, '') FROM pragma_index_list(?) l, pragma_index_info(l.name) i
		WHERE l."unique" AND NOT l.partial ORDER BY l.name, i.seqno`)
}

// sqliteKind follows SQLite's rules of type affinity, in their order.
func sqliteKind(declared string, strict bool) columnKind {
	switch {
	case containsAny(declared, "int"):
		return kindNumeric
	case containsAny(declared, "char", "clob", "text"):
		return kindText
	case declared == "", containsAny(declared, "blob"), strict && declared == "any":
		return kindOther
	case containsAny(declared, "real", "floa", "doub"): //nolint:misspell // as SQLite has it
		return kindFloat64
	}
	return kindNumeric
}

func (sqliteDialect) keyType(*DB, []value.Column) string { return "TEXT" }

func (sqliteDialect) onConflict(db *DB, _ string, key, overwrite []string) string {
	guard := "abs(-9223372036854775807 - (NOT (" + db.perColumn(key, "%[1]s IS excluded.%[1]s COLLATE BINARY", " AND ") + ")))"
	if len(overwrite) == 0 {
		overwrite, guard = key[:1], "NOT "+guard
	}
	return " ON CONFLICT (" + db.quoteAll(key) + ") DO UPDATE SET " + db.perColumn(overwrite, "%[1]s = excluded.%[1]s", ", ") + " WHERE " + guard
}

func (sqliteDialect) classify(err error) errorClass {
	e, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		return errorClass{}
	}
	// The low byte of an extended result code is the primary code.
	switch code, primary := e.Code(), e.Code()&0xff; {
	case primary == sqlite3.SQLITE_BUSY, primary == sqlite3.SQLITE_LOCKED:
		return errorClass{transient: true}
	case code == sqlite3.SQLITE_CONSTRAINT_UNIQUE, code == sqlite3.SQLITE_CONSTRAINT_PRIMARYKEY:
		return errorClass{refusal: &Refusal{reasonCollision, err.Error()}}
	case code == sqlite3.SQLITE_CONSTRAINT_DATATYPE, code == sqlite3.SQLITE_MISMATCH:
		return errorClass{refusal: &Refusal{reasonValue, err.Error()}}
	case primary == sqlite3.SQLITE_CONSTRAINT:
		return errorClass{refusal: &Refusal{reasonConstraint, err.Error()}}
	case code == sqlite3.SQLITE_TOOBIG:
		return errorClass{refusal: &Refusal{reasonSize, err.Error()}}
	}
	return errorClass{otherKey: strings.Contains(err.Error(), "integer overflow")}
}

// encodeDecimal gives a number if SQLite has one of exactly that value, else the digits.
func (sqliteDialect) encodeDecimal(digits string) any {
	if n, err := strconv.ParseInt(digits, 10, 64); err == nil {
		return n
	}
	if f, exact := asFloat(digits, 64); exact {
		return f
	}
	return digits
}

func (sqliteDialect) decode(_ *DB, scanned any, _ string) (any, error) { return scanned, nil }
