package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"crawlrun/internal/xslices"
)

// ErrNoTable means that a table does not exist.
var ErrNoTable = errors.New("no such table")

// Table is what a database says of one of its tables.
type Table struct {
	Name    string
	Columns []Column
	// Engine is the storage engine, or a kind of table such as "view".
	Engine        string
	Transactional bool

	// unique has the columns of each unique index that covers every row.
	unique [][]string
}

// Column is one column of a Table.
type Column struct {
	Name string
	// Type is the declared type in lower case, such as varchar(20).
	Type    string
	NotNull bool
	// Filled says that an insert may leave the column out and get a value.
	Filled bool
	// Generated columns cannot be written.
	Generated bool
	// HoldsIntegers says that small whole numbers, negative ones too, come back as such.
	HoldsIntegers bool

	kind          columnKind
	inUniqueIndex bool
	// length is in characters, and scale in decimal places; -1 is no limit.
	length, scale int
	// maxBytes is set where Cut must count bytes.
	maxBytes int
	// arrayType is that of an array of the column's values, where Upsert can send them as one.
	arrayType string
}

// Cut shortens text so that the column holds it.
func (c Column) Cut(text string) string {
	switch {
	case c.maxBytes > 0:
		return strings.ToValidUTF8(text[:min(len(text), c.maxBytes)], "")
	case c.length >= 0:
		return fmt.Sprintf("%.*s", c.length, text)
	}
	return text
}

// Column finds a column by its name in any letter case, as SQL does. In
// PostgreSQL, two may differ in case alone, so the exact name comes first.
func (t *Table) Column(name string) (Column, bool) {
	i := slices.IndexFunc(t.Columns, func(c Column) bool { return c.Name == name })
	if i < 0 {
		i = slices.IndexFunc(t.Columns, func(c Column) bool { return strings.EqualFold(c.Name, name) })
	}
	if i < 0 {
		return Column{}, false
	}
	return t.Columns[i], true
}

// BareName is the name without its schema.
func (t *Table) BareName() string { return t.Name[strings.LastIndexByte(t.Name, '.')+1:] }

// Names lists the columns in order.
func (t *Table) Names() []string {
	return xslices.Map(t.Columns, func(c Column) string { return c.Name })
}

// IsUnique reports whether a unique index has exactly these columns, in any order.
func (t *Table) IsUnique(columns ...string) bool {
	return slices.ContainsFunc(t.unique, func(index []string) bool {
		return len(index) == len(columns) && !slices.ContainsFunc(columns, func(name string) bool {
			return !slices.ContainsFunc(index, func(c string) bool { return strings.EqualFold(c, name) })
		})
	})
}

// Table describes a table. The error for a missing one wraps ErrNoTable.
func (db *DB) Table(ctx context.Context, name string) (*Table, error) {
	t := &Table{Name: name}
	err := db.Dialect.describe(ctx, db, t)
	if errors.Is(err, sql.ErrNoRows) {
		err = ErrNoTable
	}
	if err != nil {
		return nil, fmt.Errorf("table %s in %s: %w", name, db, err)
	}
	indexed := slices.Concat(t.unique...)
	for i, c := range t.Columns {
		t.Columns[i].inUniqueIndex = slices.Contains(indexed, c.Name)
	}
	return t, nil
}

// catalogName is a table's name as the argument of a query about it. With schemas, the server parses it.
func (db *DB) catalogName(table string) string {
	if db.Dialect.syntax().schemas {
		return db.QuoteTable(table)
	}
	return table
}

// readIndexes runs a query for pairs of index and column, in order of index.
func (db *DB) readIndexes(ctx context.Context, t *Table, query string) error {
	var index, column, last string
	return each(ctx, db, query, []any{db.catalogName(t.Name)}, []any{&index, &column}, func() {
		if index != last {
			t.unique, last = append(t.unique, nil), index
		}
		t.unique[len(t.unique)-1] = append(t.unique[len(t.unique)-1], column)
	})
}

// StoredType names the type of a column's values. Where a column can hold any
// type, it is the type of the value that sorts last, or "null".
func (db *DB) StoredType(ctx context.Context, table string, c Column) (name string, err error) {
	typeOf := db.Dialect.syntax().typeOf
	// The driver goes by the declared type in reading a time.
	if typeOf == "" || containsAny(c.Type, "date", "time") {
		return c.Type, nil
	}
	err = db.QueryRowContext(ctx, "SELECT "+fmt.Sprintf(typeOf, "max("+db.Quote(c.Name)+")")+" FROM "+db.QuoteTable(table)).Scan(&name)
	return name, err
}

// TableNames lists the database's tables.
func (db *DB) TableNames(ctx context.Context) ([]string, error) {
	return db.names(ctx, db.Dialect.syntax().tableNames)
}

// LeadingColumns lists the columns that come before another in some index of a table.
func (db *DB) LeadingColumns(ctx context.Context, table string) ([]string, error) {
	return db.names(ctx, db.Dialect.syntax().leadingColumns, db.catalogName(table))
}

func (db *DB) names(ctx context.Context, query string, args ...any) (names []string, err error) {
	var name string
	err = each(ctx, db, query, args, []any{&name}, func() { names = append(names, name) })
	return names, err
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
