package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"crawlrun/internal/value"
	"crawlrun/internal/xslices"
)

// Column types beside the spec's field types, for the runner's own tables.
// Serial is a primary key that numbers itself, and WallTime has seconds and no zone.
const (
	Bytes    = "bytes"
	Serial   = "serial"
	WallTime = "walltime"
)

// TypeOf gives the SQL type for a field type, or for one of the types above.
func (db *DB) TypeOf(fieldType string) string { return db.Dialect.syntax().types[fieldType] }

func (db *DB) isText(c value.Column) bool { return db.TypeOf(c.Type) == db.TypeOf("string") }

// Create makes a table unless it exists, with a primary key that compares bytes.
func (db *DB) Create(ctx context.Context, name string, columns []value.Column, key []string) error {
	keyColumns := slices.DeleteFunc(slices.Clone(columns), func(c value.Column) bool { return !slices.Contains(key, c.Name) })
	var definitions []string
	for _, c := range columns {
		kind := db.TypeOf(c.Type)
		if slices.Contains(key, c.Name) {
			if db.isText(c) {
				kind = db.Dialect.keyType(db, keyColumns)
			}
			kind += " NOT NULL"
		}
		definitions = append(definitions, strings.TrimSpace(db.Quote(c.Name)+" "+kind))
	}
	if len(key) > 0 {
		definitions = append(definitions, "PRIMARY KEY ("+db.quoteAll(key)+")")
	}
	return db.CreateFromSQL(ctx, name, definitions)
}

// CreateFromSQL makes a table unless it exists. It needs no right to create
// tables when the table is there. It must not run inside a transaction.
func (db *DB) CreateFromSQL(ctx context.Context, name string, definitions []string) error {
	if _, err := db.Table(ctx, name); !errors.Is(err, ErrNoTable) {
		return err
	}
	s := db.Dialect.syntax()
	create := func(definitions []string) error {
		_, err := db.fenced.ExecContext(ctx, "CREATE TABLE IF NOT EXISTS "+db.QuoteTable(name)+" ("+strings.Join(definitions, ", ")+")"+s.tableOptions)
		return err
	}
	err := create(definitions)
	if classify(err).needsKey {
		err = create(append(slices.Clone(definitions), s.rowKey))
	}
	if err == nil {
		return nil
	}
	// In PostgreSQL, the later of two who create a table at once fails despite IF NOT EXISTS.
	if _, missing := db.Table(ctx, name); missing != nil {
		return fmt.Errorf("creating the table %s in %s: %w", name, db, err)
	}
	return nil
}

// AddColumnSQL is the statement that gives a table the column that Create would have.
func (db *DB) AddColumnSQL(table string, c value.Column) string {
	return strings.TrimSpace("ALTER TABLE " + db.QuoteTable(table) + " ADD COLUMN " + db.Quote(c.Name) + " " + db.TypeOf(c.Type))
}

// AddColumn runs AddColumnSQL. It is no error if another has just added the column.
func (db *DB) AddColumn(ctx context.Context, table string, c value.Column) error {
	statement := db.AddColumnSQL(table, c)
	_, err := db.fenced.ExecContext(ctx, statement)
	if err == nil {
		return nil
	}
	if t, _ := db.Table(ctx, table); t != nil {
		if _, added := t.Column(c.Name); added {
			return nil
		}
	}
	return fmt.Errorf("%s failed in %s: %w", statement, db, err)
}

// SkipSerial makes a Serial column go on from a number that an INSERT has given it, if the user has the right.
func (db *DB) SkipSerial(ctx context.Context, tx *sql.Tx, table, column string, used int) (err error) {
	if statement := db.Dialect.syntax().skipSerial; statement != "" {
		_, err = tx.ExecContext(ctx, statement, used, db.catalogName(table), column)
	}
	return err
}

// Names lists the names of columns, in order.
func Names(columns []value.Column) []string {
	return xslices.Map(columns, func(c value.Column) string { return c.Name })
}
